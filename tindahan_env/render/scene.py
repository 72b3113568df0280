"""One deal as the facts that a rendering shows, whether as text or as a picture."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tindahan_env.core.cardplay.cards import CARDS, FRUIT_NAMES, FRUITS, HIDDEN, NONE, RANKS, members
from tindahan_env.core.cardplay.game import Board
from tindahan_env.core.engine.primitives import Deal
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.formats.notes import with_fruits_swapped


@dataclass(frozen=True)
class Trick:
    label: str
    moves: list[tuple[int, int]]  # seat and move, in the order of play


@dataclass(frozen=True)
class Scene:
    title: str
    move_names: tuple[str, ...]
    trump: int
    board: Board
    notes: list[str]  # by seat
    hands: list[list[int]]  # by seat; a card that may not be seen is `HIDDEN`
    to_move: int
    tricks: list[Trick]
    status: str
    fruits: tuple[int, ...] = tuple(range(FRUITS))  # the one that HTML shows for each

    def with_fruits(self, swap: dict[int, int]) -> Self:
        """As a table with other fruits saw it."""
        title, names, notes, status = with_fruits_swapped([self.title, self.move_names, self.notes, self.status], swap)
        fruits = tuple(swap.get(fruit, fruit) for fruit in self.fruits)
        return replace(self, title=title, move_names=tuple(names), notes=notes, status=status, fruits=fruits)

    def name(self, move: int) -> str:
        return "?" if move == HIDDEN else self.move_names[move]

    def is_card(self, move: int) -> bool:
        return move < CARDS


def in_order(deal: Deal, moves: Deal, leader: int) -> list[tuple[int, int]]:
    """A trick's seats and moves, from its leader on."""
    seats = [(int(leader) + place) % int(deal.players) for place in range(deal.players)]
    return [(seat, int(moves[seat])) for seat in seats if moves[seat] != NONE]


def has_trump(deal: Deal) -> bool:
    """Not if the marker stands on a fruit that has no cards in the game."""
    return bool(deal.trump != NONE and int(deal.deck) >> (RANKS * int(deal.trump)) & 1)


def trump_name(deal: Deal) -> str | None:
    return FRUIT_NAMES[deal.trump] if has_trump(deal) else None


def _tricks(deal: Deal) -> list[Trick]:
    tricks = []
    if deal.last_leader != NONE:
        winner = "nobody" if deal.last_winner == NONE else f"player_{deal.last_winner}"
        which = "Last trick" if deal.trick_count else "End of the last deal"
        tricks.append(Trick(f"{which}, won by {winner}", in_order(deal, deal.last_trick, deal.last_leader)))
    if current := in_order(deal, deal.trick, deal.leader):
        tricks.append(Trick("This trick", current))
    return tricks


def scene_of(deals: Deals, row: int, viewer: int | None = None) -> Scene:
    """A row as `viewer` sees it, or else the seat to move."""
    done, mover_now = bool(deals.done()[row]), int(deals.to_move()[row])
    deal = deals.seen_by(np.array([row]), viewer).state_of(0)
    game, seats = deals.setup.game, range(deals.setup.players)
    board = game.board(deal)
    title = f"{game.name.title()}, trump: {trump_name(deal) or 'none'}"
    if deal.deals > 1:
        title += f", deal {deal.deal + 1} of {deal.deals}"
    notes = [f"tricks {deal.tricks[seat]}, {board.seats[seat]}" for seat in seats]
    if done or deal.deals > 1:
        notes = [f"{note}, points {deal.totals[seat]}" for seat, note in enumerate(notes)]
    status = "The end." if done else f"player_{mover_now} to move."
    if deal.move_count:
        move, mover = deal.moves[deal.move_count - 1], deal.movers[deal.move_count - 1]
        status = f"Last move: player_{mover} {'?' if move == HIDDEN else game.move_names[move]}. {status}"
    hands = [members(deal.hand[seat]) or [HIDDEN] * deal.hand_size[seat] for seat in seats]
    to_move = NONE if deal.over else mover_now
    return Scene(title, game.move_names, int(deal.trump), board, notes, hands, to_move, _tricks(deal), status)
