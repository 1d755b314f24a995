"""What the benchmarks mine."""

import os
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

import gpu_apriori as ga


class Workload(NamedTuple):
    name: str
    load: Any
    support: float
    confidence: float | None = None
    longest: int | None = None

    @property
    def title(self):
        confidence = f", confidence {self.confidence:g}" if self.confidence else ""
        return f"{self.name} {100 * self.support:g}%{confidence}{', one consequent' * (self.longest == 1)}"


def public(*parts):
    return Path(os.environ["GPU_APRIORI_DATA"], *parts)


def online_retail():
    return ga.read_transactions(public("real", "online_retail_full.csv.xz"), transaction="InvoiceNo", item="StockCode")


def fimi(name, *settings):
    return Workload(name, lambda: ga.read_transactions(public("fimi", f"{name}.dat.xz")), *settings)


def _rows(n):
    return f"{n // 10**6}M" if n >= 10**6 else f"{n // 1000}k"


def quest(n, basket_len, pattern_len, support, seed):
    load = partial(ga.datasets.quest, n, basket_len, pattern_len, seed=seed)
    return Workload(f"Quest T{basket_len}I{pattern_len} {_rows(n)}", load, support)


def table(n, support, seed):
    return Workload(f"table {_rows(n)} x 40", partial(ga.datasets.categorical, n, seed=seed), support)


SUITES = {
    # The code was tuned on this suite, and on no other.
    "tuning": [
        fimi("chess", 0.5),
        fimi("mushroom", 0.05),
        fimi("connect", 0.7),
        fimi("retail", 0.0001),
        fimi("T10I4D100K", 0.0001),
        fimi("BMS-WebView-1", 0.0006),
        Workload("Online Retail", online_retail, 0.0025),
        quest(100_000, 40, 10, 0.005, seed=0),
        quest(1_000_000, 40, 10, 0.005, seed=0),
        table(200_000, 0.02, seed=0),
    ],
    "itemsets": [
        *(fimi("chess", support) for support in (0.65, 0.46)),
        *(fimi("mushroom", support) for support in (0.12, 0.045)),
        *(fimi("connect", support) for support in (0.86, 0.72)),
        *(fimi("retail", support) for support in (0.0008, 0.00008)),
        *(fimi("T10I4D100K", support) for support in (0.0015, 0.00008)),
        *(fimi("BMS-WebView-1", support) for support in (0.0009, 0.00058)),
        Workload("Online Retail", online_retail, 0.002),
        quest(10_000, 25, 8, 0.004, seed=11),
        quest(100_000, 25, 8, 0.004, seed=11),
        table(10_000, 0.03, seed=12),
        table(100_000, 0.03, seed=12),
    ],
    "large": [
        quest(1_000_000, 25, 8, 0.004, seed=11),
        quest(1_000_000, 10, 4, 0.001, seed=13),
        quest(10_000_000, 10, 4, 0.001, seed=13),
        table(1_000_000, 0.03, seed=12),
        table(10_000_000, 0.03, seed=12),
    ],
    "rules": [
        fimi("chess", 0.76, 0.85),
        fimi("mushroom", 0.22, 0.9),
        fimi("T10I4D100K", 0.0006, 0.6),
        fimi("chess", 0.53, 0.85, 1),
        fimi("mushroom", 0.09, 0.9, 1),
        fimi("retail", 0.00012, 0.4, 1),
    ],
}


def as_matrix(transactions):
    """The one form from which every contestant's input is made."""
    offsets, codes, labels, _ = transactions.encoded
    parts = np.ones(len(codes), bool), codes.astype(np.int32), offsets.astype(np.int32)
    return scipy.sparse.csr_matrix(parts, shape=(len(transactions), len(labels))).sorted_indices()


def as_lists(matrix):
    items, offsets = np.arange(matrix.shape[1]).astype(object)[matrix.indices].tolist(), matrix.indptr.tolist()
    return list(map(items.__getitem__, map(slice, offsets, offsets[1:])))
