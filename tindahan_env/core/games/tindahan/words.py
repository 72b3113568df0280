"""Tindahan for people: the names of moves, why one is refused, and the stalls."""

from tindahan_env.core.cardplay.cards import CARD_NAMES, CARDS, FRUIT_LETTERS, FRUIT_NAMES, NONE
from tindahan_env.core.cardplay.game import Board
from tindahan_env.core.cardplay.packed_counts import count_of
from tindahan_env.core.cardplay.words import why_not_card
from tindahan_env.core.engine.primitives import Deal
from tindahan_env.core.games.tindahan.rules import MARKER, SELLER, stall_count

MOVE_NAMES = (*CARD_NAMES, *(f"trump:{letter}" for letter in FRUIT_LETTERS), "seller")


def why_illegal(deal: Deal, move: int) -> str:
    if move < CARDS:
        return why_not_card(deal, move)
    if move == SELLER:
        if deal.acted == 0:
            return "the leader plays a card or moves the marker"
        return "after a marker move the next player must play a card" if deal.led == NONE else "they have none left"
    if deal.acted > 0:
        return "only the leader may move the marker"
    fruit = FRUIT_NAMES[move - MARKER]
    return f"the marker is on {fruit} already" if move - MARKER == deal.trump else f"{fruit} has no stall in this game"


def board(deal: Deal) -> Board:
    stalls, seats = range(stall_count(deal)), range(deal.players)
    return Board(
        title="sellers",
        fruits=["marker" if fruit == deal.trump else "" for fruit in stalls],
        cells=[[str(count_of(deal.stalls[fruit], seat) or "") for fruit in stalls] for seat in seats],
        seats=[f"sellers left {deal.sellers_left[seat]}" for seat in seats],
    )
