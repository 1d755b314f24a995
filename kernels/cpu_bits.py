"""Bit matrices on the CPU: packing, and counting by AND and popcount."""

import numpy as np

from .intrinsics import count_common_bits, gather_bits, keep_rolled, popcount, store_common_bits
from .jit import Array, compiled

TILE_WORDS = 512
"""Long rows are counted a tile at a time, so that a prefix stays in the first-level cache while its siblings pass."""


@compiled
def pack(offsets: Array, codes: Array, ranks: Array, start: int, stop: int, bits: Array) -> None:
    """Set bit t of row `ranks[code]` for every code of the transactions t from `start` to `stop`."""
    for transaction in range(start, stop):
        word, bit = np.uint64(transaction >> 6), np.uint64(1) << np.uint64(transaction & 63)
        for code in codes[offsets[transaction] : offsets[transaction + 1]]:
            keep_rolled()
            rank = ranks[np.uint32(code)]
            if rank >= 0:
                bits[np.uint32(rank), word] |= bit


@compiled
def count_candidates(
    bits: Array,
    starts: Array,
    widths: Array,
    prefixes: Array,
    offsets: Array,
    extensions: Array,
    stack: Array,
    counts: Array,
) -> None:
    """Add to each candidate's count the popcount of the AND of its rows.

    Group g has a matrix of `widths[g]` words a row at `bits[starts[g]:]`. Its candidates are the rows `prefixes[g]`
    with each of `extensions[offsets[g]:offsets[g + 1]]`. Tile d of `stack` holds the AND of the first d prefix rows,
    so neighbouring groups share what their prefixes share. Tile 0 must be all ones.
    """
    depth = prefixes.shape[1]
    widest = 0
    for width in widths:
        widest = max(widest, width)
    for tile in range(0, widest, TILE_WORDS):
        for group in range(len(starts)):
            width = widths[group]
            if width <= tile:
                continue
            words, base = min(TILE_WORDS, width - tile), starts[group] + tile
            shared = 0
            if group > 0 and starts[group] == starts[group - 1]:
                while shared < depth and prefixes[group, shared] == prefixes[group - 1, shared]:
                    shared += 1
            for level in range(shared, depth):
                row = base + prefixes[group, level] * width
                store_common_bits(stack, (level + 1) * TILE_WORDS, stack, level * TILE_WORDS, bits, row, words)
            for candidate in range(np.uint64(offsets[group]), np.uint64(offsets[group + 1])):
                row = base + extensions[candidate] * width
                counts[candidate] += count_common_bits(stack, depth * TILE_WORDS, bits, row, words)


@compiled
def project(
    whole: Array, offsets: Array, partners: Array, starts: Array, widths: Array, start: int, stop: int, bits: Array
) -> None:
    """Fill each first item's matrix in zeroed `bits` from the whole one, keeping the bits that its own row has."""
    for first in range(start, stop):
        mask = whole[first]
        for pair in range(offsets[first], offsets[first + 1]):
            row, out = whole[partners[pair]], bits[starts[first] + (pair - offsets[first]) * widths[first] :]
            last, at, pending = np.uint64(widths[first] - 1), np.uint64(0), np.uint64(0)
            for word in range(len(mask)):
                piece, shift = gather_bits(row[word], mask[word]), at & np.uint64(63)
                pending |= piece << shift
                if at >> np.uint64(6) <= last:
                    out[at >> np.uint64(6)] = pending
                after = at + popcount(mask[word])
                spilled = piece >> np.uint64(1) >> (np.uint64(63) - shift)
                pending, at = (spilled if (after ^ at) >> np.uint64(6) else pending), after
            if at >> np.uint64(6) <= last:
                out[at >> np.uint64(6)] = pending


@compiled
def pack_by_transaction(offsets: Array, codes: Array, ranks: Array, chosen: Array, words: Array) -> None:
    """Like `pack`, with a row of zeroed `words` for each chosen transaction and a bit for each rank."""
    for row in range(len(chosen)):
        transaction = chosen[row]
        for code in codes[offsets[transaction] : offsets[transaction + 1]]:
            keep_rolled()
            rank = ranks[np.uint32(code)]
            words[row, np.uint32(max(rank, 0) >> 6)] |= np.uint64(rank >= 0) << np.uint64(rank & 63)


@compiled
def tally_short_pairs(columns: Array, start: int, tallies: Array) -> None:
    """Count each first item from `start` on with every later one, in a matrix so narrow that it is read by columns."""
    for row in range(len(tallies)):
        later = tallies[row, start + row + 1 :]
        for column in range(len(columns)):
            word, others = columns[column, start + row], columns[column, start + row + 1 :]
            for place in range(len(later)):
                later[place] += popcount(word & others[place])
