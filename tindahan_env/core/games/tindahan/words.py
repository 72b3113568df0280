"""Tindahan for people: the names of moves, why one is refused, and the stalls."""

from typing import Any

import numpy as np

from tindahan_env.core.cardplay.cards import CARD_NAMES, CARDS, FRUIT_LETTERS, FRUIT_NAMES, FRUITS, NONE
from tindahan_env.core.cardplay.game import Board, MoveWords
from tindahan_env.core.cardplay.packed_counts import count_of
from tindahan_env.core.cardplay.words import Pronouns, why_not_card
from tindahan_env.core.engine.primitives import Columns, Deal, State
from tindahan_env.core.games.tindahan.rules import MARKER, SELLER, prize, sellers_on, stall_count

MOVE_NAMES = (*CARD_NAMES, *(f"trump:{letter}" for letter in FRUIT_LETTERS), "seller")
MOVE_WORDS = {
    "seller": MoveWords("put a seller on the {led} stall", "sellers placed"),
    "trump": MoveWords("moved the marker to {named}", "marker moves", "trump:M moves the marker to mangosteen."),
}


def why_illegal(deal: Deal, move: int, who: Pronouns) -> str:
    if move < CARDS:
        return why_not_card(deal, move, who)
    if move == SELLER:
        if deal.acted == 0:
            return "the leader plays a card or moves the marker"
        return (
            "after a marker move the next player must play a card" if deal.led == NONE else f"{who.they} have none left"
        )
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


def stall_prizes(state: State, players: int) -> dict[str, Any]:
    """What each stall pays each seat as things stand, from the rule itself, run on a vector of seats and fruits."""
    seats, fruits = np.divmod(np.arange(players * FRUITS), FRUITS)
    deal = Columns(state, np.zeros_like(seats))
    return {"prizes": prize(deal, fruits, seats, sellers_on(deal, fruits, seats)).reshape(-1, FRUITS).tolist()}
