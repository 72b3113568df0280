"""Where the unseen cards probably are: sampled worlds, weighted by how well they explain the others' moves."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tindahan_env.core.rows import deals_of
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.view import View
from tindahan_env.support.types import Floats, Ints

Logits = Callable[[Deals, Ints], NDArray[np.float32]]  # masked, for some rows

_POOL = 4  # worlds weighed for each that is kept
_TEMPERATURE = 2.0  # the others are not our network, so its policy is flattened
_LEAST_CHANCE = 0.02  # and any legal move keeps about this chance
_TEMPERING = (1.0, 0.8, 0.65, 0.5, 0.4, 0.3, 0.2, 0.1, 0.0)


def log_likelihoods(worlds: Deals, logits_of: Logits) -> Floats:
    """For each world, the log-likelihood of the other seats' moves so far if they had held its cards."""
    replay, total = worlds.rewound(), np.zeros(len(worlds))
    moves, counts, viewers = worlds.column("moves"), worlds.column("move_count"), worlds.to_move()
    for number in range(counts.max()):
        live = np.flatnonzero(counts > number)
        _, has_choice = replay.forced_moves(live)
        if len(rows := live[(replay.to_move(live) != viewers[live]) & has_choice]):
            logits = logits_of(replay, rows) / _TEMPERATURE
            odds = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -30))
            total[rows] += np.log(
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


def likely_worlds(view: View, count: int, keys: Ints, logits_of: Logits) -> tuple[Deals, Ints, Floats]:
    """Up to `count` worlds for each row, by importance resampling; the row of each; and weights that sum to 1 a row."""
    pool = deals_of(view).worlds(_POOL * count, keys)
    log_likelihood = log_likelihoods(pool, logits_of).reshape(len(view), -1)
    picks = np.concatenate([_resampled(row, count) for row in log_likelihood])
    kept = np.flatnonzero(picks)
    return pool.take(kept), kept // (_POOL * count), picks[kept] / count
