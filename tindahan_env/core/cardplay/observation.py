"""Observations: a block for each fruit, then an overall block. Here are the parts that every game has.

A part with one entry a seat starts with the observer's own and goes on clockwise.
"""

from collections import namedtuple
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tindahan_env.core.cardplay.cards import FRUIT_NAMES, FRUITS, NONE, RANKS, SEATS, Card, Cards, Seat, cards_of, just
from tindahan_env.core.cardplay.tricks import cards_beating, clockwise, seat_that_played
from tindahan_env.core.engine.primitives import Deal, Int, Slots, anywhere, at, clamp, fill, put, put_bits, rule, select


@dataclass(frozen=True)
class Part:
    name: str
    size: int
    meaning: str
    low: int = 0
    high: int = 1


FRUIT_PARTS = (
    Part("hand", RANKS, "the ranks in your hand"),
    Part("played", SEATS * RANKS, "for each seat, the ranks that it has played, this trick included"),
    Part("trick", RANKS, "the ranks in the current trick"),
    Part("winning", RANKS, "the ranks not yet shown that would head the trick if you played them now"),
    Part("void", SEATS, "the seats that have failed to follow this fruit"),
    Part("in_play", 1, "the fruit's cards are in the game"),
    Part("trump", 1, "the fruit is trump"),
    Part("led", 1, "the fruit was led in this trick"),
)
OVERALL_PARTS = (
    Part("seated", SEATS, "the seats in the game"),
    Part("to_move", SEATS, "the seat to move; none after the end"),
    Part("leader", SEATS, "the leader of this trick"),
    Part("heading", SEATS, "the seat that would win the trick as it stands"),
    Part("hand_sizes", SEATS, "cards in each hand", high=12),
    Part("tricks", SEATS, "tricks won", high=11),
    Part("match_lead", SEATS, "each seat's points from finished deals less yours, clipped", low=-127, high=127),
    Part("deals_left", 1, "deals still to come after this one", high=SEATS - 1),
)


def _offsets(parts: tuple[Part, ...]) -> Any:
    """Where each part starts in its block, by name, in a form that numba takes as a constant."""
    starts = np.cumsum([0, *(part.size for part in parts)])[:-1].tolist()
    make: Any = namedtuple
    return make("Offsets", [part.name for part in parts])(*starts)


class Layout:
    """A game's observation: the shared parts of each block, then the game's own."""

    def __init__(self, version: int, fruit_parts: tuple[Part, ...], overall_parts: tuple[Part, ...]) -> None:
        self.version = version
        self.fruit_parts = FRUIT_PARTS + fruit_parts
        self.overall_parts = OVERALL_PARTS + overall_parts
        self.in_fruit = _offsets(self.fruit_parts)
        self.in_overall = _offsets(self.overall_parts)
        self.fruit_size = sum(part.size for part in self.fruit_parts)
        self._parts = {f"{fruit}.{part.name}": part for fruit in FRUIT_NAMES for part in self.fruit_parts}
        self._parts |= {part.name: part for part in self.overall_parts}
        self.size = sum(part.size for part in self._parts.values())

    def slices(self) -> dict[str, slice]:
        ends = np.cumsum([part.size for part in self._parts.values()]).tolist()
        return {name: slice(end - part.size, end) for (name, part), end in zip(self._parts.items(), ends, strict=True)}

    def bounds(self) -> tuple[NDArray[np.int8], NDArray[np.int8]]:
        parts = self._parts.values()
        low, high = np.repeat([(part.low, part.high) for part in parts], [part.size for part in parts], axis=0).T
        return low.astype(np.int8), high.astype(np.int8)


_FRUIT = _offsets(FRUIT_PARTS)
_OVERALL = _offsets(OVERALL_PARTS)
_RANKS = (1 << RANKS) - 1
_FIRST_CARDS = sum(1 << RANKS * fruit for fruit in range(FRUITS))
_SPREAD = sum(1 << (RANKS - 1) * fruit for fruit in range(FRUITS))


@rule
def _put_sets(out: Slots, fruit_size: int, start: int, first: Cards, second: Cards, third: Cards) -> None:
    """Write three sets of cards, one after another, into every fruit's block. It clears the two slots after them."""
    for fruit in range(FRUITS):
        shift = RANKS * fruit
        ranks = (first >> shift) & _RANKS | ((second >> shift) & _RANKS) << RANKS
        put_bits(out, fruit * fruit_size + start, ranks | ((third >> shift) & _RANKS) << 2 * RANKS)


@rule
def _first_cards(fruits: Int) -> Cards:
    """A set of fruits as the set of their first cards."""
    return (fruits * _SPREAD) & _FIRST_CARDS


@rule
def _played_at(deal: Deal, seat: Seat, place: int) -> Cards:
    """By the seat so many places on from `seat`; none if the table is smaller than that."""
    return at(deal.played, clockwise(deal, seat, place)) if place < deal.players else 0


@rule
def _place_of(deal: Deal, seat: Seat, other: Seat) -> Int:
    """The set of the one place at which `seat` sees `other`; empty for `NONE`."""
    return just(select(other == NONE, NONE, select(other < seat, other + deal.players, other) - seat))


@rule
def observe_tricks(deal: Deal, seat: Seat, out: Slots, fruit_size: int, best: Card, barred: Cards) -> None:
    """Clear `out` and write the shared parts. `best` heads the trick, and `barred` cannot win it for `seat`."""
    fill(out, 0)
    overall = FRUITS * fruit_size
    places = ((1 << deal.players) - 1) << _OVERALL.seated
    places = places | _place_of(deal, seat, select(deal.done == 1, NONE, deal.seat)) << _OVERALL.to_move
    places = places | _place_of(deal, seat, deal.leader) << _OVERALL.leader
    places = places | _place_of(deal, seat, seat_that_played(deal, best)) << _OVERALL.heading
    put_bits(out, overall, places)
    put(out, overall + _OVERALL.deals_left, deal.deals - 1 - deal.deal)

    # The parts from `void` to `led` are eight flags a fruit, so they fit where a set of cards has its ten ranks.
    marks = (deal.deck & _FIRST_CARDS) << (_FRUIT.in_play - _FRUIT.void)
    marks = marks | (cards_of(deal.trump) & _FIRST_CARDS) << (_FRUIT.trump - _FRUIT.void)
    marks = marks | (cards_of(deal.led) & _FIRST_CARDS) << (_FRUIT.led - _FRUIT.void)
    for place in range(deal.players):
        other = clockwise(deal, seat, place)
        marks = marks | _first_cards(at(deal.voids, other)) << place
        put(out, overall + _OVERALL.hand_sizes + place, at(deal.hand_size, other))
        put(out, overall + _OVERALL.tricks + place, at(deal.tricks, other))
        if anywhere((deal.deals > 1) | (deal.over == 1)):  # otherwise there are no totals yet
            lead = at(deal.totals, other) - at(deal.totals, seat)
            put(out, overall + _OVERALL.match_lead + place, clamp(lead, -127, 127))

    winning = select(deal.done == 1, 0, cards_beating(deal, best) & ~barred)
    hand, own = at(deal.hand, seat), at(deal.played, seat)
    _put_sets(out, fruit_size, _FRUIT.hand, hand, own, _played_at(deal, seat, 1))
    third, fourth, fifth = _played_at(deal, seat, 2), _played_at(deal, seat, 3), _played_at(deal, seat, 4)
    _put_sets(out, fruit_size, _FRUIT.played + 2 * RANKS, third, fourth, fifth)
    _put_sets(out, fruit_size, _FRUIT.trick, deal.on_table, winning, marks)
