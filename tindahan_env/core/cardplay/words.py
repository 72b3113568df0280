"""Words that the games share."""

from typing import NamedTuple

from tindahan_env.core.cardplay.cards import FRUIT_NAMES, cards_of, listed
from tindahan_env.core.engine.primitives import Deal


class Pronouns(NamedTuple):
    """How a message speaks of the seat to move."""

    they: str
    their: str


THEY, YOU = Pronouns("they", "their"), Pronouns("you", "your")


def why_not_card(deal: Deal, card: int, who: Pronouns) -> str:
    hand = int(deal.hand[deal.seat])
    if not hand >> card & 1:
        return f"{who.they} do not hold it"
    return f"{FRUIT_NAMES[deal.led]} was led and {who.they} hold {listed(hand & cards_of(int(deal.led)))}"
