"""Where the unseen cards probably are: sampled worlds, weighted by how well they explain the others' moves."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tindahan_env.core.runtime.deals import Deals
from tindahan_env.support.types import Floats, Ints

Logits = Callable[[Deals, Ints], NDArray[np.float32]]  # masked, for some rows

POOL = 4  # worlds weighed for each that is kept
_TEMPERATURE = 2.0  # the others are not our network, so its policy is flattened
_LEAST_CHANCE = 0.02  # and any legal move keeps about this chance
_TEMPERING = (1.0, 0.8, 0.65, 0.5, 0.4, 0.3, 0.2, 0.1, 0.0)


def log_likelihoods(worlds: Deals, logits_of: Logits) -> Floats:
    """float[worlds, players]: the log-likelihood of each other seat's moves, had it held that world's cards."""
    replay, total = worlds.rewound(), np.zeros((len(worlds), worlds.setup.players))
    moves, counts, viewers = worlds.column("moves"), worlds.column("move_count"), worlds.to_move()
    for number in range(counts.max()):
        live = np.flatnonzero(counts > number)
        _, has_choice = replay.forced_moves(live)
        if len(rows := live[(replay.to_move(live) != viewers[live]) & has_choice]):
            logits = logits_of(replay, rows) / _TEMPERATURE
            odds = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -30))
            total[rows, replay.to_move(rows)] += np.log(
                _LEAST_CHANCE + (1 - _LEAST_CHANCE) * odds[np.arange(len(rows)), moves[rows, number]] / odds.sum(axis=1)
            )
        replay.advance_in_deal(live, moves[live, number])
    return total


def _resampled(log_likelihood: Floats, count: int) -> Ints:
    """How often each world is drawn in `count` draws.

    The likelihoods are tempered until the effective sample size is at least half of `count`, because a few worlds
    would be all noise. Then they are resampled systematically.
    """
    for power in _TEMPERING:
        weights = np.exp(power * (log_likelihood - log_likelihood.max()))
        if weights.sum() ** 2 / (weights**2).sum() >= count / 2:
            break
    picks = np.searchsorted(np.cumsum(weights) / weights.sum(), (np.arange(count) + 0.5) / count)
    return np.bincount(picks, minlength=len(log_likelihood))


class Worlds(NamedTuple):
    deals: Deals  # the worlds of each row of a view, one row after another
    owners: Ints  # the row of the view that each belongs to
    weights: Floats  # they sum to 1 for each row


def drawn(pool: Deals, log_likelihood: Floats, count: int) -> Worlds:
    """Importance resampling of up to `count` worlds a row. `log_likelihood` is [row, world]."""
    picks = np.concatenate([_resampled(row, count) for row in log_likelihood])
    kept = np.flatnonzero(picks)
    return Worlds(pool.take(kept), kept // log_likelihood.shape[1], picks[kept] / count)


def replayed_worlds(seen: Deals, count: int, keys: Ints, logits_of: Logits) -> Worlds:
    """Weigh every world of a pool by replaying the deal in it."""
    pool = seen.worlds(POOL * count, keys)
    return drawn(pool, log_likelihoods(pool, logits_of).sum(axis=1).reshape(len(seen), -1), count)
