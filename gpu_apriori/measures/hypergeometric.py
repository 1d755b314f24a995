"""The distribution of a rule's count under independence, given its margins."""

import math
from typing import Any

import numpy as np

from gpu_apriori_kernels.jit import compiled, inlined

from ..runtime.arrays import Array, array_module, to_host

_QUANTILE, _NORMAL_QUANTILE = 0.99, 2.3263
AT_LEAST, BELOW, QUANTILE = range(3)


@inlined
def _stirling_rest(x: float) -> float:
    """log(x!) - x log(x) + x. Keeping the large terms apart keeps the probabilities accurate at any n."""
    if x < 30:
        return math.lgamma(x + 1) - x * math.log(max(x, 1.0)) + x
    return 0.5 * math.log(2 * math.pi * x) + (1 / 12 - (1 / 360 - 1 / (1260 * x * x)) / (x * x)) / x


@inlined
def _probability(n: float, n_x: float, n_y: float, a: float) -> float:
    total = -_stirling_rest(n)
    for margin in (n_x, n - n_x, n_y, n - n_y):
        total += _stirling_rest(margin)
    for cell, expected in (
        (a, n_x * n_y / n),
        (n_x - a, n_x * (n - n_y) / n),
        (n_y - a, (n - n_x) * n_y / n),
        (n - n_x - n_y + a, (n - n_x) * (n - n_y) / n),
    ):
        excess = cell - expected
        total -= _stirling_rest(cell) - excess + (cell * math.log1p(excess / expected) if cell else 0.0)
    return math.exp(total)


@inlined
def _falling_tail(n: float, n_x: float, n_y: float, a: float) -> float:
    """P(count >= a), for an `a` above the mean, summed until the terms vanish."""
    if a > min(n_x, n_y):
        return 0.0
    total = term = _probability(n, n_x, n_y, a)
    while term > total * 1e-17:
        term *= (n_x - a) * (n_y - a) / ((a + 1) * (n - n_x - n_y + a + 1))
        total += term
        a += 1
    return total


@compiled
def _tails(n: float, n_x: float, n_y: float, a: float) -> tuple[float, float]:
    """P(count >= a) and P(count < a). The smaller is summed, so it keeps its relative accuracy."""
    above_mean = n * a > n_x * n_y
    tail = _falling_tail(n, n_x, n_y if above_mean else n - n_y, a if above_mean else n_x - a + 1)
    return (tail, 1 - tail) if above_mean else (1 - tail, tail)


@compiled
def _evaluate(what: int, counts: Array, out: Array) -> None:
    beyond = (1 - _QUANTILE) * (1 + 1e-12)  # A tail of exactly 1% must pass, however its sum is rounded.
    for row in range(len(out)):
        n, n_x, n_y, a = counts[0, row], counts[1, row], counts[2, row], counts[3, row]
        if n == 0:
            out[row] = np.nan
        elif what != QUANTILE:
            out[row] = _tails(n, n_x, n_y, a)[what]
        else:
            variance = n_x * n_y * (n - n_x) * (n - n_y) / (n * n * max(n - 1, 1.0))
            count = min(np.floor(n_x * n_y / n + _NORMAL_QUANTILE * math.sqrt(variance) + 0.5), n_x, n_y)
            while _tails(n, n_x, n_y, count + 1)[0] > beyond:
                count += 1
            while _tails(n, n_x, n_y, count)[0] <= beyond:
                count -= 1
            out[row] = count


def hypergeometric(what: int, n: Any, n_x: Any, n_y: Any, a: Any) -> Any:
    """P(count >= a), P(count < a), or the 0.99 quantile. CuPy has no such functions, so its arrays visit the host."""
    counts = np.array(np.broadcast_arrays(*map(to_host, (n, n_x, n_y, a))), np.float64)
    out = np.empty(counts.shape[1:])
    _evaluate(what, counts.reshape(4, -1), out.reshape(-1))
    return array_module(n, n_x, n_y, a).asarray(out)
