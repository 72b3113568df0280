"""How advice and reviews talk about Bastos."""

from collections.abc import Collection
from typing import ClassVar

from tindahan_env.core.cardplay.cards import CARD_NAMES, CARDS, FRUIT_NAMES, FRUITS, fruit_of
from tindahan_env.core.engine.primitives import Deal
from tindahan_env.core.games.bastos.rules import CHANGING, DECLARE, DECLARING, LAYING, LOWER, RAISE
from tindahan_env.eval.analysis.wording import Wording


class _Bastos(Wording):
    kinds = ("lay", *Wording.kinds, "value", "declare")
    phrases: ClassVar = {fruit: (f"gains in {fruit}s", f"loses in {fruit}s") for fruit in FRUIT_NAMES}

    def kind(self, deal: Deal, moves: Collection[int]) -> str:
        return {LAYING: "lay", CHANGING: "value", DECLARING: "declare"}.get(int(deal.phase), super().kind(deal, moves))

    def stage(self, deal: Deal) -> str:
        return "face down" if deal.phase == LAYING else super().stage(deal)

    def subject(self, deal: Deal, move: int) -> str | None:
        if move < CARDS:
            return f"laying {CARD_NAMES[move]} face down" if deal.phase == LAYING else None
        if move < DECLARE:
            return f"{'raising' if move < LOWER else 'lowering'} {FRUIT_NAMES[(move - RAISE) % FRUITS]}"
        return f"declaring {FRUIT_NAMES[fruit_of(deal.trick[deal.seat])]} trump" if move == DECLARE else "declining"


WORDING = _Bastos()
