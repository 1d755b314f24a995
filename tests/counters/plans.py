"""Costs that force each way of counting, so that small data reaches all of them."""

from unittest import mock

import gpu_apriori as ga
from tests import oracle

PLANS = {
    "whole": {"indexing": 1e9},
    "kept projection": {"pack": 1e9},
    "passing projection": {"pack": 1e9, "passing_words": 16},
    "small batches": {"pack": 1e9, "most_candidates": 1},
    "whole in small batches": {"indexing": 1e9, "most_candidates": 3},
}


def check_plan(counter, plan, baskets, min_count):
    with mock.patch.object(counter, "costs", counter.costs._replace(**PLANS[plan])):
        found = ga.apriori(baskets, min_count=min_count, backend=counter.backend)
    assert found.backend == counter.backend
    assert oracle.found_itemsets(found) == oracle.itemsets(baskets, min_count)
    assert found.to_pandas().equals(ga.apriori(baskets, min_count=min_count, backend="numpy").to_pandas())
