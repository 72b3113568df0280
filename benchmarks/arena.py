"""The arena's CPU time beside that of a plain loop over the same deals."""

import argparse
import time

import numpy as np
import torch
from command_line import refusing_bad_input

from tindahan_env import Batch, agents
from tindahan_env.eval import evaluate

PLAYERS = 4


def plain_loop(agent, opponent, deals):
    """All the tables in one batch."""
    batch = Batch(size=deals).take(np.repeat(np.arange(deals), PLAYERS))
    seats, moves = np.tile(np.arange(PLAYERS), deals), np.zeros(deals * PLAYERS, np.int64)
    while not batch.done.all():
        is_mine = batch.to_move == seats
        for player, turns in ((agent, is_mine), (opponent, ~is_mine)):
            if len(rows := np.flatnonzero(turns & ~batch.done)):
                moves[rows] = player.act(batch.view(rows))
        batch.step(moves)


def cpu_seconds(work, *arguments, **settings):
    started = time.process_time()
    work(*arguments, **settings)
    return time.process_time() - started


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("agent", nargs="?", default="pretrained")
parser.add_argument("opponent", nargs="?", default="heuristic")
asked = parser.parse_args()
torch.set_num_threads(1)
with refusing_bad_input():
    pair = [agents.load(asked.agent), agents.load(asked.opponent)]
    evaluate(*pair, deals=2), plain_loop(*pair, 2)  # these compile
print("| deals | plain loop, s | arena, s | ratio |\n|--:|--:|--:|--:|")
for count in (100, 200, 600, 2000):
    runs = [(cpu_seconds(plain_loop, *pair, count), cpu_seconds(evaluate, *pair, deals=count)) for _ in range(3)]
    plain, arena = np.min(runs, axis=0)
    print(f"| {count:,} | {plain:.3f} | {arena:.3f} | {arena / plain:.2f} |", flush=True)
