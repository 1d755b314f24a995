"""Which rules come first, and which measures they show."""

import numpy as np

from ..runtime.arrays import Array


def best_first(values: Array, ascending: bool, length: int | None = None) -> Array:
    """The positions of the first `length` values in sorted order. NaN comes last, and ties keep their order."""
    keys = values if ascending else -values
    if length is None or length >= len(keys):
        return np.argsort(keys, kind="stable")
    contenders = np.flatnonzero(~(keys > np.partition(keys, length - 1)[length - 1]))
    return contenders[np.argsort(keys[contenders], kind="stable")[:length]]


def default_measures(negative: bool) -> list[str]:
    """The measures that a frame has unless others are asked for."""
    return ["lift", "negative_support", "negative_confidence", "mgk"] if negative else ["lift"]


def strength(negative: bool) -> tuple[str, bool]:
    """The measure that ranks rules unless another is asked for, and whether its lowest values come first."""
    return ("mgk", True) if negative else ("lift", False)
