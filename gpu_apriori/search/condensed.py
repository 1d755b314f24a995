"""Closed itemsets, maximal itemsets and generators, found on the folded trie.

A generator has no folded item, so it is an unfolded node. A closed set has every folded item that it may take, so it
is the *completion* of an unfolded node. And if a completion has a frequent superset, or one with its count, then one
such superset is a completion with just one more item. So it is enough to drop each item from each completion.
"""

from bisect import bisect_right
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from gpu_apriori_kernels.jit import Int, compiled, inlined

from ..runtime.arrays import Array
from ..runtime.threads import even_spans, over_spans
from .lattice import Lattice
from .links import Links, child, link_subsets, subset
from .trie import Nodes
from .unfolding import optional_items


@inlined
def _spell_completion(nodes: Nodes, node: Int, size: int, path: Array, places: Array, items: Array) -> int:
    """Write a completion's items from its first unfolded one on, and where each node of its `path` is among them."""
    for depth in range(size, -1, -1):
        path[depth] = node
        node = nodes.parent[node]
    length = 0
    for depth in range(1, size + 1):
        places[depth], items[length] = length, nodes.item[path[depth]]
        length += 1
        for sibling in range(
            nodes.children[path[depth]], path[depth + 1] if depth < size else nodes.children[path[depth] + 1]
        ):
            items[length] = nodes.item[sibling]
            length += nodes.folded[sibling]
    return length


@compiled
def _mark_absorbed(
    nodes: Nodes, links: Links, optional: Array, same_count: bool,
    size: int, start: int, stop: int, scratch: Array, marks: Array,
) -> None:  # fmt: skip
    path, places, items = scratch[0], scratch[1], scratch[2]
    for node in range(start, stop):
        if nodes.folded[node]:
            continue
        length = 0
        for position in range(size):
            smaller = np.int64(subset(links, node, size, position))
            if optional[smaller] != optional[node]:  # Some folded items depended on the dropped one.
                length = length or _spell_completion(nodes, node, size, path, places, items)
                smaller = path[position]
                for place in range(places[position + 1] + 1, length):
                    step = child(nodes.item, nodes.children, smaller, items[place])
                    smaller = smaller if nodes.folded[step] else step
            if not same_count or nodes.counts[smaller] == nodes.counts[node]:
                marks[smaller] = True


@compiled
def _mark_derivable(nodes: Nodes, links: Links, size: int, start: int, stop: int, marks: Array) -> None:
    for node in range(start, stop):
        if not nodes.folded[node]:
            for position in range(size):
                marks[node] |= nodes.counts[subset(links, node, size, position)] == nodes.counts[node]


@compiled
def _number(nodes: Nodes, lattice_children: Array, complete: bool, numbers: Array) -> None:
    """Find each unfolded node in the lattice, as it is or completed."""
    numbers[0] = 0
    for node in range(len(numbers)):
        if not nodes.folded[node]:
            itemset, first = numbers[node], np.int64(nodes.children[node])
            for extension in range(first, nodes.children[node + 1]):
                numbers[extension] = lattice_children[itemset] + extension - first
                if complete and nodes.folded[extension]:
                    itemset, first = numbers[extension], np.int64(extension + 1)
            numbers[node] = itemset


def _unmarked(lattice: Lattice, complete: bool, mark: Callable[[Nodes, Links, int, int, int, Array], None]) -> Array:
    trie, nodes = lattice.trie, lattice.trie.nodes
    lattice.budget().require(len(trie) * (4 * trie.depth + 16), "Condensing these itemsets", "Raise min_support.")
    links = link_subsets(nodes.item, nodes.parent, nodes.children, trie.starts, nodes.folded)
    marks, numbers = nodes.folded.copy(), np.empty(len(trie), np.int32)

    def mark_span(start: int, stop: int) -> None:
        mark(nodes, links, bisect_right(trie.starts, start) - 1, start, stop, marks)

    over_spans(mark_span, [span for level in pairwise(trie.starts[1:]) for span in even_spans(*level, 1 << 13)])
    _number(nodes, lattice.children, complete, numbers)
    found = np.sort(numbers[~marks])
    return found[found > 0]


def closed_or_maximal(lattice: Lattice, closed: bool) -> Array:
    """The itemsets with no superset of the same count, or with no frequent superset. The lattice must be whole."""
    optional = optional_items(lattice.trie.nodes)

    def mark(nodes: Nodes, links: Links, size: int, start: int, stop: int, marks: Array) -> None:
        scratch = np.empty((3, lattice.depth + 2), np.int64)
        _mark_absorbed(nodes, links, optional, closed, size, start, stop, scratch, marks)

    return _unmarked(lattice, True, mark)


def generators(lattice: Lattice) -> Array:
    """The itemsets with no subset of the same count."""
    return _unmarked(lattice, False, _mark_derivable)
