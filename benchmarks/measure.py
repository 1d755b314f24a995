"""Times a job, with its peak memory in a process of its own, and prints tables. Linux only."""

import gc
import multiprocessing
import re
import resource
import time
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import psutil

MOST_REPEATS = 5
ENOUGH_SECONDS = 1.5


class Job(NamedTuple):
    """`run(input)` is timed. `warm_up()` loads its code first, and `digest(result)` sums up its answer."""

    input: Any
    run: Any
    digest: Any = len
    warm_up: Any = None


class Outcome(NamedTuple):
    """The best time, and the most memory above that of the input. `failure` says why there is no time."""

    seconds: float = float("inf")
    peak_bytes: int = 0
    answer: Any = None
    failure: str = ""


def _status_bytes(field, process="self"):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1])


def _work(pipe, make_job, arguments, cap_memory):
    warnings.simplefilter("ignore")
    if cap_memory:
        resource.setrlimit(resource.RLIMIT_AS, (psutil.virtual_memory().available,) * 2)
    try:
        job = make_job(*arguments)
        if job.warm_up:
            job.warm_up()
        gc.collect()
        gc.disable()  # Collections would slow the peers whose results are Python objects.
        Path("/proc/self/clear_refs").write_text("5")
        before, times = _status_bytes("VmRSS"), []
        pipe.send(before)
        while len(times) < MOST_REPEATS and (sum(times) < ENOUGH_SECONDS or (len(times) < 2 and times[0] < 10)):
            start = time.perf_counter()
            result = job.run(job.input)
            times.append(time.perf_counter() - start)
            if len(times) == 1:
                pipe.send("ran")
                peak, answer = _status_bytes("VmHWM") - before, job.digest(result)
            del result
        pipe.send(Outcome(min(times), peak, answer))
    except MemoryError:
        pipe.send(Outcome(failure="out of memory"))


def measure(make_job, *arguments, timeout=600.0, cap_memory=False):
    """Build a `Job` with `make_job(*arguments)` in a new process, and run it a few times."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_work, args=(theirs, make_job, arguments, cap_memory))
    process.start()
    theirs.close()
    try:
        while not isinstance(message := ours.recv(), Outcome):
            if message != "ran" and not ours.poll(timeout):
                return Outcome(
                    peak_bytes=_status_bytes("VmHWM", process.pid) - message, failure=f"over {timeout:.3g} s"
                )
        return message
    except EOFError:
        return Outcome(failure="crashed")
    finally:
        process.kill()
        process.join()


def seconds_text(outcome):
    return outcome.failure or f"{outcome.seconds:#.3g}".rstrip(".")


def table_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def table_head(*names):
    print()
    table_row(*names)
    table_row(*["---"] * len(names))


def seconds(function, prepare=tuple, repeats=3):
    """The best time of `function(*prepare())`. Each run gets fresh arguments, so none finds another's caches."""
    times = []
    while len(times) < repeats and sum(times) < 5:
        arguments = prepare()
        start = time.perf_counter()
        function(*arguments)
        times.append(time.perf_counter() - start)
    return min(times)
