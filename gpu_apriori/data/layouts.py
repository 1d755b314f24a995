"""From a frame and the user's options to rows, in any of the four layouts."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ..runtime.arguments import listed
from .cells import encode_column
from .frame import Frame
from .item_columns import are_printed_lists, column_rows, separators_within, split_baskets, split_items
from .keys import join_rows
from .names import find_name, is_totals_name, is_unnamed, show_names
from .onehot import column_labels, onehot_rows, only_zeros_and_ones
from .onehot_columns import onehot_column_rows
from .options import Options, Reading, split_note
from .roles import assign_roles
from .rows import RawRows, row_lengths, rows_between, side_by_side
from .table import table_rows

TOTALS_NOTE = "skipped a row of totals"


def _item_rows(
    frame: Frame, names: list[Any], keys: list[Any], layout: str, options: Options
) -> tuple[RawRows, str | None]:
    """The baskets and long layouts differ only in whether keys repeat."""
    rows = side_by_side([column_rows(frame, name) for name in names], len(frame))
    if options.item_separator is not None:
        return split_items(rows, options.item_separator), options.item_separator
    if len(names) != 1 or frame.holds_lists(names[0]):
        return rows, None
    if layout == "baskets" or are_printed_lists(rows):
        return split_baskets(rows)
    one_row_each = len(frame) > 1 and any(frame.cells(key).all_differ() for key in keys)
    for separator in separators_within(rows) if options.layout is None else ():
        pieces = {
            piece.strip() for value in rows.values if value and separator in value for piece in value.split(separator)
        }
        if one_row_each or len(pieces.intersection(rows.values)) > len(pieces) / 4:
            raise ValueError(
                f"Cells of column {names[0]!r} hold {separator!r}. If that divides items, pass "
                f"item_separator={separator!r}; if each cell is one item, layout='long'"
            )
    return rows, None


def _uniform_onehot(frame: Frame, options: Options, labels: Iterable[Any] | None) -> Reading | None:
    """The usual one-hot frame is one matrix of 0 and 1, and has no column to tell apart."""
    if options.layout not in (None, "onehot") or options.named or (matrix := frame.matrix()) is None:
        return None
    if not only_zeros_and_ones(matrix) or (len(frame) <= 2 and any(map(is_unnamed, frame.names))):
        return None
    return Reading(
        onehot_rows(matrix, frame.names if labels is None else labels),
        "onehot",
        frame.index(),
        settled=Options("onehot", False),
    )


def wanted_columns(names: list[str], options: Options) -> list[str] | None:
    """The only columns that need reading, if the options say."""
    return list(dict.fromkeys(find_name(name, names) for name in options.named)) if listed(options.item) else None


def read_frame(frame: Frame, options: Options, labels: Iterable[Any] | None = None) -> Reading:
    """Read a frame. `labels` renames the items of the one-hot layout."""
    frame = frame.with_columns_for(options.named)
    reading = _uniform_onehot(frame, options, labels) or _read_columns(frame, options, labels)
    return _without_totals(reading if listed(reading.settled.transaction) else _joined_by_index(reading))


def _joined_by_index(reading: Reading) -> Reading:
    """Rows of one item each under an index that repeats are a long table, whose key is that index."""
    rows, ids = reading.rows, reading.ids
    if ids is None or reading.layout == "table" or row_lengths(rows).max(initial=0) > 1:
        return reading
    if any(column.null_count for column in ids.columns):
        return reading
    joined, keys = join_rows(rows, {name: encode_column(ids[name]) for name in ids.column_names})
    if len(keys) == len(ids):
        return reading
    return reading._replace(rows=joined, ids=keys, layout="long").noting("ids from the index")


def _without_totals(reading: Reading) -> Reading:
    """A pivot table may end with its margins."""
    rows, ids = reading.rows, reading.ids
    if reading.layout != "onehot" or ids is None or len(ids) < 2 or not is_totals_name(ids[0][-1]):
        return reading
    return reading._replace(rows=rows_between(rows, 0, len(ids) - 1), ids=ids[:-1]).noting(TOTALS_NOTE)


def _read_columns(frame: Frame, options: Options, labels: Iterable[Any] | None) -> Reading:
    layout, names, keys, skipped = assign_roles(frame, options)
    if layout != "onehot":
        frame.encode_together(keys + names)
    separator = None
    if layout == "onehot":
        rows = onehot_column_rows(frame, names, column_labels(names if labels is None else labels, len(names)))
    elif layout == "table":
        rows = table_rows(frame, names, options)
    else:
        rows, separator = _item_rows(frame, names, keys, layout, options)
    rows, ids_table = join_rows(rows, {key: frame.cells(key) for key in keys}) if keys else (rows, frame.index())
    notes = (
        f"ids from {show_names(keys)}" if keys and not options.transaction else "",
        f"left out {show_names(skipped)}" if skipped else "",
    )
    settled = replace(
        options, layout=layout, transaction=keys or False, item=names, ignore=None, item_separator=separator
    )
    return Reading(rows, layout, ids_table, settled=settled).noting(*notes, split_note(separator, options))
