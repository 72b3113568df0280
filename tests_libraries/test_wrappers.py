"""The PettingZoo environment under each library's own wrapper. Neither starts Ray."""

import os

os.environ.update(RAY_ENABLE_AUTO_CONNECT="0")

import pytest
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from torchrl.envs import PettingZooWrapper, check_env_specs

import tindahan_env

pytestmark = pytest.mark.parametrize("game", ["tindahan", "bastos"])


def margins(scores):
    return pytest.approx([(4 * score - sum(scores)) / 3 for score in scores])


def test_rllib_pays_every_seat_its_margin(game):
    table = tindahan_env.raw_env(game)
    env, paid, ended = PettingZooEnv(table), dict.fromkeys(table.possible_agents, 0.0), {"__all__": False}
    seen, _ = env.reset(seed=0)
    while not ended["__all__"]:
        seen, rewards, ended, _, infos = env.step({agent: own["action_mask"].argmax() for agent, own in seen.items()})
        for agent, reward in rewards.items():
            paid[agent] += reward
    assert any(paid.values())
    assert list(paid.values()) == margins([infos[agent]["score"] for agent in paid])


def test_torchrl_pays_every_seat_its_margin(game):
    table = tindahan_env.raw_env(game)
    env = PettingZooWrapper(table, use_mask=True, categorical_actions=True, seed=0)
    check_env_specs(env)
    steps = env.rollout(200)["next"]
    paid = [steps[agent, "reward"].sum().item() for agent in table.possible_agents]
    assert any(paid)
    assert paid == margins([steps[agent, "info", "score"][-1].item() for agent in table.possible_agents])
