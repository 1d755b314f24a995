"""Joining the rows that share a transaction key."""

from typing import Any

import numpy as np
import pyarrow as pa

from ..runtime.arrow import arrow_numbers
from .cells import Cells, number_by_appearance
from .rows import RawRows, group_by_row, item_tallies, keep_rows, row_lengths


class MissingKeyError(ValueError):
    """A row has items but no transaction key. `row` counts from 0, so that a reader can name the line instead."""

    def __init__(self, message: str, row: int = 0, column: Any = None) -> None:
        super().__init__(message)
        self.row, self.column = row, column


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
