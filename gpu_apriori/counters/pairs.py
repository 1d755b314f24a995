"""Frequent pairs, from their counts as candidates or in a block."""

from typing import Any

import numpy as np

from ..runtime.arrays import Array, array_module, offsets_of, to_host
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


def frequent_in_block(block: Any, min_count: int) -> tuple[Pairs, Array]:
    """The same, from a NumPy or CuPy matrix of tallies with a row for each first item and a column for each item."""
    cells = array_module(block).flatnonzero(block >= min_count)
    firsts, partners = np.divmod(to_host(cells), block.shape[1])
    pairs = Pairs(np.searchsorted(firsts, np.arange(len(block) + 1)), partners.astype(np.int32))
    return pairs, to_host(block.ravel()[cells]).astype(np.int64)
