"""The 1-bit tensor-core product, as inline PTX. It needs sm_80 or later, and the simulator cannot run it."""

from typing import Any

from llvmlite import ir
from numba.cuda import types
from numba.cuda.extending import intrinsic

_INSTRUCTION = (
    "mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc "
    "{$0,$1,$2,$3}, {$4,$5,$6,$7}, {$8,$9}, {$10,$11,$12,$13};"
)


@intrinsic
def mma_and_popc(typing: Any, top: Any, bottom: Any, column: Any, counts: Any) -> Any:
    """Add popcount(row & column) over 256 bits to a warp's 16 x 8 tile of counts.

    Lane 4g + t passes word t of the rows g (`top`) and g + 8 (`bottom`) and of the column g. It holds the counts
    (g, 2t), (g, 2t + 1), (g + 8, 2t) and (g + 8, 2t + 1).
    """
    tile = types.UniTuple(types.int32, 4)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        i32 = ir.IntType(32)
        low = [builder.trunc(word, i32) for word in values[:3]]
        high = [builder.trunc(builder.lshr(word, word.type(32)), i32) for word in values[:3]]
        before = [builder.extract_value(values[3], place) for place in range(4)]
        kind = ir.FunctionType(ir.LiteralStructType([i32] * 4), [i32] * 10)
        product = ir.InlineAsm(kind, _INSTRUCTION, ",".join(["=r"] * 4 + ["r"] * 10), side_effect=True)
        after = builder.call(product, [low[0], low[1], high[0], high[1], low[2], high[2], *before])
        return context.make_tuple(builder, tile, [builder.extract_value(after, place) for place in range(4)])

    return tile(types.uint64, types.uint64, types.uint64, tile), generate
