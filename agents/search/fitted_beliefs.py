"""Weigh many worlds for the price of replaying a few, by fitting which hands explain each seat's moves."""

import numpy as np

from tindahan_env.agents.search.beliefs import (
    POOL,
    Logits,
    Worlds,
    drawn,
    log_likelihoods,
    rows_with_hidden_moves,
    with_hidden_moves_chosen,
)
from tindahan_env.core.cardplay.cards import FRUITS
from tindahan_env.core.engine.rng import derive
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.support.types import Floats, Ints

_FEWEST_PROBES, _FEWEST_SCORED = 64, 1024  # worlds
_PROBE_POOL = 8  # worlds weighed for each probe of the second round
# The prior standard deviations of the effects: of a card, of each card more in a fruit, and of a short fruit.
_CARD, _LENGTH, _SHORTNESS = 0.32, 0.55, 0.7
_SHORT = 3  # a fruit is short up to each length below this


def probes_for(count: int, fewest: int = _FEWEST_PROBES) -> int:
    """How many worlds to replay, in order to draw `count`."""
    return max(fewest, 3 * count // 4)


def _features(worlds: Deals, rows: int) -> Floats:
    """float[rows, seat, world, feature]: what each hand holds, scaled by how much that is expected to matter."""
    hands = worlds.hands()
    lengths = hands.reshape(*hands.shape[:2], FRUITS, -1).sum(axis=3, dtype=np.int8)
    parts = [(hands, _CARD), (lengths, _LENGTH), *((lengths <= most, _SHORTNESS) for most in range(_SHORT))]
    features: Floats = np.concatenate([part * np.float32(scale) for part, scale in parts], axis=2)
    return features.reshape(rows, -1, *features.shape[1:]).swapaxes(1, 2)


def _ridge(features: Floats, found: Floats) -> Floats:
    centred = features - features.mean(axis=2, keepdims=True, dtype=np.float64)
    effects: Floats = np.linalg.solve(centred.mT @ centred + np.eye(features.shape[3]), centred.mT @ found[..., None])
    return effects.astype(np.float32)


def _estimated(pool: Deals, effects: Floats) -> Floats:
    """float[rows, world]: the log-likelihood of each world of a pool."""
    estimates: Floats = (_features(pool, len(effects)) @ effects).sum(axis=(1, 3))
    return estimates


def hand_effects(seen: Deals, count: int, keys: Ints, logits_of: Logits) -> Floats:
    """What each feature of each hand adds to the log-likelihood, for each row, from `count` replayed worlds.

    A seat's moves depend on its own hand alone, so its log-likelihood is fitted by ridge regression on that hand. Half
    of the probes are the likeliest worlds by a fit to the other half, which makes the fit closest where it matters.
    """
    rows, half = len(seen), count // 2

    def replayed(probes: Deals) -> tuple[Floats, Floats]:
        return _features(probes, rows), log_likelihoods(probes, logits_of).reshape(rows, half, -1).swapaxes(1, 2)

    first, pool = replayed(seen.worlds(half, derive(keys, 0))), seen.worlds(_PROBE_POOL * half, derive(keys, 1))
    likeliest = np.argsort(-_estimated(pool, _ridge(*first)), kind="stable")[:, :half]
    second = replayed(pool.take((likeliest + _PROBE_POOL * half * seen.all_rows[:, None]).ravel()))
    effects = _ridge(*(np.concatenate(both, axis=2) for both in zip(first, second, strict=True)))
    effects[rows_with_hidden_moves(seen)] = 0  # until the face-down cards are turned up, nothing is known of any hand
    return effects


def worlds_by_effects(seen: Deals, count: int, keys: Ints, effects: Floats, logits_of: Logits) -> Worlds:
    """Weigh a large pool by `hand_effects`, which takes no replay."""
    pool = seen.worlds(max(_FEWEST_SCORED, POOL * count), keys)
    return with_hidden_moves_chosen(drawn(pool, _estimated(pool, effects), count), seen, logits_of)
