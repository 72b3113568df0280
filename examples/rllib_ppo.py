"""Train RLlib's PPO with its own action-masking module: python examples/rllib_ppo.py [STEPS]"""

import os
import site
import sys
import tempfile
from pathlib import Path

# Ray reads these when it is imported. The second keeps it on the loopback address, on Linux too.
os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")

import gymnasium
import numpy as np
import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule

from tindahan_env import agents
from tindahan_env.eval import evaluate


class WithMask(gymnasium.ObservationWrapper):
    """The observation under the keys that RLlib's module reads."""

    def __init__(self, config):
        super().__init__(gymnasium.make("tindahan_env:tindahan_env/Tindahan-v0", **config))
        mask = gymnasium.spaces.Box(0, 1, (self.action_space.n,))
        self.observation_space = gymnasium.spaces.Dict(observations=self.env.observation_space, action_mask=mask)

    def observation(self, observation):
        return {"observations": observation, "action_mask": self.unwrapped.action_masks().astype(np.float32)}


def train(steps):
    network = DefaultModelConfig(fcnet_hiddens=[128, 128], fcnet_activation="relu", vf_share_layers=True)
    algorithm = (
        PPOConfig()
        .environment(WithMask, env_config={"opponents": ["random", "greedy"], "on_illegal": "raise"})
        .env_runners(num_env_runners=0, num_envs_per_env_runner=32)
        .rl_module(rl_module_spec=RLModuleSpec(ActionMaskingTorchRLModule, model_config=network))
        .training(train_batch_size_per_learner=2048, minibatch_size=256, num_epochs=2, lr=1e-3, gamma=1.0, lambda_=0.8)
        .training(vf_loss_coeff=0.02, vf_clip_param=400.0, entropy_coeff=0.01)
        .debugging(seed=0)
        .build_algo()
    )
    for done in range(2048, steps + 2048, 2048):
        print(f"{done} steps: mean margin {algorithm.train()['env_runners']['episode_return_mean']:+.2f}")
    module = algorithm.get_module()
    algorithm.stop()
    return module


# Ray asks the cloud metadata addresses about any TPU and, even with statistics off, about the machine,
# unless it finds this file in its home.
with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as home:
    Path(home, "ray_bootstrap_config.yaml").write_text("{}")
    os.environ.update(PYTHONUSERBASE=site.getuserbase(), HOME=home)
    with ray.init(address="local", include_dashboard=False, num_cpus=1, resources={"TPU": 0}, _temp_dir=home):
        module = train(int(sys.argv[1]) if len(sys.argv) > 1 else 60_000)


def rllib_ppo(observations, masks):
    batch = {"observations": torch.tensor(observations).float(), "action_mask": torch.tensor(masks).float()}
    return module.forward_inference({Columns.OBS: batch})[Columns.ACTION_DIST_INPUTS].argmax(1).numpy()


result = evaluate(agents.from_policy(rllib_ppo), "random", deals=500)
print(f"margin against random: {result.margin:+.2f}, 95% interval {result.ci95[0]:+.2f} to {result.ci95[1]:+.2f}")
