"""The two ways to run an operation over rows of a state array."""

from collections.abc import Callable
from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tindahan_env.core.checks import Ints
from tindahan_env.core.jit import compile_loop
from tindahan_env.core.prefetch import prefetch
from tindahan_env.core.primitives import Columns, Deal, Field, Int, Slots, State

BACKENDS = ("numba", "numpy")

Operation: TypeAlias = Callable[[Deal, Int, Field], None]
Runner: TypeAlias = Callable[[State, Ints, Ints, NDArray[np.int8]], None]

NO_OUTPUT = np.empty((1 << 40, 0), np.int8)  # a row of no slots for any number of deals


@cache
def runner(operation: Operation, backend: str, game: str) -> Runner:
    """A function of (state, rows, values, out) that does `operation(state[rows[i]], values[i], out[i])` for each i.

    Nothing here checks an index: the caller must have.
    """
    reach = 1 if operation.__name__ in ("mask", "check") else 320  # those two read only `legal`, the first field

    def on_vectors(state: State, rows: Ints, values: Ints, out: NDArray[np.int8]) -> None:
        if len(rows):
            operation(Columns(state, rows), values, Slots(out, np.arange(len(rows))))

    def one_by_one(state: State, rows: Ints, values: Ints, out: NDArray[np.int8]) -> None:
        for index in range(len(rows)):
            prefetch(state, rows, index, reach)
            operation(state[rows[index]], values[index], out[index])

    return on_vectors if backend == "numpy" else compile_loop(one_by_one, f"{game}_{operation.__name__}")


@cache
def copier(operation: Operation, backend: str, game: str) -> Callable[[State, Ints], State]:
    """A function of (state, rows) that gives a copy of those rows with `operation` done to each."""

    def on_vectors(state: State, rows: Ints) -> State:
        copy, every = state.take(rows), np.arange(len(rows))
        runner(operation, backend, game)(copy, every, every, NO_OUTPUT)
        return copy

    def loop(source: Ints, rows: Ints, words: Ints, copy: State) -> None:
        for index in range(len(rows)):
            old, new = source[rows[index]], words[index]
            for word in range(len(new)):
                new[word] = old[word]
            operation(copy[index], 0, new)  # while the record is still in the processor's cache

    compiled = compile_loop(loop, f"{game}_copy_and_{operation.__name__}")

    def one_by_one(state: State, rows: Ints) -> State:
        copy, shape = np.empty(len(rows), state.dtype), (-1, state.itemsize // 8)
        compiled(state.view(np.int64).reshape(shape), rows, copy.view(np.int64).reshape(shape), copy)
        return copy

    return on_vectors if backend == "numpy" else one_by_one
