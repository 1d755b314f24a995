"""`apriori`: from data and thresholds to itemsets."""

from typing import Any

import numpy as np

from .counters.choice import check_backend, open_counter
from .data.coercion import as_transactions
from .results.base import Settings
from .results.itemsets import Itemsets
from .runtime.arguments import optional_whole_number
from .runtime.memory import Budget, parse_size
from .runtime.progress import progress
from .search.lattice import Lattice
from .search.levelwise import Search, rank_items
from .search.spelling import Speller
from .search.thresholds import check_support, least_count


def apriori(
    data: Any,
    min_support: float | None = None,
    *,
    min_count: int | None = None,
    max_len: int | None = None,
    backend: str = "auto",
    memory_limit: int | str | None = None,
) -> Itemsets:
    """Find every itemset that enough transactions hold. Both thresholds are inclusive.

    Args:
        data: `Transactions`, a list of baskets, or a one-hot frame, array or sparse matrix.
        min_support: The least share of the transactions, above 0 and at most 1.
        min_count: The least number of transactions, in place of `min_support`.
        max_len: The most items in an itemset. None sets no limit.
        backend: "cuda", "cpu", "numpy", or "auto" to choose by the size of the job.
        memory_limit: What one step may allocate, in bytes or as "4GiB". The default is most of what is free.
    """
    min_support, min_count = check_support(min_support, min_count)
    max_len, limit = optional_whole_number("max_len", max_len), parse_size("memory_limit", memory_limit)
    check_backend(backend)
    with progress("Level 1") as report:
        transactions = as_transactions(data)
        encoded, n, budget = transactions.encoded, len(transactions), Budget(limit)
        min_count = min_count or least_count(min_support or 1, n)
        items = rank_items(encoded.item_counts, min_count)
        counter = open_counter(backend, encoded, items, budget)
        search = Search(n, encoded.item_counts[items], min_count, budget)
        search.run(counter, max_len, report)
        settings = Settings(min_support or min_count / max(1, n), min_count, max_len, counter.backend)
        trie = search.trie
        del counter, search
        codes = np.sort(items)
        labels = [encoded.labels[code] for code in codes.tolist()]
        return Itemsets(Speller(Lattice(trie, labels, np.searchsorted(codes, items), max_len, limit)), settings)
