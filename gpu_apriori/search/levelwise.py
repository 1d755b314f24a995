"""The level-wise search: generate, count and keep, in batches on all threads."""

import numpy as np

from ..counters.protocol import Counter, Outlook, Pairs
from ..runtime.arrays import Array, offsets_of
from ..runtime.memory import Budget
from ..runtime.progress import Report
from ..runtime.threads import Span, in_order, spans_between
from .apriori_gen import apriori_gen, count_joins, keep_frequent
from .trie import NODE_BYTES, Level, Nodes, Trie, check_node_count


def rank_items(item_counts: Array, min_count: int) -> Array:
    """The codes of the frequent items, rarest first. Ties go by label, so no back end or layout changes the order."""
    frequent = np.flatnonzero(item_counts >= min_count)
    return frequent[np.argsort(item_counts[frequent], kind="stable")]


def item_level(item_counts: Array) -> Level:
    """The first level: node r + 1 is the item of rank r."""
    n_items = len(item_counts)
    no_links = np.empty((n_items, 0), np.int32)
    return Level(np.arange(n_items, dtype=np.int32), np.zeros(n_items, np.int32), item_counts, no_links)


def cut_batches(joins_before: Array, bounds: Array, batches: Array) -> list[Span]:
    """Spans of nodes that each fill a batch, given each first item's range of nodes and its number of batches."""
    batches_before = offsets_of(batches, np.float64)
    cuts = np.interp(np.arange(1, batches_before[-1] - 0.25), batches_before, joins_before[bounds])
    spans = spans_between(np.searchsorted(joins_before, cuts.astype(np.int64)), len(joins_before) - 1)
    return [(start, stop) for start, stop in spans if joins_before[start] < joins_before[stop]]


def pairs_among(trie: Trie, used: Array) -> Pairs:
    """The pairs that `used`, a mask over the second level, selects."""
    nodes, (start, stop) = trie.nodes, trie.starts[2:4]
    return Pairs(offsets_of(used)[nodes.children[1 : start + 1] - start], nodes.item[start:stop][used])


class Search:
    """Grows `trie` until no itemset is frequent or `max_len` is reached."""

    def __init__(self, n: int, item_counts: Array, min_count: int, budget: Budget) -> None:
        self.n_items, self.min_count, self.budget = len(item_counts), min_count, budget
        self.trie = Trie(n)
        self.links = self.trie.add_level([item_level(item_counts)])
        self.pairs: Pairs | None = None

    def run(self, counter: Counter, max_len: int | None, report: Report) -> None:
        """Add levels to the trie. After a refusal it holds those that were finished."""
        bounds = np.arange(1, self.n_items + 2)  # Where each first item's nodes begin in the last level.
        while len(self.links) and self.trie.depth != max_len:
            self.links = self.trie.add_level(self._next_level(counter, bounds, report))
            bounds = self.trie.nodes.children[bounds]

    def _next_level(self, counter: Counter, bounds: Array, report: Report) -> list[Level]:
        trie, nodes = self.trie, self.trie.nodes
        size, first = trie.depth + 1, trie.starts[-2]
        joins_before = np.empty(len(self.links) + 1, np.int64)
        count_joins(nodes, first, joins_before)
        if joins_before[-1] == 0:
            return []
        if size in (3, 4):
            self.pairs = pairs_among(trie, self._pairs_in_use(nodes))
        bounds = bounds - first
        batches = counter.prepare(Outlook(size, np.diff(joins_before[bounds]), self.pairs))

        def extend(span: Span) -> Level:
            start, stop = span
            if size == 2:
                return self._frequent_pairs(counter, start, stop)
            n_joins = int(joins_before[stop] - joins_before[start])
            joins, candidates = apriori_gen(nodes, first + start, self.links[start:stop], n_joins, self.n_items)
            counts = counter.count(candidates) if len(candidates.extensions) else np.empty(0, np.int64)
            return keep_frequent(nodes, first + start, joins, counts, self.min_count)

        # The last item has no later one to pair with.
        last = int(np.searchsorted(joins_before, joins_before[-1]))
        spans = cut_batches(joins_before[: last + 1], np.minimum(bounds, last), batches)
        parts: list[Level] = []
        found = 0
        for part in in_order(extend, spans):
            parts.append(part)
            found += len(part.item)
            self._check_room(size, found)
            report(f"Level {size}: {len(parts) / len(spans):.0%} of {joins_before[-1]:,} candidates")
        return parts

    def _frequent_pairs(self, counter: Counter, start: int, stop: int) -> Level:
        """Every subset of a pair is frequent, so there is nothing to prune, and the counter does the join."""
        pairs, counts = counter.count_pairs(start, stop, self.min_count)
        parents = np.repeat(np.arange(start + 1, stop + 1, dtype=np.int32), np.diff(pairs.offsets))
        level = Level(pairs.partners, parents, counts, (pairs.partners + 1).reshape(-1, 1))
        folded = self.trie.nodes.folded
        return Level._make(part[~folded[parents]] for part in level) if folded[start + 1 : stop + 1].any() else level

    def _pairs_in_use(self, nodes: Nodes) -> Array:
        """Which pairs the candidates can still hold: the unfolded ones, and later those of the unfolded triples."""
        start, stop = self.trie.starts[2:4]
        if self.trie.depth == 2:
            return ~nodes.folded[start:stop]
        used, unfolded = np.zeros(stop, np.bool_), ~nodes.folded[stop:]
        used[nodes.parent[stop:][unfolded]] = used[self.links[unfolded, 1]] = True
        return used[start:]

    def _check_room(self, size: int, found: int) -> None:
        # The level stands twice while its parts are joined.
        needed = NODE_BYTES * len(self.trie) + self.links.nbytes + 2 * found * (NODE_BYTES + 4 * size)
        what = f"Level {size} of the search, with at least {found:,} frequent itemsets,"
        advice = f"Raise min_support, or set max_len={size - 1}."
        self.budget.require(needed, what, advice)
        check_node_count(len(self.trie) + found, what, advice)
