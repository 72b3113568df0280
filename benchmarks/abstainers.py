"""How often an agent takes the abstainer bonus, and lets others take it."""

import argparse

import numpy as np
from command_line import refusing_bad_input

from tindahan_env import Batch, agents
from tindahan_env.agents.seating import move_opponents
from tindahan_env.cli.memory import keep_freed_memory
from tindahan_env.core.games import GAMES
from tindahan_env.core.rows import deals_of
from tindahan_env.eval.statistics import estimate

DEALS = 10_000

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("agent")
parser.add_argument("players", type=int, choices=GAMES["tindahan"].players)
asked = parser.parse_args()
name, players = asked.agent, asked.players
keep_freed_memory()
for one, others in ((name, name), (name, "heuristic"), ("heuristic", name), ("heuristic", "heuristic")):
    deals = deals_of(Batch("tindahan", players, size=DEALS))
    seating = np.eye(players, dtype=np.int64)[deals.all_rows % players]
    with refusing_bad_input():
        move_opponents(deals, seating, [agents.load(others), agents.load(one)], deals.all_rows)
    bonuses = deals.score_parts()[seating == 1, deals.setup.game.score_parts.index("bonus")]
    print("{} at a table of {}: {:.1%} of deals (95%: {:.1%} to {:.1%})".format(one, others, *estimate(bonuses != 0)))
