"""How advice and reviews talk about Tindahan."""

from collections.abc import Collection

from tindahan_env.core.cardplay.cards import CARD_NAMES, CARDS, FRUIT_NAMES, NONE
from tindahan_env.core.engine.primitives import Deal
from tindahan_env.core.games.tindahan.rules import MARKER, SELLER
from tindahan_env.eval.analysis.wording import Wording, trick_stage

_KINDS = _LEAD, _FOLLOW, _SELLER_OR_CARD, _MARKER = "lead", "follow", "seller or card", "marker"


def _kind(deal: Deal, moves: Collection[int]) -> str:
    if SELLER in moves:
        return _SELLER_OR_CARD
    if max(moves) >= MARKER:
        return _MARKER
    return _LEAD if deal.led == NONE else _FOLLOW


def _subject(deal: Deal, move: int) -> str:
    if move == SELLER:
        return f"a seller on the {FRUIT_NAMES[deal.led]} stall"
    return CARD_NAMES[move] if move < CARDS else f"moving the marker to {FRUIT_NAMES[move - MARKER]}"


WORDING = Wording(
    kinds=_KINDS,
    kind=_kind,
    stage=trick_stage,
    subject=_subject,
    phrases={
        "tricks": ("gains in tricks", "gives up tricks"),
        "stalls": ("gains at the stalls", "loses at the stalls"),
        "cards left": ("strands fewer cards", "strands more cards"),
        "bonus": ("gains on the abstainer bonus", "loses on the abstainer bonus"),
    },
)
