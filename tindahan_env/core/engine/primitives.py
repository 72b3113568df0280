"""The few operations that rules are written in, each in a numpy form and a compiled form.

A rule takes a `Deal`. Under numpy that is a `Columns`, and each value is a vector with one entry a deal. Under numba
it is one state, and each value is a number. Both give the same bits as long as a rule

- branches only with `select` and `when`, and never does arithmetic on a truth value;
- reaches fields with several slots only through `at`, `put`, `add`, `fill` and `put_bits`.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numba.extending import overload, register_jitable
from numpy.typing import NDArray

from tindahan_env.core.engine.intrinsics import WORD, bits_needed, keep_loops_scalar, nth_bit, popcount, store_bits
from tindahan_env.support.types import Ints

Deal: TypeAlias = Any
Int: TypeAlias = Any
Truth: TypeAlias = Any
Slots: TypeAlias = Any
State: TypeAlias = NDArray[np.void]
F = TypeVar("F", bound=Callable[..., Any])

# Inlining is for speed, and also keeps one game's cached machine code from linking to the other's helpers.
INLINED: Any = {"forceinline": True, "error_model": "numpy"}


def rule(function: F) -> F:
    """Let compiled code call `function`, which stays plain Python for numpy."""
    register_jitable(**INLINED)(function)
    return function


def compiled_as(scalar_form: Callable[..., Any]) -> Callable[[F], F]:
    """Give a numpy function the form that it takes in compiled code."""

    def register(function: F) -> F:
        overload(function, jit_options=INLINED, strict=False)(lambda *_: scalar_form)
        return function

    return register


class SlotColumns:
    """Chosen rows of a two-dimensional array: the numpy form of a field with several slots."""

    def __init__(self, array: NDArray[Any], rows: Ints) -> None:
        self.array = array
        self.rows = rows


class Columns:
    """Chosen rows of a state array. A field reads as a fresh int64 vector, so later writes cannot change it."""

    def __init__(self, state: State, rows: Ints) -> None:
        vars(self).update(state=state, rows=rows, players=int(state["players"][0]))

    def __getattr__(self, name: str) -> Any:
        column = self.state[name]
        return column[self.rows].astype(np.int64) if column.ndim == 1 else SlotColumns(column, self.rows)

    def __setattr__(self, name: str, value: Int) -> None:
        self.state[name][self.rows] = value


@compiled_as(lambda condition, yes, no: np.int64(yes) if condition else np.int64(no))
def select(condition: Truth, yes: Int, no: Int) -> Int:
    return np.where(condition, yes, no)


@compiled_as(lambda condition: condition)
def anywhere(condition: Truth) -> bool:
    """Whether `condition` holds in any deal: for skipping work whose result no deal would use."""
    return bool(np.any(condition))


def _when(condition: Truth, action: Callable[..., None], deal: Deal, *values: Int) -> None:
    if condition:
        action(deal, *values)


@compiled_as(_when)
def when(condition: Truth, action: Callable[..., None], deal: Deal, *values: Int) -> None:
    """Do `action(deal, *values)` in the deals where `condition` holds."""
    chosen = np.flatnonzero(condition)
    if chosen.size:
        action(Columns(deal.state, deal.rows[chosen]), *(value[chosen] for value in values))


def _at(field: Slots, slot: Int) -> Int:
    keep_loops_scalar()
    return np.int64(field[np.uint64(slot)])  # an unsigned index spares numba its test for negative ones


@compiled_as(_at)
def at(field: Slots, slot: Int) -> Int:
    return field.array[field.rows, slot].astype(np.int64)


def _put(field: Slots, slot: Int, value: Int) -> None:
    field[np.uint64(slot)] = value


@compiled_as(_put)
def put(field: Slots, slot: Int, value: Int) -> None:
    field.array[field.rows, slot] = value


@rule
def add(field: Slots, slot: Int, amount: Int) -> None:
    put(field, slot, at(field, slot) + amount)


@compiled_as(lambda field: len(field))
def slot_count(field: Slots) -> int:
    return int(field.array.shape[1])


def _fill(field: Slots, value: int) -> None:
    for slot in range(len(field)):
        field[slot] = value


@compiled_as(_fill)
def fill(field: Slots, value: int) -> None:
    field.array[field.rows] = value


def _put_bits(field: Slots, start: Int, bits: Int) -> None:
    put(field, start + WORD - 1, 0)  # for NUMBA_BOUNDSCHECK; otherwise the compiler drops it
    store_bits(field, start, bits)


@compiled_as(_put_bits)
def put_bits(field: Slots, start: int, bits: Int) -> None:
    """Write the lowest `WORD` bits into a slot each."""
    octets = bits.astype("<u4")[:, None].view(np.uint8)
    field.array[field.rows, start : start + WORD] = np.unpackbits(octets, axis=1, bitorder="little")


@compiled_as(lambda bits: popcount(bits))
def count_bits(bits: Int) -> Int:
    return np.bitwise_count(bits).astype(np.int64)


@compiled_as(lambda bits: bits_needed(bits))
def bit_length(bits: Int) -> Int:
    for doubling in range(6):
        bits = bits | (bits >> (1 << doubling))
    return count_bits(bits)


@compiled_as(lambda bits, skip: nth_bit(bits, skip))
def nth_lowest(bits: Int, skip: Int) -> Int:
    """The place of the set bit that has `skip` below it."""
    for turn in range(int(skip.max())):
        bits = np.where(turn < skip, bits & (bits - 1), bits)
    return count_bits((bits & -bits) - 1)


@rule
def one_if(condition: Truth) -> Int:
    return select(condition, 1, 0)


@rule
def clamp(value: Int, low: Int, high: Int) -> Int:
    return select(value < low, low, select(value > high, high, value))


@rule
def has_bit(bits: Int, place: Int) -> Truth:
    return (bits >> place) & 1 == 1
