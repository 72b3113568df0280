"""Ask the processor for a record before a loop reaches it. Records are too far apart for it to guess well."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

from tindahan_env.core.checks import Ints
from tindahan_env.core.primitives import State, rule
from tindahan_env.core.state import BUSY_LINES, CACHE_LINE

_AHEAD = 12  # rows


def _emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
    address, number = ir.IntType(8).as_pointer(), ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [address, number, number, number])
    byte = builder.gep(builder.bitcast(values[0], address), [values[1]])
    builder.call(get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [byte, *map(number, (0, 3, 1))])


def _typed(_: Any, record: Any, offset: Any) -> Any:
    return types.void(record, types.int64), _emit


_fetch: Any = intrinsic(_typed)


@rule
def prefetch(state: State, rows: Ints, index: int, lines: int) -> None:
    """The first cache lines of a record some way after `rows[index]`. Compiled code only."""
    coming = state[np.uint64(rows[min(index + _AHEAD, len(rows) - 1)])]
    for line in range(BUSY_LINES):  # a fixed count, so that it is unrolled
        if line < lines:
            _fetch(coming, line * CACHE_LINE)
