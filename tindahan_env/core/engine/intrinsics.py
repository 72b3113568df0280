"""Processor instructions that numba does not offer. Compiled code only."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function, raw_memcpy
from numba.extending import intrinsic

WORD = 32  # bits that `store_bits` writes
_INT = ir.IntType(64)


def _population(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, values: builder.ctpop(values[0])


def _spread(_: Any, field: Any, start: Any, bits: Any) -> Any:
    """One store of a vector of bytes, for which LLVM picks the processor's best instructions."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        flags = builder.bitcast(builder.trunc(values[2], ir.IntType(WORD)), ir.VectorType(ir.IntType(1), WORD))
        octets = builder.zext(flags, ir.VectorType(ir.IntType(8), WORD))
        first = builder.gep(context.make_array(field)(context, builder, values[0]).data, [values[1]])
        builder.store(octets, builder.bitcast(first, octets.type.as_pointer()), align=1)

    return (types.void(field, types.int64, types.int64), emit) if field == types.int8[::1] else None


def _by_clearing(bits: int, skip: int) -> Any:
    for _ in range(skip):
        bits &= bits - 1
    return popcount((bits & -bits) - 1)


def _nth(_: Any, bits: Any, skip: Any) -> Any:
    """The place of the set bit that has `skip` below it. x86 has one instruction for that."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits, skip = values
        if "+bmi2" in context.codegen().magic_tuple()[2]:
            deposit = get_or_insert_function(builder.module, ir.FunctionType(_INT, [_INT] * 2), "llvm.x86.bmi.pdep.64")
            return builder.cttz(builder.call(deposit, [builder.shl(_INT(1), skip), bits]), ir.IntType(1)(0))
        return context.compile_internal(builder, _by_clearing, signature, values)

    return types.int64(types.int64, types.int64), emit


def _scalar(_: Any) -> Any:
    """Keep LLVM from vectorizing loops in any function that this is inlined into. Over five seats, that is slower."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.function.attributes.add("noimplicitfloat")

    return types.void(), emit


def _length(_: Any, bits: Any) -> Any:
    """As `int.bit_length`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.sub(_INT(64), builder.ctlz(values[0], ir.IntType(1)(0)))

    return types.int64(types.int64), emit


def _copy(_: Any, target: Any, source: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        raw_memcpy(builder, values[0], values[1], _INT(source.size), 1)

    return types.void(target, source), emit


bits_needed: Any = intrinsic(_length)
copy_record: Any = intrinsic(_copy)
keep_loops_scalar: Any = intrinsic(_scalar)
popcount: Any = intrinsic(_population)
store_bits: Any = intrinsic(_spread)
nth_bit: Any = intrinsic(_nth)
