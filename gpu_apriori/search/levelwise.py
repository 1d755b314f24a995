"""The level-wise search: generate, count and keep, in batches on all threads."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..counters.protocol import Counter, Outlook, Pairs
from ..runtime.arrays import Array, offsets_of
from ..runtime.memory import Budget
from ..runtime.progress import Report
from ..runtime.threads import Span, over_spans, spans_between
from .apriori_gen import apriori_gen, count_joins, keep_frequent, link_triples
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


def _whole_items(batches: Array, outlook: Outlook) -> list[Span]:
    """Spans of first items that each fill a batch, up to the last one that has joins."""
    length, before = int(np.flatnonzero(outlook.joins)[-1]) + 1, offsets_of(batches, np.float64)
    return spans_between(np.searchsorted(before[:length], np.arange(1, before[-1] - 0.25)), length)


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
        outlook = Outlook(size, np.diff(joins_before[bounds]), self.pairs)

        def extend(start: int, stop: int) -> Level:
            n_joins = int(joins_before[stop] - joins_before[start])
            joins, candidates = apriori_gen(nodes, first + start, self.links[start:stop], n_joins)
            counts = counter.count(candidates) if len(candidates.extensions) else np.empty(0, np.int64)
            return keep_frequent(nodes, first + start, joins, counts, self.min_count)

        make: Callable[[int, int], Level] = extend
        if size == 2:
            make, spans = partial(self._frequent_pairs, counter), _whole_items(counter.prepare(outlook), outlook)
        elif size == 3 and (batches := self._plan_triples(counter, outlook)) is not None:
            make, spans = partial(self._frequent_triples, counter), _whole_items(batches, outlook)
        else:
            spans = cut_batches(joins_before, bounds, counter.prepare(outlook))
        found: list[int] = []

        def make_and_check(start: int, stop: int) -> Level:
            part = make(start, stop)
            found.append(len(part.item))
            self._check_room(size, sum(found))
            report(f"Level {size}: {len(found) / len(spans):.0%} of {joins_before[-1]:,} candidates")
            return part

        return over_spans(make_and_check, spans)

    def _frequent_pairs(self, counter: Counter, start: int, stop: int) -> Level:
        """Every subset of a pair is frequent, so there is nothing to prune, and the counter does the join."""
        pairs, counts = counter.count_pairs(start, stop, self.min_count)
        parents = np.repeat(np.arange(start + 1, stop + 1, dtype=np.int32), np.diff(pairs.offsets))
        return self._below_unfolded(Level(pairs.partners, parents, counts, (pairs.partners + 1).reshape(-1, 1)))

    def _plan_triples(self, counter: Counter, outlook: Outlook) -> Array | None:
        counts = self.trie.nodes.counts[self.trie.starts[2] :]
        return counter.plan_triples(outlook, pairs_among(self.trie, np.ones(len(counts), bool)), counts)

    def _frequent_triples(self, counter: Counter, start: int, stop: int) -> Level:
        """On sparse data, tallying the triples that occur costs less than listing the candidates."""
        left, right, counts = counter.count_triples(start, stop, self.min_count)
        nodes, first = self.trie.nodes, self.trie.starts[2]
        links = np.column_stack([right, right + first])
        level = self._below_unfolded(Level(nodes.item[first:].take(right), left + first, counts, links))
        link_triples(nodes, level)
        return level

    def _below_unfolded(self, level: Level) -> Level:
        dropped = self.trie.nodes.folded.take(level.parent)
        return Level._make(part[~dropped] for part in level) if dropped.any() else level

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
