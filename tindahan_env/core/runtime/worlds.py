"""Redeal the cards that a seat has not seen, uniformly among the deals that fit what it has.

Think of dealing the unseen cards one by one into piles with room left, never a card to a seat that has shown a void
in its fruit. A table counts the ways to finish from every combination of room. Choosing each card's pile in
proportion to those counts makes every fitting deal equally likely, and never meets a dead end.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from tindahan_env.core.cardplay.cards import CARDS, FRUITS, SEATS, Cards, cards_of, just
from tindahan_env.core.engine.jit import compile_loop
from tindahan_env.core.engine.primitives import Deal, State, count_bits, has_bit, rule
from tindahan_env.core.engine.rng import derive, uniform
from tindahan_env.support.types import Floats, Ints


class Facts(NamedTuple):
    """What a seat knows of the other hands beyond their moves, as a set of cards for each row and seat."""

    holds: Ints
    lacks: Ints

    def take(self, rows: Ints) -> "Facts":
        return Facts(self.holds[rows], self.lacks[rows])


@rule
def unseen_cards(deal: Deal) -> Cards:
    """The cards that the seat to move has not seen. Compiled code only."""
    known = deal.shown
    for pile in range(deal.seat, len(deal.hand), SEATS):
        known |= deal.hand[pile]
    return deal.deck & ~known


@rule
def _piles(deal: Deal, ruled_out: Ints) -> tuple[Ints, Ints]:
    """The room in each hidden pile, and the cards that it cannot hold. The last pile is the cards set aside."""
    piles = len(deal.hand)
    room, barred = np.zeros(piles + 1, np.int64), ruled_out.copy()
    room[piles] = count_bits(unseen_cards(deal))
    for pile in range(piles):
        if pile % SEATS != deal.seat:
            room[pile] = deal.hand_size[pile]
            room[piles] -= room[pile]
    for seat in range(SEATS):
        for fruit in range(FRUITS):
            if has_bit(deal.voids[seat], fruit):
                barred[seat] |= cards_of(fruit)
    return room, barred


@rule
def _count_ways(cards: Ints, room: Ints, barred: Ints, strides: Ints) -> Floats:
    """ways[sum(left * strides)]: how many ways the first sum(left) cards can fill piles with `left` room."""
    ways = np.zeros(strides[-1])
    ways[0] = 1.0
    left, total = np.zeros(len(room), np.int64), 0
    for index in range(1, len(ways)):
        pile = 0
        while left[pile] == room[pile]:  # count up, like an odometer
            total -= left[pile]
            left[pile] = 0
            pile += 1
        left[pile] += 1
        total += 1
        for pile in range(len(room)):
            if left[pile] > 0 and not has_bit(barred[pile], cards[total - 1]):
                ways[index] += ways[index - strides[pile]]
    return ways


@cache
def _compiled(game: str) -> Callable[[State, int, Ints, Ints], None]:
    def fill_piles(worlds: State, count: int, keys: Ints, ruled_out: Ints) -> None:
        for row in range(len(keys)):
            room, barred = _piles(worlds[row * count], ruled_out[row])
            unseen = unseen_cards(worlds[row * count])
            cards, strides, left = np.empty(CARDS, np.int64), np.ones(len(room) + 1, np.int64), np.empty_like(room)
            for card in range(CARDS):
                cards[count_bits(unseen & (just(card) - 1))] = card
            for pile in range(len(room)):
                strides[pile + 1] = strides[pile] * (room[pile] + 1)
            ways = _count_ways(cards, room, barred, strides)

            for number in range(count):
                world: Deal = worlds[row * count + number]
                key = derive(keys[row], number)
                world.shuffle, world.chance = derive(key, CARDS), derive(key, CARDS + 1)
                index = len(ways) - 1
                for pile in range(len(room)):
                    left[pile] = room[pile]
                for turn in range(count_bits(unseen) - 1, -1, -1):
                    draw, chosen = uniform(derive(key, turn)) * ways[index], 0
                    for pile in range(len(room)):
                        fits = left[pile] > 0 and not has_bit(barred[pile], cards[turn])
                        if draw >= 0 and fits and ways[index - strides[pile]] > 0:
                            draw, chosen = draw - ways[index - strides[pile]], pile
                    index -= strides[chosen]
                    left[chosen] -= 1
                    if chosen < len(world.hand):
                        world.hand[chosen] |= just(cards[turn])

    return compile_loop(fill_piles, f"{game}_fill_piles")


def redeal(blanked: State, game: str, count: int, keys: Ints, facts: Facts | None = None) -> State:
    """`count` copies in a run of each row of a view, with the blanked piles filled and later deals reshuffled."""
    worlds = blanked.take(np.repeat(np.arange(len(blanked)), count))
    ruled_out = np.zeros((len(blanked), blanked["hand"].shape[1] + 1), np.int64)  # by pile
    if facts:
        ruled_out |= np.bitwise_or.reduce(facts.holds, axis=1, keepdims=True)
        ruled_out[:, : facts.holds.shape[1]] &= ~facts.holds
        ruled_out[:, : facts.lacks.shape[1]] |= facts.lacks
    _compiled(game)(worlds, count, keys, ruled_out)
    return worlds
