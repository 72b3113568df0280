"""The strongest agent: the network plays each promising move out in likely worlds."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from tindahan_env.agents._agent import check_fit
from tindahan_env.agents._beliefs import likely_worlds
from tindahan_env.agents._network import fruits_used, masked, padded
from tindahan_env.core import flow
from tindahan_env.core.batch import Batch
from tindahan_env.core.cards import lowest
from tindahan_env.core.chance import derive, stream
from tindahan_env.core.checks import Bools, Floats, Ints, whole_number
from tindahan_env.core.rewards import payoffs
from tindahan_env.core.rows import Rows
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View

_WORLDS_AT_ONCE = 2048  # bounds memory
_BLOCK = 1024  # rows through the network at once, which keeps it in the processor's cache
_CANDIDATES = 4
_LONG_ODDS = 7.0  # a move whose logit is this far below the best is not tried
_CAUTION = 0.8  # standard errors by which a move must beat the network's choice


class Search:
    def __init__(self, seed: int, worlds: int, guide: Any) -> None:
        self._worlds = whole_number("worlds", worlds, 2, 10_000)
        self._key = stream(seed, "search")
        self._guide = guide
        self.name = f"search-v1:worlds={worlds}" + ("" if guide.name == "pretrained-v1" else f",model={guide.name}")

    @property
    def files(self) -> list[Path]:
        return list(self._guide.files)

    def _check_fit(self, setup: Setup) -> None:
        check_fit(self._guide, setup)

    def act(self, view: View) -> Ints:
        self._check_fit(view._setup)
        logits = self._logits(view, view._all)
        moves: Ints = logits.argmax(axis=1)
        least = np.maximum(logits.max(axis=1) - _LONG_ODDS, np.sort(logits, axis=1)[:, -_CANDIDATES])
        tried = view.action_mask() & (logits >= least[:, None])
        for row, margins, weights in self._trials(view, tried & (tried.sum(axis=1, keepdims=True) > 1)):
            candidates = np.flatnonzero(tried[row])
            gains, errors = _mean_and_error(margins - margins[candidates == moves[row]], weights)
            if (sure_gains := gains - _CAUTION * errors).max() > 1e-9:
                moves[row] = candidates[sure_gains.argmax()]
        return moves

    def values(self, view: View) -> tuple[Floats, Floats]:
        """Each legal move's expected margin in this deal, and its standard error: float[rows, actions], else NaN."""
        self._check_fit(view._setup)
        legal = view.action_mask()
        values, errors = np.full((2, *legal.shape), np.nan)
        for row, margins, weights in self._trials(view, legal):
            values[row, legal[row]], errors[row, legal[row]] = _mean_and_error(margins, weights)
        return values, errors

    def _trials(self, view: View, tried: Bools) -> list[tuple[int, Floats, Floats]]:
        """For each row with moves to try: its number, the margins by move and world, and the worlds' weights."""
        open_rows, trials = np.flatnonzero(tried.any(axis=1)), []
        at_once = max(1, _WORLDS_AT_ONCE // self._worlds)
        for start in range(0, len(open_rows), at_once):
            rows = open_rows[start : start + at_once]
            some = view[rows]
            worlds, owners, weights = likely_worlds(some, self._worlds, derive(some.keys, self._key), self._logits)
            sources, moves = np.nonzero(tried[rows][owners])
            margins = self._play_out(worlds.take(sources), moves)
            for index, row in enumerate(rows.tolist()):
                by_world = margins[owners[sources] == index].reshape(-1, tried[row].sum())
                trials.append((row, by_world.T, weights[owners == index]))
        return trials

    def _play_out(self, tries: Batch, moves: Ints) -> Floats:
        """The mover's margin in the current deal, after `moves` and then the network's play in every seat."""
        seats, before, live, state = tries.to_move, tries.scores(), tries._all, tries._state
        tries._run(flow.step, live, np.ascontiguousarray(moves))
        while len(live := live[state["over"][live] == 0]):
            legal = state["legal"][live]
            moves, has_choice = lowest(legal), legal & (legal - 1) != 0
            moves[has_choice] = self._logits(tries, live[has_choice]).argmax(axis=1)
            tries._run(flow.step, live, moves)
        margins: Floats = payoffs(tries.scores() - before, "margin")[tries._all, seats]
        return margins

    @torch.no_grad()
    def _logits(self, deals: Rows, rows: Ints) -> NDArray[np.float32]:
        network, fruits = self._guide.network_for(deals._setup), fruits_used(deals._setup)
        logits = torch.empty(len(rows), len(deals._setup.game.move_names))
        with network.fast():
            for start in range(0, len(rows), _BLOCK):
                block = rows[start : start + _BLOCK]
                observations = padded(torch.from_numpy(deals._observations(block, None)))
                logits[start : start + _BLOCK] = network(observations, fruits)[: len(block)]
        return masked(logits, torch.from_numpy(deals._masks(rows).view(np.bool_))).numpy()


def _mean_and_error(margins: Floats, weights: Floats) -> tuple[Floats, Floats]:
    means = margins @ weights
    spread = (margins - means[:, None]) ** 2 @ weights**2
    return means, np.sqrt(spread / max(1 - float(weights @ weights), 1e-9))
