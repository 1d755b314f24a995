"""Fills Numba's cache, by running jobs that between them take every way of counting on the CPU."""

import io

import numpy as np
import pandas as pd

import gpu_apriori as ga

random = np.random.default_rng(0)
JOBS = [
    (ga.datasets.quest(20_000, n_items=4000), 0.001),
    (ga.datasets.quest(30_000, 20, 4, n_items=300), 0.01),
    (ga.datasets.categorical(30_000, 20), 0.05),
    (ga.Transactions.from_onehot(np.tile(random.random((300, 22)) < 0.7, (300, 1))), 0.15),
]

for data, support in JOBS:
    itemsets = ga.apriori(data, support, backend="cpu")
    for result in (itemsets, itemsets.closed(), itemsets.generators()):
        result.to_pandas()
    itemsets.rules(0.3).significant().non_redundant().top(1000).recommend(data, 2)
ga.Transactions.from_long(pd.DataFrame({"order": [2, 1, 2], "item": ["a", "b", "c"]}), "order", "item")
ga.read_transactions(io.StringIO("a,b\nb\n"))
