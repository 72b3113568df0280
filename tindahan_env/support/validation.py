"""Checks on what users pass in. Each refusal names the cause and the fix."""

import math
from collections.abc import Collection
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import NDArray

from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.reading import plain_name, read_count, read_real, read_truth
from tindahan_env.support.types import Ints

_INT64 = np.dtype(np.int64)


def whole_number(name: str, value: object, low: int, high: int | None = None) -> int:
    """Use what this returns: it also takes `5e6`, numpy's numbers, and text such as `10k`."""
    number = None
    if isinstance(value, int | np.integer):
        number = None if isinstance(value, bool) else int(value)
    elif isinstance(value, float | np.floating) and float(value).is_integer() and abs(float(value)) <= 2**53:
        number = int(value)
    elif isinstance(value, str):
        number = read_count(value)
    if number is not None and low <= number and (high is None or number <= high):
        return number
    span = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
    raise InputError(f"{name} must be a whole number {span}, not {brief(value)}.")


def real_number(name: str, value: object, low: float, high: float = math.inf, *, strict: bool = False) -> float:
    """A finite float. With `strict` it may not equal a bound."""
    number = read_real(value) if isinstance(value, str) else value.item() if isinstance(value, np.generic) else value
    if isinstance(number, int | float) and not isinstance(number, bool):
        is_within = low < number < high if strict else low <= number <= high
        if is_within and abs(number) < 1e300:
            return float(number)
    if strict:
        raise InputError(f"{name} must be above {low} and below {high}, not {brief(value)}.")
    span = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
    raise InputError(f"{name} must be a number {span}, not {brief(value)}.")


def flag(name: str, value: object) -> bool:
    truth = read_truth(str(value)) if isinstance(value, str | int | np.integer | np.bool_) else None
    if truth is None:
        raise InputError(f"{name} must be true or false, not {brief(value)}.")
    return truth


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    """The choice that `value` spells, in any letter case."""
    if isinstance(value, str):
        if value in choices:
            return value
        if len(alike := [choice for choice in choices if plain_name(choice) == plain_name(value)]) == 1:
            return alike[0]
    raise InputError(f"Unknown {name} {brief(value)}. Choose from: {', '.join(choices)}.")


def _as_array(name: str, value: object) -> NDArray[Any]:
    try:
        return np.asarray(value)
    except (ValueError, TypeError, RuntimeError):
        raise InputError(f"{name} must be a rectangular array of whole numbers, not {brief(value)}.") from None


def is_int_array(value: object, shape: tuple[int, ...]) -> TypeGuard[Ints]:
    """Whether `value` has the one form that compiled code takes: int64, contiguous and writable."""
    return type(value) is np.ndarray and value.dtype is _INT64 and value.shape == shape and value.flags.carray


def int_array(name: str, value: object, shape: tuple[int, ...]) -> Ints:
    """A copy of `value` in that form."""
    array = _as_array(name, value)
    if array.dtype.kind not in "iu" and array.size:
        raise InputError(f"{name} must be whole numbers, not {array.dtype.name}: {brief(value)}.")
    if array.shape != shape:
        raise InputError(f"{name} must have shape {shape}, not {array.shape}.")
    return np.array(array, dtype=np.int64, order="C")


def within(name: str, array: Ints, low: int, high: int) -> Ints:
    if array.size and (array.min() < low or array.max() > high):
        stray = array[(array < low) | (array > high)][0]
        raise InputError(f"{name} must be from {low} to {high}, not {stray}.")
    return array


def one_a_row(name: str, value: object, rows: int, low: int, high: int) -> Ints:
    """One number for each row; a single number serves them all."""
    array = _as_array(name, value)
    return within(name, int_array(name, np.full(rows, array) if array.ndim == 0 else value, (rows,)), low, high)


def row_numbers(rows: object, size: int) -> Ints:
    """Rows given as numbers, a boolean mask or a slice, as numbers from 0."""
    if isinstance(rows, slice):
        return np.arange(*rows.indices(size), dtype=np.int64)
    array = np.atleast_1d(_as_array("rows", rows))
    if array.dtype == np.bool_:
        if array.shape != (size,):
            raise InputError(f"A mask of rows must have shape ({size},), not {array.shape}.")
        return np.flatnonzero(array)
    numbers = within("rows", int_array("rows", array, (array.size,)), -size, size - 1)
    numbers[numbers < 0] += size
    return numbers
