"""Where the unseen cards probably are: sampled worlds, weighted by how well they explain the others' moves."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tindahan_env.core.cardplay.cards import CARDS
from tindahan_env.core.engine.rng import derive
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.support.types import Floats, Ints

Logits = Callable[[Deals, Ints], NDArray[np.float32]]  # masked, for some rows

_POOL = 4  # worlds weighed for each that is kept
_FEWEST_PROBES, _FEWEST_SCORED = 32, 1024  # worlds, for `fitted_worlds`
_RIDGE = 2.0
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


def _drawn(pool: Deals, log_likelihood: Floats, count: int) -> Worlds:
    """Importance resampling of up to `count` worlds a row. `log_likelihood` is [row, world]."""
    picks = np.concatenate([_resampled(row, count) for row in log_likelihood])
    kept = np.flatnonzero(picks)
    return Worlds(pool.take(kept), kept // log_likelihood.shape[1], picks[kept] / count)


def replayed_worlds(seen: Deals, count: int, keys: Ints, logits_of: Logits) -> Worlds:
    """Weigh every world of a pool by replaying the deal in it."""
    pool = seen.worlds(_POOL * count, keys)
    return _drawn(pool, log_likelihoods(pool, logits_of).sum(axis=1).reshape(len(seen), -1), count)


def probes_for(count: int) -> int:
    """How many worlds to replay, in order to draw `count`."""
    return max(_FEWEST_PROBES, 3 * count // 4)


def card_effects(seen: Deals, count: int, keys: Ints, logits_of: Logits) -> Floats:
    """float[rows, players * 50]: what each card in each hand adds to the log-likelihood, from `count` replayed worlds.

    A seat's moves depend on its own hand alone, so its log-likelihood is fitted by ridge regression on the cards in
    that hand.
    """
    rows, players = len(seen), seen.setup.players
    probes = seen.worlds(count, keys)
    found = log_likelihoods(probes, logits_of).reshape(rows, -1, players).transpose(0, 2, 1)
    held = probes.hands().reshape(rows, -1, players, CARDS).transpose(0, 2, 3, 1)  # [row, seat, card, probe]
    centred = held - held.mean(axis=3, keepdims=True)
    effects = np.linalg.solve(centred @ centred.mT + _RIDGE * np.eye(CARDS), centred @ found[..., None])
    return np.asarray(effects).reshape(rows, -1)


def worlds_by_effects(seen: Deals, count: int, keys: Ints, effects: Floats) -> Worlds:
    """Weigh a large pool by `card_effects`, which costs no call of the network."""
    pool = seen.worlds(max(_FEWEST_SCORED, _POOL * count), keys)
    cards = pool.hands().reshape(len(seen), -1, effects.shape[1])
    return _drawn(pool, np.einsum("rwc,rc->rw", cards, effects), count)


def fitted_worlds(seen: Deals, count: int, keys: Ints, logits_of: Logits) -> Worlds:
    """Replay only a few worlds, learn from them which cards explain each seat's moves, and weigh a pool by that."""
    effects = card_effects(seen, probes_for(count), derive(keys, 0), logits_of)
    return worlds_by_effects(seen, count, derive(keys, 1), effects)
