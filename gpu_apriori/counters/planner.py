"""What the cpu and cuda counters share: choosing, level by level, the cheapest way to count."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from ..data.encoding import Encoded
from ..runtime.arrays import Array
from ..runtime.memory import Budget
from ..runtime.threads import spans_between, thread_count
from .matrices import Projection, Rows, groups_of, row_words, whole_rows
from .pairs import all_pairs, frequent_among
from .protocol import Candidates, Outlook, Pairs
from .reference import ranks_of_codes

_LATER_LEVELS = 2.0
"""A projection also serves the levels after this one, which are guessed to be as much work again."""


class Costs(NamedTuple):
    """A processor's costs and batch sizes. Times are rough nanoseconds; they steer speed, never results."""

    word: float  # ANDing and counting one word.
    pack: float  # Setting one bit of the whole matrix.
    indexing: float  # Preparing one entry for row-wise work.
    visit: float  # Reaching one occurrence of a first item.
    step: float  # Reading one item of its tail.
    longest_batch: float
    most_candidates: int
    passing_words: int  # A projection up to this size is worth keeping even if only one level may use it.


class PlanningCounter(ABC):
    """Counts on the whole bit matrix when the data is dense, and row-wise or on projections when it is not."""

    costs: Costs

    def __init__(self, data: Encoded, items: Array, budget: Budget) -> None:
        self.data, self.budget = data, budget
        self.ranks = ranks_of_codes(data, items)
        self.item_counts = data.item_counts[items]
        self.n = len(data.offsets) - 1
        self.width = int(row_words(self.n))
        self.indexed = False
        self.whole: Any = None
        self.projection: Projection | None = None
        self.projected: Any = None  # The bits of all of `projection`, if they are kept.
        # An occurrence is more likely to be in a long transaction, so tails are longer than the mean suggests.
        lengths = np.diff(data.offsets[: 1 << 16]).astype(float)
        skew = len(lengths) * (lengths * lengths).sum() / max(1.0, lengths.sum() ** 2)
        self.tails = skew * (self.item_counts.sum() - np.cumsum(self.item_counts)) / max(1, self.n)
        self.visit_costs = self.item_counts * (self.costs.visit + self.costs.step * self.tails)

    @abstractmethod
    def _free_words(self) -> int:
        """The words that bit matrices may still take."""

    @abstractmethod
    def _index(self) -> None:
        """Prepare for row-wise work."""

    @abstractmethod
    def _pack(self) -> Any:
        """Build the whole matrix."""

    @abstractmethod
    def _project(self, projection: Projection, start: int, stop: int) -> Any:
        """Build the matrices of the first items from `start` to `stop`."""

    @abstractmethod
    def _count_pairs_by_rows(self, start: int, stop: int, min_count: int) -> tuple[Pairs, Array]:
        """`count_pairs` without a bit matrix."""

    @abstractmethod
    def _count_rows(self, bits: Any, rows: Rows) -> Array:
        """The popcount of the AND of each candidate's rows."""

    def estimate(self, outlook: Outlook) -> tuple[bool, Array]:
        """Whether the whole matrix is the cheaper way to count a level, and what each first item then costs."""
        joins, costs, entries = outlook.joins, self.costs, len(self.data.codes)
        on_projections = joins * row_words(self.item_counts) * costs.word * (outlook.pairs is not None)
        if self.projected is not None:
            return False, on_projections
        on_whole, visits = joins * (self.width * costs.word), self.visit_costs * (joins > 0)
        packing = costs.pack * entries * (self.whole is None)
        indexing = costs.indexing * entries * (not self.indexed)
        reuse = _LATER_LEVELS if outlook.pairs is not None else 1.0
        cheaper = packing + reuse * on_whole.sum() < indexing + visits.sum() + reuse * on_projections.sum()
        if cheaper and (self.whole is not None or self.width * len(joins) <= self._free_words()):
            return True, on_whole
        return False, visits + on_projections

    def prepare(self, outlook: Outlook) -> Array:
        use_whole, times = self.estimate(outlook)
        if not use_whole:
            self.whole = None
            self._prepare_rows(outlook)
        elif self.whole is None:
            self.whole = self._pack()
        return self._batches(outlook, times)

    def _ensure_indexed(self) -> None:
        if not self.indexed:
            self._index()
            self.indexed = True

    def _prepare_rows(self, outlook: Outlook) -> None:
        if self.projected is not None:
            return
        self._ensure_indexed()
        if outlook.pairs is not None:
            self.projection = Projection.lay_out(outlook.pairs, self.item_counts)
            words = self.projection.starts[-1]
            # Most pairs are in no frequent triple, so the projection for the fourth level is far smaller.
            if words <= self._free_words() and (outlook.size > 3 or words <= self.costs.passing_words):
                self.projected = self._project(self.projection, 0, len(self.item_counts))

    def _batches(self, outlook: Outlook, times: Array) -> Array:
        host_time_a_join, shortest_batch = 30.0 if outlook.pairs is not None else 0.2, 4e5
        times = times + host_time_a_join * outlook.joins
        batch = np.clip(times.sum() / (4 * thread_count()), shortest_batch, self.costs.longest_batch)
        # Row-wise pairs are never listed, so far more of them fit in a batch.
        most = self.costs.most_candidates * (16 if outlook.pairs is None and self.whole is None else 1)
        return np.maximum(times / batch, outlook.joins / most)

    def count_pairs(self, start: int, stop: int, min_count: int) -> tuple[Pairs, Array]:
        if self.whole is None:
            return self._count_pairs_by_rows(start, stop, min_count)
        candidates = all_pairs(start, stop, len(self.item_counts))
        return frequent_among(candidates, self.count(candidates), min_count)

    def count(self, candidates: Candidates) -> Array:
        if self.whole is not None:
            return self._count_rows(self.whole, whole_rows(candidates, self.width))
        assert self.projection is not None
        if self.projected is not None:
            return self._count_rows(self.projected, self.projection.rows(candidates, 0))
        room = max(1, min(self.costs.passing_words, self._free_words() // thread_count()))
        portions = self.projection.starts[candidates.prefixes[:, 0]] // room
        spans = spans_between(np.flatnonzero(np.diff(portions)) + 1, len(portions))
        return np.concatenate([self._count_in_passing(self.projection, groups_of(candidates, *span)) for span in spans])

    def _count_in_passing(self, projection: Projection, candidates: Candidates) -> Array:
        start, stop = int(candidates.prefixes[0, 0]), int(candidates.prefixes[-1, 0]) + 1
        return self._count_rows(self._project(projection, start, stop), projection.rows(candidates, start))
