"""One thread pool for every stage.

Numba's own `parallel=True` kills the process on a fork or when two threads call it. Loops that release the GIL, run
from a pool, survive both, and leave the calling thread free for Ctrl-C.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import chain, islice, pairwise
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Task = TypeVar("Task")
Result = TypeVar("Result")
Span = tuple[int, int]

_WORKER_NAME = "gpu-apriori-worker"


@cache
def thread_count() -> int:
    """The cores that this process may use, unless GPU_APRIORI_THREADS says otherwise."""
    if setting := os.environ.get("GPU_APRIORI_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise ValueError(f"GPU_APRIORI_THREADS must be a whole number of at least 1; got {setting!r}")
        return int(setting)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """A forked child has none of its parent's threads, so each process gets a pool of its own."""
    return ThreadPoolExecutor(thread_count(), _WORKER_NAME)


def in_order(function: Callable[[Task], Result], tasks: Iterable[Task], ahead: int = 8) -> Iterator[Result]:
    """Yield each task's result, with at most `ahead` tasks a thread under way or waiting to be read."""
    remaining = iter(tasks)
    first_two = list(islice(remaining, 2))
    if len(first_two) < 2 or threading.current_thread().name.startswith(_WORKER_NAME):
        yield from map(function, chain(first_two, remaining))
        return
    pending: deque[Future[Result]] = deque()
    try:
        for task in chain(first_two, remaining):
            pending.append(_pool(os.getpid()).submit(function, task))
            if len(pending) > ahead * thread_count():
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def over_spans(function: Callable[[int, int], Result], spans: Iterable[Span]) -> list[Result]:
    """Call `function(start, stop)` for each span, on all threads."""
    return list(in_order(lambda span: function(*span), spans))


def fixed_spans(start: int, stop: int, size: int) -> list[Span]:
    """Cut a range into spans of `size`, and a shorter last one."""
    return [(at, min(at + size, stop)) for at in range(start, stop, size)]


def even_spans(start: int, stop: int, least: int) -> list[Span]:
    """Cut a range into a few spans a thread, each of `least` to 64 times `least`."""
    pieces = max(1, min((stop - start) // least, 2 * thread_count()), (stop - start) // (64 * least))
    return fixed_spans(start, stop, max(1, -((start - stop) // pieces)))


def weighted_spans(offsets: NDArray, least: int) -> list[Span]:
    """Like `even_spans`, for rows whose work is the difference of neighbouring `offsets`."""
    cuts = [start for start, _ in even_spans(int(offsets[0]), int(offsets[-1]), least)]
    return spans_between(np.searchsorted(offsets, cuts), len(offsets) - 1)


def spans_between(cuts: NDArray, length: int) -> list[Span]:
    """The non-empty spans into which `cuts` divide the range up to `length`."""
    return list(pairwise(sorted({0, *cuts.tolist(), length})))
