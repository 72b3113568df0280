"""One person at a table of agents, deal after deal. The terminal and the browser both play through this."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tindahan_env.core.cardplay.cards import members
from tindahan_env.core.cardplay.words import YOU
from tindahan_env.core.rewards import payoffs
from tindahan_env.core.rows import deals_of
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View, view_of
from tindahan_env.formats.moves import move_number
from tindahan_env.formats.record_files import append_record
from tindahan_env.formats.records import PERSON, Record, records_of
from tindahan_env.play.frames import Frame, frame_of
from tindahan_env.play.opponents import Opponent
from tindahan_env.support.errors import InputError
from tindahan_env.support.types import Document, Ints
from tindahan_env.support.validation import whole_number


class _Moment(NamedTuple):
    deals: Deals
    frame: Frame


class GameInProgress:
    """The opponents move at once, so it is always the person's turn, or else the deal is over.

    A call that raises, even for an opponent's fault, changes nothing. A finished deal is final, and is added to `file`.
    `opponents` is one for all the other seats, or one for each, clockwise from the person's left. `names` is what to
    call each seat when it is not the person's.
    """

    def __init__(
        self,
        setup: Setup,
        seat: object,
        opponents: Sequence[Opponent],
        seed: int,
        names: Sequence[str],
        file: Path | None = None,
    ) -> None:
        players = setup.players
        self.setup, self.seat = setup, whole_number(f"The seat, with {players} players,", seat, 0, players - 1)
        if len(opponents) not in (1, players - 1):
            raise InputError(f"Name one opponent for all seats, or {players - 1}, one for each; not {len(opponents)}.")
        self.opponents = {
            (self.seat + place) % players: opponents[(place - 1) % len(opponents)] for place in range(1, players)
        }
        for opponent in opponents:
            opponent.check_fit(setup)
        self.names = ["You" if other == self.seat else names[other] for other in range(players)]
        self.sheet: list[list[int]] = []  # the scores of this match's finished deals
        self.record: Record | None = None  # once the deal is over
        self.unsaved: str | None = None  # why that record is not in the file
        self._seed, self._file, self._episode = seed, file, 0
        self._moments = self._played_on(self._dealt(0))

    @property
    def deals(self) -> Deals:
        """The referee's view. Never show it."""
        return self._moments[-1].deals

    @property
    def frames(self) -> list[Frame]:
        """This deal so far, as the person saw it. Frame k is after k moves."""
        return [moment.frame for moment in self._moments]

    @property
    def deal(self) -> int:
        """Which deal of the match this is, from 0."""
        return int(self.deals.records["deal"][0])

    @property
    def legal(self) -> list[str]:
        return [self.setup.game.move_names[move] for move in members(self.deals.records["legal"][0])]

    @property
    def winners(self) -> list[int]:
        """Of the match, or the single deal. None before its end."""
        return np.flatnonzero(payoffs(self.deals.scores(), "win")[0]).tolist() if self.deals.done()[0] else []

    @property
    def can_undo(self) -> bool:
        return self.record is None and any(frame["mover"] == self.seat for frame in self.frames)

    def view(self) -> View:
        """What the person knows, for a hint."""
        self._check_under_way()
        return view_of(self.deals)

    def play(self, written: str) -> list[Frame]:
        """Make the person's move, and the opponents' after it. Gives a frame for each."""
        deal, game = deals_of(self.view()).record(0), self.setup.game
        move = move_number(written, game.name)
        if game.move_names[move] not in self.legal:
            raise InputError(f"You cannot play {game.move_names[move]}: {game.why_illegal(deal, move, YOU)}.")
        moments = self._played_on(_after(self.deals, np.array([move])))
        self._moments += moments
        if moments[-1].frame["to_move"] is None:
            self._finish()
        return [moment.frame for moment in moments]

    def undo(self) -> None:
        """Take back the person's last move, and all that followed it."""
        self._check_under_way()
        if not self.can_undo:
            raise InputError("You have made no move in this deal, so there is nothing to undo.")
        del self._moments[max(count for count, frame in enumerate(self.frames) if frame["mover"] == self.seat) :]

    def next_deal(self) -> list[Frame]:
        """The match's next deal, or after its last a new match. Gives the frames up to the person's first turn."""
        self.finished()
        if self.deals.done()[0]:
            self._moments = self._played_on(self._dealt(self._episode + 1))
            self._episode, self.sheet = self._episode + 1, []
        else:
            deals = self.deals.take()
            deals.next_deal()
            self._moments = self._played_on(deals)
        self.record = self.unsaved = None
        return self.frames

    def finished(self) -> Record:
        if self.record is None:
            raise InputError("The deal is not over yet. Play it to its end first.")
        return self.record

    def _check_under_way(self) -> None:
        if self.record is not None:
            raise InputError("This deal is over, and its score stands. Go on to the next.")

    def _dealt(self, number: int) -> Deals:
        """The first lead goes round the table between single deals, as it does within a match."""
        leader = 0 if self.setup.match else number % self.setup.players
        return Deals.dealt(self.setup, self._seed, np.array([number]), leader)

    def _played_on(self, deals: Deals) -> list[_Moment]:
        states = [deals]
        while len(deals.live()) and (mover := int(deals.to_move()[0])) != self.seat:
            states.append(deals := _after(deals, self.opponents[mover].move(view_of(deals))))
        return [_Moment(deals, frame_of(deals, self.seat, self.names)) for deals in states]

    def _finish(self) -> None:
        start, seats = self._moments[0].deals, range(self.setup.players)
        extras: Document = {"agents": [PERSON if seat == self.seat else self.opponents[seat].name for seat in seats]}
        if self.setup.match:
            extras |= {"match": self._episode, "deal": self.deal, "totals": start.scores()[0].tolist()}
        else:
            extras |= {"deal": self._episode}
        (self.record,) = records_of(self.deals, start.hands(), self.deals.scores() - start.scores(), [extras])
        self.sheet = [*self.sheet, self.record.scores]
        try:
            if self._file:
                append_record(self._file, self.record)
        except InputError as error:
            self.unsaved = f"This deal was not saved. {error}"


def _after(deals: Deals, moves: Ints) -> Deals:
    """A copy, one legal move on. A match waits at the end of each deal."""
    after = deals.take()
    after.advance_in_deal(after.all_rows, moves)
    return after
