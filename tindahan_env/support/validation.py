"""Checks on what users pass in. Each refusal names the cause and the fix."""

from collections.abc import Collection
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import NDArray

from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.types import Ints

_INT64 = np.dtype(np.int64)


def whole_number(name: str, value: object, low: int, high: int | None = None) -> int:
    if isinstance(value, int | np.integer) and not isinstance(value, bool):
        number = int(value)
        if low <= number and (high is None or number <= high):
            return number
    span = f"of at least {low}" if high is None else f"from {low} to {high}"
    raise InputError(f"{name} must be a whole number {span}, not {brief(value)}.")


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be true or false, not {brief(value)}.")
    return bool(value)


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"Unknown {name} {brief(value)}. Choose from: {', '.join(choices)}.")
    return value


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
