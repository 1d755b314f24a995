"""Row-wise work on the CPU.

`entries` holds each transaction's ranks in rising order, ended by -1. An item's `occurrences` point just past it in
each transaction that holds it, at its *tail*: the items that can follow it in an itemset.

A loop over one row mispredicts its end, which costs more than the row does. So rows are first copied end to end with
vector operations, and one long loop then runs over many of them.
"""

from typing import NamedTuple

import numpy as np

from .intrinsics import keep_rolled, lowest_bit, prefetch
from .jit import Array, Int, compiled, inlined
from .lanes import LANES, copy_lanes, fill_lanes, lanes_above, store_cells

TAILS = 64
"""The tails that are copied at once: one for each bit of a word."""

CELLS = 2048
"""The cells of a square that are listed before they are tallied."""

_PREFETCH_AHEAD = 64


class Index(NamedTuple):
    """The occurrences of rank r are those from `bounds[r]` to `bounds[r + 1]`. `entries` has `LANES` to spare."""

    entries: Array
    bounds: Array
    occurrences: Array


@compiled
def tally_ranks(codes: Array, ranks: Array, tallies: Array) -> None:
    """Count each rank among `codes`. The last tally takes the codes whose rank is -1."""
    for code in codes:
        tallies[ranks[np.uint32(code)]] += 1


@compiled
def index_rows(
    offsets: Array, codes: Array, ranks: Array, at: int, begins: Array, cursors: Array, places: Array, index: Index
) -> int:
    """Write the transactions of `offsets` at `entries[at:]`, and return the length of the longest.

    Each rank's occurrences go from `begins` on, where its cursor starts too. They first list its transactions, and
    taking those lists in rising rank then sorts every transaction.
    """
    entries, occurrences, longest = index.entries, index.occurrences, 0
    for transaction in range(len(places)):
        places[transaction] = start = at
        for code in codes[offsets[transaction] : offsets[transaction + 1]]:
            keep_rolled()
            rank = ranks[np.uint32(code)]
            if rank >= 0:
                cursor = cursors[np.uint32(rank)]
                occurrences[np.uint64(cursor)], cursors[np.uint32(rank)] = transaction, cursor + 1
                at += 1
        entries[np.uint64(at)], longest = -1, max(longest, at - start)
        at += 1
    for rank in range(len(begins)):
        for occurrence in range(np.uint64(begins[rank]), np.uint64(cursors[rank])):
            keep_rolled()
            holder = np.uint64(occurrences[occurrence])
            place = places[holder]
            entries[np.uint64(place)] = rank
            places[holder] = occurrences[occurrence] = place + 1
    return longest


@inlined
def _copy_tails(index: Index, begin: Int, end: Int, ended: Int, tails: Array) -> int:
    """Copy the tails of some occurrences, with their -1 if `ended` is 1, and return their total length."""
    entries, occurrences, copied = index.entries, index.occurrences, 0
    for occurrence in range(begin, end):
        ahead = occurrences[np.uint64(min(occurrence + _PREFETCH_AHEAD, len(occurrences) - 1))]
        prefetch(entries, ahead)
        prefetch(entries, ahead + LANES - 1)
        at = np.int64(occurrences[np.uint64(occurrence)])
        while True:
            items = lanes_above(entries, at, -1)
            copy_lanes(tails, copied, entries, at)
            if items != (1 << LANES) - 1:
                break
            at, copied = at + LANES, copied + LANES
        copied += lowest_bit(~items) + ended
    return copied


@inlined
def _tally(cells: Array, tallies: Array) -> None:
    for cell in cells:
        tallies[np.uint32(cell)] += 1


@inlined
def _tally_pairs_within(rows: Array, width: Int, cells: Array, square: Array) -> None:
    """Add each row's pairs to a flat square, above its diagonal. The rows stand end to end, each ended by -1."""
    start = listed = 0
    for at in range(len(rows)):
        value = rows[at]
        earlier = (at - start) * (value >= 0)
        store_cells(cells, listed, rows, start, value, width)
        for lane in range(LANES, earlier, LANES):
            keep_rolled()
            store_cells(cells, listed + lane, rows, start + lane, value, width)
        listed, start = listed + earlier, max(start, (at + 1) * (value < 0))
        if listed >= CELLS or at == len(rows) - 1:
            _tally(cells[:listed], square)
            listed = 0


@inlined
def _reap(tallies: Array, start: Int, stop: Int, min_count: Int, found: Int, cells: Array, counts: Array) -> Int:
    """List from `found` on the cells that reach `min_count`, and zero them all. Those just past `stop` must be zero."""
    for at in range(start, stop, LANES):
        reaching = lanes_above(tallies, at, min(min_count - 1, 2**31 - 1))
        while reaching:
            cell = at + lowest_bit(reaching)
            cells[np.uint64(found)], counts[np.uint64(found)] = cell, tallies[np.uint64(cell)]
            found, reaching = found + 1, reaching & (reaching - 1)
        fill_lanes(tallies, at, 0, 0)
    return found


@compiled
def tally_pairs(
    offsets: Array, codes: Array, ranks: Array, width: int, rows: Array, cells: Array, square: Array
) -> None:
    """Add each transaction's pairs to a flat square, above its diagonal. It needs no index."""
    length, last = 0, len(offsets) - 2
    for transaction in range(last + 1):
        for code in codes[offsets[transaction] : offsets[transaction + 1]]:
            keep_rolled()
            rows[np.uint64(length)] = rank = ranks[np.uint32(code)]
            length += rank >= 0
        rows[np.uint64(length)] = -1
        length += 1
        if length >= CELLS or transaction == last:
            _tally_pairs_within(rows[:length], width, cells, square)
            length = 0


@compiled
def count_pairs(
    index: Index,
    start: int,
    min_count: int,
    tails: Array,
    tallies: Array,
    offsets: Array,
    partners: Array,
    counts: Array,
) -> None:
    """List the partners that reach `min_count` with each first item from `start` on. `tallies` starts at zero."""
    found = 0
    for first in range(start, start + len(offsets) - 1):
        end = index.bounds[first + 1]
        for at in range(index.bounds[first], end, TAILS):
            _tally(tails[: _copy_tails(index, at, min(at + TAILS, end), 0, tails)], tallies)
        found = _reap(tallies, first + 1, len(index.bounds) - 1, min_count, found, partners, counts)
        offsets[first - start + 1] = found


@compiled
def project(
    index: Index, offsets: Array, partners: Array, starts: Array, widths: Array, earlier: Array,
    start: int, stop: int, tails: Array, words: Array, bits: Array,
) -> None:  # fmt: skip
    """Add to each first item's matrix, which has a row for each partner, a bit for each of its transactions.

    The bits go after those of its `earlier` transactions, which another index held.
    """
    for first in range(start, stop):
        rows = partners[offsets[first] : offsets[first + 1]]
        if len(rows) == 0:
            continue
        for partner in rows:
            words[np.uint64(partner + 1)] = 0
        at, end, shift = index.bounds[first], index.bounds[first + 1], earlier[first] & 63
        for word in range(earlier[first] >> 6, min(widths[first], (earlier[first] + end - at + 63) >> 6)):
            bit, target = np.uint64(1) << np.uint64(shift), starts[first] + word
            for rank in tails[: _copy_tails(index, at, min(at + TAILS - shift, end), 1, tails)]:
                words[np.uint64(rank + 1)] |= bit
                bit <<= np.uint64(rank < 0)
            for partner in rows:
                keep_rolled()
                bits[np.uint64(target)] |= words[np.uint64(partner + 1)]
                words[np.uint64(partner + 1)] = 0
                target += widths[first]
            at, shift = at + TAILS - shift, 0


@compiled
def count_triples(
    index: Index, offsets: Array, partners: Array, start: int, stop: int, min_count: int,
    tails: Array, place_of: Array, rows: Array, cells: Array, square: Array, found: Array,
) -> int:  # fmt: skip
    """List the frequent triples in the rows of `found`, as pair, pair and count.

    `square` starts at zero, and `place_of[rank + 1]` at -2, which marks an item that is no partner.
    """
    listed, place_of[0] = 0, -1
    for first in range(start, stop):
        begin, width = offsets[first], offsets[first + 1] - offsets[first]
        if width < 2:
            continue
        for place in range(width):
            place_of[np.uint64(partners[begin + place] + 1)] = place
        end = index.bounds[first + 1]
        for at in range(index.bounds[first], end, TAILS):
            length = 0
            for rank in tails[: _copy_tails(index, at, min(at + TAILS, end), 1, tails)]:
                rows[np.uint64(length)] = place = place_of[np.uint64(rank + 1)]
                length += place >= -1
            _tally_pairs_within(rows[:length], width + LANES, cells, square)
        for left in range(width):
            place_of[np.uint64(partners[begin + left] + 1)] = -2
            before, line = listed, square[left * (width + LANES) :]
            listed = _reap(line, left + 1, width, min_count, listed, found[1], found[2])
            for triple in range(np.uint64(before), np.uint64(listed)):
                keep_rolled()
                found[0, triple] = begin + left
                found[1, triple] += begin
    return listed
