"""Every agent's time for a move, in one run on one thread."""

import os

os.environ["OMP_NUM_THREADS"] = "1"

from time import perf_counter

import numpy as np

from tindahan_env import Batch, agents
from tindahan_env.eval.reports.text import duration

ISMCTS = {"tindahan": "tindahan_env.openspiel:Ismcts", "bastos": "tindahan_env.openspiel:Ismcts:simulations=450"}
DEALS = dict.fromkeys(["random", "greedy", "heuristic", "pretrained"], 256) | {"montecarlo": 16}
DEALS |= {"ISMCTS": 1, "search": 16}


def seconds_a_move(name, game, deals):
    """Over every position of some deals that `pretrained` plays, so that all agents meet the same ones."""
    batch, player, agent = Batch(game, size=deals), agents.load("pretrained"), agents.load(name)
    agent.act(batch.view([0]))  # it may compile or load something
    seconds = moves = 0
    while len(rows := np.flatnonzero(~batch.done)):
        view, start = batch.view(rows), perf_counter()
        agent.act(view)
        seconds, moves = seconds + perf_counter() - start, moves + len(rows)
        batch.step(player.act(batch.view()))
    return seconds / moves


print("| agent | Tindahan | Bastos |\n|---|--:|--:|")
for agent, deals in DEALS.items():
    times = [seconds_a_move(ISMCTS[game] if agent == "ISMCTS" else agent, game, deals) for game in ISMCTS]
    print(f"| {agent if agent == 'ISMCTS' else f'`{agent}`'} | {' | '.join(map(duration, times))} |", flush=True)
