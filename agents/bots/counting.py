"""Card counting that the bots of both games use. Compiled code only."""

from tindahan_env.agents.bots.loops import Value
from tindahan_env.core.cardplay.cards import Card, Cards, Fruit, Seat, above, cards_of
from tindahan_env.core.engine.primitives import Deal, Int, count_bits, has_bit, rule
from tindahan_env.core.runtime.worlds import unseen_cards


@rule
def power(base: float, exponent: int) -> Value:
    """For exponents below 16, in plain multiplications, which give the same bits on every machine."""
    result = 1.0
    for place in range(4):
        result *= base if has_bit(exponent, place) else 1.0
        base *= base
    return result


@rule
def strength(deal: Deal, card: Card, decay: float) -> Value:
    """1 for the highest card out of its fruit, falling with each unseen card above it."""
    return power(decay, count_bits(unseen_cards(deal) & above(card)))


@rule
def holds_one(deal: Deal, other: Seat, fruit: Fruit, cards: Cards) -> Value:
    """Roughly the chance that a seat holds one of `cards` in `fruit`."""
    if fruit < 0 or has_bit(deal.voids[other], fruit):
        return 0.0
    unseen = unseen_cards(deal)
    share = deal.hand_size[other] / max(count_bits(unseen), 1)
    return 1.0 - power(1.0 - share, count_bits(unseen & cards & cards_of(fruit)))


@rule
def tricks_left(deal: Deal) -> Int:
    """The deal lasts at least as long as its shortest hand."""
    shortest = deal.hand_size[0]
    for seat in range(1, deal.players):
        shortest = min(shortest, deal.hand_size[seat])
    return shortest
