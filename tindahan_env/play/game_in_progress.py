"""One person at a table of agents, deal after deal. The terminal and the browser both play through this."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
from msgspec import Struct, convert

from tindahan_env.core.cardplay.cards import members
from tindahan_env.core.cardplay.words import YOU
from tindahan_env.core.rewards import payoffs
from tindahan_env.core.rows import deals_of
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View, view_of
from tindahan_env.formats.moves import move_number, move_numbers
from tindahan_env.formats.records import PERSON, Record, records_of
from tindahan_env.play.frames import Frame, frame_of
from tindahan_env.play.opponents import Opponent
from tindahan_env.support.errors import InputError
from tindahan_env.support.types import Document, Ints
from tindahan_env.support.validation import whole_number


class PlayedDeal(Struct, frozen=True):
    """What has happened in one deal. The cards follow from the seed."""

    moves: Sequence[str] = ()
    assisted: Sequence[int] = ()  # the places among `moves` at which the person has had a hint, or has undone
    played_at: str | None = None  # when it ended


class _Moment(NamedTuple):
    deals: Deals
    frame: Frame


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class GameInProgress:
    """The opponents move at once, so it is always the person's turn, or else the deal is over.

    A call that raises, even for an opponent's fault, changes nothing. A finished deal is final. `opponents` is one for
    all the other seats, or one for each, clockwise from the person's left. `names` is what to call each seat when it is
    not the person's. The game starts at the seed's single deal or match numbered `episode`, after the moves `so_far`.
    """

    def __init__(
        self,
        setup: Setup,
        seat: object,
        opponents: Sequence[Opponent],
        seed: int,
        names: Sequence[str],
        episode: int = 0,
        so_far: Sequence[PlayedDeal] = (PlayedDeal(),),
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
        self.seed, self.episode = seed, episode
        self.records: list[Record] = []  # the finished deals of this match, or the single deal
        self._begin(self._dealt(episode), so_far[0])
        for played in so_far[1:]:
            self._begin(self._following(), played)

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
        return int(self.deals.state["deal"][0])

    @property
    def record(self) -> Record | None:
        """Of this deal, once it is over."""
        return self.records[-1] if len(self.records) > self.deal else None

    @property
    def sheet(self) -> list[list[int]]:
        return [record.scores for record in self.records]

    @property
    def so_far(self) -> list[PlayedDeal]:
        """With the arguments that it began with, this is enough to set the game up again."""
        played = [convert(record.document(), PlayedDeal) for record in self.records]
        deal = self.deals.state_of(0)
        moves = [self.setup.game.move_names[move] for move in deal.moves[: deal.move_count]]
        return played if self.record else [*played, PlayedDeal(moves, sorted(self._assisted))]

    @property
    def legal(self) -> list[str]:
        return [self.setup.game.move_names[move] for move in members(self.deals.state["legal"][0])]

    @property
    def winners(self) -> list[int]:
        """Of the match, or the single deal. None before its end."""
        return np.flatnonzero(payoffs(self.deals.scores(), "win")[0]).tolist() if self.deals.done()[0] else []

    @property
    def can_undo(self) -> bool:
        return self.record is None and bool(self._own_places())

    def view(self) -> View:
        """What the person knows."""
        self._check_under_way()
        return view_of(self.deals)

    def view_for_a_hint(self) -> View:
        """From now on, this decision counts as assisted."""
        view = self.view()
        self._assisted.add(len(self._moments) - 1)
        return view

    def play(self, written: str) -> list[Frame]:
        """Make the person's move, and the opponents' after it. Gives a frame for each."""
        deal, game = deals_of(self.view()).state_of(0), self.setup.game
        move = move_number(written, game.name)
        if game.move_names[move] not in self.legal:
            raise InputError(f"You cannot play {game.move_names[move]}: {game.why_illegal(deal, move, YOU)}.")
        moments = self._played_on([_after(self.deals, np.array([move]))])
        self._moments += moments
        self._finish_if_over(now())
        return [moment.frame for moment in moments]

    def undo(self) -> None:
        """Take back the person's last move, and all that followed it."""
        self._check_under_way()
        if not self.can_undo:
            raise InputError("You have made no move in this deal, so there is nothing to undo.")
        place = self._own_places()[-1]
        self._assisted.update(range(place, len(self._moments) - 1))  # the person has seen this far ahead
        del self._moments[place + 1 :]

    def next_deal(self) -> list[Frame]:
        """The match's next deal, or after its last a new match. Gives the frames up to the person's first turn."""
        self.finished()
        if self.deals.done()[0]:
            self._begin(self._dealt(self.episode + 1), PlayedDeal())
            self.episode, self.records = self.episode + 1, []
        else:
            self._begin(self._following(), PlayedDeal())
        return self.frames

    def finished(self) -> Record:
        if self.record is None:
            raise InputError("The deal is not over yet. Play it to its end first.")
        return self.record

    def _check_under_way(self) -> None:
        if self.record is not None:
            raise InputError("This deal is over, and its score stands. Go on to the next.")

    def _own_places(self) -> list[int]:
        return [place for place, frame in enumerate(self.frames[1:]) if frame["mover"] == self.seat]

    def _dealt(self, number: int) -> Deals:
        """The first lead goes round the table between single deals, as it does within a match."""
        leader = 0 if self.setup.match else number % self.setup.players
        return Deals.dealt(self.setup, self.seed, np.array([number]), leader)

    def _following(self) -> Deals:
        self.finished()
        deals = self.deals.take()
        deals.next_deal()
        return deals

    def _begin(self, deals: Deals, played: PlayedDeal) -> None:
        states = [deals]
        for number, move in enumerate(move_numbers(played.moves, self.setup.name), 1):
            if move not in members(states[-1].state["legal"][0]):
                raise InputError(f"Move {number} of a deal is against the rules.")
            states.append(_after(states[-1], np.array([move])))
        self._moments, self._assisted = self._played_on(states), set(played.assisted)
        self._finish_if_over(played.played_at or now())

    def _played_on(self, states: list[Deals]) -> list[_Moment]:
        deals = states[-1]
        while len(deals.live()) and (mover := int(deals.to_move()[0])) != self.seat:
            states.append(deals := _after(deals, self.opponents[mover].move(view_of(deals))))
        return [_Moment(deals, frame_of(deals, self.seat, self.names)) for deals in states]

    def _finish_if_over(self, played_at: str) -> None:
        if len(self.deals.live()):
            return
        start, seats = self._moments[0].deals, range(self.setup.players)
        extras: Document = {"agents": [PERSON if seat == self.seat else self.opponents[seat].name for seat in seats]}
        if self.setup.match:
            extras |= {"match": self.episode, "deal": self.deal, "totals": start.scores()[0].tolist()}
        else:
            extras |= {"deal": self.episode}
        extras |= {"played_at": played_at, "assisted": sorted(self._assisted.intersection(self._own_places()))}
        self.records += records_of(self.deals, start.hands(), self.deals.scores() - start.scores(), [extras])


def _after(deals: Deals, moves: Ints) -> Deals:
    """A copy, one legal move on. A match waits at the end of each deal."""
    after = deals.take()
    after.advance_in_deal(after.all_rows, moves)
    return after
