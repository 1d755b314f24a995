"""Corrections for testing many rules at once."""

import numpy as np

from ..runtime.arguments import one_of
from ..runtime.arrays import Array

CORRECTIONS = ("bonferroni", "holm", "bh", "none")
_SPELLINGS = {"benjamini-hochberg": "bh", "benjamini_hochberg": "bh", "fdr": "bh", "fdr_bh": "bh"}


def check_correction(correction: str | None) -> str:
    """The name of a correction, whatever its case."""
    name = str(correction).lower()
    return one_of("correction", _SPELLINGS.get(name, name), CORRECTIONS)


def adjust(p_values: Array, correction: str) -> Array:
    """Adjusted p-values: a test passes at a level exactly when its own is at most that level."""
    tests = len(p_values)
    if correction in ("bonferroni", "none"):
        return p_values if correction == "none" else np.minimum(1, tests * p_values)
    order, adjusted = np.argsort(p_values), np.empty(tests)
    if correction == "holm":
        adjusted[order] = np.maximum.accumulate(np.arange(tests, 0, -1) * p_values[order])
    else:
        adjusted[order[::-1]] = np.minimum.accumulate(tests / np.arange(tests, 0, -1) * p_values[order[::-1]])
    return np.minimum(1, adjusted)
