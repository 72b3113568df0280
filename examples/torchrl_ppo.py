"""Train TorchRL's PPO with a masked distribution: python examples/torchrl_ppo.py [STEPS]"""

import sys

import gymnasium
import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.data import Binary, LazyTensorStorage, ReplayBuffer, SamplerWithoutReplacement
from torchrl.envs import DTypeCastTransform, ExplorationType, GymWrapper, default_info_dict_reader, set_exploration_type
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from tindahan_env import agents
from tindahan_env.eval import evaluate

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 400_000
TABLES, BATCH = 256, 4096
torch.manual_seed(0)

# TorchRL restarts finished rows itself, and reads the mask from `info`.
tables = gymnasium.make_vec(
    "tindahan_env/Tindahan-v0", TABLES, autoreset_mode="Disabled", opponents=["random", "greedy"], on_illegal="raise"
)
features, actions = tables.single_observation_space.shape[0], int(tables.single_action_space.n)
env = GymWrapper(tables, categorical_action_encoding=True)
mask = Binary(shape=(TABLES, actions), dtype=torch.int8)
env.set_info_dict_reader(default_info_dict_reader(["action_mask"], spec=[mask]))
env = env.append_transform(DTypeCastTransform(torch.int8, torch.bool, in_keys=["action_mask"]))
env.set_seed(0)

actor = ProbabilisticActor(
    TensorDictModule(MLP(features, actions, num_cells=[128, 128]), ["observation"], ["logits"]),
    in_keys={"logits": "logits", "mask": "action_mask"},
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
critic = ValueOperator(MLP(features, 1, num_cells=[128, 128]))
advantage = GAE(gamma=1.0, lmbda=0.8, value_network=critic)
loss = ClipPPOLoss(actor, critic, normalize_advantage=True)
optimizer = torch.optim.Adam(loss.parameters(), 1e-3)
buffer = ReplayBuffer(storage=LazyTensorStorage(BATCH), sampler=SamplerWithoutReplacement(), batch_size=512)

collector = Collector(
    env, actor, frames_per_batch=BATCH, total_frames=steps // BATCH * BATCH, auto_register_policy_transforms=False
)
for number, batch in enumerate(collector, 1):
    with torch.no_grad():
        buffer.extend(advantage(batch).reshape(-1))
    for minibatch in buffer:
        losses = loss(minibatch)
        optimizer.zero_grad()
        (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
        optimizer.step()
    if number % 10 == 0:
        print(f"{number * BATCH} steps: mean margin {batch['next', 'reward'][batch['next', 'done']].mean():+.2f}")
collector.shutdown()


@torch.no_grad()
@set_exploration_type(ExplorationType.DETERMINISTIC)
def torchrl_ppo(observations, masks):
    return actor(observation=torch.tensor(observations).float(), action_mask=torch.tensor(masks))[1].numpy()


result = evaluate(agents.from_policy(torchrl_ppo), "random", deals=500)
print(f"margin against random: {result.margin:+.2f}, 95% interval {result.ci95[0]:+.2f} to {result.ci95[1]:+.2f}")
