"""The strongest agent: it plays the network's likeliest moves out in likely worlds, against the likely opponents."""

from pathlib import Path

import numpy as np

from tindahan_env.agents.protocols import Agent, NeuralAgent, check_fit, close, files_of
from tindahan_env.agents.search.candidates import candidates, without_equivalent_cards
from tindahan_env.agents.search.table import Table, check_judge
from tindahan_env.agents.search.trials import TIE_BREAK, Trial
from tindahan_env.core.rows import deals_of
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View
from tindahan_env.support import limits
from tindahan_env.support.types import Bools, Floats, Ints
from tindahan_env.support.validation import one_of, whole_number

GOALS = ("points", "win")
_USUAL_WORLDS, _WORLDS_BY_GAME = 48, {"bastos": 112}  # its scores are noisier, and its network leaves fewer moves open
_FEWEST_PROBES = 24
_CAUTION = 0.4  # standard errors by which a move must beat the network's choice
_BEHIND = 1.0  # standard errors behind the leader, at which a move gets no more worlds
_FORESIGHT = 4  # the seat's choices until the critic judges a world, which trades much noise for a little bias
_PRIOR = 0.015  # the points that a move must also gain for each unit by which its logit is below the best
_LEAST_TRUST = 0.3  # the share of the others that are like the network, below which any of its moves may be best
_MORE_WORLDS = 3  # times as many where the critic is of no use, and the noise is so much greater
_DECISIVE_DEALS = 2  # at the end of a match. Before these, the chance of winning is nearly linear in the margin


class Search:
    def __init__(
        self, name: str, seed: int, worlds: int | None, guide: NeuralAgent, goal: str | None, *opponents: Agent
    ) -> None:
        self.name, self.built_on, self._seed, self._opponents = name, guide, seed, opponents
        self._worlds = None if worlds is None else whole_number("worlds", worlds, 2, limits.WORLDS)
        self._goal = None if goal is None else one_of("goal", goal, GOALS)

    @property
    def files(self) -> list[Path]:
        return [file for agent in (self.built_on, *self._opponents) for file in files_of(agent)]

    def check_fit(self, setup: Setup) -> None:
        check_judge(self.built_on, setup)
        for agent in self._opponents:
            check_fit(agent, setup)

    def close(self) -> None:
        for agent in self._opponents:
            close(agent)

    def act(self, view: View) -> Ints:
        table = self._table(view)
        logits = without_equivalent_cards(view, table.logits())
        moves: Ints = logits.argmax(axis=1)
        logits *= table.network.scale(table.seen.setup)
        trust, guidance = np.ones((2, len(view)))  # the network's choice suits its own kind, and is safe with strangers
        for row in np.flatnonzero(np.isfinite(logits).sum(axis=1) > 1).tolist():
            trust[row], guidance[row] = table.beliefs(row).network_share, table.beliefs(row).guided_share
        tried, to_win = candidates(view, logits, trust < _LEAST_TRUST), self._plays_to_win(view)
        most = self._worlds_for(view) * np.where(to_win | (trust < _LEAST_TRUST), _MORE_WORLDS, 1)

        def worth(row: int, trial: Trial) -> Floats:
            margins = trial.margins + _PRIOR * guidance[row] * logits[row, trial.moves, None]
            worths: Floats = trial.wins + TIE_BREAK * margins if to_win[row] else margins
            return worths

        def goes_on(row: int, trial: Trial) -> tuple[Bools, int]:
            outcomes, done = worth(row, trial), trial.margins.shape[1]
            leads, errors = trial.estimates(outcomes, trial.leader(outcomes))
            return (leads + _BEHIND * errors > 0) | (leads == 0), min(done, most[row] - done)

        for wanted in (False, True):  # the critic knows no wins
            rows, foresight = tried & (to_win == wanted)[:, None], np.inf if wanted else _FORESIGHT
            for row, trial in table.race("search", rows, np.maximum(most // 4, 2), goes_on, foresight, wanted).items():
                leader = trial.leader(outcomes := worth(row, trial))
                gains, errors = trial.estimates(outcomes, trial.index(moves[row]))
                if gains[leader] - _CAUTION * errors[leader] > 1e-9:
                    moves[row] = trial.moves[leader]
        return moves

    def values(self, view: View) -> tuple[Floats, Floats]:
        """Each legal move's expected margin in this deal, and its standard error: float[rows, actions], else NaN.

        Every world is played to its end, so the error is all the noise that there is.
        """
        legal = view.action_mask()
        values, errors = np.full((2, *legal.shape), np.nan)
        for row, trial in self._table(view).trials("search", legal, self._worlds_for(view)):
            values[row, trial.moves], errors[row, trial.moves] = trial.estimates(trial.margins)
        return values, errors

    def _worlds_for(self, view: View) -> int:
        return self._worlds or _WORLDS_BY_GAME.get(view.game, _USUAL_WORLDS)

    def _table(self, view: View) -> Table:
        probes = max(self._worlds_for(view), _FEWEST_PROBES)
        return Table(self.built_on, deals_of(view), self._seed, probes, self._opponents)

    def _plays_to_win(self, view: View) -> Bools:
        setup = deals_of(view).setup
        goal = self._goal or ("win" if setup.match else "points")
        return (goal == "win") & (setup.deals - view.deal <= _DECISIVE_DEALS)
