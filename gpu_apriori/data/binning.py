"""Numbers into labelled intervals."""

from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from itertools import pairwise

import numpy as np

from ..runtime.arrays import Array

BINNINGS = ("quantile", "width")


def number_text(number: float) -> str:
    """The shortest text that gives the number back, with no ".0"."""
    return repr(float(number) + 0.0).removesuffix(".0")


def _quantile_edges(numbers: Array, weights: Array, bins: int) -> Array:
    """Cuts between distinct values, each the nearest to its quantile, so that a very common value gets its own bin."""
    below = np.cumsum(weights)[:-1]
    nearest = [abs(below - weights.sum() * cut / bins).argmin() for cut in range(1, bins)]
    return np.concatenate([numbers[:1], numbers[np.unique(np.array(nearest, int)) + 1], numbers[-1:]])


def _shortened(edges: Array) -> Array:
    """Edges with few digits, so that the labels are both short and true. The outer ones only move outwards."""
    gaps = np.diff(edges)
    for digits in range(3, 17):
        down, up = Context(digits, ROUND_FLOOR), Context(digits, ROUND_CEILING)
        rounded = np.array([*map(down.create_decimal, map(repr, edges[:-1].tolist())), 0], float)
        rounded[-1] = up.create_decimal(repr(float(edges[-1])))
        if abs(rounded - edges).max() <= gaps[gaps > 0].min() / 200:
            return rounded
    return edges


def _labels(edges: Array, last_is_closed: bool) -> list[str | None]:
    texts = [
        f"{'(' if low == -np.inf else '['}{number_text(low)}, {number_text(high)})" for low, high in pairwise(edges)
    ]
    if last_is_closed:
        texts[-1] = texts[-1][:-1] + "]"
    return [*texts, None]


def cut(numbers: Array, weights: Array, bins: int | Sequence[float], binning: str) -> tuple[Array, list[str | None]]:
    """The interval of each of a column's distinct numbers, and the intervals' labels. NaN gets the label None."""
    if not isinstance(bins, int):
        # Values beyond the given edges are not dropped: they get an open interval.
        edges = np.unique([-np.inf, *bins, np.inf])
        labels = _labels(edges, False)
    else:
        finite = np.flatnonzero(np.isfinite(numbers))
        order = finite[np.argsort(numbers[finite])]
        distinct = numbers[order]
        if binning == "quantile":
            edges = _shortened(_quantile_edges(distinct, weights[order], bins))
        else:
            edges = _shortened(np.linspace(distinct[0], distinct[-1], bins + 1))
        edges[0] = -np.inf if (numbers == -np.inf).any() else edges[0]
        edges[-1] = np.inf if (numbers == np.inf).any() else edges[-1]
        labels = _labels(edges, True)
    return np.where(np.isnan(numbers), len(labels) - 1, np.searchsorted(edges[1:-1], numbers, "right")), labels
