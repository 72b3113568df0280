"""Draw likely worlds by swapping unseen cards between hands (the Metropolis algorithm)."""

from collections.abc import Callable
from functools import cache

import numpy as np

from tindahan_env.core.cardplay.cards import CARDS, FRUITS, Card, Cards, cards_of, fruit_of, just, lowest
from tindahan_env.core.engine.jit import compile_loop
from tindahan_env.core.engine.primitives import count_bits, has_bit, rule
from tindahan_env.core.engine.rng import below, derive, uniform
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.runtime.worlds import Facts
from tindahan_env.support.types import Floats, Ints

LENGTHS = 11  # a hand has 0 to 10 cards of a fruit
EFFECTS = CARDS + FRUITS * LENGTHS  # on a hand's log-likelihood: of each card, and of each length of each fruit
_SWAPS = 8  # tried for each unseen card


@rule
def _gain(effects: Floats, hand: Cards, given: Card, received: Card) -> float:
    gain = effects[received] - effects[given]
    after = hand ^ just(given) ^ just(received)
    for fruit in (fruit_of(given), fruit_of(received)):
        gain += effects[CARDS + fruit * LENGTHS + count_bits(after & cards_of(fruit))]
        gain -= effects[CARDS + fruit * LENGTHS + count_bits(hand & cards_of(fruit))]
    return float(gain)


@cache
def _swapper() -> Callable[..., None]:
    def swap_cards(worlds: Ints, unseen: int, barred: Ints, effects: Floats, models: Ints, keys: Ints) -> None:
        cards, holders, count = np.empty(CARDS, np.int64), np.empty(CARDS, np.int64), count_bits(unseen)
        for world, piles in enumerate(worlds):
            rest = unseen
            for index in range(count):
                cards[index] = card = lowest(rest)
                rest &= rest - 1
                for pile in range(len(piles)):
                    holders[card] = pile if has_bit(piles[pile], card) else holders[card]
            for turn in range(_SWAPS * count):
                key = derive(keys[world], turn)
                first, second = cards[below(key, count)], cards[below(derive(key, 0), count)]
                one, other = holders[first], holders[second]
                if one == other or has_bit(barred[one], second) or has_bit(barred[other], first):
                    continue
                gain = _gain(effects[models[world, one], one], piles[one], first, second)
                gain += _gain(effects[models[world, other], other], piles[other], second, first)
                if gain >= 0 or uniform(derive(key, 1)) < np.exp(gain):
                    piles[one] ^= just(first) | just(second)
                    piles[other] ^= just(first) | just(second)
                    holders[first], holders[second] = other, one

    return compile_loop(swap_cards, "swap_cards")


def likely_worlds(seen: Deals, key: int, facts: Facts | None, effects: Floats, models: Ints) -> Deals:
    """Worlds of one row, in which a seat's hand follows `effects[models[world, seat], seat]`."""
    worlds, now = seen.worlds(len(models), np.array([key]), facts), seen.state_of(0)
    hands, voids = worlds.by_seat("hand"), seen.by_seat("voids")[0]
    aside = now.deck & ~now.shown & ~worlds.column("hand").sum(axis=1)  # as one more pile, with no effects
    piles = np.column_stack([hands, aside])
    barred = np.append([sum(cards_of(fruit) for fruit in range(FRUITS) if void >> fruit & 1) for void in voids], 0)
    unseen = int(piles[0].sum() - hands[0, now.seat])
    if facts:
        barred[:-1] |= facts.lacks[0]
        unseen &= ~int(np.bitwise_or.reduce(facts.holds[0]))
    if not (worlds.column("hand")[:, len(voids) :]).any():  # while cards are face down, no move has shown anything
        padded = np.pad(effects, ((0, 0), (0, 1), (0, 0))), np.pad(models, ((0, 0), (0, 1)))
        _swapper()(piles, unseen, barred, *padded, derive(worlds.column("chance"), 0))
        worlds.set_hands(piles[:, :-1])
    return worlds
