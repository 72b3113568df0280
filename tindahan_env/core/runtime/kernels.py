"""A batch's three calls in each turn: pick, check and step. With no list of rows, their loops can fetch ahead."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from tindahan_env.core.engine.jit import compile_loop
from tindahan_env.core.engine.primitives import Columns, State
from tindahan_env.core.engine.rng import derive
from tindahan_env.core.runtime import episode
from tindahan_env.core.runtime.backends import NO_OUTPUT
from tindahan_env.core.runtime.prefetch import prefetch_to_choose, prefetch_to_move
from tindahan_env.support.types import Bools, Ints

_BLOCK = 64  # rows


class Kernels(NamedTuple):
    pick: Callable[[State, int, Ints], None]  # from a bot's key, a random legal move for each row
    refuses_any: Callable[[State, Ints], bool]
    step: Callable[[State, Ints, Bools], None]  # it writes which rows are done


def _on_vectors() -> Kernels:
    def every(state: State) -> Columns:
        return Columns(state, np.arange(len(state)))

    def pick(state: State, key: int, moves: Ints) -> None:
        if len(state):
            moves[:] = episode.random_move(every(state), key)

    def refuses_any(state: State, moves: Ints) -> bool:
        return len(state) > 0 and bool(episode.refuses(every(state), moves).any())

    def step(state: State, moves: Ints, done: Bools) -> None:
        if len(state):
            episode.step(every(state), moves, NO_OUTPUT)
            done[:] = state["done"]

    return Kernels(pick, refuses_any, step)


def _one_by_one(game: str) -> Kernels:
    def pick(state: State, key: int, moves: Ints) -> None:
        """`episode.random_move` in three short stages, of which the processor can overlap many rows."""
        for start in range(0, len(state), _BLOCK):
            deals, draws = state[start : start + _BLOCK], moves[start : start + _BLOCK]
            for row in range(len(deals)):
                prefetch_to_choose(deals, row)
                draws[row] = episode.decision_key(deals[row])
            for row in range(len(deals)):
                draws[row] = derive(key, draws[row])
            for row in range(len(deals)):
                draws[row] = episode.move_drawn(deals[row], draws[row])

    def refuses_any(state: State, moves: Ints) -> bool:
        for row in range(len(state)):
            prefetch_to_choose(state, row)
            if episode.refuses(state[row], moves[row]):
                return True
        return False

    def step(state: State, moves: Ints, done: Bools) -> None:
        for row in range(len(state)):
            prefetch_to_move(state, row)
            episode.step(state[row], moves[row], done)
            done[row] = state[row].done

    return Kernels(*(compile_loop(loop, f"{game}_sweep_{loop.__name__}") for loop in (pick, refuses_any, step)))


@cache
def kernels(backend: str, game: str) -> Kernels:
    return _on_vectors() if backend == "numpy" else _one_by_one(game)
