"""A result's items on other transactions."""

from typing import Any

from ..counters.choice import Placement
from ..counters.protocol import Counter
from ..data.coercion import as_transactions
from ..data.selection import align
from ..search.lattice import Lattice
from ..search.recounting import recount_trie
from ..search.trie import Trie


class Aligned:
    """Transactions, with their items matched to the ranks of a lattice. Items that either one lacks are no error."""

    def __init__(self, lattice: Lattice, data: Any, backend: str = "auto") -> None:
        self.lattice, self.transactions = lattice, as_transactions(data)
        given: Any = self.transactions.encoded
        self.placement = Placement.checked(given, backend, None, lattice.memory_limit)
        self.encoded, self.codes = align(given, lattice.ranked_labels())
        self.item_counts = self.encoded.item_counts[self.codes]
        if not self.item_counts.any() and set(map(str, lattice.labels)) & set(map(str, given.labels)):
            raise ValueError("No item matches, because one side has them as integers and the other as strings")

    def counter(self) -> Counter:
        """A fresh counter of the lattice's ranks."""
        return self.placement.open(self.encoded, self.codes)

    def recount(self, trie: Trie) -> tuple[Lattice, str]:
        """The itemsets of an unfolded trie with their counts here, and the back end that counted."""
        counter, nodes = self.counter(), trie.nodes
        counts = recount_trie(trie, len(self.transactions), self.item_counts, counter)
        return self.lattice.like(Trie.of_nodes(nodes.item, nodes.parent, counts)), counter.backend
