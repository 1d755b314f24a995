"""From the name of a back end to a counter."""

import sys

from ..data.encoding import Encoded
from ..runtime.arguments import one_of
from ..runtime.arrays import Array
from ..runtime.device import missing_for_cuda
from ..runtime.memory import Budget, MemoryLimitError
from ..runtime.threads import thread_count
from .cpu import CpuCounter
from .protocol import Candidates, Counter, Outlook, Pairs
from .reference import NumpyCounter

BACKENDS = ("auto", "cuda", "cpu", "numpy")

# What moving to the device costs, in nanoseconds: the first time in a process, and after that.
_CUDA_START, _CUDA_RESTART = 2e9, 2e7


def _cuda_counter(data: Encoded, items: Array, budget: Budget) -> Counter:
    from .cuda import CudaCounter

    return CudaCounter(data, items, budget)


class AutoCounter:
    """Starts on the CPU, and moves to the GPU once the counting has grown to outweigh the wait for it."""

    def __init__(self, data: Encoded, items: Array, budget: Budget) -> None:
        self.arguments = data, items, budget
        self.cpu = CpuCounter(*self.arguments)
        self.counter: Counter = self.cpu
        self.cpu_time = 0.0
        self.settled = False

    @property
    def backend(self) -> str:
        return self.counter.backend

    def prepare(self, outlook: Outlook) -> Array:
        if not self.settled:
            self.cpu_time += self.cpu.estimate(outlook)[1].sum() / thread_count()
            if self.cpu_time > (_CUDA_RESTART if f"{__package__}.cuda" in sys.modules else _CUDA_START):
                self.settled = True
                self._move_to_device()
        return self.counter.prepare(outlook)

    def _move_to_device(self) -> None:
        if missing_for_cuda() is None:
            try:
                self.counter = _cuda_counter(*self.arguments)
            except MemoryLimitError:
                return
            del self.cpu

    def count_pairs(self, start: int, stop: int, min_count: int) -> tuple[Pairs, Array]:
        return self.counter.count_pairs(start, stop, min_count)

    def count(self, candidates: Candidates) -> Array:
        return self.counter.count(candidates)


def check_backend(backend: str) -> str:
    """`backend`, if it exists and can run here."""
    if one_of("backend", backend, BACKENDS) == "cuda" and (missing := missing_for_cuda()):
        raise ValueError(f"The cuda back end cannot run here: {missing}. The cpu back end needs none of this.")
    return backend


def open_counter(backend: str, data: Encoded, items: Array, budget: Budget) -> Counter:
    """A counter of the item codes `items`."""
    if backend == "cuda":
        return _cuda_counter(data, items, budget)
    kind = AutoCounter if backend == "auto" else CpuCounter if backend == "cpu" else NumpyCounter
    return kind(data, items, budget)
