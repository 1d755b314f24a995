"""Counting on the GPU. Only this module and its intrinsics import Numba CUDA.

An *entry* is one item of one transaction. For each entry the device keeps its transaction, its rank (-1 if the item
is infrequent) and its *place*: which of its item's occurrences it is, and so which bit it sets in a projection.
"""

from typing import Any

from numba import cuda, int32, int64, uint64

SIMULATED: bool = bool(cuda.config.ENABLE_CUDASIM)
WARP = 32
TILE = 8
"""Candidates that share one AND of their prefix, each with a count in a register."""

PRODUCT_SIDE = 32
"""A warp multiplies this many rows by as many columns, so each word that it loads serves 32 counts."""

DeviceArray = Any


@cuda.jit(device=True)
def _last_at_most(values: DeviceArray, low: int, high: int, wanted: int) -> int:
    """The last index from `low` to `high` whose value is at most `wanted`, or `low` if there is none."""
    while high - low > 1:
        middle = (low + high) >> 1
        if values[middle] <= wanted:
            low = middle
        else:
            high = middle
    return low


@cuda.jit(device=True)
def _set_bit(bits: DeviceArray, row_start: int, position: int) -> None:
    cuda.atomic.or_(bits, row_start + (position >> 6), uint64(1) << uint64(position & 63))


if SIMULATED:  # The simulator has no warp shuffles and no tensor cores. Tests supply a model of the latter.
    mma_and_popc: Any = None

    @cuda.jit(device=True)
    def _add_from_warp(counts: DeviceArray, index: int, value: int) -> None:
        cuda.atomic.add(counts, index, value)

else:
    from .cuda_intrinsics import mma_and_popc

    @cuda.jit(device=True)
    def _add_from_warp(counts: DeviceArray, index: int, value: int) -> None:
        for step in range(5):
            value = int32(value + cuda.shfl_down_sync(0xFFFFFFFF, value, 16 >> step))
        if cuda.threadIdx.x == 0:
            cuda.atomic.add(counts, index, value)


@cuda.jit(cache=True)
def index_entries(
    offsets: DeviceArray,
    codes: DeviceArray,
    rank_of_code: DeviceArray,
    seen: DeviceArray,
    transactions: DeviceArray,
    ranks: DeviceArray,
    places: DeviceArray,
) -> None:
    """Find each entry's transaction, rank and place. `seen` starts at zero."""
    for entry in range(cuda.grid(1), len(codes), cuda.gridsize(1)):
        transactions[entry] = _last_at_most(offsets, 0, len(offsets) - 1, entry)
        rank = rank_of_code[codes[entry]]
        ranks[entry] = rank
        if rank >= 0:
            places[entry] = cuda.atomic.add(seen, rank, 1)


@cuda.jit(cache=True)
def pack(transactions: DeviceArray, ranks: DeviceArray, width: int, bits: DeviceArray) -> None:
    """Build the whole matrix in zeroed `bits`: a row of `width` words for each rank, a bit for each transaction."""
    for entry in range(cuda.grid(1), len(ranks), cuda.gridsize(1)):
        if ranks[entry] >= 0:
            _set_bit(bits, int64(ranks[entry]) * width, int64(transactions[entry]))


@cuda.jit(cache=True)
def count_pairs(
    offsets: DeviceArray, transactions: DeviceArray, ranks: DeviceArray, start: int, tallies: DeviceArray
) -> None:
    """Add 1 to `tallies[first - start, partner]` for each transaction that holds both."""
    for entry in range(cuda.grid(1), len(ranks), cuda.gridsize(1)):
        first = ranks[entry]
        if start <= first < start + tallies.shape[0]:
            transaction = transactions[entry]
            for other in range(offsets[transaction], offsets[transaction + 1]):
                if ranks[other] > first:
                    cuda.atomic.add(tallies, (int64(first - start), int64(ranks[other])), 1)


@cuda.jit(cache=True)
def project(
    offsets: DeviceArray, transactions: DeviceArray, ranks: DeviceArray, places: DeviceArray,
    pair_offsets: DeviceArray, partners: DeviceArray, starts: DeviceArray, widths: DeviceArray,
    start: int, stop: int, bits: DeviceArray,
) -> None:  # fmt: skip
    """Fill each first item's matrix in zeroed `bits`: a row for each partner, a bit for each place."""
    for entry in range(cuda.grid(1), len(ranks), cuda.gridsize(1)):
        first = ranks[entry]
        if start <= first < stop and pair_offsets[first] < pair_offsets[first + 1]:
            low, high = pair_offsets[first], pair_offsets[first + 1]
            transaction = transactions[entry]
            for other in range(offsets[transaction], offsets[transaction + 1]):
                if ranks[other] > first:
                    pair = _last_at_most(partners, low, high, ranks[other])
                    if partners[pair] == ranks[other]:
                        _set_bit(bits, starts[first] + (pair - low) * widths[first], int64(places[entry]))


@cuda.jit(cache=True)
def count_candidates(
    bits: DeviceArray, starts: DeviceArray, widths: DeviceArray, prefixes: DeviceArray, offsets: DeviceArray,
    extensions: DeviceArray, tile_offsets: DeviceArray, counts: DeviceArray,
) -> None:  # fmt: skip
    """Add to each candidate's count the popcount of the AND of its rows, laid out as for the CPU kernel.

    A warp takes a tile of one group's candidates, and its lanes take neighbouring words, so loads coalesce. Group g
    owns the tiles from `tile_offsets[g]` on. The grid's second axis shares out the words of long rows.
    """
    tile = int64(cuda.blockIdx.x) * cuda.blockDim.y + cuda.threadIdx.y
    if tile >= tile_offsets[len(starts)]:
        return
    group = _last_at_most(tile_offsets, 0, len(starts), tile)
    first = offsets[group] + (tile - tile_offsets[group]) * TILE
    size = min(TILE, offsets[group + 1] - first)
    base, width = starts[group], widths[group]
    rows, totals = cuda.local.array(TILE, int64), cuda.local.array(TILE, int32)
    for slot in range(TILE):
        rows[slot] = base + extensions[first + min(slot, size - 1)] * width
        totals[slot] = 0
    word = int64(cuda.blockIdx.y) * cuda.blockDim.x + cuda.threadIdx.x
    while word < width:
        prefix = ~uint64(0)
        for level in range(prefixes.shape[1]):
            prefix &= bits[uint64(base + prefixes[group, level] * width + word)]
        for slot in range(TILE):
            if slot < size:
                totals[slot] += int32(cuda.popc(prefix & bits[uint64(rows[slot] + word)]))
        word += cuda.gridDim.y * cuda.blockDim.x
    for slot in range(TILE):
        if slot < size:
            _add_from_warp(counts, first + slot, totals[slot])


@cuda.jit(device=True)
def _add_products(products: DeviceArray, tile: DeviceArray, down: int, across: int, counts: Any) -> None:
    """Add a lane's four counts of the 16 x 8 block at (`down`, `across`) of a tile."""
    for place in range(4):
        group = tile[0] + down + (cuda.threadIdx.x >> 2) + 8 * (place >> 1)
        column = tile[2] + across + 2 * (cuda.threadIdx.x & 3) + (place & 1)
        if group <= tile[1] and column <= tile[3]:
            cuda.atomic.add(products, (int64(group), int64(column)), counts[place])


@cuda.jit(cache=True)
def multiply_rows(
    bits: DeviceArray, starts: DeviceArray, widths: DeviceArray, prefixes: DeviceArray, tiles: DeviceArray,
    products: DeviceArray,
) -> None:  # fmt: skip
    """Add to `products[group, row]` the popcount of the AND of that row and the group's one prefix row.

    A warp takes a tile (first group, last group, first row, last row) within one matrix. Where the tile is not full,
    lanes repeat its last group or row, since the whole warp must take part in each product.
    """
    number = int64(cuda.blockIdx.x) * cuda.blockDim.y + cuda.threadIdx.y
    if number >= len(tiles):
        return
    tile, lane = tiles[number], cuda.threadIdx.x >> 2
    base, width = starts[tile[0]] + (cuda.threadIdx.x & 3), widths[tile[0]]
    left, right = cuda.local.array(4, int64), cuda.local.array(4, int64)
    for part in range(4):
        left[part] = base + prefixes[min(tile[0] + lane + 8 * part, tile[1]), 0] * width
        right[part] = base + min(tile[2] + lane + 8 * part, tile[3]) * width
    upper0 = upper1 = upper2 = upper3 = lower0 = lower1 = lower2 = lower3 = (int32(0), int32(0), int32(0), int32(0))
    word = int64(cuda.blockIdx.y) * 4
    while word < width:
        a0, a1 = bits[uint64(left[0] + word)], bits[uint64(left[1] + word)]
        a2, a3 = bits[uint64(left[2] + word)], bits[uint64(left[3] + word)]
        b = bits[uint64(right[0] + word)]
        upper0, lower0 = mma_and_popc(a0, a1, b, upper0), mma_and_popc(a2, a3, b, lower0)
        b = bits[uint64(right[1] + word)]
        upper1, lower1 = mma_and_popc(a0, a1, b, upper1), mma_and_popc(a2, a3, b, lower1)
        b = bits[uint64(right[2] + word)]
        upper2, lower2 = mma_and_popc(a0, a1, b, upper2), mma_and_popc(a2, a3, b, lower2)
        b = bits[uint64(right[3] + word)]
        upper3, lower3 = mma_and_popc(a0, a1, b, upper3), mma_and_popc(a2, a3, b, lower3)
        word += cuda.gridDim.y * 4
    for part in range(4):
        _add_products(products, tile, 0, 8 * part, (upper0, upper1, upper2, upper3)[part])
        _add_products(products, tile, 16, 8 * part, (lower0, lower1, lower2, lower3)[part])
