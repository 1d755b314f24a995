"""The cpu back end."""

import numpy as np

from gpu_apriori_kernels import cpu_bits, cpu_rows
from gpu_apriori_kernels.intrinsics import LINE_WORDS

from ..runtime.arrays import Array, offsets_of
from ..runtime.threads import even_spans, over_spans, weighted_spans
from .matrices import Projection, Rows
from .planner import Costs, PlanningCounter
from .protocol import Pairs

_LINE_BITS = 64 * LINE_WORDS
_LEAST_ENTRIES = 1 << 17


def _aligned_words(words: int) -> Array:
    """Zeroed words that start on a cache line."""
    spare = np.zeros(words + LINE_WORDS, np.uint64)
    skip = -spare.__array_interface__["data"][0] // 8 % LINE_WORDS
    return spare[skip : skip + words]


class CpuCounter(PlanningCounter):
    """Runs the loops of `cpu_bits` and `cpu_rows`, each batch on the thread that brings it."""

    backend = "cpu"
    costs = Costs(
        word=0.25, pack=1.5, indexing=7.0, visit=8.0, step=1.0,
        longest_batch=5e7, most_candidates=1 << 16, passing_words=1 << 22,
    )  # fmt: skip

    def _free_words(self) -> int:
        return self.budget.limit // 3 // 8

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
        index = self.entries, self.bounds, self.occurrences

        def project(low: int, high: int) -> None:
            words = np.empty(len(self.item_counts), np.uint64)
            cpu_rows.project(
                *index, *projection.pairs, starts, projection.widths, start + low, start + high, words, bits
            )

        work = self.visit_costs[start:stop] * (np.diff(starts[start : stop + 1]) > 0)
        over_spans(project, weighted_spans(offsets_of(work.astype(np.int64) + 1), 1 << 20))
        return bits

    def _count_pairs_by_rows(self, start: int, stop: int, min_count: int) -> tuple[Pairs, Array]:
        n_items = len(self.item_counts)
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
