"""The strongest agent: the network plays each promising move out in likely worlds."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from tindahan_env.agents.neural.compute import masked
from tindahan_env.agents.neural.critic import expected_margins
from tindahan_env.agents.protocols import NeuralAgent
from tindahan_env.agents.search.beliefs import likely_worlds
from tindahan_env.agents.search.versions import SearchVersion
from tindahan_env.core.engine.rng import derive, stream
from tindahan_env.core.rewards import payoffs
from tindahan_env.core.rows import deals_of
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View
from tindahan_env.support.types import Bools, Floats, Ints
from tindahan_env.support.validation import whole_number

_WORLDS_AT_ONCE = 2048  # bounds memory
_CANDIDATES = 4
_LONG_ODDS = 7.0  # a move whose logit is this far below the best is not tried
FORESIGHT = 4  # a quick look asks the critic at the seat's fourth choice after this one


class Trial(NamedTuple):
    row: int
    margins: Floats  # by move tried, and world
    weights: Floats  # by world
    worlds: Deals


class Search:
    def __init__(self, version: SearchVersion, seed: int, worlds: int, guide: NeuralAgent) -> None:
        self._version, self._guide = version, guide
        self._worlds = whole_number("worlds", worlds, 2, 10_000)
        self._keys = {False: stream(seed, "search"), True: stream(seed, "glance")}  # by whether it is a quick look
        model = "" if guide.name == version.model else f",model={guide.name}"
        self.name = f"search-v{version.number}:worlds={worlds}{model}"

    @property
    def files(self) -> list[Path]:
        return list(self._guide.files)

    def check_fit(self, setup: Setup) -> None:
        self._guide.check_fit(setup)

    def act(self, view: View) -> Ints:
        self.check_fit(deals_of(view).setup)
        logits = self._logits(deals_of(view), deals_of(view).all_rows)
        moves: Ints = logits.argmax(axis=1)
        least = np.maximum(logits.max(axis=1) - _LONG_ODDS, np.sort(logits, axis=1)[:, -_CANDIDATES])
        tried = view.action_mask() & (logits >= least[:, None])
        in_doubt = tried & (tried.sum(axis=1, keepdims=True) > 1)
        for row, margins, weights, _ in self.trials(view, in_doubt, quick=self._version.quick):
            candidates = np.flatnonzero(tried[row])
            gains, errors = mean_and_error(margins - margins[candidates == moves[row]], weights)
            if (sure_gains := gains - self._version.caution * errors).max() > 1e-9:
                moves[row] = candidates[sure_gains.argmax()]
        return moves

    def values(self, view: View) -> tuple[Floats, Floats]:
        """Each legal move's expected margin in this deal, and its standard error: float[rows, actions], else NaN.

        Every world is played to its end, so the error is all the noise that there is.
        """
        self.check_fit(deals_of(view).setup)
        legal = view.action_mask()
        values, errors = np.full((2, *legal.shape), np.nan)
        for row, margins, weights, _ in self.trials(view, legal):
            values[row, legal[row]], errors[row, legal[row]] = mean_and_error(margins, weights)
        return values, errors

    def trusts_critic(self, setup: Setup) -> bool:
        """Whether the critic was trained for this set-up. If not, even a quick look plays each world to its end."""
        model = self._guide.model_for(setup)
        return model.critic_sees_hands and replace(setup, match=False) in model.trained_on

    def trials(self, view: View, tried: Bools, quick: bool = False, count: int | None = None) -> list[Trial]:
        """Play the moves that `tried` marks in the likely worlds of each row. Rows with no such move are skipped."""
        open_rows, trials, count = np.flatnonzero(tried.any(axis=1)), [], count or self._worlds
        foresight = FORESIGHT if quick and self.trusts_critic(deals_of(view).setup) else np.inf
        at_once = max(1, _WORLDS_AT_ONCE // count)
        for start in range(0, len(open_rows), at_once):
            rows = open_rows[start : start + at_once]
            some = view[rows]
            worlds, owners, weights = likely_worlds(some, count, derive(some.keys, self._keys[quick]), self._logits)
            sources, moves = np.nonzero(tried[rows][owners])
            margins = self._play_on(worlds.take(sources), np.ascontiguousarray(moves), foresight)
            for index, row in enumerate(rows.tolist()):
                by_world = margins[owners[sources] == index].reshape(-1, tried[row].sum())
                trials.append(
                    Trial(row, by_world.T, weights[owners == index], worlds.take(np.flatnonzero(owners == index)))
                )
        return trials

    def _play_on(self, tries: Deals, moves: Ints, foresight: float) -> Floats:
        """The mover's margin in the current deal, after `moves` and then the network's play in every seat."""
        seats, before, live = tries.to_move(), tries.scores(), tries.all_rows
        choices = np.zeros(len(tries), np.int64)
        while len(live):
            tries.advance_in_deal(live, moves)
            live = tries.live(live)
            moves, has_choice = tries.forced_moves(live)
            choices[live] += has_choice & (tries.to_move(live) == seats[live])
            goes_on = choices[live] < foresight
            live, moves, has_choice = live[goes_on], moves[goes_on], has_choice[goes_on]
            moves[has_choice] = self._logits(tries, live[has_choice]).argmax(axis=1)
        margins: Floats = payoffs(tries.scores() - before, "margin")[tries.all_rows, seats]
        if len(rows := tries.live()):
            margins[rows] = expected_margins(self._guide.model_for(tries.setup), tries, rows)
        return margins

    def _logits(self, deals: Deals, rows: Ints) -> NDArray[np.float32]:
        model, masks = self._guide.model_for(deals.setup), deals.masks(rows)
        if not len(rows):
            return np.empty(masks.shape, np.float32)
        logits, _ = model.infer(model.inputs(deals, rows), deals.setup)
        return masked(logits.cpu(), torch.from_numpy(masks)).numpy()


def mean_and_error(margins: Floats, weights: Floats) -> tuple[Floats, Floats]:
    means = margins @ weights
    spread = (margins - means[:, None]) ** 2 @ weights**2
    return means, np.sqrt(spread / max(1 - float(weights @ weights), 1e-9))
