"""Where the unseen cards probably are: sampled worlds, weighted by how well they explain the others' moves."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tindahan_env.agents.seating import forced_moves
from tindahan_env.core.batch import Batch
from tindahan_env.core.cardplay.cards import CARDS
from tindahan_env.core.runtime import episode
from tindahan_env.core.view import View
from tindahan_env.support.types import Floats, Ints

Logits = Callable[[Batch, Ints], NDArray[np.float32]]  # masked, for some rows

_POOL = 4  # worlds weighed for each that is kept
_SOFTEN = 2.0  # the others are not our network, so its policy is flattened
_SLIP = 0.02  # and any legal move keeps about this chance
_TRUST = (1.0, 0.8, 0.65, 0.5, 0.4, 0.3, 0.2, 0.1, 0.0)


def _from_the_start(worlds: Batch) -> Batch:
    """The same deals before their first move."""
    moves, movers, players = worlds._column("moves"), worlds._state["movers"], worlds.num_players
    cards = np.where((moves >= 0) & (moves < CARDS), 1 << moves.clip(0, CARDS), 0)
    given_up = np.stack([np.where(movers == seat, cards, 0).sum(axis=1) for seat in range(players)], axis=1)
    start = Batch._around(replace(worlds._setup, match=False), worlds._backend, worlds._state.copy(), "margin", 0)
    start._state["deals"] = 1
    start._run(episode.begin, start._all)
    start._state["hand"][:, :players] = worlds._by_seat("hand") | given_up
    start._run(episode.refresh, start._all)
    return start


def log_likelihoods(worlds: Batch, logits_of: Logits) -> Floats:
    """Of the moves that the other seats made, had they held the cards of each world."""
    replay, total = _from_the_start(worlds), np.zeros(len(worlds))
    moves, counts, viewers = worlds._column("moves"), worlds._column("move_count"), worlds.to_move
    for number in range(counts.max()):
        live = np.flatnonzero(counts > number)
        _, has_choice = forced_moves(replay, live)
        if len(rows := live[(replay._state["seat"][live] != viewers[live]) & has_choice]):
            logits = logits_of(replay, rows) / _SOFTEN
            odds = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -30))
            total[rows] += np.log(
                _SLIP + (1 - _SLIP) * odds[np.arange(len(rows)), moves[rows, number]] / odds.sum(axis=1)
            )
        replay._run(episode.step, live, moves[live, number])
    return total


def _resampled(evidence: Floats, count: int) -> Ints:
    """How many of `count` evenly spaced picks each world gets.

    The evidence is trusted as far as leaves half of `count` in effective worlds: a few would be all noise.
    """
    for trust in _TRUST:
        weights = np.exp(trust * (evidence - evidence.max()))
        if weights.sum() ** 2 / (weights**2).sum() >= count / 2:
            break
    picks = np.searchsorted(np.cumsum(weights) / weights.sum(), (np.arange(count) + 0.5) / count)
    return np.bincount(picks, minlength=len(evidence))


def likely_worlds(view: View, count: int, keys: Ints, logits_of: Logits) -> tuple[Batch, Ints, Floats]:
    """Up to `count` worlds for each row, in runs; the row that each belongs to; weights that sum to 1 in a row."""
    pool = view._worlds(_POOL * count, keys)
    evidence = log_likelihoods(pool, logits_of).reshape(len(view), -1)
    picks = np.concatenate([_resampled(row, count) for row in evidence])
    kept = np.flatnonzero(picks)
    return pool.take(kept), kept // (_POOL * count), picks[kept] / count
