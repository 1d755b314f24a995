"""Transaction keys: telling them from items, and joining the rows that share one."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..runtime.arrays import Array, offsets_of
from ..runtime.arrow import arrow_numbers, numpy_view
from .cells import Cells, is_text, number_by_appearance
from .encoding import RawRows, group_by_row, offsets_array, row_lengths

ENOUGH_ROWS = 20
"""In this many rows, values that all differ are no accident."""

_UNNAMED = re.compile(r"|unnamed: \d+|__index_level_\d+__|#", re.IGNORECASE)
_KEY_WORDS = (
    "tid|trans|transaction|txn?|invoice|order|basket|receipt|bill|ticket|session|customer|member|user|row|index"
)
_KEY_NAME = re.compile(rf"(({_KEY_WORDS})s?[\W_]*(id|no|nr|num|number|key)?|(.*[\W_])?id|.*(?-i:[a-z]I[dD]))\W*", re.I)
_ITEM_NAME = re.compile(
    r"(item|product|article|sku|stock|basket|good|tag)s?[\W_]*(id|no|code|name|list|description)?", re.I
)


class MissingKeyError(ValueError):
    """A row has items but no transaction key. `row` counts from 0, so that a reader can name the line instead."""

    def __init__(self, message: str, row: int = 0, column: Any = None) -> None:
        super().__init__(message)
        self.row, self.column = row, column


def is_unnamed(name: Any) -> bool:
    """Whether this is what libraries call an index that they saved."""
    return bool(_UNNAMED.fullmatch(str(name)))


def is_key_name(name: Any) -> bool:
    return is_unnamed(name) or bool(_KEY_NAME.fullmatch(str(name)))


def is_item_name(name: Any) -> bool:
    return bool(_ITEM_NAME.fullmatch(str(name)))


def _counts_up(values: pa.Array) -> bool:
    try:
        return bool(np.all(np.diff(np.sort(numpy_view(values.cast(pa.int64())))) == 1))
    except pa.ArrowException:
        return False


def holds_ids(name: Any, cells: Cells) -> bool:
    """Whether a column names its rows, beyond reasonable doubt."""
    if is_unnamed(name) and len(cells.values) > cells.values.null_count:
        return True
    if not cells.all_differ():
        return False
    if is_key_name(name):
        return True
    if len(cells.codes) < ENOUGH_ROWS:
        return False
    worded = is_text(cells.values.type) and pc.all(pc.match_substring_regex(cells.values, r"[A-DF-Za-df-z]")).as_py()
    return worded or _counts_up(cells.values)


def keep_rows(rows: RawRows, kept: Array) -> RawRows:
    """The rows that a mask selects."""
    lengths = row_lengths(rows)
    offsets = offsets_of(lengths[kept])
    return RawRows(offsets, rows.codes[np.repeat(kept, lengths)], rows.values)


def row_totals(rows: RawRows, per_value: Array) -> Array:
    """The sum over each row of a number or flag that each value has."""
    return np.diff(offsets_of(per_value[rows.codes])[offsets_array(rows)])


def are_items(rows: RawRows) -> Array:
    """Which values are not missing."""
    return np.array([value is not None for value in rows.values], bool)


def item_tallies(rows: RawRows) -> Array:
    """How many of each row's cells are not missing."""
    return row_totals(rows, are_items(rows))


def _without_blank_rows(rows: RawRows, keys: dict[Any, Cells]) -> tuple[RawRows, dict[Any, Cells]]:
    missing = np.array([cells.missing() for cells in keys.values()])
    blank = missing.all(axis=0) & (item_tallies(rows) == 0)
    if (faulty := missing.any(axis=0) & ~blank).any():
        row = int(faulty.argmax())
        name = list(keys)[missing[:, row].argmax()]
        raise MissingKeyError(f"Row {row}, counting from 0, has no transaction key: {name!r} is missing", row, name)
    return keep_rows(rows, ~blank), {name: cells.select(~blank) for name, cells in keys.items()}


def join_rows(rows: RawRows, keys: dict[Any, Cells]) -> tuple[RawRows, pa.Table]:
    """One row for each key, in order of first appearance, and the keys."""
    if any(cells.values.null_count for cells in keys.values()):
        rows, keys = _without_blank_rows(rows, keys)
    (numbers, values, _), *others = keys.values()
    count, columns = len(values), [values]
    for cells in others:
        width = len(cells.values)
        combined, firsts = number_by_appearance(numbers.astype(np.int64) * width + cells.codes)
        columns = [column.take(arrow_numbers(numbers[firsts])) for column in columns]
        columns.append(cells.values.take(arrow_numbers(cells.codes[firsts])))
        numbers, count = combined, len(firsts)
    if count < len(numbers):
        owners = numbers if isinstance(rows.offsets, range) else np.repeat(numbers, row_lengths(rows))
        rows = RawRows(*group_by_row(owners, rows.codes, count), rows.values)
    return rows, pa.Table.from_arrays(columns, list(map(str, keys)))
