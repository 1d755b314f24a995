"""The table layout: each value becomes the item "column=value"."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..runtime.arguments import listed, whole_number
from ..runtime.arrays import Array
from .binning import cut, number_text
from .cells import Cells, is_number, is_text
from .frame import Frame
from .names import find_name
from .numbers import parse_numbers
from .options import DEFAULT_BINS, Options
from .rows import RawRows, side_by_side

_MOST_MIXED_CATEGORIES = 20


def _checked_bins(bins: Any) -> int | Sequence[float]:
    if not isinstance(bins, list | tuple | range | np.ndarray):
        return whole_number("bins", bins, least=0)
    edges = np.array(bins, float)
    if edges.ndim != 1 or not len(edges) or np.isnan(edges).any() or (np.diff(edges) <= 0).any():
        raise ValueError(f"The edges of bins must be rising numbers; got {bins!r}")
    return edges.tolist()


def _without_missing(cells: Cells, markers: list[Any]) -> pa.Array:
    values = cells.values
    if is_text(values.type):
        absent = pc.is_in(values, pa.array(list(map(str, markers)), values.type))
    elif is_number(values.type):
        numbers = parse_numbers("missing", pa.array(list(map(str, markers)), pa.string()), ".", len(markers))
        absent = pc.is_in(
            values.cast(pa.float64(), safe=False), pa.array([] if numbers is None else numbers, pa.float64())
        )
    else:
        return values
    return pc.if_else(absent, pa.nulls(len(values), values.type), values)


def _numbers(frame: Frame, name: Any, values: pa.Array, decimal: str | None) -> Array | None:
    column = frame.column(name)
    if is_text(values.type) and (frame.from_text or isinstance(column, list)):
        return parse_numbers(name, values, decimal, _MOST_MIXED_CATEGORIES)
    if is_number(values.type) and not isinstance(column, list) and not pa.types.is_dictionary(column.type):
        return values.cast(pa.float64(), safe=False).fill_null(np.nan).to_numpy()
    return None


def _category(value: Any) -> str | None:
    if isinstance(value, float):
        return number_text(value)
    # Each program has its own spelling of these two.
    return None if value is None else text.title() if (text := str(value)).lower() in ("true", "false") else text


def _column_rows(frame: Frame, name: Any, bins: int | Sequence[float], asked: bool, options: Options) -> RawRows:
    cells = frame.cells(name)
    values = _without_missing(cells, ["?"] if options.missing is None else listed(options.missing))
    codes, numbers = cells.codes, _numbers(frame, name, values, options.decimal) if bins != 0 else None
    if numbers is not None and isinstance(bins, int) and options.in_parts:
        raise ValueError(f"Sharded data cannot be binned by its values: give {name!r} edges in bins, or 0 for no bins")
    if numbers is None:
        if asked and bins != 0:
            raise ValueError(f"Column {name!r} has bins, but does not hold numbers")
        texts = list(map(_category, values.to_pylist()))
    elif isinstance(bins, int) and len(np.unique(numbers[np.isfinite(numbers)])) <= bins:
        spelled = zip(numbers.tolist(), values.to_pylist(), strict=True)
        texts = [None if x != x else number_text(x) if abs(x) < 2**53 else str(value) for x, value in spelled]
    else:
        intervals, texts = cut(numbers, np.bincount(codes, minlength=len(numbers)), bins, options.binning or "quantile")
        codes = intervals.astype(np.int32).take(codes)
    return RawRows(range(len(frame) + 1), codes, [text and f"{name}={text}" for text in texts])


def table_rows(frame: Frame, names: list[Any], options: Options) -> RawRows:
    """A row of "column=value" items for each row of these columns."""
    given = DEFAULT_BINS if options.bins is None else options.bins
    by_column = dict(given) if isinstance(given, Mapping) else {...: given}
    default = _checked_bins(by_column.pop(..., DEFAULT_BINS))
    own = {find_name(name, frame.names): _checked_bins(bins) for name, bins in by_column.items()}
    return side_by_side(
        [_column_rows(frame, name, own.get(name, default), name in own, options) for name in names], len(frame)
    )
