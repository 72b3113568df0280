"""Compile a game's loops as the tests need them, which each test process would otherwise do: warm_up.py GAME"""

import sys

import conftest  # noqa: F401 (it sets what numba's cache depends on)

from tindahan_env import Batch, agents
from tindahan_env.agents.bots.rule_bots import Coach
from tindahan_env.core.rows import deals_of

game = sys.argv[1]
batch = Batch(game, match=True)
batch.observe()
for name in ("random", "greedy", "montecarlo:worlds=1"):
    batch.step(agents.load(name).act(batch.view()))
if Coach.knows(game):
    Coach(0).act(batch.view())
agents.playout(batch, agents.load("random"))
deals_of(batch).score_parts()
batch = Batch(game, size=2)
for _ in range(12):
    batch.step(agents.load("pretrained").act(batch.view()))
agents.load("search:worlds=2").values(batch.view())
