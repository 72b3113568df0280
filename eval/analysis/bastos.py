"""How advice and reviews talk about Bastos."""

from collections.abc import Collection

from tindahan_env.core.cardplay.cards import CARD_NAMES, CARDS, FRUIT_NAMES, FRUITS, NONE, fruit_of
from tindahan_env.core.engine.primitives import Deal
from tindahan_env.core.games.bastos.rules import CHANGING, DECLARE, DECLARING, LAYING, LOWER, RAISE
from tindahan_env.eval.analysis.wording import Wording, trick_stage

_KINDS = _LAY, _LEAD, _FOLLOW, _VALUE, _DECLARE = "lay", "lead", "follow", "value", "declare"


def _kind(deal: Deal, moves: Collection[int]) -> str:
    of_a_card = _LEAD if deal.led == NONE else _FOLLOW
    return {LAYING: _LAY, CHANGING: _VALUE, DECLARING: _DECLARE}.get(int(deal.phase), of_a_card)


def _subject(deal: Deal, move: int) -> str:
    if move < CARDS:
        return f"laying {CARD_NAMES[move]} face down" if deal.phase == LAYING else CARD_NAMES[move]
    if move < DECLARE:
        return f"{'raising' if move < LOWER else 'lowering'} {FRUIT_NAMES[(move - RAISE) % FRUITS]}"
    return f"declaring {FRUIT_NAMES[fruit_of(deal.trick[deal.seat])]} trump" if move == DECLARE else "declining"


WORDING = Wording(
    kinds=_KINDS,
    kind=_kind,
    stage=lambda deal: "face down" if deal.phase == LAYING else trick_stage(deal),
    subject=_subject,
    phrases={fruit: (f"gains in {fruit}s", f"loses in {fruit}s") for fruit in FRUIT_NAMES},
)
