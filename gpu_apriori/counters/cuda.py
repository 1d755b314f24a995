"""The cuda back end. Its arrays are CuPy's, or NumPy's under Numba's simulator."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import numpy as np

from gpu_apriori_kernels import cuda as kernels

from ..data.encoding import Encoded
from ..runtime.arrays import Array, offsets_of, to_host
from ..runtime.memory import Budget
from .matrices import Projection, Rows
from .pairs import frequent_in_block
from .planner import Costs, PlanningCounter
from .protocol import Candidates, Outlook, Pairs

xp = import_module("numpy" if kernels.SIMULATED else "cupy")

# The simulator starts a Python thread for each CUDA thread, so it gets tiny launches.
_BLOCK = (2, 2) if kernels.SIMULATED else (kernels.WARP, 8)
_FULL_GRID = 2 if kernels.SIMULATED else 4096
_LEAST_WORDS_A_LANE = 4

# The last levels of every search are small, and users can do nothing about that.
warnings.filterwarnings("ignore", message=".*Grid size .* will likely result in GPU under-utilization")


class CudaCounter(PlanningCounter):
    """Uploads the transactions once, and builds and counts every matrix on the device.

    Threads take turns at the device, so each prepares its next batch while another's is being counted.
    """

    backend = "cuda"
    costs = Costs(
        word=0.003, pack=0.05, indexing=0.0, visit=0.05, step=0.05,
        longest_batch=2e8, most_candidates=1 << 20, passing_words=1 << 29,
    )  # fmt: skip

    def __init__(self, data: Encoded, items: Array, budget: Budget) -> None:
        super().__init__(data, items, budget)
        self.device = 0 if kernels.SIMULATED else xp.cuda.Device().id
        self.turn = threading.RLock()
        with self._on_device():
            needed = len(data.codes) * (12 + data.codes.itemsize) + data.offsets.nbytes
            Budget(self._free_bytes()).require(needed, "On the device, the transactions", "Use backend='cpu'.")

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
        kernel[_FULL_GRID, _BLOCK[0] * _BLOCK[1]](*arguments)

    def _free_bytes(self) -> int:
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

    def _index(self) -> None:
        self.offsets = xp.asarray(self.data.offsets)
        self.transactions, self.entry_ranks, self.places = (xp.empty(len(self.data.codes), np.int32) for _ in range(3))
        seen = xp.zeros(len(self.item_counts), np.int32)
        uploaded = self.offsets, xp.asarray(self.data.codes), xp.asarray(self.ranks)
        self._over_entries(kernels.index_entries, *uploaded, seen, self.transactions, self.entry_ranks, self.places)

    def _pack(self) -> Any:
        self._ensure_indexed()
        bits = xp.zeros(len(self.item_counts) * self.width, np.uint64)
        self._over_entries(kernels.pack, self.transactions, self.entry_ranks, self.width, bits)
        return bits

    def _project(self, projection: Projection, start: int, stop: int) -> Any:
        starts = projection.starts - projection.starts[start]
        bits = xp.zeros(int(starts[stop]), np.uint64)
        entries = self.offsets, self.transactions, self.entry_ranks, self.places
        layout = map(xp.asarray, (*projection.pairs, starts, projection.widths))
        self._over_entries(kernels.project, *entries, *layout, start, stop, bits)
        return bits

    def _count_pairs_by_rows(self, start: int, stop: int, min_count: int) -> tuple[Pairs, Array]:
        with self._on_device():
            tallies = xp.zeros((stop - start, len(self.item_counts)), np.int32)
            self._over_entries(kernels.count_pairs, self.offsets, self.transactions, self.entry_ranks, start, tallies)
            return frequent_in_block(tallies, min_count)

    def _count_rows(self, bits: Any, rows: Rows) -> Array:
        tile_offsets = offsets_of(-(-np.diff(rows.offsets) // kernels.TILE))
        lanes, warps = _BLOCK
        blocks = -(-int(tile_offsets[-1]) // warps)
        # A few candidates on long rows would leave most of the device idle, unless their words are shared out too.
        shares = max(1, min(_FULL_GRID // blocks, int(rows.widths.max()) // (lanes * _LEAST_WORDS_A_LANE)))
        counts = xp.zeros(len(rows.extensions), np.int32)
        kernels.count_candidates[(blocks, shares), _BLOCK](bits, *map(xp.asarray, (*rows, tile_offsets)), counts)
        return to_host(counts).astype(np.int64)
