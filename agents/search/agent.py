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
from tindahan_env.agents.search.beliefs import fitted_worlds, replayed_worlds
from tindahan_env.agents.search.matches import sample_scores, win_chances
from tindahan_env.agents.search.versions import SearchVersion
from tindahan_env.core.engine.rng import derive, stream
from tindahan_env.core.rewards import payoffs
from tindahan_env.core.rows import deals_of
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View
from tindahan_env.support import limits
from tindahan_env.support.types import Bools, Floats, Ints
from tindahan_env.support.validation import one_of, whole_number

_WORLDS_AT_ONCE = 2048  # bounds memory
_CANDIDATES = 4
_LONG_ODDS = 7.0  # a move whose logit is this far below the best is not tried
FORESIGHT = 4  # a quick look asks the critic at the seat's fourth choice after this one


GOALS = ("points", "win")
_DECISIVE_DEALS = 2  # at the end of a match. Before these, the chance of winning is nearly linear in the margin
_TIE_BREAK = 0.001  # of a win for each point of margin, so that in a decided match it still plays for points


class Trial(NamedTuple):
    row: int
    margins: Floats  # by move tried, and world
    weights: Floats  # by world
    worlds: Deals
    scores: Ints  # by move tried, world and seat: the points of this deal, or 0 where it was not played to its end


class Search:
    is_slow = True

    def __init__(
        self, version: SearchVersion, seed: int, worlds: int, guide: NeuralAgent, goal: str | None = None
    ) -> None:
        self._version, self._guide = version, guide
        self._worlds = whole_number("worlds", worlds, 2, limits.WORLDS)
        self._keys = {False: stream(seed, "search"), True: stream(seed, "glance")}  # by whether it is a quick look
        model = "" if guide.name == version.model else f",model={guide.name}"
        self._goal = None if goal is None else one_of("goal", goal, GOALS)
        self._samples: dict[str, Ints] = {}  # by set-up
        self.name = f"search-v{version.number}:worlds={worlds}{model}{'' if goal is None else f',goal={goal}'}"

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
        to_win = self._plays_to_win(view)[:, None]
        trials = self.trials(view, in_doubt & ~to_win, quick=self._version.quick)
        trials += self.trials(view, in_doubt & to_win, count=2 * self._worlds)  # the critic knows margins alone
        for trial in trials:
            row, candidates, outcomes = trial.row, np.flatnonzero(tried[trial.row]), trial.margins
            if to_win[row, 0]:
                outcomes = self.wins(trial) + _TIE_BREAK * trial.margins
            gains, errors = mean_and_error(outcomes - outcomes[candidates == moves[row]], trial.weights)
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
        for row, margins, weights, *_ in self.trials(view, legal):
            values[row, legal[row]], errors[row, legal[row]] = mean_and_error(margins, weights)
        return values, errors

    def wins(self, trial: Trial) -> Floats:
        """By move tried and world: the seat's chance of winning the match. The trial must not be a quick look."""
        setup, now = trial.worlds.setup, trial.worlds.record(0)
        deals_left = int(now.deals - 1 - now.deal)
        if deals_left and repr(setup) not in self._samples:
            self._samples[repr(setup)] = sample_scores(setup, self._logits)
        sample = self._samples[repr(setup)] if deals_left else np.zeros((1, setup.players), np.int64)
        totals = (trial.worlds.scores()[0] + trial.scores).reshape(-1, setup.players)
        chances = win_chances(totals, deals_left, int(now.first_leader) + 1, sample)
        return chances[:, now.seat].reshape(trial.margins.shape)

    def trusts_critic(self, setup: Setup) -> bool:
        """Whether the critic was trained for this set-up. If not, even a quick look plays each world to its end."""
        model = self._guide.model_for(setup)
        return model.critic_sees_hands and replace(setup, match=False) in model.trained_on

    def trials(self, view: View, tried: Bools, quick: bool = False, count: int | None = None) -> list[Trial]:
        """Play the moves that `tried` marks in the likely worlds of each row that has any."""
        open_rows, trials, count = np.flatnonzero(tried.any(axis=1)), [], count or self._worlds
        foresight = FORESIGHT if quick and self.trusts_critic(deals_of(view).setup) else np.inf
        likely = fitted_worlds if self._version.fits_beliefs else replayed_worlds
        cost = max(count, 64) if self._version.fits_beliefs else count  # fitting draws a large pool for any count
        at_once = max(1, _WORLDS_AT_ONCE // cost)
        for start in range(0, len(open_rows), at_once):
            rows = open_rows[start : start + at_once]
            some = deals_of(view).take(rows)
            worlds, owners, weights = likely(
                some, count, derive(some.column("chance"), self._keys[quick]), self._logits
            )
            sources, moves = np.nonzero(tried[rows][owners])
            margins, scores = self._play_on(worlds.take(sources), np.ascontiguousarray(moves), foresight)
            for index, row in enumerate(rows.tolist()):
                tries, own = owners[sources] == index, np.flatnonzero(owners == index)
                by_move = scores[tries].reshape(len(own), -1, view.num_players).swapaxes(0, 1)
                trials.append(
                    Trial(row, margins[tries].reshape(len(own), -1).T, weights[own], worlds.take(own), by_move)
                )
        return trials

    def _plays_to_win(self, view: View) -> Bools:
        setup = deals_of(view).setup
        goal = self._goal or ("win" if setup.match and self._version.has_goal else "points")
        return (goal == "win") & (setup.deals - view.deal <= _DECISIVE_DEALS)

    def _play_on(self, tries: Deals, moves: Ints, foresight: float) -> tuple[Floats, Ints]:
        """The mover's margin and all scores in this deal, after `moves` and then the network's play in every seat."""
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
        scores = tries.scores() - before
        margins: Floats = payoffs(scores, "margin")[tries.all_rows, seats]
        if len(rows := tries.live()):
            margins[rows] = expected_margins(self._guide.model_for(tries.setup), tries, rows)
        return margins, scores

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
