"""Where the unseen cards probably are: sampled worlds, weighted by how well they explain the others' moves."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tindahan_env.core.cardplay.cards import HIDDEN
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.support.types import Floats, Ints

Logits = Callable[[Deals, Ints], NDArray[np.float32]]  # masked, for some rows

POOL = 4  # worlds weighed for each that is kept
_TEMPERATURE = 2.0  # the others are not our network, so its policy is flattened
_LEAST_CHANCE = 0.02  # and any legal move keeps about this chance
_ROWS_AT_ONCE = 512  # or more
_TEMPERING = (1.0, 0.8, 0.65, 0.5, 0.4, 0.3, 0.2, 0.1, 0.0)


def _others_choices(worlds: Deals) -> Iterator[tuple[Deals, Ints]]:
    """Replay the worlds, and give the positions in which another seat chose, with the world that each is from.

    The moves are known beforehand, so the positions of several turns come together: a network is slow on few rows.
    """
    moves, counts, viewers = worlds.column("moves"), worlds.column("move_count"), worlds.to_move()
    replay, positions, sources = worlds.rewound(), [], []
    for number in range(turns := counts.max()):
        live = np.flatnonzero(counts > number)
        _, has_choice = replay.forced_moves(live)
        if len(rows := live[(replay.to_move(live) != viewers[live]) & has_choice]):
            positions.append(replay.take(rows))
            sources.append(rows)
        if positions and (sum(map(len, sources)) >= _ROWS_AT_ONCE or number == turns - 1):
            yield Deals.joined(positions), np.concatenate(sources)
            positions, sources = [], []
        replay.advance_in_deal(live, moves[live, number])


def log_likelihoods(worlds: Deals, logits_of: Logits) -> Floats:
    """float[worlds, players]: the log-likelihood of each other seat's moves, had it held that world's cards."""
    moves, total = worlds.column("moves"), np.zeros((len(worlds), worlds.setup.players))
    for positions, sources in _others_choices(worlds):
        logits = logits_of(positions, positions.all_rows) / _TEMPERATURE
        odds = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -30))
        made = odds[positions.all_rows, moves[sources, positions.column("move_count")]]
        chances = _LEAST_CHANCE + (1 - _LEAST_CHANCE) * made / odds.sum(axis=1)
        np.add.at(total, (sources, positions.to_move()), np.log(chances))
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


def rows_with_hidden_moves(seen: Deals) -> Ints:
    return np.flatnonzero((seen.column("moves") == HIDDEN).any(axis=1))


def with_hidden_moves_chosen(worlds: Worlds, seen: Deals, logits_of: Logits) -> Worlds:
    """A sampled world has any card face down. This has the network choose that card from the hand that was dealt."""
    if len(rows := np.flatnonzero(np.isin(worlds.owners, rows_with_hidden_moves(seen)))):
        some, known = worlds.deals.take(rows), seen.column("moves")[worlds.owners[rows]]
        replay, counts = some.rewound(), some.column("move_count")
        for number in range(counts.max()):
            live = np.flatnonzero(counts > number)
            moves = known[live, number].astype(np.int64)
            moves[moves == HIDDEN] = logits_of(replay, live[moves == HIDDEN]).argmax(axis=1)
            replay.advance_in_deal(live, moves)
        worlds.deals.set_hands(replay.column("hand"), rows)
    return worlds
