"""Ask the processor for a state before a loop reaches it. States are too far apart for it to guess well.

Compiled code only. An address past the last state is harmless, since nothing is read from it.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic
from numpy.typing import NDArray

from tindahan_env.core.cardplay.state import BUSY_LINES, CACHE_LINE
from tindahan_env.core.engine.primitives import Deal, State, rule
from tindahan_env.support.types import Ints

_AHEAD = 12  # rows; a quicker loop looks further, and a slower one less far


def _emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
    start, address, number = values[0], ir.IntType(8).as_pointer(), ir.IntType(32)
    if isinstance(field := signature.args[0], types.Array):
        start = context.make_array(field)(context, builder, start).data
    kind = ir.FunctionType(ir.VoidType(), [address, number, number, number])
    byte = builder.gep(builder.bitcast(start, address), [values[1]])
    builder.call(get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [byte, *map(number, (0, 3, 1))])


def _typed(_: Any, record_or_field: Any, offset: Any) -> Any:
    return types.void(record_or_field, types.int64), _emit


_fetch: Any = intrinsic(_typed)


@rule
def _fetch_lines(state: Deal, offset: int, lines: int) -> None:
    for line in range(BUSY_LINES):  # a fixed count, so that it is unrolled
        if line < lines:
            _fetch(state, offset + line * CACHE_LINE)


@rule
def prefetch(state: State, rows: Ints, index: int, lines: int) -> None:
    """The first cache lines of a state some way after `rows[index]`."""
    _fetch_lines(state[np.uint64(rows[min(index + _AHEAD, len(rows) - 1)])], 0, lines)


@rule
def prefetch_output(out: NDArray[np.int8], index: int) -> None:
    """A wide row of `out` some way after this one, since a write must first read its line."""
    width = out.shape[1]
    for offset in range(0, width, CACHE_LINE):
        _fetch(out[index], _AHEAD // 3 * width + offset)


@rule
def prefetch_to_choose(state: State, row: int) -> None:
    """The legal moves of a state some way after `row`."""
    _fetch(state[row], 2 * _AHEAD * state.itemsize)


@rule
def prefetch_to_move(state: State, row: int) -> None:
    """All that a move changes in a state some way after `row`, guessing that its log is as long as this row's."""
    deal, offset = state[row], _AHEAD // 2 * state.itemsize
    _fetch_lines(deal, offset, BUSY_LINES)
    _fetch(deal.moves, offset + deal.move_count)
    _fetch(deal.movers, offset + deal.move_count)
