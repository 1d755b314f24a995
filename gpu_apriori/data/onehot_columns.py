"""The one-hot layout in frames, whose columns may each have their own type."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..runtime.arrays import Array
from ..runtime.threads import in_order
from .cells import is_number
from .frame import Frame
from .numbers import as_flag, is_present
from .rows import RawRows, group_by_row

_MOST_SPELLINGS = 12


def _stored(frame: Frame, name: Any) -> tuple[Array, Array] | None:
    """The rows and values of a sparse pandas column whose other cells are absent."""
    array = getattr(frame.wrapped.get_column(name).to_native(), "array", None)
    if (
        array is None
        or not hasattr(array, "sp_index")
        or array.sp_values.dtype.kind not in "biuf"
        or array.fill_value > 0
    ):
        return None
    return array.sp_index.to_int_index().indices, array.sp_values


def is_binary(frame: Frame, name: Any) -> bool:
    """Whether every cell is plainly true or false."""
    if stored := _stored(frame, name):
        return bool(np.all((stored[1] == 0) | (stored[1] == 1) | np.isnan(stored[1])))
    column = frame.column(name)
    if not isinstance(column, list) and pa.types.is_boolean(column.type):
        return True
    if frame.holds_lists(name) or len((cells := frame.cells(name)).values) > _MOST_SPELLINGS:
        return False
    return None not in map(as_flag, cells.labels())


def _present_rows(frame: Frame, name: Any) -> Array:
    if stored := _stored(frame, name):
        return stored[0][stored[1] > 0]
    column = frame.column(name)
    if not isinstance(column, list) and (pa.types.is_boolean(column.type) or is_number(column.type)):
        present = column if pa.types.is_boolean(column.type) else pc.greater(column, 0)
        return pc.indices_nonzero(present).to_numpy().astype(np.int32)
    cells = frame.cells(name)
    flags = list(map(is_present, labels := cells.labels()))
    if None in flags:
        raise ValueError(
            f"One-hot column {name!r} holds {labels[flags.index(None)]!r}, which is no truth value or quantity. "
            f"If it names the rows, pass transaction={name!r}; to leave it out, pass ignore={name!r}"
        )
    return np.flatnonzero(np.array(flags, bool)[cells.codes]).astype(np.int32)


def onehot_column_rows(frame: Frame, names: list[Any], labels: list[Any]) -> RawRows:
    """A row for each row of these columns, with the labels of those whose cell is true or above zero."""
    found = list(in_order(lambda name: _present_rows(frame, name), names))
    columns = np.repeat(np.arange(len(names), dtype=np.int32), list(map(len, found)))
    return RawRows(*group_by_row(np.concatenate([*found, columns[:0]]), columns, len(frame)), labels)
