"""How advice and reviews talk about Tindahan."""

from collections.abc import Collection
from typing import ClassVar

from tindahan_env.core.cardplay.cards import FRUIT_NAMES
from tindahan_env.core.engine.primitives import Deal
from tindahan_env.core.games.tindahan.rules import MARKER, SELLER
from tindahan_env.eval.analysis.wording import Wording


class _Tindahan(Wording):
    kinds = (*Wording.kinds, "seller or card", "marker")
    phrases: ClassVar = {
        "tricks": ("gains in tricks", "gives up tricks"),
        "stalls": ("gains at the stalls", "loses at the stalls"),
        "cards left": ("strands fewer cards", "strands more cards"),
        "bonus": ("gains on the abstainer bonus", "loses on the abstainer bonus"),
    }

    def kind(self, deal: Deal, moves: Collection[int]) -> str:
        if SELLER in moves:
            return "seller or card"
        return "marker" if max(moves) >= MARKER else super().kind(deal, moves)

    def subject(self, deal: Deal, move: int) -> str | None:
        if move == SELLER:
            return f"a seller on the {FRUIT_NAMES[deal.led]} stall"
        return f"moving the marker to {FRUIT_NAMES[move - MARKER]}" if move >= MARKER else None


WORDING = _Tindahan()
