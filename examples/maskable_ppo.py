"""Train stock MaskablePPO, with nothing of ours but the environment: python examples/maskable_ppo.py [STEPS]"""

import sys

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecMonitor

from tindahan_env import make_sb3_vec_env

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 3_000_000

# A mix of opponents: against a single one, the agent learns its habits more than the game.
env = VecMonitor(make_sb3_vec_env(512, opponents=["random", "greedy", "greedy", "heuristic"]))
model = MaskablePPO(
    "MlpPolicy",
    env,
    n_steps=16,
    batch_size=1024,
    n_epochs=1,
    gamma=1.0,
    gae_lambda=0.7,
    ent_coef=0.02,
    vf_coef=0.1,
    learning_rate=lambda left: 2e-3 * left,
    policy_kwargs={"net_arch": [128, 128], "activation_fn": torch.nn.ReLU},
    seed=0,
    verbose=1,
)
model.learn(steps, log_interval=50)

for bot in ("random", "greedy", "heuristic"):
    table = VecMonitor(make_sb3_vec_env(500, opponents=bot, seed=1))
    margins, _ = evaluate_policy(model, table, n_eval_episodes=5000, return_episode_rewards=True)
    print(f"margin against {bot}: {np.mean(margins):+.2f} +/- {1.96 * np.std(margins) / len(margins) ** 0.5:.2f}")
