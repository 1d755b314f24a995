"""The cpu back end."""

import threading
from typing import NamedTuple

import numpy as np

from gpu_apriori_kernels import cpu_bits, cpu_rows
from gpu_apriori_kernels.intrinsics import FAST_BIT_GATHER, LINE_WORDS, VECTOR_POPCOUNT

from ..runtime.arrays import Array, offsets_of
from ..runtime.threads import even_spans, fixed_spans, over_spans, thread_count, weighted_spans
from .matrices import Projection, Rows, whole_rows
from .merging import merged_matrices
from .pairs import frequent_in_block
from .planner import Costs, PlanningCounter, Way
from .protocol import Candidates, Outlook, Pairs

_LINE_BITS = 64 * LINE_WORDS
_LEAST_ENTRIES = 1 << 17
_WIDEST_SQUARE = 1500
_SMALL_MATRIX_WORDS = 1 << 21


def _aligned_words(words: int) -> Array:
    """Zeroed words that start on a cache line."""
    spare = np.zeros(words + LINE_WORDS, np.uint64)
    skip = -spare.__array_interface__["data"][0] // 8 % LINE_WORDS
    return spare[skip : skip + words]


class OwnCosts(NamedTuple):
    """Like `Costs`, for the ways that only the CPU has."""

    gather: float  # Projecting one word of the whole matrix.
    tally: float  # Adding one pair to the square of all pairs.
    triple: float  # Adding one triple to a first item's square.
    join: float  # Listing one candidate and reading its count.
    merge: float  # Looking for equal transactions, for each entry.


class CpuCounter(PlanningCounter):
    """Runs the loops of `cpu_bits` and `cpu_rows`, each batch on the thread that brings it."""

    backend = "cpu"
    costs = Costs(
        word=0.1 if VECTOR_POPCOUNT else 0.25, pack=4.0, indexing=10.0, visit=10.0, step=1.0,
        shortest_batch=8e5, longest_batch=1.5e8, most_candidates=1 << 16, passing_words=1 << 20,
    )  # fmt: skip
    own_costs = OwnCosts(gather=1.2 if FAST_BIT_GATHER else 8.0, tally=0.8, triple=0.7, join=10.0, merge=3.0)
    square: Array | None = None
    merged: list[tuple[int, Array]] | None = None

    def _has_room(self, words: int) -> bool:
        return self.budget.allows(3 * 8 * words)

    def _packing_cost(self) -> float:
        """On sparse data, a whole matrix that is larger than the index would be is not worth its memory."""
        modest = self.width * len(self.item_counts) <= max(_SMALL_MATRIX_WORDS, 6 * len(self.data.codes) // 8)
        return super()._packing_cost() if modest else np.inf

    def _worth_keeping(self, outlook: Outlook, words: int) -> bool:
        # Gathering is quick enough to repeat at each level, rather than hold many times the whole matrix.
        if self.way == "gather" and words > max(self.costs.passing_words, len(self.whole) // 2):
            return False
        return super()._worth_keeping(outlook, words)

    def _without_the_whole_matrix(self, outlook: Outlook) -> Way:
        ways, costs = [super()._without_the_whole_matrix(outlook)], self.own_costs
        if outlook.pairs is not None:
            words = np.diff(outlook.pairs.offsets) * self.width * (outlook.joins > 0)
            ways.append(Way("gather", self._packing_cost(), costs.gather * words))
        elif len(self.item_counts) <= _WIDEST_SQUARE:
            tallying = costs.tally * (self.item_counts * (self.tails + 5)).sum() + 10 * len(self.item_counts) ** 2
            ways.append(Way("square", tallying, 15.0 * outlook.joins))
            ways[0] = ways[0]._replace(setup=ways[0].setup / 2)  # Later levels may well need the index too.
        return min(ways, key=lambda way: way.total)

    def _set_up(self, outlook: Outlook) -> None:
        super()._set_up(outlook)
        self.square = self._tally_square() if self.way == "square" else None
        if self.way == "gather":
            self._ensure_packed()
        elif self.way == "whole" and self.merged is None and len(self.item_counts) <= 64:
            if outlook.joins.sum() * self.width * self.costs.word > self.own_costs.merge * len(self.data.codes):
                self.merged = merged_matrices(self.data, self.ranks, len(self.item_counts))
        elif self.way == "kept":
            self.entries = self.occurrences = np.empty(0)

    def _tally_square(self) -> Array:
        n_items, offsets = len(self.item_counts), self.data.offsets
        square, lock = np.zeros((n_items, n_items), np.int64), threading.Lock()

        def tally(start: int, stop: int) -> None:
            tallies, row = np.zeros(square.shape, np.uint16), np.empty(n_items + 1, np.int32)
            cpu_rows.tally_pairs(offsets[start : stop + 1], self.data.codes, self.ranks, row, tallies)
            with lock:
                np.add(square, tallies, out=square)

        # Tallies of 16 bits stay in the cache, and cannot overflow in this many rows.
        over_spans(tally, fixed_spans(0, self.n, min(2**16 - 1, max(4096, -(-self.n // thread_count())))))
        return square

    def plan_triples(self, outlook: Outlook, pairs: Pairs, counts: Array) -> Array | None:
        widths, costs = np.diff(pairs.offsets), self.own_costs
        if widths.max() > _WIDEST_SQUARE:
            return None
        steps = np.diff(offsets_of(counts)[pairs.offsets])
        tallies = steps * (5 + self.skew * steps / (2 * np.maximum(1, self.item_counts)))
        by_index = super()._without_the_whole_matrix(outlook)
        way = by_index._replace(times=by_index.times + costs.triple * (tallies + widths**2 / 2))
        if way.total > self.estimate(outlook).total + costs.join * outlook.joins.sum():
            return None
        self.square, self.frequent_pairs = None, pairs
        self._ensure_indexed()
        return self._batches(way.times, widths**2 / 32, 0.0)

    def count_triples(self, start: int, stop: int, min_count: int) -> tuple[Array, Array, Array]:
        widths = np.diff(self.frequent_pairs.offsets[start : stop + 1])
        widest, index = int(widths.max()), (self.entries, self.bounds, self.occurrences)
        scratch = (
            np.full(len(self.item_counts), -1, np.int32),
            np.empty(widest + 1, np.int32),
            np.zeros(widest**2, np.int32),
        )
        found = np.empty((int((widths * (widths - 1) // 2).sum()), 3), np.int32)
        found = found[: cpu_rows.count_triples(*index, *self.frequent_pairs, start, stop, min_count, *scratch, found)]
        return found[:, 0], found[:, 1], found[:, 2].astype(np.int64)

    def count(self, candidates: Candidates) -> Array:
        if self.way != "whole" or not self.merged:
            return super().count(candidates)
        counts = np.zeros(len(candidates.extensions), np.int64)
        for weight, matrix in self.merged:
            counts += weight * self._count_rows(matrix.ravel(), whole_rows(candidates, matrix.shape[1]))
        return counts

    def _index(self) -> None:
        offsets, codes, n_items = self.data.offsets, self.data.codes, len(self.item_counts)
        kept = int(self.item_counts.sum())
        position = np.uint32 if kept + self.n < 2**32 else np.int64
        needed = (kept + self.n) * (codes.itemsize + position().itemsize)
        self.budget.require(needed, "The index of the transactions", "Raise min_support.")
        spans = weighted_spans(offsets, max(_LEAST_ENTRIES, 16 * n_items))

        def tally(start: int, stop: int) -> Array:
            tallies = np.zeros(n_items + 1, np.int64)
            cpu_rows.tally_ranks(codes[offsets[start] : offsets[stop]], self.ranks, tallies)
            return tallies[:-1]

        tallies = np.array(over_spans(tally, spans))
        self.bounds = offsets_of(self.item_counts)
        cursors = self.bounds[:-1] + np.cumsum(tallies, axis=0) - tallies
        entries_before = offsets_of(tallies.sum(axis=1))
        self.entries, self.occurrences = np.empty(kept + self.n, codes.dtype), np.empty(kept, position)
        part_at = {start: part for part, (start, _) in enumerate(spans)}

        def index(start: int, stop: int) -> None:
            part, row = part_at[start], np.empty(n_items + 1, np.int32)
            at, rows = entries_before[part] + start, offsets[start : stop + 1]
            cpu_rows.index_rows(rows, codes, self.ranks, at, cursors[part], row, self.entries, self.occurrences)

        over_spans(index, spans)

    def _pack(self) -> Array:
        bits = _aligned_words(len(self.item_counts) * self.width)
        offsets, codes, matrix = self.data.offsets, self.data.codes, bits.reshape(-1, self.width)

        def pack(start: int, stop: int) -> None:
            cpu_bits.pack(offsets, codes, self.ranks, start * _LINE_BITS, min(stop * _LINE_BITS, self.n), matrix)

        lines = self.width // LINE_WORDS
        over_spans(pack, even_spans(0, lines, 1 + 2 * _LEAST_ENTRIES * lines // len(codes)))
        return bits

    def _project(self, projection: Projection, start: int, stop: int) -> Array:
        starts = projection.starts - projection.starts[start]
        bits = _aligned_words(int(starts[stop]))
        layout = *projection.pairs, starts, projection.widths

        def project(low: int, high: int) -> None:
            if self.way == "gather":
                cpu_bits.project(self.whole.reshape(-1, self.width), *layout, start + low, start + high, bits)
                return
            words = np.empty(len(self.item_counts), np.uint64)
            cpu_rows.project(
                self.entries, self.bounds, self.occurrences, *layout, start + low, start + high, words, bits
            )

        partners = np.diff(projection.pairs.offsets[start : stop + 1])
        work = partners * self.width if self.way == "gather" else self.visit_costs[start:stop] * (partners > 0)
        over_spans(project, weighted_spans(offsets_of(work.astype(np.int64) + 1), 1 << 20))
        return bits

    def _count_pairs_by_rows(self, start: int, stop: int, min_count: int) -> tuple[Pairs, Array]:
        n_items = len(self.item_counts)
        if self.square is not None:
            block = np.triu(self.square[start:stop] + self.square[:, start:stop].T, start + 1)
            return frequent_in_block(block, min_count)
        room = (stop - start) * (n_items - start) + 1
        offsets, partners, counts = (
            np.zeros(stop - start + 1, np.int64),
            np.empty(room, np.int32),
            np.empty(room, np.int64),
        )
        tallies = np.zeros(-(-n_items // 64) * 64, np.int32)
        index = self.entries, self.bounds, self.occurrences
        cpu_rows.count_pairs(*index, start, min_count, tallies, offsets, partners, counts)
        return Pairs(offsets, partners[: offsets[-1]].copy()), counts[: offsets[-1]].copy()

    def _count_rows(self, bits: Array, rows: Rows) -> Array:
        stack = _aligned_words((rows.prefixes.shape[1] + 1) * cpu_bits.TILE_WORDS)
        stack[: cpu_bits.TILE_WORDS] = ~np.uint64(0)
        counts = np.zeros(len(rows.extensions), np.int64)
        cpu_bits.count_candidates(bits, *rows, stack, counts)
        return counts
