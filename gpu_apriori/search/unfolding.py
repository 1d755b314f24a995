"""From the folded trie that the search leaves to a node for every frequent itemset."""

from collections.abc import Iterator
from math import comb

import numpy as np

from gpu_apriori_kernels.jit import compiled, inlined

from ..runtime.arrays import Array, offsets_of
from ..runtime.threads import even_spans, over_spans
from .trie import Nodes, Trie

_LEAST_NODES = 1 << 15


@compiled
def _count_optional(nodes: Nodes, optional: Array) -> None:
    optional[0] = 0
    for node in range(len(optional)):
        passed = optional[node]
        for child in range(np.uint64(nodes.children[node]), np.uint64(nodes.children[node + 1])):
            optional[child] = passed
            passed += nodes.folded[child]
        optional[node] = -1 if nodes.folded[node] else passed


def optional_items(nodes: Nodes) -> Array:
    """For each unfolded node, how many folded items it may take without changing its count; -1 for a folded one.

    They are its folded children, and the folded siblings that come before it or before one of its ancestors.
    """
    optional = np.empty(len(nodes.item), np.int32)
    _count_optional(nodes, optional)
    return optional


def level_sizes(trie: Trie) -> Iterator[int]:
    """The number of frequent itemsets of 1, 2, ... items. A node with p optional items stands for 2^p itemsets."""
    optional = optional_items(trie.nodes) + 1
    kinds = [
        (depth, int(p), int(tallies[p]))
        for depth in range(trie.depth + 1)
        for tallies in [np.bincount(optional[trie.starts[depth] : trie.starts[depth + 1]])[1:]]
        for p in np.flatnonzero(tallies)
    ]
    for size in range(1, max(depth + p for depth, p, _ in kinds) + 1):
        yield sum(nodes * comb(p, size - depth) for depth, p, nodes in kinds if depth <= size)


@inlined
def extensions_of(nodes: Nodes, node: int) -> tuple[int, int]:
    """The range of nodes whose items extend an itemset that ends at `node`."""
    at = np.uint32(node)
    owner = np.uint32(nodes.parent[at]) if nodes.folded[at] else at
    return node + 1 if nodes.folded[at] else nodes.children[at], nodes.children[owner + np.uint32(1)]


@compiled
def _unfold(nodes: Nodes, start: int, stop: int, at: int, origin: Array, parent: Array, children: Array) -> None:
    """Write the children of the itemsets from `start` to `stop`, from `at` on."""
    for itemset in range(np.uint64(start), np.uint64(stop)):
        children[itemset] = at
        low, high = extensions_of(nodes, origin[itemset])
        for node in range(low, high):
            origin[np.uint64(at)], parent[np.uint64(at)] = node, itemset
            at += 1


@compiled
def _count_children(nodes: Nodes, origins: Array) -> int:
    total = 0
    for node in origins:
        low, high = extensions_of(nodes, node)
        total += high - low
    return total


def unfold(trie: Trie, starts: list[int]) -> tuple[Array, Array, Array]:
    """For the itemsets whose levels begin at `starts`: the node that ends each one, its parent and its children."""
    nodes, total = trie.nodes, starts[-1]
    origin, parent, children = np.empty(total, np.int32), np.empty(total, np.int32), np.empty(total + 1, np.int32)
    origin[0] = parent[0] = 0
    children[starts[-2] :] = total

    def unfold_level(first: int, last: int) -> None:
        spans = even_spans(first, last, _LEAST_NODES)
        sizes = over_spans(lambda start, stop: _count_children(nodes, origin[start:stop]), spans[:-1])
        places = dict(zip(spans, (last + offsets_of(sizes)).tolist(), strict=True))
        over_spans(
            lambda start, stop: _unfold(nodes, start, stop, places[start, stop], origin, parent, children), spans
        )

    for size in range(len(starts) - 2):
        unfold_level(starts[size], starts[size + 1])
    return origin, parent, children
