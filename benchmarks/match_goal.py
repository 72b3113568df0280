"""The share of matches that `search` wins with each goal, among three of `pretrained`.

`pretrained` plays every seat up to the last deal, which is where the goal matters most. `search` then plays that deal
in one seat, once with each goal and with the same cards. The figures so far are printed after every 50 matches.
"""

import os

os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
from command_line import game_parser, refusing_bad_input

from tindahan_env import Batch, agents
from tindahan_env.cli.memory import keep_freed_memory
from tindahan_env.eval.statistics import estimate

AT_ONCE = 50


def shares_won(batch, seats, agent):
    others, shares = agents.load("pretrained"), np.zeros(batch.size)
    while not batch.done.all():
        view = batch.view()
        moves, own = others.act(view), (view.seat == seats) & (view.deal == batch.num_players - 1) & ~view.done
        moves[own] = agent.act(view[own])
        batch.step(moves)
        shares += batch.rewards()[np.arange(batch.size), seats]
    return shares


parser = game_parser(__doc__)
parser.add_argument("matches", type=int)
asked = parser.parse_args()
keep_freed_memory()
with refusing_bad_input():
    matches = Batch(asked.game, size=asked.matches, match=True, reward="win")
searches, found = [agents.load(f"search:goal={goal}") for goal in ("points", "win")], []
for rows in np.array_split(np.arange(matches.size), range(AT_ONCE, matches.size, AT_ONCE)):
    found.append([shares_won(matches.take(rows), rows % matches.num_players, search) for search in searches])
    points, win = np.concatenate(found, axis=1)
    print(f"{len(win)} matches")
    for name, shares in (("goal=points", points), ("goal=win", win), ("the difference", win - points)):
        print("  {}: {:.1%} (95%: {:.1%} to {:.1%})".format(name, *estimate(shares)), flush=True)
