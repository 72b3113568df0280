"""The two ways to run an operation over rows of a state array."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tindahan_env.core.cardplay.state import BUSY_LINES
from tindahan_env.core.engine.intrinsics import copy_record
from tindahan_env.core.engine.jit import compile_loop
from tindahan_env.core.engine.primitives import Columns, Deal, Int, SlotColumns, Slots, State
from tindahan_env.core.runtime.episode import READS, observe
from tindahan_env.core.runtime.prefetch import prefetch, prefetch_output
from tindahan_env.support.types import Ints

BACKENDS = ("numba", "numpy")

Operation: TypeAlias = Callable[[Deal, Int, Slots], None]
Runner: TypeAlias = Callable[[State, Ints, Ints, NDArray[Any]], None]

NO_OUTPUT = np.empty((1 << 40, 0), np.int8)  # a row of no slots for any number of deals


@cache
def runner(operation: Operation, backend: str, game: str) -> Runner:
    """A function of (state, rows, values, out) that does `operation(state[rows[i]], values[i], out[i])` for each i.

    Nothing here checks an index: the caller must have.
    """
    lines, writes_much = READS.get(operation, BUSY_LINES), operation is observe

    def on_vectors(state: State, rows: Ints, values: Ints, out: NDArray[Any]) -> None:
        if len(rows):
            operation(Columns(state, rows), values, SlotColumns(out, np.arange(len(rows))))

    def one_by_one(state: State, rows: Ints, values: Ints, out: NDArray[Any]) -> None:
        for index in range(len(rows)):
            prefetch(state, rows, index, lines)
            if writes_much:
                prefetch_output(out, index)
            operation(state[np.uint64(rows[index])], values[index], out[index])

    return on_vectors if backend == "numpy" else compile_loop(one_by_one, f"{game}_{operation.__name__}")


@cache
def copier(operation: Operation, backend: str, game: str) -> Callable[[State, Ints, State], None]:
    """A function of (state, rows, copy) that fills `copy` with those rows, and does `operation` to each."""

    def on_vectors(state: State, rows: Ints, copy: State) -> None:
        every = np.arange(len(rows))
        state.take(rows, out=copy)
        runner(operation, backend, game)(copy, every, every, NO_OUTPUT)

    def one_by_one(state: State, rows: Ints, copy: State) -> None:
        for index in range(len(rows)):
            prefetch(state, rows, index, BUSY_LINES)
            copy_record(copy[index], state[rows[index]])
            operation(copy[index], 0, rows)  # while the state is still in the processor's cache

    return on_vectors if backend == "numpy" else compile_loop(one_by_one, f"{game}_copy_and_{operation.__name__}")
