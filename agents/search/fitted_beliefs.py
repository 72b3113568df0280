"""Weigh many worlds for the price of replaying a few, by learning which hands explain each seat's moves."""

import numpy as np

from tindahan_env.agents.search.beliefs import POOL, Logits, Worlds, drawn, log_likelihoods
from tindahan_env.core.cardplay.cards import FRUITS, HIDDEN
from tindahan_env.core.engine.rng import derive
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.support.types import Floats, Ints

_FEWEST_PROBES, _FEWEST_SCORED = 64, 1024  # worlds
_PROBE_POOL = 8  # worlds weighed for each probe of the second round
# The prior standard deviations of the effects: of a card, of each card more in a fruit, and of a short fruit.
_CARD, _LENGTH, _SHORTNESS = 0.32, 0.55, 0.7
_SHORT = 3  # a fruit is short up to each length below this


def probes_for(count: int) -> int:
    """How many worlds to replay, in order to draw `count`."""
    return max(_FEWEST_PROBES, 3 * count // 4)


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


def _rows_with_hidden_moves(seen: Deals) -> Ints:
    return np.flatnonzero((seen.column("moves") == HIDDEN).any(axis=1))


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
    effects[_rows_with_hidden_moves(seen)] = 0  # until the face-down cards are turned up, nothing is known of any hand
    return effects


def _with_hidden_moves_chosen(worlds: Worlds, seen: Deals, logits_of: Logits) -> Worlds:
    """A sampled world has any card face down. This has the network choose that card from the hand that was dealt."""
    if len(rows := np.flatnonzero(np.isin(worlds.owners, _rows_with_hidden_moves(seen)))):
        some, known = worlds.deals.take(rows), seen.column("moves")[worlds.owners[rows]]
        replay, counts = some.rewound(), some.column("move_count")
        for number in range(counts.max()):
            live = np.flatnonzero(counts > number)
            moves = known[live, number].astype(np.int64)
            moves[moves == HIDDEN] = logits_of(replay, live[moves == HIDDEN]).argmax(axis=1)
            replay.advance_in_deal(live, moves)
        with worlds.deals.editing() as records:
            records["hand"][rows] = replay.records["hand"]
        worlds.deals.refresh(rows)
    return worlds


def worlds_by_effects(seen: Deals, count: int, keys: Ints, effects: Floats, logits_of: Logits) -> Worlds:
    """Weigh a large pool by `hand_effects`, which takes no replay."""
    pool = seen.worlds(max(_FEWEST_SCORED, POOL * count), keys)
    return _with_hidden_moves_chosen(drawn(pool, _estimated(pool, effects), count), seen, logits_of)


def fitted_worlds(seen: Deals, count: int, keys: Ints, logits_of: Logits) -> Worlds:
    effects = hand_effects(seen, probes_for(count), derive(keys, 0), logits_of)
    return worlds_by_effects(seen, count, derive(keys, 1), effects, logits_of)
