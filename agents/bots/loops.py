"""A rule bot is a function that values one move. The loops here play the best legal move by it, in compiled code.

Such a function must read only what the seat to move knows: in playouts it gets deals with every hand filled in.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from tindahan_env.core.cardplay.cards import NONE, Move, lowest
from tindahan_env.core.engine.jit import compile_loop
from tindahan_env.core.engine.primitives import Deal, State, rule
from tindahan_env.core.runtime.episode import make_move
from tindahan_env.support.types import Ints

Value: TypeAlias = Any  # a float, worked out from untyped records
Weights: TypeAlias = Any  # one record of named floats
MoveValue: TypeAlias = Callable[[Deal, Weights, Move], Value]


@rule
def _best_move(move_value: MoveValue, deal: Deal, weights: Weights) -> Move:
    """Of equal moves, the one with the lowest number."""
    moves = deal.legal
    if moves & (moves - 1) == 0:
        return lowest(moves) if moves else NONE
    best, most = NONE, -np.inf
    while moves:
        move = lowest(moves)
        moves &= moves - 1
        value = move_value(deal, weights, move)
        if value > most:
            best, most = move, value
    return best


def _name(move_value: MoveValue) -> str:
    return f"{move_value.__module__.rpartition('.')[2]}_{move_value.__name__}"


@cache
def chooser(move_value: MoveValue) -> Callable[[State, State, Ints], None]:
    def choose(state: State, weights: State, moves: Ints) -> None:
        for row in range(len(state)):
            moves[row] = _best_move(move_value, state[row], weights[0])

    return compile_loop(choose, f"choose_{_name(move_value)}")


@cache
def finisher(move_value: MoveValue) -> Callable[[State, State], None]:
    """Plays each row to the end of its current deal, with `weights[row, seat]`."""

    def finish(state: State, weights: State) -> None:
        for row in range(len(state)):
            deal: Deal = state[row]
            while not deal.over:
                make_move(deal, _best_move(move_value, deal, weights[row, deal.seat]))

    return compile_loop(finish, f"finish_{_name(move_value)}")
