"""Draw likely worlds by swapping unseen cards between hands (the Metropolis algorithm)."""

from collections.abc import Callable
from functools import cache

import numpy as np

from tindahan_env.agents.search.effects import HOLDINGS, by_holding
from tindahan_env.core.cardplay.cards import CARDS, FRUITS, RANKS, Cards, cards_of, just, lowest
from tindahan_env.core.engine.jit import compile_loop
from tindahan_env.core.engine.primitives import count_bits, has_bit, rule
from tindahan_env.core.engine.rng import below, derive, uniform
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.runtime.worlds import Facts
from tindahan_env.support.types import Floats, Ints

_SWAPS = 18  # tried for each unseen card
_LEAST_CHANCE = 0.004  # of a move, however the effects add up


@rule
def _likelihood(table: Floats, model: int, starts: Ints, hand: Cards) -> float:
    """Of a seat's moves, which run from `starts[0]` to `starts[1]`. A power of 16 stands in for the exponential."""
    likelihood = 1.0
    for move in range(np.uint64(starts[0]), np.uint64(starts[1])):
        log_odds = 0.0
        for fruit in range(FRUITS):
            log_odds += table[fruit, np.uint64(hand >> RANKS * fruit & HOLDINGS - 1), np.uint64(model), move]
        power = (1 + abs(log_odds) / 16) ** 16
        likelihood *= _LEAST_CHANCE + (power if log_odds > 0 else 1) / (1 + power)
    return likelihood


@cache
def _swapper() -> Callable[..., None]:
    def swap_cards(
        worlds: Ints, unseen: int, barred: Ints, starts: Ints, table: Floats, models: Ints, keys: Ints
    ) -> None:
        cards, holders, count = np.empty(CARDS, np.int64), np.empty(CARDS, np.int64), count_bits(unseen)
        chances = np.empty(worlds.shape[1])
        for world, piles in enumerate(worlds):
            rest, model = unseen, models[world]
            for index in range(count):
                cards[index] = card = lowest(rest)
                rest &= rest - 1
                for pile in range(len(piles)):
                    holders[card] = pile if has_bit(piles[pile], card) else holders[card]
            for pile in range(len(piles)):
                chances[pile] = _likelihood(table, model[pile], starts[pile:], piles[pile])
            for turn in range(_SWAPS * count):
                key = derive(keys[world], turn)
                first, second = cards[below(key, count)], cards[below(derive(key, 0), count)]
                one, other, both = holders[first], holders[second], just(first) | just(second)
                if one == other or has_bit(barred[one], second) or has_bit(barred[other], first):
                    continue
                its = _likelihood(table, model[one], starts[one:], piles[one] ^ both)
                others = _likelihood(table, model[other], starts[other:], piles[other] ^ both)
                if uniform(derive(key, 1)) * chances[one] * chances[other] < its * others:
                    piles[one] ^= both
                    piles[other] ^= both
                    holders[first], holders[second], chances[one], chances[other] = other, one, its, others

    return compile_loop(swap_cards, "swap_cards")


def likely_worlds(seen: Deals, key: int, facts: Facts | None, movers: Ints, effects: Floats, models: Ints) -> Deals:
    """Worlds of one row, in which each seat's hand explains its moves by `effects[models[world, seat]]`.

    `movers` must be sorted.
    """
    worlds, now = seen.worlds(len(models), np.array([key]), facts), seen.state_of(0)
    hands, voids = worlds.by_seat("hand"), seen.by_seat("voids")[0]
    aside = now.deck & ~now.shown & ~worlds.column("hand").sum(axis=1)  # as one more pile, which made no move
    piles = np.column_stack([hands, aside])
    barred = np.append([sum(cards_of(fruit) for fruit in range(FRUITS) if void >> fruit & 1) for void in voids], 0)
    unseen = int(piles[0].sum() - hands[0, now.seat])
    table = by_holding(effects, unseen)
    if facts:
        barred[:-1] |= facts.lacks[0]
        unseen &= ~int(np.bitwise_or.reduce(facts.holds[0]))
    starts, keys = np.searchsorted(movers, np.arange(piles.shape[1] + 1)), derive(worlds.column("chance"), 0)
    _swapper()(piles, unseen, barred, starts, table, np.column_stack([models, models[:, 0]]), keys)
    worlds.set_hands(piles[:, :-1])
    return worlds
