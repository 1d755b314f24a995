"""From the name of a back end to a counter."""

import sys
from contextlib import suppress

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


def _wait_for_cuda() -> float:
    """What moving to the device costs, in nanoseconds. It is far less once CUDA has started in this process."""
    return 2e7 if f"{__package__}.cuda" in sys.modules else 2e9


def _cuda_counter(data: Encoded, items: Array, budget: Budget) -> Counter:
    from .cuda import CudaCounter

    return CudaCounter(data, items, budget)


class AutoCounter(Counter):
    """Starts on the CPU, and moves to the GPU once the counting has grown to outweigh the wait for it."""

    backend = "cpu"

    def __init__(self, data: Encoded, items: Array, budget: Budget) -> None:
        self.arguments = data, items, budget
        self.counter: Counter = CpuCounter(*self.arguments)
        self.cpu_times: dict[int, float] = {}
        self.settled = False

    def _choose(self, outlook: Outlook) -> Counter:
        if not self.settled and isinstance(self.counter, CpuCounter):
            self.cpu_times[outlook.size] = self.counter.estimate(outlook).total / thread_count()
            self.settled = sum(self.cpu_times.values()) > _wait_for_cuda()
            if self.settled and missing_for_cuda() is None:
                with suppress(MemoryLimitError):
                    self.counter = _cuda_counter(*self.arguments)
                    self.backend = self.counter.backend
        return self.counter

    def prepare(self, outlook: Outlook) -> Array:
        return self._choose(outlook).prepare(outlook)

    def plan_triples(self, outlook: Outlook, pairs: Pairs, counts: Array) -> Array | None:
        return self._choose(outlook).plan_triples(outlook, pairs, counts)

    def count_pairs(self, start: int, stop: int, min_count: int) -> tuple[Pairs, Array]:
        return self.counter.count_pairs(start, stop, min_count)

    def count_triples(self, start: int, stop: int, min_count: int) -> tuple[Array, Array, Array]:
        return self.counter.count_triples(start, stop, min_count)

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
