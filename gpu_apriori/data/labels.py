"""Item labels: strings or integers, as the user gave them."""

import math
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

Label = str | int


def as_label(value: Any) -> Label | None:
    """`value` as a plain str or int, or None if it stands for a missing value."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int | np.integer) and not isinstance(value, bool):
        return int(value)
    pandas = sys.modules.get("pandas")
    if value is None or (pandas and (value is pandas.NA or value is pandas.NaT)):
        return None
    if isinstance(value, float | np.floating):
        if math.isnan(value):
            return None
        # Frames turn integers into floats as soon as one is missing.
        if float(value).is_integer() and abs(float(value)) < 2**53:
            return int(value)
    hint = " For rows of True and False, use Transactions.from_onehot." if isinstance(value, bool | np.bool_) else ""
    raise ValueError(f"Items must be strings or integers; got {value!r}, a {type(value).__name__}.{hint}")


def as_labels(values: list[Any]) -> list[Label | None]:
    """`as_label` for each value."""
    return values if set(map(type, values)) <= {str, int} else [as_label(value) for value in values]


def in_label_order(labels: Iterable[Label]) -> list[Label]:
    """Integers by value, then strings by code point."""
    ordered = list(labels)
    try:
        ordered.sort()
    except TypeError:
        ordered.sort(key=lambda label: (isinstance(label, str), label))
    return ordered
