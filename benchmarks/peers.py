"""Runs gpu-apriori beside pyfim, rusket and mlxtend, checks that the answers agree, and prints a Markdown table."""

import argparse
import json
import math
import statistics
import tempfile
from pathlib import Path

import scipy.sparse

from gpu_apriori.search.thresholds import least_count

from . import contestants
from .measure import Outcome, measure, seconds_text, table_head, table_row
from .workloads import SUITES, as_matrix

MOST_DENSE_CELLS = 2e9


def best_of(peer, workload, cells, arguments, timeout):
    """The peer's fastest variant. A later variant gets only the time in which it could still win."""
    if workload.confidence and (peer is contestants.pyfim) != (workload.longest == 1):
        return Outcome(failure="n/a")  # pyfim makes only one-item consequents, and the others cannot stop at them.
    outcomes = []
    for variant, kind in contestants.PEERS[peer]:
        if kind not in contestants.DENSE_INPUTS or cells <= MOST_DENSE_CELLS:
            patience = min([timeout] + [2 * outcome.seconds + 0.3 for outcome in outcomes])
            outcomes.append(
                measure(contestants.job, peer, variant, kind, *arguments, timeout=patience, cap_memory=True)
            )
    return min(
        outcomes,
        key=lambda each: (each.seconds, not each.peak_bytes, each.peak_bytes),
        default=Outcome(failure="input too large"),
    )


def race(workload, entrants, peers, timeout):
    matrix = as_matrix(workload.load())
    with tempfile.TemporaryDirectory() as folder:
        path, cells = Path(folder, "matrix.npz"), math.prod(matrix.shape)
        scipy.sparse.save_npz(path, matrix, compressed=False)
        arguments = path, least_count(workload.support, matrix.shape[0]), workload.confidence, workload.longest
        del matrix
        ours = {name: measure(contestants.job, contestants.ours, *how, *arguments) for name, how in entrants.items()}
        theirs = {peer.__name__: best_of(peer, workload, cells, arguments, timeout) for peer in peers}
    if len({outcome.answer for outcome in ours.values()}) != 1 or any(outcome.failure for outcome in ours.values()):
        raise SystemExit(f"Our own runs fail or disagree on {workload.title}: {ours}")
    return ours, theirs


def compare(ours, peers, timeout):
    """Our time and memory against the best of `peers`. If all that ran timed out, their figures are lower bounds."""
    finished = [each for each in peers if not each.failure]
    if not (rivals := finished or [each for each in peers if each.failure.startswith("over")]):
        return 0, ["-"] * len(ours), "-"
    fastest, over = min(timeout, *(each.seconds for each in rivals)), "" if finished else "over "
    leads = [f"{over}{fastest / each.seconds:.1f}x" for each in ours]
    return fastest, leads, f"{over}{min(each.peak_bytes for each in rivals) / 1e6:.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("--only", default="", help="run the workloads whose title holds this text")
    parser.add_argument("--backends", nargs="+", default=["cpu"], help="the first is compared with the peers")
    parser.add_argument("--peers", nargs="*", default=[peer.__name__ for peer in contestants.PEERS])
    parser.add_argument("--timeout", type=float, default=60, help="seconds for one run of a peer")
    parser.add_argument("--json", type=Path, help="append each row's raw figures to this file")
    options = parser.parse_args()
    entrants = {backend: (backend, "sparse") for backend in options.backends}
    entrants["from lists"] = options.backends[0], "lists"
    peers = [getattr(contestants, name) for name in options.peers]

    table_head("workload", "rows found", *entrants, *options.peers, "lead", "from lists", "MB: ours / leanest peer")
    leads = []
    for workload in (each for each in SUITES[options.suite] if options.only in each.title):
        ours, theirs = race(workload, entrants, peers, options.timeout)
        first = ours[options.backends[0]]
        fastest, lead, leanest = compare([first, ours["from lists"]], theirs.values(), options.timeout)
        times = [
            seconds_text(each) + ("" if each.failure or each.answer == first.answer else f" (found {each.answer[0]:,})")
            for each in [*ours.values(), *theirs.values()]
        ]
        table_row(workload.title, f"{first.answer[0]:,}", *times, *lead, f"{first.peak_bytes / 1e6:.0f} / {leanest}")
        if fastest >= 0.05:
            leads.append((fastest / first.seconds, fastest / ours["from lists"].seconds))
        if options.json and not all(each.failure for each in theirs.values()):
            with options.json.open("a") as log:
                print(json.dumps({"workload": workload.title, "ours": first.seconds, "peer": fastest}), file=log)
    if leads and peers:
        means = [statistics.geometric_mean(column) for column in zip(*leads, strict=True)]
        print("\nGeometric mean where the fastest peer needs 50 ms or more: {:.1f}x, from lists {:.1f}x".format(*means))


if __name__ == "__main__":
    main()
