"""Each miner, from input in memory to its own labelled result, in every variant that may be its fastest."""

from functools import partial
from operator import itemgetter

import numpy as np
import pandas as pd
import scipy.sparse

from .measure import Job
from .workloads import as_lists, as_matrix

INPUTS = {
    "lists": as_lists,
    "sparse": lambda matrix: matrix,
    "dense": lambda matrix: matrix.toarray(),
    "frame": lambda matrix: pd.DataFrame(matrix.toarray()),
}
DENSE_INPUTS = ("dense", "frame")


def _frame_digest(frame, n):
    return len(frame), int(np.rint(frame["support"].to_numpy(float) * n).sum())


def ours(backend, data, n, min_count, confidence, longest):
    import gpu_apriori as ga

    itemsets = ga.apriori(data, min_count=min_count, backend=backend)
    return (itemsets.rules(confidence, max_consequent_len=longest) if confidence else itemsets).to_pandas()


def pyfim(algorithm, data, n, min_count, confidence, longest):
    import fim

    if confidence:
        return getattr(fim, algorithm)(data, target="r", supp=-min_count, conf=100 * confidence, zmin=2, mode="o")
    return getattr(fim, algorithm)(data, supp=-min_count)


def rusket(algorithm, data, n, min_count, confidence, longest):
    import rusket

    itemsets = rusket.mine(data, (min_count - 0.5) / n, method=algorithm)
    if confidence:
        metrics = ["support", "confidence", "lift"]
        return rusket.association_rules(itemsets, n, min_threshold=confidence, return_metrics=metrics)
    return itemsets


def mlxtend(algorithm, data, n, min_count, confidence, longest):
    from mlxtend import frequent_patterns

    itemsets = getattr(frequent_patterns, algorithm)(data, (min_count - 0.5) / n, use_colnames=True)
    if confidence and len(itemsets):
        metrics = ["support", "confidence", "lift"]
        return frequent_patterns.association_rules(itemsets, n, min_threshold=confidence, return_metrics=metrics)
    return itemsets


PEERS = {
    pyfim: [("eclat", "lists"), ("fpgrowth", "lists")],
    rusket: [("fpgrowth", "sparse"), ("fpgrowth", "dense"), ("eclat", "sparse")],
    mlxtend: [("fpgrowth", "frame")],
}


def _pyfim_digest(rows, matrix):
    """pyfim leaves out the itemsets made only of items that are in every transaction."""
    n = matrix.shape[0]
    left_out = 2 ** int((matrix.getnnz(axis=0) == n).sum()) - 1 if rows and len(rows[0]) == 2 else 0
    return len(rows) + left_out, sum(map(itemgetter(-1), rows)) + left_out * n


def _load_loops(run, convert):
    import gpu_apriori as ga

    for data in (ga.datasets.quest(3000, n_items=2000), ga.datasets.categorical(3000, 12)):
        run(convert(as_matrix(data)), min_count=20)


def job(miner, variant, input_kind, path, min_count, confidence, longest):
    matrix = scipy.sparse.load_npz(path)
    n, convert = matrix.shape[0], INPUTS[input_kind]
    run = partial(miner, variant, n=n, min_count=min_count, confidence=confidence, longest=longest)
    digest = partial(_pyfim_digest, matrix=matrix) if miner is pyfim else partial(_frame_digest, n=n)
    if miner is ours:  # Real data reaches more of our compiled loops, and loading one is not mining.
        return Job(convert(matrix), run, digest, partial(_load_loops, run, convert))
    small = convert(scipy.sparse.csr_matrix(np.random.default_rng(0).random((50, 6)) < 0.7))
    return Job(convert(matrix), run, digest, partial(run, small, n=50, min_count=5))
