"""Row-wise work on the CPU.

`entries` holds each transaction's ranks in rising order, ended by -1. An item's `occurrences` point just past it in
each transaction that holds it, at its *tail*: the items that can follow it in an itemset.
"""

import numpy as np

from .intrinsics import prefetch
from .jit import Array, compiled, inlined

_PREFETCH_AHEAD = 8


@compiled
def tally_ranks(codes: Array, ranks: Array, tallies: Array) -> None:
    """Count each rank among `codes`. The last tally takes the codes whose rank is -1."""
    for code in codes:
        tallies[ranks[np.uint32(code)]] += 1


@inlined
def _frequent_ranks(codes: Array, ranks: Array, row: Array) -> int:
    length = 0
    for code in codes:
        rank = ranks[np.uint32(code)]
        row[np.uint64(length)] = rank
        length += rank >= 0
    return length


@compiled
def tally_pairs(offsets: Array, codes: Array, ranks: Array, row: Array, tallies: Array) -> None:
    """Add each transaction's pairs to a square of tallies, on either side of its diagonal. It needs no index."""
    for transaction in range(len(offsets) - 1):
        length = _frequent_ranks(codes[offsets[transaction] : offsets[transaction + 1]], ranks, row)
        for place in range(length - 1):
            line = tallies[np.uint32(row[place])]
            for other in row[place + 1 : length]:
                line[np.uint32(other)] += 1


@compiled
def index_rows(
    offsets: Array, codes: Array, ranks: Array, at: int, cursors: Array, row: Array, entries: Array, occurrences: Array
) -> None:
    """Write the transactions of `offsets` at `entries[at:]`, and each rank's occurrences from its cursor on."""
    for transaction in range(len(offsets) - 1):
        length = _frequent_ranks(codes[offsets[transaction] : offsets[transaction + 1]], ranks, row)
        kept = row[:length]
        for rank in kept:
            # Sorting by counting smaller ranks is quadratic like the pairs themselves, and has no branch to mispredict.
            place = np.int32(0)
            for other in range(length):
                place = np.int32(place + (kept[other] < rank))
            entries[np.uint64(at + place)] = rank
            occurrences[np.uint64(cursors[np.uint32(rank)])] = at + place + 1
            cursors[np.uint32(rank)] += 1
        entries[at + length] = -1
        at += length + 1


@inlined
def _tail(entries: Array, occurrences: Array, index: int) -> np.uint64:
    prefetch(entries, occurrences[np.uint64(min(index + _PREFETCH_AHEAD, len(occurrences) - 1))])
    return np.uint64(occurrences[np.uint64(index)])


@compiled
def count_pairs(
    entries: Array,
    bounds: Array,
    occurrences: Array,
    start: int,
    min_count: int,
    tallies: Array,
    offsets: Array,
    partners: Array,
    counts: Array,
) -> None:
    """List the partners that reach `min_count` with each first item from `start` on. `tallies` starts at zero."""
    found = 0
    for first in range(start, start + len(offsets) - 1):
        for index in range(bounds[first], bounds[first + 1]):
            at = _tail(entries, occurrences, index)
            while entries[at] >= 0:
                tallies[np.uint32(entries[at])] += 1
                at += np.uint64(1)
        # Most blocks hold nothing frequent, and one vectorised maximum shows it.
        for block in range((first + 1) & -64, len(tallies), 64):
            most = np.int32(0)
            for lane in range(64):
                most = max(most, tallies[np.uint64(block + lane)])
            if most >= min_count:
                for partner in range(np.uint64(block), np.uint64(block + 64)):
                    partners[np.uint64(found)], counts[np.uint64(found)] = partner, tallies[partner]
                    found += tallies[partner] >= min_count
            for lane in range(64):
                tallies[np.uint64(block + lane)] = 0
        offsets[first - start + 1] = found


@compiled
def project(
    entries: Array, bounds: Array, occurrences: Array, offsets: Array, partners: Array,
    starts: Array, widths: Array, start: int, stop: int, words: Array, bits: Array,
) -> None:  # fmt: skip
    """Fill each first item's matrix: a row for each partner, a bit for each transaction that holds the first item."""
    for first in range(start, stop):
        rows = partners[offsets[first] : offsets[first + 1]]
        if len(rows) == 0:
            continue
        for partner in rows:
            words[partner] = 0
        for word in range(widths[first]):
            begin = bounds[first] + 64 * word
            bit = np.uint64(1)
            for index in range(begin, min(begin + 64, bounds[first + 1])):
                at = _tail(entries, occurrences, index)
                while entries[at] >= 0:
                    words[np.uint32(entries[at])] |= bit
                    at += np.uint64(1)
                bit <<= np.uint64(1)
            target = starts[first] + word
            for partner in rows:
                bits[np.uint64(target)] = words[np.uint32(partner)]
                words[np.uint32(partner)] = 0
                target += widths[first]


@compiled
def count_triples(
    entries: Array, bounds: Array, occurrences: Array, offsets: Array, partners: Array, start: int, stop: int,
    min_count: int, place_of: Array, row: Array, tallies: Array, found: Array,
) -> int:  # fmt: skip
    """List the frequent triples as (pair, pair, count). `place_of` starts at -1, and `tallies` at zero."""
    listed = 0
    for first in range(start, stop):
        begin, width = offsets[first], offsets[first + 1] - offsets[first]
        if width < 2:
            continue
        for place in range(width):
            place_of[partners[begin + place]] = place
        for index in range(bounds[first], bounds[first + 1]):
            at, length = _tail(entries, occurrences, index), 0
            while entries[at] >= 0:
                row[np.uint64(length)] = place = place_of[np.uint32(entries[at])]
                length += place >= 0
                at += np.uint64(1)
            for left in range(length - 1):
                line = tallies[np.uint64(row[left] * width) :]
                for right in row[left + 1 : length]:
                    line[np.uint32(right)] += 1
        for left in range(width):
            place_of[partners[begin + left]] = -1
            line = tallies[left * width + left + 1 : (left + 1) * width]
            for right in range(len(line)):
                if line[right] >= min_count:
                    found[listed, 0], found[listed, 1] = begin + left, begin + left + 1 + right
                    found[listed, 2] = line[right]
                    listed += 1
                line[right] = 0
    return listed
