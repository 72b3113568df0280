"""Cards are numbered 10 x fruit + rank - 1. A set of cards, or of moves, is the bits of an int64."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tindahan_env.core.engine.primitives import Int, bit_length, count_bits, rule
from tindahan_env.support.types import Bools

Card: TypeAlias = Int
Cards: TypeAlias = Int
Fruit: TypeAlias = Int
Seat: TypeAlias = Int
Move: TypeAlias = Int
Moves: TypeAlias = Int

FRUIT_NAMES = ("banana", "durian", "mangosteen", "pineapple", "rambutan")
FRUIT_LETTERS = tuple(name[0].upper() for name in FRUIT_NAMES)
FRUITS = len(FRUIT_NAMES)
RANKS = 10
CARDS = FRUITS * RANKS
CARD_NAMES = tuple(f"{letter}{rank + 1}" for letter in FRUIT_LETTERS for rank in range(RANKS))
SEATS = 5

NONE = -1  # no card, fruit, seat or move
HIDDEN = -2  # a move that the viewer may not see


@rule
def fruit_of(card: Card) -> Fruit:
    """The fruit of `NONE` is `NONE`."""
    return (np.int64(card) * 205) >> 11  # card // RANKS, without a signed division


@rule
def just(card: Card) -> Cards:
    """The set of one card; empty for `NONE`."""
    return (1 << (card + 1)) >> 1


@rule
def cards_of(fruit: Fruit) -> Cards:
    """Every card of a fruit; empty for `NONE`."""
    return (((1 << RANKS) - 1) << (RANKS * (fruit + 1))) >> RANKS


@rule
def above(card: Card) -> Cards:
    """The higher cards of the same fruit."""
    return cards_of(fruit_of(card)) & -(1 << (card + 1))


@rule
def lowest(cards: Cards) -> Card:
    """The lowest number in a set that is not empty."""
    return count_bits((cards & -cards) - 1)


@rule
def highest(cards: Cards) -> Card:
    """The highest number in a set; `NONE` if it is empty."""
    return bit_length(cards) - 1


def deck_of(fruits: int, ranks: int) -> int:
    return sum(((1 << ranks) - 1) << (RANKS * fruit) for fruit in range(fruits))


def members(bits: int) -> list[int]:
    rest, numbers = int(bits), []
    while rest > 0:
        numbers.append((rest & -rest).bit_length() - 1)
        rest &= rest - 1
    return numbers


def listed(cards: int) -> str:
    return ", ".join(CARD_NAMES[card] for card in members(cards))


def unpack(bits: NDArray[Any], count: int) -> Bools:
    """Sets as flags, along a new last axis."""
    octets = np.ascontiguousarray(bits, dtype="<i8")[..., None].view(np.uint8)
    return np.unpackbits(octets, axis=-1, count=count, bitorder="little").view(np.bool_)
