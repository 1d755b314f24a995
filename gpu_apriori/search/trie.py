"""Itemsets as a trie in flat arrays.

Node 0 is the empty set. Every other node is its parent's itemset plus one item of higher rank. Nodes are numbered by
size, then in lexicographic order, so a node's children are neighbours, and so are the nodes of a level.

A node is *folded* when it has its parent's count. Its item then adds nothing to any itemset below it, so its children
are its later siblings, with their counts and their subtrees, and they are neither counted nor stored.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpu_apriori_kernels.intrinsics import keep_rolled
from gpu_apriori_kernels.jit import Int, compiled, inlined

from ..runtime.arrays import Array, offsets_of
from ..runtime.memory import MemoryLimitError
from ..runtime.threads import over_spans, weighted_spans

MOST_NODES = 2**31 - 2
NODE_BYTES = 21


class Nodes(NamedTuple):
    """The arrays of a trie. The children of node x are the nodes from `children[x]` to `children[x + 1]`."""

    item: Array
    parent: Array
    counts: Array
    folded: Array
    children: Array


class Level(NamedTuple):
    """Neighbouring nodes of one size. `links[x, p]` is node x without its item at position p, for all but the last."""

    item: Array
    parent: Array
    counts: Array
    links: Array


_DTYPES = Nodes._make(map(np.dtype, (np.int32, np.int32, np.int64, np.bool_, np.int32)))


def check_node_count(nodes: int, what: str, advice: str) -> None:
    """Refuse more nodes than 32 bits can number."""
    if nodes > MOST_NODES:
        raise MemoryLimitError(f"{what} would pass the limit of {MOST_NODES:,} itemsets in one result. {advice}")


@inlined
def find_child(item: Array, low: Int, high: Int, wanted: Int) -> Int:
    """The first of the siblings from `low` to `high` whose item is not below `wanted`, or `high`."""
    while low < high:
        middle = (low + high) >> 1
        if item[np.uint64(middle)] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def spell(item: Array, parent: Array, node: Int, items: Array) -> None:
    """Write the items of a node of `len(items)` items."""
    for position in range(len(items) - 1, -1, -1):
        keep_rolled()
        items[np.uint64(position)] = item[np.uint64(node)]
        node = parent[np.uint64(node)]


@compiled
def _attach(nodes: Nodes, above: int, start: int, stop: int, fold: bool) -> None:
    children = nodes.children
    for node in range(above + 1, start + 1):
        children[node] = 0
    for node in range(start, stop):
        parent = np.uint32(nodes.parent[node])
        children[parent + np.uint32(1)] = node + 1
        nodes.folded[node] = fold and nodes.counts[node] == nodes.counts[parent]
    children[above] = end = start
    for node in range(above + 1, start + 1):
        children[node] = end = max(end, children[node])
    for node in range(start, stop + 1):
        children[node] = stop


class Trie:
    """A trie that grows a level at a time. The nodes of k items are those from `starts[k]` to `starts[k + 1]`."""

    def __init__(self, n: int) -> None:
        self.starts = [0, 1]
        self._room = Nodes._make(np.zeros(2, dtype) for dtype in _DTYPES)
        self._room.counts[0] = n
        self._room.children[:] = 1

    @classmethod
    def of_nodes(cls, item: Array, parent: Array, counts: Array) -> "Trie":
        """An unfolded trie from its nodes, the empty set first."""
        trie = cls(int(counts[0]))
        while (start := len(trie)) < len(item):
            level = slice(start, int(np.searchsorted(parent, start)))
            no_links = np.empty((level.stop - start, 0), np.int32)
            trie.add_level([Level(item[level], parent[level], counts[level], no_links)], fold=False)
        return trie

    def __len__(self) -> int:
        return self.starts[-1]

    @property
    def depth(self) -> int:
        """The size of the largest stored itemsets."""
        return len(self.starts) - 2

    @property
    def nodes(self) -> Nodes:
        *arrays, children = self._room
        return Nodes._make([*(array[: len(self)] for array in arrays), children[: len(self) + 1]])

    def add_level(self, parts: Sequence[Level], fold: bool = True) -> Array:
        """Append the next level, unless it is empty, and return its links."""
        start, offsets = len(self), offsets_of([len(part.item) for part in parts])
        stop = start + int(offsets[-1])
        if stop == start:
            return np.empty((0, self.depth), np.int32)
        links = np.empty((stop - start, parts[0].links.shape[1]), np.int32)
        if stop >= len(self._room.item):
            # Spare room costs nothing until it is written to.
            old, self._room = self.nodes, Nodes._make(np.empty(2 * stop, dtype) for dtype in _DTYPES)
            for array, larger in zip(old, self._room, strict=True):
                larger[: len(array)] = array
        room = self._room
        targets = room.item[start:], room.parent[start:], room.counts[start:], links

        def copy(first: int, last: int) -> None:
            for index in range(first, last):
                for target, source in zip(targets, parts[index], strict=True):
                    target[offsets[index] : offsets[index + 1]] = source

        over_spans(copy, weighted_spans(offsets, 1 << 15))
        _attach(room, self.starts[-2], start, stop, fold)
        self.starts.append(stop)
        return links
