"""Pairs counted as ordinary candidates."""

import numpy as np

from ..runtime.arrays import Array, offsets_of
from .protocol import Candidates, Pairs


def all_pairs(start: int, stop: int, n_items: int) -> Candidates:
    """Each first item from `start` to `stop` with every later item."""
    firsts = np.arange(start, stop, dtype=np.int32)
    lengths = n_items - 1 - firsts
    offsets = offsets_of(lengths)
    partners = np.arange(offsets[-1]) - np.repeat(offsets[:-1] - firsts - 1, lengths)
    return Candidates(firsts.reshape(-1, 1), offsets, partners.astype(np.int32))


def frequent_among(pairs: Candidates, counts: Array, min_count: int) -> tuple[Pairs, Array]:
    """The pairs that reach `min_count`, and their counts."""
    kept = np.flatnonzero(counts >= min_count)
    return Pairs(np.searchsorted(kept, pairs.offsets), pairs.extensions[kept]), counts[kept]
