"""What each of one seat's moves in a deal cost, judged on what the seat could know. Importing this loads torch.

The best of many noisy values is too high, so no figure here comes from the worlds that picked its move. A move's loss
is measured against the judge's own move, which is picked with no worlds at all. Its cost is measured against a
challenger that a quick look has picked, in fresh worlds.
"""

from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from tindahan_env.agents.protocols import NeuralAgent
from tindahan_env.agents.search.playouts import Trial, mean_and_error
from tindahan_env.agents.search.table import Table
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.eval.analysis.reasons import reason
from tindahan_env.eval.analysis.wording import wording_of
from tindahan_env.eval.results import JudgedMove
from tindahan_env.formats.positions import key_of
from tindahan_env.formats.records import Record, dealt, turns
from tindahan_env.support.types import Bools, Floats, Ints

FEWEST_WORLDS = 8  # with fewer, an error of 0 is itself luck
_LOSS_WORLDS = 24  # in a quick review. Over many deals, their noise is less than that of the deals
_LEAST_COST = 0.5  # points; a smaller loss is not worth a player's attention
_LEAST_SUSPECTED = 1.0  # points that the critic must see lost, for a quick review to look again
_CONFIDENCE = 0.995  # that the challenger is better. A deal has some forty decisions, so 95% would mark noise


def _choices(record: Record, seat: int) -> tuple[Deals, Ints]:
    """What the seat knew at each move that had an alternative, and the places of those moves in the record."""
    replay, places = dealt([record]), []
    views = [replay.take(replay.all_rows[:0])]
    for place, _ in enumerate(turns(replay, [record], np.array([len(record.moves)]))):
        if replay.to_move()[0] == seat and replay.masks().sum() > 1:
            places.append(place)
            views.append(replay.seen_by(replay.all_rows))
    setup = replace(record.setup, match="totals" in record.extras)
    seen = Deals(setup, Deals.joined(views).state)
    seen.set_keys([key_of(seen, row) for row in range(len(seen))])
    if setup.match:
        seen.put_in_match(record.extras["deal"], record.extras["totals"])
    return seen, np.array(places, np.int64)


class SeatReview:
    """A seat's choices are the rows of one batch. No other seat shares it, since its size changes the rounding."""

    def __init__(self, table: Table, places: Ints, made: Ints) -> None:
        self._table, self._made, self._own = table, made, table.own_moves()
        self._setup, self.entries = table.seen.setup, list[JudgedMove]()
        for row, place in enumerate(places.tolist()):
            deal, name = table.seen.state_of(row), self._setup.game.move_names[made[row]]
            self.entries.append(
                JudgedMove(
                    index=place,
                    seat=int(deal.seat),
                    move=name,
                    best=name,
                    cost=0.0,
                    error=0.0,
                    marked=False,
                    why="",
                    kind=wording_of(self._setup.name).kind(deal, (made[row], self._own[row])),
                    lost=0.0,
                    lost_error=0.0,
                )
            )

    def measure_losses(self) -> Floats:
        """Fill in the losses from a few worlds. It returns the critic's figures for them: steadier, but biased."""
        guesses, tried = np.zeros(len(self._made)), self._contest(self._own)
        for trial in self._table.trials("loss", tried, _LOSS_WORLDS, quick=True, split=True):
            self._note_loss(trial, tried)
            guesses[trial.row] = self._gains(trial, trial.margins, tried, self._own) @ trial.weights
        return guesses

    def quickly(self, worlds: int) -> None:
        """Challenge a move only with the judge's own, and only where that looks clearly better."""
        challengers = np.where(self.measure_losses() >= _LEAST_SUSPECTED, self._own, self._made)
        tried = self._contest(challengers)
        for trial in self._table.trials("cost", tried, worlds, quick=False, split=True):
            self._note_cost(trial, tried, challengers)

    def thoroughly(self, worlds: int) -> None:
        """Challenge each move with the best of all by a quick look, or the judge's own if none beats the move made."""
        legal, challengers = self._table.seen.masks(), self._own.copy()
        for trial in self._table.trials("challenger", legal, max(2, worlds // 4), quick=True, split=False):
            moves = np.flatnonzero(legal[trial.row])
            gains = (trial.margins - trial.margins[moves == self._made[trial.row]]) @ trial.weights
            if gains.max() > 1e-9:
                challengers[trial.row] = moves[gains.argmax()]
        tried = self._contest(self._own, challengers)
        for trial in self._table.trials("cost", tried, worlds, quick=False, split=True):
            self._note_loss(trial, tried)
            self._note_cost(trial, tried, challengers)

    def _contest(self, *rivals: Ints) -> Bools:
        """Marks the moves made and their rivals, in the rows where they are not all the same."""
        tried = np.eye(len(self._setup.game.move_names), dtype=bool)[np.array([self._made, *rivals])].any(axis=0)
        contested: Bools = tried & (tried.sum(axis=1, keepdims=True) > 1)
        return contested

    def _gains(self, trial: Trial, outcomes: Floats, tried: Bools, rivals: Ints) -> Floats:
        """By world, what the rival has over the move made. `outcomes` has a row for each move that was tried."""
        rival, made = (tried[trial.row, : moves[trial.row]].sum() for moves in (rivals, self._made))
        gains: Floats = outcomes[rival] - outcomes[made]
        return gains

    def _mean_gain(self, trial: Trial, outcomes: Floats, tried: Bools, rivals: Ints) -> tuple[float, float]:
        mean, error = mean_and_error(self._gains(trial, outcomes, tried, rivals)[None], trial.weights)
        return mean.item(), error.item()

    def _note_loss(self, trial: Trial, tried: Bools) -> None:
        entry = self.entries[trial.row]
        entry["lost"], entry["lost_error"] = self._mean_gain(trial, trial.parts.sum(axis=2), tried, self._own)

    def _note_cost(self, trial: Trial, tried: Bools, challengers: Ints) -> None:
        entry, challenger, made = self.entries[trial.row], int(challengers[trial.row]), int(self._made[trial.row])
        cost, error = self._mean_gain(trial, trial.margins, tried, challengers)
        if cost <= 1e-9:
            return
        entry["best"], entry["cost"], entry["error"] = self._setup.game.move_names[challenger], cost, error
        worlds = 1 / float(trial.weights @ trial.weights)
        if cost < _LEAST_COST or worlds < FEWEST_WORLDS or cost <= float(stdtrit(worlds - 1, _CONFIDENCE)) * error:
            return
        win = 0.0
        if self._setup.match:
            win, _ = self._mean_gain(trial, self._table.wins(trial), tried, challengers)
            if win < -1e-9:  # the points were given up for the match
                return
            entry["win_cost"] = win
        by_part = trial.weights @ self._gains(trial, trial.parts, tried, challengers)
        entry["marked"] = True
        entry["why"] = reason(self._setup, trial.worlds.state_of(0), challenger, made, by_part, win)


def seat_review(network: NeuralAgent, record: Record, seat: int, worlds: int, seed: int) -> SeatReview:
    """With nothing measured yet. `worlds` sets how closely it fits its beliefs about the unseen cards."""
    seen, places = _choices(record, seat)
    return SeatReview(Table(network, seen, worlds, seed), places, np.array(record.moves, np.int64)[places])
