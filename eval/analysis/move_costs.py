"""What each of one seat's moves in a deal cost, judged on what the seat could know. Importing this loads torch.

The best of many noisy values is too high, so no figure here comes from the worlds that picked its move. A move's loss
is measured against the judge's own move, which is picked with no worlds at all. Its cost is measured against a
challenger that a race has picked, in fresh worlds.
"""

from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from tindahan_env.agents.search.table import Table
from tindahan_env.agents.search.trials import Trial
from tindahan_env.core.cardplay.cards import cards_of, fruit_of
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.runtime.worlds import Facts
from tindahan_env.eval.analysis.move_values import raced
from tindahan_env.eval.analysis.reasons import reason
from tindahan_env.eval.analysis.wording import wording_of
from tindahan_env.eval.results import JudgedMove
from tindahan_env.formats.positions import key_of
from tindahan_env.formats.records import Record, dealt, turns
from tindahan_env.support.types import Bools, Floats, Ints

_FEWEST_WORLDS = 8  # with fewer, an error of 0 is itself luck, so no move is marked
LOSS_PROBES, _LOSS_WORLDS = 96, 24  # in every review. Over many deals, their noise is less than that of the deals
_WORK_A_WORLD = 50  # in the race for a challenger, for each world that its cost will get
_LEAST_COST = 0.5  # points; a smaller loss is not worth a player's attention
_LEAST_SUSPECTED = 1.0  # points that must seem lost, for a quick review to look again
_CONFIDENCE = 0.995  # that the challenger is better. A deal has some forty decisions, so 95% would mark noise


def choices(record: Record, seat: int) -> tuple[Deals, Ints]:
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


def facts_at(facts: Facts, record: Record, seen: Deals) -> Facts:
    """What of the facts holds at each choice. A seat lacks a fruit only once it has played its last card of it."""
    shown, holds, lacks = seen.column("shown")[:, None], *(sets.repeat(len(seen), axis=0) for sets in facts)
    for seat, hand in enumerate(record.hands):
        for card in (card for card in hand if card in record.moves and facts.lacks[0, seat] >> card & 1):
            lacks[shown[:, 0] >> card & 1 == 0, seat] &= ~cards_of(fruit_of(card))
    return Facts(holds & ~shown, lacks)


class SeatReview:
    """A seat's choices are the rows of one batch. No other seat shares it, since its size changes the rounding."""

    def __init__(self, table: Table, places: Ints, made: Ints) -> None:
        self._table, self._made, self._own = table, made, table.logits().argmax(axis=1)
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

    def measure_losses(self) -> None:
        """From the worlds' ends alone, since any bias of the critic would add up over a deal."""
        for row, trial in self._table.trials("loss", self._contest(self._own), _LOSS_WORLDS):
            entry = self.entries[row]
            entry["lost"], entry["lost_error"] = self._gain(row, trial, trial.margins, self._own)

    def quickly(self, worlds: int) -> None:
        """Challenge a move only with the judge's own, and only where that looks clearly better."""
        lost = np.array([entry["lost"] for entry in self.entries])
        self._measure_costs(self._table, np.where(lost >= _LEAST_SUSPECTED, self._own, self._made), worlds)

    def thoroughly(self, table: Table, worlds: int) -> None:
        """Challenge each move with the winner of a race of all, or the judge's own if that is the move made."""
        challengers = self._own.copy()
        for row, trial in raced(table, "challenger", _WORK_A_WORLD * worlds).items():
            if (best := trial.moves[trial.leader(trial.margins)]) != self._made[row]:
                challengers[row] = best
        self._measure_costs(table, challengers, worlds)

    def _contest(self, rivals: Ints) -> Bools:
        """Marks the moves made and their rivals, in the rows where they differ."""
        moves = np.eye(len(self._setup.game.move_names), dtype=bool)
        contested: Bools = moves[self._made] ^ moves[rivals]
        return contested

    def _gain(self, row: int, trial: Trial, outcomes: Floats, rivals: Ints) -> tuple[float, float]:
        """What the rival has over the move made, and its standard error."""
        gains, errors = trial.estimates(outcomes, trial.index(self._made[row]))
        return float(gains[trial.index(rivals[row])]), float(errors[trial.index(rivals[row])])

    def _measure_costs(self, table: Table, challengers: Ints, worlds: int) -> None:
        clear = float(stdtrit(worlds - 1, _CONFIDENCE)) if worlds >= _FEWEST_WORLDS else np.inf
        for row, trial in table.trials("cost", self._contest(challengers), worlds):
            entry, better = self.entries[row], int(challengers[row])
            (cost, error), (win, _) = (
                self._gain(row, trial, each, challengers) for each in (trial.margins, trial.wins)
            )
            if cost > 1e-9:
                entry["best"], entry["cost"], entry["error"] = self._setup.game.move_names[better], cost, error
            if (
                cost >= _LEAST_COST and cost / clear > error and win > -1e-9
            ):  # or the points were given up for the match
                parts = np.array(
                    [self._gain(row, trial, part, challengers)[0] for part in np.moveaxis(trial.parts, 2, 0)]
                )
                entry["marked"] = True
                entry["why"] = reason(self._setup, table.seen.state_of(row), better, self._made[row], parts, win)
                if self._setup.match:
                    entry["win_cost"] = win
