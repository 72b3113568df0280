"""The strongest agent: the network plays each promising move out in likely worlds."""

from pathlib import Path

import numpy as np

from tindahan_env.agents.protocols import NeuralAgent
from tindahan_env.agents.search.beliefs import LikelyWorlds
from tindahan_env.agents.search.candidates import candidates
from tindahan_env.agents.search.fitted_beliefs import fitted_worlds
from tindahan_env.agents.search.learned_beliefs import LearnedBeliefs, network_file
from tindahan_env.agents.search.playouts import WORLDS_AT_ONCE, Playouts, Trial, mean_and_error
from tindahan_env.core.engine.rng import derive, stream
from tindahan_env.core.rows import deals_of
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View
from tindahan_env.support import limits
from tindahan_env.support.types import Bools, Floats, Ints
from tindahan_env.support.validation import one_of, whole_number

GOALS = ("points", "win")
_MODEL = "pretrained-v4"  # the network whose play the belief networks learnt from
_CAUTION = 0.4  # standard errors by which a move must beat the network's choice
_FORESIGHT = 3  # the seat's choices until the critic judges a world, which trades much noise for a little bias
_PRIOR = 0.02  # the points that a move must also gain for each unit by which its logit is below the best
_DECISIVE_DEALS = 2  # at the end of a match. Before these, the chance of winning is nearly linear in the margin
_TIE_BREAK = 0.001  # of a win for each point of margin, so that in a decided match it still plays for points


class Search:
    is_slow = True

    def __init__(self, seed: int, worlds: int, guide: NeuralAgent, goal: str | None = None) -> None:
        self._guide = guide
        self._playouts = Playouts(guide, _FORESIGHT)
        self._beliefs: dict[Path, LearnedBeliefs] = {}
        self._worlds = whole_number("worlds", worlds, 2, limits.WORLDS)
        self._keys = {False: stream(seed, "search"), True: stream(seed, "glance")}  # by whether it is a quick look
        model = "" if guide.name == _MODEL else f",model={guide.name}"
        self._goal = None if goal is None else one_of("goal", goal, GOALS)
        self.name = f"search-v5:worlds={worlds}{model}{'' if goal is None else f',goal={goal}'}"

    @property
    def files(self) -> list[Path]:
        return [*self._guide.files, *self._beliefs]

    def check_fit(self, setup: Setup) -> None:
        self._guide.check_fit(setup)
        self._learned_beliefs(setup)  # so that `files` names any belief network

    def act(self, view: View) -> Ints:
        self.check_fit(deals_of(view).setup)
        logits = self._playouts.logits(deals_of(view), deals_of(view).all_rows)
        moves: Ints = logits.argmax(axis=1)
        learned = self._learned_beliefs(deals_of(view).setup)
        best, tried = logits.max(axis=1), candidates(view, logits, learned is not None)
        to_win = self._plays_to_win(view)[:, None]
        trials = self.trials(view, tried & ~to_win, quick=True)
        trials += self.trials(view, tried & to_win, count=3 * self._worlds)  # the critic knows margins alone
        for trial in trials:
            row, choices = trial.row, np.flatnonzero(tried[trial.row])
            outcomes = trial.margins - _PRIOR * (best[row] - logits[row, choices, None])
            if to_win[row, 0]:
                outcomes = self._playouts.wins(trial) + _TIE_BREAK * outcomes
            gains, errors = mean_and_error(outcomes - outcomes[choices == moves[row]], trial.weights)
            if (sure_gains := gains - _CAUTION * errors).max() > 1e-9:
                moves[row] = choices[sure_gains.argmax()]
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

    def trials(self, view: View, tried: Bools, quick: bool = False, count: int | None = None) -> list[Trial]:
        """Play the moves that `tried` marks in the likely worlds of each row that has any."""
        open_rows, trials, count = np.flatnonzero(tried.any(axis=1)), [], count or self._worlds
        likely: LikelyWorlds = fitted_worlds
        if learned := self._learned_beliefs(deals_of(view).setup):
            likely = learned.likely_worlds
        cost = max(count, 64)  # fitting draws a large pool for any count
        at_once = max(1, WORLDS_AT_ONCE // cost)
        for start in range(0, len(open_rows), at_once):
            rows = open_rows[start : start + at_once]
            some = deals_of(view).take(rows)
            worlds = likely(some, count, derive(some.column("chance"), self._keys[quick]), self._playouts.logits)
            trials += self._playouts.trials(worlds, rows, tried, quick)
        return trials

    def _learned_beliefs(self, setup: Setup) -> LearnedBeliefs | None:
        """A belief network knows only the play that it learnt from: the version's own model, by the default rules."""
        usual = Setup.checked(setup.name, setup.players)
        if (self._guide.name, setup.rules) != (_MODEL, usual.rules):
            return None
        if (file := network_file(usual)) not in self._beliefs:
            self._beliefs[file] = LearnedBeliefs(file, usual)
        return self._beliefs[file]

    def _plays_to_win(self, view: View) -> Bools:
        setup = deals_of(view).setup
        goal = self._goal or ("win" if setup.match else "points")
        return (goal == "win") & (setup.deals - view.deal <= _DECISIVE_DEALS)
