"""A linear layer in 16-bit integers, for compiled loops. An x86 core multiplies them twice as fast as floats.

Activations are float32[feature, LANES], with a decision in each lane. Each lane is scaled by its own largest value, so
a decision's result does not depend on the others, and it is the same on every processor.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, register_jitable
from numpy.typing import NDArray

from tindahan_env.core.engine.primitives import rule

Matrix = NDArray[np.float32]
Layer = tuple[Matrix, Matrix | float]  # the weights and the bias
LANES = 32
MULTIPLE = 8  # a layer's inputs and outputs are padded to a multiple of this
_FEATURES = get_host_cpu_features().split(",")
IS_FAST = "+avx2" in _FEATURES
_TILE = 8 if "+avx512bw" in _FEATURES else 2  # outputs whose sums fit in the registers together
_MOST_INPUT, _MOST_WEIGHT = 2**13 - 1, 2**15 - 1
_MOST_WEIGHT_SUM = 2**18 - 2**13  # so that no sum of products passes 32 bits, even with rounding
_TERMS = 2  # words before an output's weights
_ROUNDER = 1.5 * 2**23  # adding it leaves the nearest integer in a float's lowest bits
_INT = ir.IntType(32)
_INTS, _FLOATS = ir.VectorType(_INT, LANES), ir.VectorType(ir.FloatType(), LANES)


@rule
def padded_size(size: int) -> int:
    return -(-size // MULTIPLE) * MULTIPLE


def quantized(layers: Sequence[Layer]) -> NDArray[np.int32]:
    """[layer, output, word]: the output's scale, its bias, and then its weights in pairs."""
    outs, ins = (padded_size(max(sizes)) for sizes in zip(*(weights.shape for weights, _ in layers), strict=True))
    words = np.zeros((len(layers), outs, _TERMS + ins // 2), np.int32)
    for own, (weights, bias) in zip(words, layers, strict=True):
        own, sizes = own[: len(weights)], np.abs(weights)
        scales = np.maximum(sizes.max(axis=1, initial=1e-20) / _MOST_WEIGHT, sizes.sum(axis=1) / _MOST_WEIGHT_SUM)
        own.view(np.float32)[:, 0], own.view(np.float32)[:, 1] = scales, bias
        with np.errstate(invalid="ignore"):  # the scale carries a weight that is no number into the outputs
            own.view(np.int16)[:, 2 * _TERMS :][:, : weights.shape[1]] = np.rint(weights / scales[:, None])
    return words


def _spread(builder: Any, value: Any) -> Any:
    alone = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, _INT(0))
    return builder.shuffle_vector(alone, alone, _INTS(None))


def _pair_products(builder: Any, one: Any, other: Any) -> Any:
    """Each lane holds two int16. LLVM makes one instruction of this."""
    shorts, wide = ir.VectorType(ir.IntType(16), 2 * LANES), ir.VectorType(_INT, 2 * LANES)
    products = builder.mul(*(builder.sext(builder.bitcast(pairs, shorts), wide) for pairs in (one, other)))
    return builder.add(*(builder.shuffle_vector(products, products, _INTS([*range(n, 2 * LANES, 2)])) for n in (0, 1)))


def _generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
    out, base, inputs, layer, packed = (
        context.make_array(kind)(context, builder, value) for kind, value in zip(signature.args, values, strict=True)
    )
    ins, outs, stride = (builder.extract_value(*at) for at in ((inputs.shape, 0), (out.shape, 0), (layer.shape, 1)))
    number, pairs = ins.type, builder.lshr(ins, ins.type(1))

    def place(array: Any, row: Any, kind: Any) -> Any:
        return builder.gep(builder.bitcast(array.data, kind.as_pointer()), [row])

    def load(array: Any, row: Any, kind: Any) -> Any:
        return builder.load(place(array, row, kind), align=4)

    def word(row: Any, column: Any, kind: Any) -> Any:
        return _spread(builder, load(layer, builder.add(builder.mul(row, stride), column), kind))

    peak = cgutils.alloca_once_value(builder, builder.bitcast(_FLOATS(1e-20), _INTS))
    with cgutils.for_range(builder, ins) as loop:  # as integers, among which a NaN is the largest
        size, most = builder.and_(load(inputs, loop.index, _INTS), _INTS(2**31 - 1)), builder.load(peak)
        builder.store(builder.select(builder.icmp_signed(">", size, most), size, most), peak)
    unit = builder.fdiv(builder.bitcast(builder.load(peak), _FLOATS), _FLOATS(_MOST_INPUT))
    factor = builder.fdiv(_FLOATS(1), unit)
    with cgutils.for_range_slice(builder, number(0), ins, number(2)) as (first, pair):
        scaled = (builder.fmul(load(inputs, builder.add(first, number(n)), _FLOATS), factor) for n in (0, 1))
        low, high = (builder.bitcast(builder.fadd(one, _FLOATS(_ROUNDER)), _INTS) for one in scaled)
        both = builder.or_(builder.and_(low, _INTS(2**16 - 1)), builder.shl(high, _INTS(16)))
        builder.store(both, place(packed, pair, _INTS), align=4)
    with cgutils.for_range_slice(builder, number(0), outs, number(_TILE)) as (first, _):
        tile = [(builder.add(first, number(n)), cgutils.alloca_once_value(builder, _INTS(0))) for n in range(_TILE)]
        with cgutils.for_range(builder, pairs) as loop:
            both = load(packed, loop.index, _INTS)
            for row, total in tile:
                weight = word(row, builder.add(loop.index, number(_TERMS)), _INT)
                builder.store(builder.add(builder.load(total), _pair_products(builder, both, weight)), total)
        for row, total in tile:
            scale, bias = (word(row, number(n), ir.FloatType()) for n in range(_TERMS))
            product = builder.fmul(builder.sitofp(builder.load(total), _FLOATS), builder.fmul(unit, scale))
            builder.store(
                builder.fadd(builder.fadd(load(base, row, _FLOATS), bias), product), place(out, row, _FLOATS), align=4
            )


def _typed(_: Any, out: Any, base: Any, inputs: Any, layer: Any, packed: Any) -> Any:
    arrays = out, base, inputs, layer, packed
    return (types.void(*arrays), _generate) if all(array.layout == "C" for array in arrays) else None


_multiply: Any = intrinsic(_typed)


@register_jitable
def linear(out: Matrix, base: Matrix, inputs: Matrix, layer: NDArray[np.int32]) -> None:
    """`out = base + bias + weights @ inputs`."""
    _multiply(out, base, inputs, layer, np.empty((len(inputs) // 2, LANES), np.int32))
