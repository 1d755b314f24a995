"""The cuda back end."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from gpu_apriori_kernels import cuda as kernels

from ..data.encoding import Encoded
from ..runtime.arrays import Array
from ..runtime.memory import Budget
from .cuda_launch import BLOCK, FULL_GRID, count_rows, xp
from .matrices import Projection, Rows
from .pairs import frequent_in_block
from .planner import Costs, PlanningCounter
from .protocol import Candidates, Outlook, Pairs

_TURNS: dict[int, threading.RLock] = {}


class _Entries(NamedTuple):
    """The arrays that `kernels.index_entries` leaves on the device."""

    offsets: Any
    transactions: Any
    ranks: Any
    places: Any


def current_device() -> int:
    """The calling thread's device."""
    return 0 if kernels.SIMULATED else xp.cuda.Device().id


class CudaCounter(PlanningCounter):
    """Uploads the transactions once, and builds and counts every matrix on the device.

    Threads take turns at the device, so each prepares its next batch while another's is being counted.
    """

    backend = "cuda"
    costs = Costs(
        word=0.003, pack=0.05, indexing=0.0, visit=0.05, step=0.05,
        shortest_batch=4e6, longest_batch=2e8, most_candidates=1 << 20,
        kept_words=1 << 29, passing_words=1 << 29,
    )  # fmt: skip

    def __init__(self, data: Encoded, items: Array, budget: Budget, device: int) -> None:
        super().__init__(data, items, budget)
        self.device, self.turn = device, _TURNS.setdefault(device, threading.RLock())

    @contextmanager
    def _on_device(self) -> Iterator[None]:
        """Take this thread's turn, with CuPy and Numba on one device and both on the default stream."""
        with self.turn:
            if kernels.SIMULATED:
                yield
            else:
                with xp.cuda.Device(self.device), kernels.cuda.gpus[self.device], xp.cuda.Stream.null:
                    yield

    def _over_entries(self, kernel: Any, *arguments: Any) -> None:
        kernel[FULL_GRID, BLOCK[0] * BLOCK[1]](*arguments)

    def _free_bytes(self) -> int:
        """What CuPy can still allocate, within any limit on its pool."""
        if kernels.SIMULATED:
            return self.budget.limit
        pool = xp.get_default_memory_pool()
        free = xp.cuda.runtime.memGetInfo()[0] + pool.free_bytes()
        return min(free, pool.get_limit() - pool.used_bytes()) if pool.get_limit() else free

    def _has_room(self, words: int) -> bool:
        with self._on_device():
            return 8 * words <= self._free_bytes() // 2

    def prepare(self, outlook: Outlook) -> Array:
        with self._on_device():
            return super().prepare(outlook)

    def count(self, candidates: Candidates) -> Array:
        with self._on_device():
            return super().count(candidates)

    def _index(self) -> _Entries:
        needed = len(self.data.codes) * (12 + self.data.codes.itemsize) + self.data.offsets.nbytes
        if needed > self._free_bytes() * 3 // 4:
            raise MemoryError(f"the transactions need {needed:,} bytes on the device")
        index = _Entries(xp.asarray(self.data.offsets), *(xp.empty(len(self.data.codes), np.int32) for _ in range(3)))
        seen, uploaded = xp.zeros(len(self.item_counts), np.int32), map(xp.asarray, (self.data.codes, self.ranks))
        self._over_entries(kernels.index_entries, index.offsets, *uploaded, seen, *index[1:])
        return index

    def _pack(self) -> Any:
        self._ensure_indexed()
        bits = xp.zeros(len(self.item_counts) * self.width, np.uint64)
        self._over_entries(kernels.pack, self.index.transactions, self.index.ranks, self.width, bits)
        return bits

    def _project(self, projection: Projection, start: int, stop: int) -> Any:
        self._ensure_indexed()
        starts = projection.starts - projection.starts[start]
        bits = xp.zeros(int(starts[stop]), np.uint64)
        layout = map(xp.asarray, (*projection.pairs, starts, projection.widths))
        self._over_entries(kernels.project, *self.index, *layout, start, stop, bits)
        return bits

    def _count_unlisted_pairs(self, start: int, stop: int, min_count: int) -> tuple[Pairs, Array]:
        with self._on_device():
            tallies = xp.zeros((stop - start, len(self.item_counts)), np.int32)
            self._over_entries(kernels.count_pairs, *self.index[:3], start, tallies)
            return frequent_in_block(tallies, min_count)

    def _count_rows(self, bits: Any, rows: Rows) -> Array:
        return count_rows(bits, rows, self.device)
