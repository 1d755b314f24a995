"""Subset links for a whole trie: from each itemset to the itemsets that lack one of its items."""

from typing import NamedTuple

import numpy as np

from gpu_apriori_kernels.jit import Int, compiled, inlined

from ..runtime.arrays import Array, offsets_of
from ..runtime.threads import even_spans, over_spans
from .trie import find_child


class MissingSubsetError(ValueError):
    """Itemsets that did not come from a search do not hold all their subsets."""


class Links(NamedTuple):
    """A node of k items has k links, from `targets[bases[k] + node * k]` on. Link p drops the item at position p."""

    targets: Array
    bases: Array


def row_bases(starts: list[int]) -> tuple[Array, int]:
    """Lay out k values for each node of k items: the `bases` of `Links`, and the number of values."""
    sizes = np.arange(len(starts) - 1)
    offsets = offsets_of(np.diff(starts) * sizes)
    return offsets[:-1] - sizes * starts[:-1], int(offsets[-1])


def level_rows(values: Array, bases: Array, starts: list[int], size: int) -> Array:
    """The values of one level, laid out by the `bases` of `row_bases`, as a matrix."""
    return values[bases[size] + size * starts[size] : bases[size] + size * starts[size + 1]].reshape(-1, size)


@inlined
def subset(links: Links, node: Int, size: Int, position: int) -> Int:
    """The node of `size` items without its item at `position`."""
    return links.targets[np.uint64(links.bases[np.uint64(size)] + node * size + position)]


@inlined
def child(item: Array, children: Array, node: Int, wanted: Int) -> Int:
    """The child of `node` with the item `wanted`, or 0 if there is none."""
    if node == 0:
        return wanted + 1
    low, high = np.int64(children[np.uint64(node)]), np.int64(children[np.uint64(node + 1)])
    if low < high and item[np.uint64(low)] != wanted:
        low = find_child(item, low + 1, high, wanted)
    return low if low < high and item[np.uint64(low)] == wanted else 0


@compiled
def _link(
    item: Array, parent: Array, children: Array, skip: Array, size: int, start: int, stop: int, links: Links
) -> bool:
    for node in range(start, stop):
        if len(skip) and skip[node]:
            continue
        row, above = links.bases[size] + node * size, np.int64(parent[node])
        for position in range(size - 1):
            rest = np.int64(subset(links, above, size - 1, position))
            links.targets[np.uint64(row + position)] = found = child(item, children, rest, item[node])
            if found == 0:
                return False
        links.targets[row + size - 1] = above
    return True


def link_subsets(item: Array, parent: Array, children: Array, starts: list[int], skip: Array | None = None) -> Links:
    """Link every node, apart from those that the mask `skip` selects."""
    bases, total = row_bases(starts)
    links = Links(np.empty(total, np.int32), bases)
    skipped = np.empty(0, np.bool_) if skip is None else skip

    def link_level(size: int) -> None:
        spans = even_spans(starts[size], starts[size + 1], 1 << 13)
        if not all(over_spans(lambda low, high: _link(item, parent, children, skipped, size, low, high, links), spans)):
            raise MissingSubsetError(f"An itemset of {size} items lacks one of its subsets")

    for size in range(1, len(starts) - 1):
        link_level(size)
    return links
