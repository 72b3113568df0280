"""Reasons for refusing a card, which the games share."""

from tindahan_env.core.cardplay.cards import FRUIT_NAMES, cards_of, listed
from tindahan_env.core.engine.primitives import Deal


def why_not_card(deal: Deal, card: int) -> str:
    hand = int(deal.hand[deal.seat])
    if not hand >> card & 1:
        return "they do not hold it"
    return f"{FRUIT_NAMES[deal.led]} was led and they hold {listed(hand & cards_of(int(deal.led)))}"
