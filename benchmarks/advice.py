"""How well default advice agrees with a run of 2,000 worlds, in positions with three moves or more."""

import time

import numpy as np
from command_line import game_parser

from tindahan_env import Batch, agents
from tindahan_env.eval import advise
from tindahan_env.eval.statistics import Z95, estimate


def positions(game, count):
    """One from each of so many deals of self-play, at a random one of its turns."""
    batch, network, rng = Batch(game, size=count), agents.load("pretrained"), np.random.default_rng(0)
    found = [[] for _ in range(count)]
    while not batch.done.all():
        view = batch.view()
        for row in np.flatnonzero(view.action_mask().sum(axis=1) >= 3):
            found[row].append(view[row])
        batch.step(network.act(view))
    return [own[rng.integers(len(own))] for own in found]


if __name__ == "__main__":
    parser = game_parser(__doc__)
    parser.add_argument("count", type=int, nargs="?", default=100)
    asked = parser.parse_args()
    losses, covered, seconds = [], [], []
    for view in positions(asked.game, asked.count):
        truth, started = {one.move: one for one in advise(view, worlds=2000, seed=1)}, time.process_time()
        first, *rest = advise(view)
        seconds.append(time.process_time() - started)
        losses.append(truth[first.move].cost)
        gaps = (one.cost - truth[first.move].value + truth[one.move].value for one in rest)
        covered += [abs(gap) <= Z95 * one.cost_error + 1e-9 for gap, one in zip(gaps, rest, strict=True)]
    loss = estimate(np.array(losses))
    print(f"The first move loses {loss.mean:.3f} ± {loss.high - loss.mean:.3f}.")
    print(f"Of {len(covered)} intervals for a cost, {np.mean(covered):.1%} cover the long run's.")
    print(f"It takes {np.mean(seconds):.2f} seconds on average, and at most {max(seconds):.2f}.")
