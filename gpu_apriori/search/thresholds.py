"""Thresholds are inclusive, and decided on counts.

A ratio of counts passes when its one correctly rounded division reaches the threshold. So 7/100 passes at 0.07 and
21/303 at 21/303, although 0.07 * 100 is above 7.
"""

import math
from typing import Any

from ..runtime.arguments import share, whole_number


def least_count(min_support: float, n: int) -> int:
    """The smallest positive count whose share of `n` reaches `min_support`.

    >>> least_count(0.07, 100), least_count(21 / 303, 303)
    (7, 21)
    """
    count = max(1, math.floor(min_support * n) - 1)
    while n and count / n < min_support:
        count += 1
    return count


def check_support(min_support: Any, min_count: Any, optional: bool = False) -> tuple[float | None, int | None]:
    """The one threshold that was given, checked."""
    if optional and min_support is None and min_count is None:
        return None, None
    if (min_support is None) == (min_count is None):
        raise ValueError(
            "Give either min_support (a share of the transactions) or min_count (a number of them), or top_k"
        )
    if min_support is None:
        return None, whole_number("min_count", min_count)
    return share("min_support", min_support, above_one="For a number of transactions, use min_count"), None
