"""The strongest agent: the network plays each promising move out in likely worlds."""

from pathlib import Path

import numpy as np

from tindahan_env.agents.protocols import NeuralAgent
from tindahan_env.agents.search.candidates import candidates
from tindahan_env.agents.search.learned_beliefs import MODEL, learned_beliefs
from tindahan_env.agents.search.playouts import mean_and_error
from tindahan_env.agents.search.table import Table
from tindahan_env.core.rows import deals_of
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View
from tindahan_env.support import limits
from tindahan_env.support.types import Bools, Floats, Ints
from tindahan_env.support.validation import one_of, whole_number

GOALS = ("points", "win")
_CAUTION = 0.4  # standard errors by which a move must beat the network's choice
_FORESIGHT = 3  # the seat's choices until the critic judges a world, which trades much noise for a little bias
_PRIOR = 0.02  # the points that a move must also gain for each unit by which its logit is below the best
_DECISIVE_DEALS = 2  # at the end of a match. Before these, the chance of winning is nearly linear in the margin
_TIE_BREAK = 0.001  # of a win for each point of margin, so that in a decided match it still plays for points


class Search:
    is_slow = True

    def __init__(self, seed: int, worlds: int, guide: NeuralAgent, goal: str | None = None) -> None:
        self._guide, self._seed = guide, seed
        self._worlds = whole_number("worlds", worlds, 2, limits.WORLDS)
        model = "" if guide.name == MODEL else f",model={guide.name}"
        self._goal = None if goal is None else one_of("goal", goal, GOALS)
        self.name = f"search-v5:worlds={worlds}{model}{'' if goal is None else f',goal={goal}'}"

    @property
    def files(self) -> list[Path]:
        return list(self._guide.files)

    def check_fit(self, setup: Setup) -> None:
        self._guide.check_fit(setup)

    def act(self, view: View) -> Ints:
        table = self._table(view)
        logits = table.logits()
        moves: Ints = logits.argmax(axis=1)
        learned = learned_beliefs(self._guide, deals_of(view).setup)
        best, tried = logits.max(axis=1), candidates(view, logits, learned is not None)
        to_win = self._plays_to_win(view)[:, None]
        for_points = table.trials("glance", tried & ~to_win, self._worlds, quick=True)
        for_wins = table.trials("search", tried & to_win, 3 * self._worlds, quick=False)  # the critic knows no wins
        for trial in (*for_points, *for_wins):
            row, choices = trial.row, np.flatnonzero(tried[trial.row])
            outcomes = trial.margins - _PRIOR * (best[row] - logits[row, choices, None])
            if to_win[row, 0]:
                outcomes = table.wins(trial) + _TIE_BREAK * outcomes
            gains, errors = mean_and_error(outcomes - outcomes[choices == moves[row]], trial.weights)
            if (sure_gains := gains - _CAUTION * errors).max() > 1e-9:
                moves[row] = choices[sure_gains.argmax()]
        return moves

    def values(self, view: View) -> tuple[Floats, Floats]:
        """Each legal move's expected margin in this deal, and its standard error: float[rows, actions], else NaN.

        Every world is played to its end, so the error is all the noise that there is.
        """
        legal = view.action_mask()
        values, errors = np.full((2, *legal.shape), np.nan)
        for row, margins, weights, *_ in self._table(view).trials("search", legal, self._worlds, quick=False):
            values[row, legal[row]], errors[row, legal[row]] = mean_and_error(margins, weights)
        return values, errors

    def _table(self, view: View) -> Table:
        self.check_fit(deals_of(view).setup)
        table = Table(self._guide, deals_of(view), self._worlds, self._seed)
        table.foresight, table.is_learned = _FORESIGHT, True
        return table

    def _plays_to_win(self, view: View) -> Bools:
        setup = deals_of(view).setup
        goal = self._goal or ("win" if setup.match else "points")
        return (goal == "win") & (setup.deals - view.deal <= _DECISIVE_DEALS)
