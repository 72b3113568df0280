"""The exact NashConv of self-play and of CFR in the small game."""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from command_line import refusing_bad_input

from tindahan_env import agents
from tindahan_env.core.setup import Setup
from tindahan_env.eval.exact.best_responses import best_response, margin_of, reaches
from tindahan_env.eval.exact.exploitability import policy_of
from tindahan_env.eval.exact.tree import Level, Policy, every_deal, levels_below
from tindahan_env.support.types import Floats
from tindahan_env.train import train

SETUP = Setup.checked("tindahan", 3, {"ranks": 2, "sellers": 1})
SEATS = range(SETUP.players)
MAGNET = f"{Path(__file__).parents[1]}/examples/magnet.py:Magnet"
FLAGS = {"width": 32, "deals": 2048, "learning_rate": 4e-3, "entropy": 0.8, "learn_share": 1.0}
FLAGS |= {"gae_lambda": 0.6, "weight_decay": 0.0}


def normalized(level: Level, weights: Floats) -> Floats:
    """Uniform in an information set that has no weight."""
    weights = np.where(level.totals(weights) > 0, weights, 1)
    return weights / level.totals(weights)


def cfr(levels: Sequence[Level]) -> Iterator[Policy]:
    """The average policy after each iteration of counterfactual regret minimization, with alternating updates."""
    regrets, sums = ([np.zeros(len(level.owners)) for level in levels] for _ in range(2))

    def add_regrets(policy: Policy, number: int, values: Floats) -> Floats:
        regrets[number] += values - levels[number].totals(values * policy[number])
        return policy[number]

    while True:
        for seat in SEATS:
            policy = [normalized(level, own.clip(0)) for level, own in zip(levels, regrets, strict=True)]
            for level, reach, chances, total in zip(levels, reaches(levels, policy), policy, sums, strict=True):
                total += chances * np.bincount(level.choices, reach[level.parents, seat] * (level.seats == seat))
            margin_of(levels, policy, seat, partial(add_regrets, policy))
        yield [normalized(level, total) for level, total in zip(levels, sums, strict=True)]


def main(steps: int) -> None:
    levels = levels_below(every_deal(SETUP))

    def row(name: str, policy: Policy) -> None:
        gains = (best_response(levels, policy, seat) - margin_of(levels, policy, seat) for seat in SEATS)
        print(f"| {name} | {sum(gains):.3f} |", flush=True)

    print("| policy | NashConv |\n|---|--:|")
    for name in ("random", "heuristic-v1"):
        row(f"`{name}`", policy_of(agents.load(name), levels))
    for name, method in (("self-play", ""), ("with the magnet", MAGNET)):
        for seed in range(3):
            with tempfile.TemporaryDirectory() as out:
                table = {"players": SETUP.players, "rules": SETUP.rules}
                run = train(out, steps=steps, seed=seed, method=method, threads=1, evals=1, **table, **FLAGS)
                row(f"{name}, seed {seed}", policy_of(agents.load(f"{run.path}:temperature=1"), levels))
    for done, policy in zip(range(1, 301), cfr(levels), strict=False):
        if done in (10, 100, 300):
            row(f"CFR after {done} iterations", policy)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", type=int, nargs="?", default=12_000_000, help="the decisions of self-play")
    with refusing_bad_input():
        main(parser.parse_args().steps)
