"""Packed counts: a count below 128 for each seat, as the bytes of one int64. One subtraction compares them all."""

from tindahan_env.core.cardplay.cards import SEATS, Seat
from tindahan_env.core.engine.primitives import Int, rule

_ONE_EACH = sum(1 << 8 * seat for seat in range(SEATS))


@rule
def one_for(seat: Seat) -> Int:
    return 1 << 8 * seat


@rule
def one_each_from(seat: Seat) -> Int:
    """One for this seat and for each after it."""
    return _ONE_EACH & -one_for(seat)


@rule
def count_of(counts: Int, seat: Seat) -> Int:
    return (counts >> 8 * seat) & 127


@rule
def seats_with(counts: Int, least: Int) -> Int:
    """One for each seat whose count is at least `least`."""
    return ((counts + (128 - least) * _ONE_EACH) >> 7) & _ONE_EACH
