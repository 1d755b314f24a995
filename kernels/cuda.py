"""Counting on the GPU. This is the one module that imports Numba CUDA.

An *entry* is one item of one transaction. For each entry the device keeps its transaction, its rank (-1 if the item
is infrequent) and its *place*: which of its item's occurrences it is, and so which bit it sets in a projection.
"""

from typing import Any

from numba import cuda, int32, int64, uint64

SIMULATED: bool = bool(cuda.config.ENABLE_CUDASIM)
WARP = 32
TILE = 8
"""Candidates that share one AND of their prefix, each with a count in a register."""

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


if SIMULATED:  # The simulator has no warp shuffles.

    @cuda.jit(device=True)
    def _add_from_warp(counts: DeviceArray, index: int, value: int) -> None:
        cuda.atomic.add(counts, index, value)

else:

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
