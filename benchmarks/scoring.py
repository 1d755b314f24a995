"""Six normalized measures: in chunks on threads, as whole NumPy arrays, and on the device if there is one."""

import numpy as np

import gpu_apriori as ga
from gpu_apriori.measures import evaluation
from gpu_apriori.runtime.device import missing_for_cuda

from .measure import Job, measure, seconds_text, table_head, table_row

SIX = ["cost_multiplying", "sebag", "conviction", "odds_ratio", "example_counterexample", "information_gain"]
N = 1_000_000


def counts(length):
    random = np.random.default_rng(1)
    n_x, n_y = random.integers(1, N, (2, length))
    return n_x, n_y, random.integers(np.maximum(0, n_x + n_y - N), np.minimum(n_x, n_y) + 1)


def on_host(length, whole):
    if whole:
        evaluation.HOST_CHUNK = length
    return Job(counts(length), lambda columns: ga.measures.normalize(SIX, N, *columns))


def on_device(length):
    import cupy

    def run(columns):
        scores = ga.measures.normalize(SIX, N, *columns)
        cupy.cuda.Device().synchronize()
        return scores

    columns = [cupy.asarray(column) for column in counts(length)]
    return Job(columns, run, warm_up=lambda: run(columns))


def main():
    runs = {"10M rules, chunks on threads": (on_host, 10**7, False), "10M rules, whole arrays": (on_host, 10**7, True)}
    if missing_for_cuda() is None:
        runs["100M rules on the device"] = on_device, 10**8
    table_head("six normalized measures", "seconds", "peak MB on the host")
    for name, job in runs.items():
        outcome = measure(*job)
        table_row(name, seconds_text(outcome), f"{outcome.peak_bytes / 1e6:.0f}")


if __name__ == "__main__":
    main()
