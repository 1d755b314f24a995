"""Scores for many tables, a chunk at a time, so that the temporary arrays stay in the cache."""

import math
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from ..runtime.arrays import array_module
from ..runtime.threads import fixed_spans, over_spans
from .measure import Measure
from .normalization import normalize_into
from .registry import Names, Score, score, scores
from .table import Table

HOST_CHUNK = 1 << 17
DEVICE_CHUNK = 1 << 24
_COUNT_NAMES = ("n", "n_x", "n_y", "n_xy")
_LARGEST_COUNT = 2**53
_CELLS = {
    "a": "n_xy is negative",
    "b": "n_xy is above n_x",
    "c": "n_xy is above n_y",
    "d": "n_x + n_y - n_xy is above n",
}


def fill(outs: Sequence[Any], wanted: Sequence[Score], table: Table) -> None:
    """Write each score of one chunk."""
    with np.errstate(all="ignore"):
        for out, (measure, normalized, strict) in zip(outs, wanted, strict=True):
            if normalized:
                normalize_into(out, measure, table, strict)
            else:
                out[...] = table.apply(measure.formula)


def evaluate(wanted: Sequence[Score], length: int, table_of: Callable[[int, int], Table], xp: ModuleType = np) -> list:
    """An array for each score, given the table of any span of rows."""
    outs = [xp.empty(length, np.float64) for _ in wanted]

    def fill_span(start: int, stop: int) -> None:
        fill([out[start:stop] for out in outs], wanted, table_of(start, stop))

    if xp is np:
        over_spans(fill_span, fixed_spans(0, length, HOST_CHUNK))
    else:
        for span in fixed_spans(0, length, DEVICE_CHUNK):
            fill_span(*span)
    return outs


def checked_table(*counts: Any) -> Table:
    """The table of n, n_x, n_y and n_xy, if it is possible. n may be one number; the others have one length."""
    floats = [count.astype(np.float64, copy=False) for count in counts]
    for name, count in zip(_COUNT_NAMES, counts, strict=True):
        if count.dtype.kind == "f" and not (whole := (count == np.floor(count)).ravel()).all():
            value = float(count.ravel()[whole.argmin()])
            raise ValueError(f"{name} must hold whole counts; got {value}. Multiply supports by n and round them")
    table = Table(zip(("n", "n_x", "n_y", "a"), floats, strict=True))
    if table["largest_n"] >= _LARGEST_COUNT:
        raise ValueError(f"n must be below 2**53; got {table['largest_n']:.0f}")
    with np.errstate(all="ignore"):
        for cell, fault in _CELLS.items():
            if not table[cell].min() >= 0:
                row = int(table[cell].argmin())
                shown = [
                    f"{name}={float(v[row] if v.ndim else v):.0f}" for name, v in zip(_COUNT_NAMES, floats, strict=True)
                ]
                raise ValueError(f"Impossible table: {fault} in ({', '.join(shown)})")
    return table


def _score_counts(wanted: Sequence[Score], *given: Any) -> list:
    xp = array_module(*given)
    counts = [xp.asarray(count) for count in given]
    for name, count in zip(_COUNT_NAMES, counts, strict=True):
        if count.dtype.kind not in "iuf":
            raise ValueError(f"{name} must hold counts below 2**53; got values of type {count.dtype}")
    shape = np.broadcast_shapes(*(count.shape for count in counts))
    flat = [xp.broadcast_to(count, shape).reshape(-1) for count in counts]

    def table_of(start: int, stop: int) -> Table:
        n, *others = (count[start:stop] for count in flat)
        return checked_table(n if counts[0].ndim else counts[0], *others)

    outs = evaluate(wanted, math.prod(shape), table_of, xp)
    return [out.reshape(shape) if shape or xp is not np else float(out[0]) for out in outs]


def _by_name(names: Names, normalized: bool, strict: bool, *counts: Any) -> Any:
    if isinstance(names, str | Measure):
        return _score_counts([score(names, normalized, strict)], *counts)[0]
    wanted = scores(names, normalized, strict)
    return dict(zip(wanted, _score_counts(list(wanted.values()), *counts), strict=True))


def compute(name: Names, n: Any, n_x: Any, n_y: Any, n_xy: Any) -> Any:
    """The raw value of a measure for the rule X -> Y.

    Counts are numbers, NumPy arrays or CuPy arrays, and broadcast. The result is a float or an array on their device.
    A list of names gives a dict of columns, and shares their work.

    Args:
        name: A measure's name or alias.
        n: The transactions.
        n_x: Those that hold X.
        n_y: Those that hold Y.
        n_xy: Those that hold both.
    """
    return _by_name(name, False, False, n, n_x, n_y, n_xy)


def normalize(name: Names, n: Any, n_x: Any, n_y: Any, n_xy: Any, *, strict: bool = False) -> Any:
    """Like `compute`, on the scale of -1 at incompatibility, 0 at independence and +1 at implication.

    The result is NaN where n_x is 0, or n_y is 0 or n. A weak measure, such as the odds ratio, also gives +1 when Y
    never occurs without X and -1 when every transaction holds X or Y; `strict` rescales it so that it does not.
    """
    return _by_name(name, True, strict, n, n_x, n_y, n_xy)
