"""CPU instructions that Numba does not expose, as LLVM IR."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

LINE_WORDS = 8
"""Words in a 64-byte cache line. Every row of a bit matrix is a whole number of lines."""

I32, I64 = ir.IntType(32), ir.IntType(64)
_LINE = ir.VectorType(I64, LINE_WORDS)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def addresses_of(context: Any, builder: Any, signature: Any, values: Any, how_many: int) -> list[Any]:
    """The addresses named by the leading (array, index) pairs of arguments."""
    addresses = []
    for at in range(0, 2 * how_many, 2):
        array = context.make_array(signature.args[at])(context, builder, values[at])
        index = context.cast(builder, values[at + 1], signature.args[at + 1], types.int64)
        addresses.append(builder.gep(array.data, [index]))
    return addresses


def _line(builder: Any, address: Any, word: Any) -> Any:
    return builder.bitcast(builder.gep(address, [word]), _LINE.as_pointer())


def _and_of_lines(builder: Any, left: Any, right: Any, word: Any) -> Any:
    return builder.and_(*(builder.load(_line(builder, row, word), align=8) for row in (left, right)))


@intrinsic
def count_common_bits(typing: Any, left: Any, left_at: Any, right: Any, right_at: Any, words: Any) -> Any:
    """popcount(left[left_at:][:words] & right[right_at:][:words]), a cache line at a time."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rows = addresses_of(context, builder, signature, values, 2)
        totals = cgutils.alloca_once_value(builder, ir.Constant(_LINE, None))
        with cgutils.for_range_slice(builder, I64(0), values[4], I64(LINE_WORDS)) as (word, _):
            common = _and_of_lines(builder, rows[0], rows[1], word)
            ones = _call(builder, f"llvm.ctpop.v{LINE_WORDS}i64", _LINE, common)
            builder.store(builder.add(builder.load(totals), ones), totals)
        return _call(builder, f"llvm.vector.reduce.add.v{LINE_WORDS}i64", I64, builder.load(totals))

    return types.int64(left, left_at, right, right_at, types.int64), generate


@intrinsic
def store_common_bits(
    typing: Any, out: Any, out_at: Any, left: Any, left_at: Any, right: Any, right_at: Any, words: Any
) -> Any:
    """out[out_at:][:words] = left[left_at:][:words] & right[right_at:][:words], a cache line at a time."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        rows = addresses_of(context, builder, signature, values, 3)
        with cgutils.for_range_slice(builder, I64(0), values[6], I64(LINE_WORDS)) as (word, _):
            builder.store(_and_of_lines(builder, rows[1], rows[2], word), _line(builder, rows[0], word), align=8)

    return types.void(out, out_at, left, left_at, right, right_at, types.int64), generate


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start loading array[index] into the cache."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(addresses_of(context, builder, signature, values, 1)[0], cgutils.voidptr_t)
        for_reading, keep_close, as_data = I32(0), I32(3), I32(1)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, for_reading, keep_close, as_data)

    return types.void(array, index), generate


@intrinsic
def keep_rolled(typing: Any) -> Any:
    """Stop LLVM from unrolling the loop around it. A short loop would mispredict its end twice, not once."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)

    return types.void(), generate


def _cpu_features() -> tuple[str, set[str]]:
    _, name, features = cpu_target.target_context.codegen().magic_tuple()
    return name, {feature[1:] for feature in features.split(",") if feature.startswith("+")}


_CPU, _FEATURES = _cpu_features()
VECTOR_POPCOUNT = "avx512vpopcntdq" in _FEATURES
FAST_BIT_GATHER = "bmi2" in _FEATURES and _CPU not in ("znver1", "znver2")  # Those two emulate it slowly.


@intrinsic
def popcount(typing: Any, word: Any) -> Any:
    """The set bits of a word."""
    return types.uint64(types.uint64), lambda context, builder, signature, values: builder.ctpop(values[0])


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    """The position of the lowest set bit of a word that has one."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.int64(types.int64), generate


def gather_bits_portably(word: Any, mask: Any) -> Any:
    """The bits of `word` that `mask` selects, packed together."""
    packed, common, one = np.uint64(0), word & mask, np.uint64(1)
    while common:
        packed |= one << popcount(mask & ~common & (common - one))
        common &= common - one
    return packed


@intrinsic
def gather_bits(typing: Any, word: Any, mask: Any) -> Any:
    """`gather_bits_portably`, in one instruction where the CPU has it."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if FAST_BIT_GATHER:
            return _call(builder, "llvm.x86.bmi.pext.64", I64, *values)
        return context.compile_internal(builder, gather_bits_portably, signature, values)

    return types.uint64(types.uint64, types.uint64), generate
