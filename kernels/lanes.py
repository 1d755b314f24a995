"""Operations on `LANES` neighbouring elements at once, which replace short loops whose ends would be mispredicted.

Each reads and writes all its lanes, wanted or not, so its arrays need that much room past their contents.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .intrinsics import I32, I64, addresses_of

LANES = 16


def _load(builder: Any, address: Any) -> Any:
    return builder.load(builder.bitcast(address, ir.VectorType(address.type.pointee, LANES).as_pointer()), align=1)


def _store(builder: Any, vector: Any, address: Any) -> None:
    builder.store(vector, builder.bitcast(address, vector.type.as_pointer()), align=1)


def _shuffled(builder: Any, left: Any, right: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.Constant(ir.VectorType(I32, LANES), picks))


def _repeated(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(ir.Constant(ir.VectorType(scalar.type, LANES), None), scalar, I32(0))
    return _shuffled(builder, first, first, [0] * LANES)


def _counting(element: Any) -> Any:
    return ir.Constant(ir.VectorType(element, LANES), list(range(LANES)))


def _ordered(builder: Any, left: Any, right: Any) -> tuple[Any, Any]:
    """The smaller and the larger of each lane."""
    below = builder.icmp_signed("<", left, right)
    return builder.select(below, left, right), builder.select(below, right, left)


@intrinsic
def copy_lanes(typing: Any, out: Any, out_at: Any, row: Any, row_at: Any) -> Any:
    """out[out_at + lane] = row[row_at + lane]"""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        target, source = addresses_of(context, builder, signature, values, 2)
        _store(builder, _load(builder, source), target)

    return types.void(out, out_at, row, row_at), generate


@intrinsic
def fill_lanes(typing: Any, out: Any, out_at: Any, first: Any, step: Any) -> Any:
    """out[out_at + lane] = first + step * lane"""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        steps = builder.mul(_counting(values[3].type), _repeated(builder, values[3]))
        (target,) = addresses_of(context, builder, signature, values, 1)
        _store(builder, builder.add(_repeated(builder, values[2]), steps), target)

    return types.void(out, out_at, out.dtype, out.dtype), generate


@intrinsic
def lanes_above(typing: Any, row: Any, row_at: Any, bound: Any) -> Any:
    """A bit for each lane where row[row_at + lane] > bound."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (source,) = addresses_of(context, builder, signature, values, 1)
        above = builder.icmp_signed(">", _load(builder, source), _repeated(builder, values[2]))
        return builder.zext(builder.bitcast(above, ir.IntType(LANES)), I64)

    return types.int64(row, row_at, row.dtype), generate


@intrinsic
def store_cells(typing: Any, out: Any, out_at: Any, row: Any, row_at: Any, value: Any, width: Any) -> Any:
    """Write the cell of `value` with each row[row_at + lane], above the diagonal of a square of this `width`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        target, source = addresses_of(context, builder, signature, values, 2)
        smaller, larger = _ordered(builder, _load(builder, source), _repeated(builder, values[4]))
        _store(builder, builder.add(builder.mul(smaller, _repeated(builder, values[5])), larger), target)

    return types.void(out, out_at, row, row_at, out.dtype, out.dtype), generate


@intrinsic
def insert_sorted(typing: Any, out: Any, out_at: Any, row: Any, row_at: Any, length: Any, value: Any) -> Any:
    """Write `row[row_at:][:length]`, which is sorted and shorter than `LANES`, with `value` in its place."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        target, source = addresses_of(context, builder, signature, values, 2)
        known, new = _load(builder, source), _repeated(builder, values[5])
        inside = builder.icmp_signed("<", _counting(values[4].type), _repeated(builder, values[4]))
        lower = builder.select(inside, _ordered(builder, known, new)[0], new)
        before = _shuffled(builder, known, lower, [LANES, *range(LANES - 1)])
        _store(builder, _ordered(builder, before, lower)[1], target)

    return types.void(out, out_at, row, row_at, out.dtype, out.dtype), generate
