"""Cutting a level into the batches that a counter asks for."""

import numpy as np

from ..runtime.arrays import Array, offsets_of
from ..runtime.threads import Span, over_spans, spans_between
from .matrices import groups_of
from .protocol import Candidates, Counter, Outlook, Pairs


def cut_batches(joins_before: Array, bounds: Array, batches: Array) -> list[Span]:
    """Spans of prefixes that each fill a batch, given each first item's range of prefixes and its number of batches."""
    batches_before = offsets_of(batches, np.float64)
    if batches_before[-1] <= 1.25 and joins_before[-1] > 0:  # Most levels are small, and the rest would outlast them.
        return [(0, len(joins_before) - 1)]
    cuts = np.interp(np.arange(1, batches_before[-1] - 0.25), batches_before, joins_before[bounds])
    spans = spans_between(np.searchsorted(joins_before, cuts.astype(np.int64)), len(joins_before) - 1)
    return [(start, stop) for start, stop in spans if joins_before[start] < joins_before[stop]]


def cut_first_items(batches: Array, joins: Array) -> list[Span]:
    """Spans of whole first items that each fill a batch, from the first to the last that has joins."""
    start, last = np.flatnonzero(joins)[[0, -1]].tolist()
    before = offsets_of(batches[start : last + 1], np.float64)
    spans = spans_between(np.searchsorted(before, np.arange(1, before[-1] - 0.25)), last + 1 - start)
    return [(start + low, start + high) for low, high in spans]


def count_level(counter: Counter, candidates: Candidates, pairs: Pairs) -> Array:
    """Prepare for these candidates alone, and count them all on all threads. `pairs` is that of `Outlook`."""
    bounds = np.searchsorted(candidates.prefixes[:, 0], np.arange(len(pairs.offsets)))
    outlook = Outlook(candidates.prefixes.shape[1] + 1, np.diff(candidates.offsets[bounds]), pairs)
    spans = cut_batches(candidates.offsets, bounds, counter.prepare(outlook))
    return np.concatenate(over_spans(lambda start, stop: counter.count(groups_of(candidates, start, stop)), spans))
