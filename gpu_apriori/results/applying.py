"""A result's items on other transactions."""

from typing import Any

import numpy as np

from ..counters.choice import check_backend, open_counter
from ..counters.protocol import Counter
from ..data.coercion import as_transactions
from ..data.selection import codes_of
from ..search.lattice import Lattice
from ..search.recounting import recount_trie
from ..search.trie import Trie


class Aligned:
    """Transactions, with their items matched to the ranks of a lattice. Items that either one lacks are no error."""

    def __init__(self, lattice: Lattice, data: Any, backend: str = "auto") -> None:
        self.lattice, self.backend = lattice, check_backend(backend)
        self.transactions = as_transactions(data)
        encoded = self.transactions.encoded
        codes = codes_of(encoded, lattice.labels)[lattice.code_of_rank]
        if (
            len(codes)
            and encoded.labels
            and (codes < 0).all()
            and set(map(str, lattice.labels)) & set(map(str, encoded.labels))
        ):
            raise ValueError("No item matches, because one side has them as integers and the other as strings")
        # Each absent item gets a code that no transaction holds.
        absent = np.flatnonzero(codes < 0)
        codes[absent] = len(encoded.labels) + np.arange(len(absent))
        labels = encoded.labels + [lattice.labels[code] for code in lattice.code_of_rank[absent]]
        self.encoded = encoded._replace(labels=labels, item_counts=np.pad(encoded.item_counts, (0, len(absent))))
        self.codes, self.item_counts = codes, self.encoded.item_counts[codes]

    def counter(self) -> Counter:
        """A fresh counter of the lattice's ranks."""
        return open_counter(self.backend, self.encoded, self.codes, self.lattice.budget())

    def recount(self, trie: Trie) -> tuple[Lattice, str]:
        """The itemsets of an unfolded trie with their counts here, and the back end that counted."""
        counter, nodes = self.counter(), trie.nodes
        counts = recount_trie(trie, len(self.transactions), self.item_counts, counter)
        return self.lattice.like(Trie.of_nodes(nodes.item, nodes.parent, counts)), counter.backend
