"""Candidate generation (Agrawal and Srikant, 1994), on a trie whose nodes link to their subsets."""

from typing import NamedTuple

import numpy as np

from gpu_apriori_kernels.intrinsics import keep_rolled
from gpu_apriori_kernels.jit import Int, compiled, inlined

from ..counters.protocol import Candidates
from ..runtime.arrays import Array
from .links import child
from .trie import Level, Nodes, find_child, spell

_TO_COUNT, _INFERRED, _PRUNED = 0, 1, 2


class Joins(NamedTuple):
    """The joins that outlived the prune step. Those of the i-th node end at `ends[i]`.

    Each has the links that it will keep if it is frequent, the last being the sibling that it was joined with. An
    inferred join is known to have its node's count; the others are the candidates, in the same order.
    """

    ends: Array
    links: Array
    inferred: Array


@inlined
def _later_siblings(nodes: Nodes, node: int) -> int:
    return 0 if nodes.folded[node] else nodes.children[nodes.parent[node] + 1] - node - 1


@compiled
def count_joins(nodes: Nodes, start: int, before: Array) -> None:
    """Let `before[i]` be the number of joins of the first i nodes from `start` on."""
    before[0] = total = 0
    for index in range(len(before) - 1):
        total += _later_siblings(nodes, start + index)
        before[index + 1] = total


@inlined
def join_step(nodes: Nodes, node: int) -> tuple[int, int]:
    """The range of nodes to unite a node with: the later itemsets that agree with it on all but their last item."""
    return node + 1, node + 1 + _later_siblings(nodes, node)


@inlined
def prune_step(nodes: Nodes, wanted: Int, cursors: Array, ends: Array, links: Array) -> int:
    """Look up the subsets of one join, and link it to them.

    Each is the child with the `wanted` item in a range of children, and later joins want later items. If one is
    missing, it is infrequent. If one is folded, the new item is in every transaction that holds the rest of it, so the
    join has its node's count and need not be counted.
    """
    for position in range(len(cursors)):
        found, end = cursors[position], ends[position]
        if found < end and nodes.item[np.uint64(found)] < wanted:
            found += 1
            if found < end and nodes.item[np.uint64(found)] < wanted:
                found = find_child(nodes.item, found + 1, end, wanted)
        if found == end or nodes.item[np.uint64(found)] != wanted:
            cursors[position] = found
            return _PRUNED
        cursors[position], links[position] = found + 1, found
        if nodes.folded[np.uint64(found)]:
            return _INFERRED
    return _TO_COUNT


@inlined
def _shortlist(nodes: Nodes, low: Int, high: Int, begin: Int, end: Int, sibling_with: Array, matches: Array) -> int:
    """Match the siblings from `low` to `high` with the nodes from `begin` to `end` that have their items.

    Among many siblings, this walk has none of the mispredicted branches of a search for each. An entry that an earlier
    family left in `sibling_with` is below `low`.
    """
    if sibling_with[np.uint32(nodes.item[np.uint64(low)])] != low:
        for sibling in range(np.uint64(low), np.uint64(high)):
            sibling_with[np.uint32(nodes.item[sibling])] = sibling
    matched = 0
    for other in range(np.uint64(begin), np.uint64(end)):
        keep_rolled()
        match = sibling_with[np.uint32(nodes.item[other])]
        matches[0, np.uint64(matched)], matches[1, np.uint64(matched)] = match, other
        matched += match >= low
    return matched


@compiled
def _apriori_gen(
    nodes: Nodes, start: int, subsets: Array, ranges: Array, scratch: Array, joins: Joins, candidates: Candidates
) -> tuple[int, int]:
    size, cursors, ends = subsets.shape[1] + 1, ranges[0], ranges[1]
    kept = listed = groups = 0
    for index in range(len(subsets)):
        low, high = join_step(nodes, start + index)
        if low < high:
            for position in range(size - 1):
                keep_rolled()
                smaller = np.uint32(subsets[index, position])
                cursors[position], ends[position] = nodes.children[smaller], nodes.children[smaller + np.uint32(1)]
            # The last subset keeps the rarest items, so it has the fewest children, and prunes the most.
            last, tried = np.uint64(size - 2), high - low
            shortlisted = tried > 3 and ends[last] - cursors[last] < 12 * tried
            if shortlisted:
                tried = _shortlist(nodes, low, high, cursors[last], ends[last], scratch[2], scratch)
            for attempt in range(tried):
                sibling = np.uint64(low + attempt)
                if shortlisted:
                    sibling, cursors[last] = np.uint64(scratch[0, attempt]), scratch[1, attempt]
                item, links = nodes.item[sibling], joins.links[np.uint64(kept)]
                verdict = _INFERRED if nodes.folded[sibling] else prune_step(nodes, item, cursors, ends, links)
                links[np.uint64(size - 1)], joins.inferred[np.uint64(kept)] = sibling, verdict
                candidates.extensions[np.uint64(listed)] = item
                kept += verdict != _PRUNED
                listed += verdict == _TO_COUNT
            if listed > candidates.offsets[groups]:
                spell(nodes.item, nodes.parent, start + index, candidates.prefixes[groups])
                groups += 1
                candidates.offsets[groups] = listed
        joins.ends[index] = kept
    return groups, listed


def apriori_gen(nodes: Nodes, start: int, subsets: Array, n_joins: int) -> tuple[Joins, Candidates]:
    """The next level's candidates below the nodes from `start` on, whose links are the rows of `subsets`."""
    size, most_groups = subsets.shape[1] + 1, min(len(subsets), n_joins)
    joins = Joins(np.empty(len(subsets), np.int64), np.empty((n_joins, size), np.int32), np.empty(n_joins, np.uint8))
    room = Candidates(
        np.empty((most_groups, size), np.int32), np.zeros(most_groups + 1, np.int64), np.empty(n_joins, np.int32)
    )
    ranges, scratch = np.empty((2, size - 1), np.int64), np.empty((3, nodes.children[1]), np.int32)
    scratch[2] = 0
    groups, listed = _apriori_gen(nodes, start, subsets, ranges, scratch, joins, room)
    return joins, Candidates(room.prefixes[:groups], room.offsets[: groups + 1], room.extensions[:listed])


@compiled
def _keep_frequent(nodes: Nodes, start: int, joins: Joins, counts: Array, min_count: int, level: Level) -> None:
    size = joins.links.shape[1]
    begin = counted = kept = np.uint64(0)
    for index in range(len(joins.ends)):
        end = np.uint64(joins.ends[index])
        for join in range(begin, end):
            count = nodes.counts[start + index]
            if not joins.inferred[join]:
                count = counts[counted]
                counted += np.uint64(1)
            if count >= min_count:
                level.item[kept] = nodes.item[np.uint32(joins.links[join, size - 1])]
                level.parent[kept], level.counts[kept] = start + index, count
                for position in range(size):
                    keep_rolled()
                    level.links[kept, position] = joins.links[join, position]
                kept += np.uint64(1)
        begin = end


def keep_frequent(nodes: Nodes, start: int, joins: Joins, counts: Array, min_count: int) -> Level:
    """The joins that are frequent, given the counts of their candidates."""
    kept = int(joins.ends[-1]) - int(np.count_nonzero(counts < min_count))
    links = np.empty((kept, joins.links.shape[1]), np.int32)
    level = Level(np.empty(kept, np.int32), np.empty(kept, np.int32), np.empty(kept, np.int64), links)
    _keep_frequent(nodes, start, joins, counts, min_count, level)
    return level


@compiled
def link_triples(nodes: Nodes, triples: Level) -> None:
    """Give triples that a counter found by itself their link to the pair of their last two items."""
    for row in range(len(triples.item)):
        second = np.int64(nodes.item[triples.parent[row]] + 1)
        triples.links[row, 0] = child(nodes.item, nodes.children, second, triples.item[row])
