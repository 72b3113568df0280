"""Speed on one thread, each row beside its peer in the same run: make bench

Every loop plays uniformly random legal moves at four players, and counts only decisions in live deals. OpenSpiel's
dealing is never on its clock, since from Python it is slow and would flatter us. Ours is, except in the first row.
The rows take turns for several rounds, and each reports its best, so a busy moment costs no side more than another.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import random
import subprocess
import sys
from functools import partial
from time import perf_counter

import numpy as np
import pettingzoo
import pyspiel
from open_spiel.python.observation import make_observation

import tindahan_env
from tindahan_env import Batch, agents
from tindahan_env.eval import evaluate

ROUNDS, SECONDS = 5, 0.6


def batch_rate(game="tindahan", observe=False, backend="numba", dealing=True):
    batch, bot = Batch(game, size=4096, backend=backend), agents.load("random")
    seen = batch.observe()
    decisions, start = 0, perf_counter()
    while decisions < 150 * batch.size or perf_counter() - start < SECONDS:
        if observe:
            batch.observe(out=seen)
        batch.step(bot.act(batch.view()))
        decisions += batch.size
        if (done := batch.done).any():
            paused = perf_counter()
            batch.reset(done)
            start += 0 if dealing else perf_counter() - paused
    return decisions / (perf_counter() - start)


def oh_hell_rate(observe=False):
    game = pyspiel.load_game("oh_hell", {"players": 4, "num_tricks_fixed": 10})
    observation = make_observation(game, pyspiel.IIGObservationType(perfect_recall=True))  # the only kind that it has
    decisions, seconds, choose = 0, 0.0, random.choice
    while seconds < SECONDS:
        state = game.new_initial_state()
        while state.is_chance_node():
            state.apply_action(choose(state.legal_actions()))
        start = perf_counter()
        while not state.is_terminal():
            if observe:
                observation.set_from(state, state.current_player())
            state.apply_action(choose(state.legal_actions()))
            decisions += 1
        seconds += perf_counter() - start
    return decisions / seconds


def aec_rate(make):
    env, decisions, start = make(), 0, perf_counter()
    while perf_counter() - start < SECONDS:
        env.reset()
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(random.choice(observation["action_mask"].nonzero()[0]))
                decisions += 1
    return decisions / (perf_counter() - start)


def mask_and_step_rate(size):
    """Over the first 30 moves, when every deal is live. The moves are chosen beforehand."""
    batch, bot, script = Batch(size=size), agents.load("random"), []
    for _ in range(30):
        script.append(bot.act(batch.view()))
        batch.step(script[-1])
    batch.reset(deals=np.arange(size))
    start = perf_counter()
    for moves in script:
        batch.action_mask()
        batch.step(moves)
    return 30 * size / (perf_counter() - start)


def arena_rate(deals=4000):
    start = perf_counter()
    evaluate("heuristic", "heuristic", deals=deals)
    return deals / (perf_counter() - start)


def bare_rate(deals=4000):
    """The same deals and bots as `arena_rate`, in one batch, with no checks or statistics."""
    start, bot = perf_counter(), agents.load("heuristic")
    batch = Batch(size=4 * deals)
    batch.reset(deals=np.repeat(np.arange(deals), 4))
    while not batch.done.all():
        batch.step(bot.act(batch.view()))
    return deals / (perf_counter() - start)


def start_up_seconds():
    code = "import tindahan_env as t; e = t.env(); e.reset()\nfor _ in e.agent_iter():\n"
    code += " o, _, done, *_ = e.last(); e.step(None if done else o['action_mask'].argmax())"
    start = perf_counter()
    subprocess.run([sys.executable, "-c", code], check=True)
    return perf_counter() - start


RATES = {
    "`Batch` of 4,096: `random` chooses, then `step`": partial(batch_rate, dealing=False),
    "OpenSpiel `oh_hell` from Python": oh_hell_rate,
    "`Batch` with observations": partial(batch_rate, observe=True),
    "`oh_hell` with `set_from`": partial(oh_hell_rate, observe=True),
    "the AEC loop of `env()`": partial(aec_rate, tindahan_env.env),
    "PettingZoo `connect_four`": partial(aec_rate, partial(pettingzoo.make, "aec", "classic/connect_four-v3")),
    "`Batch` on the numpy backend": partial(batch_rate, backend="numpy"),
    "`Batch` of Bastos": partial(batch_rate, "bastos"),
    "mask and step, 40,960 deals": partial(mask_and_step_rate, 40_960),
    "mask and step, 4,096 deals": partial(mask_and_step_rate, 4096),
    "the arena with `heuristic`, in deals": arena_rate,
    "a bare loop, in deals": bare_rate,
    "the same `Batch`, dealing included": batch_rate,
}
PAIRS = [(0, 1), (12, 1), (2, 3), (4, 5), (6, 1), (7, 12), (8, 9), (10, 11)]


def main():
    names = list(RATES)
    best = np.max([[measure() for measure in RATES.values()] for _ in range(ROUNDS)], axis=0)
    print("| ours | a second | beside | a second | ratio |\n|---|--:|---|--:|--:|")
    for ours, peer in PAIRS:
        figures = [f"{float(f'{best[row]:.3g}'):,.0f}" for row in (ours, peer)]
        print(f"| {names[ours]} | {figures[0]} | {names[peer]} | {figures[1]} | {best[ours] / best[peer]:.3g} |")
    sizes = ", ".join(f"{game} {Batch(game)._state.itemsize}" for game in ("tindahan", "bastos"))
    print(f"\nBytes of state a deal: {sizes}")
    print(f"Import and play one deal: {min(start_up_seconds() for _ in range(3)):.2f} s")


if __name__ == "__main__":
    main()
