"""From a frame and the user's options to rows, in any of the four layouts."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from .cells import encode_column
from .encoding import RawRows, row_lengths
from .frame import Frame, find_name, show_names
from .inference import count_column, id_columns, infer_layout, refuse_stray_ids
from .item_columns import are_printed_lists, column_rows, separators_within, side_by_side, split_baskets, split_items
from .keys import is_item_name, is_key_name, is_unnamed, join_rows
from .onehot import column_labels, onehot_rows, only_zeros_and_ones
from .onehot_columns import onehot_column_rows
from .options import Options, Reading, listed, split_note
from .table import table_rows

_TOTALS = ("all", "total", "totals", "grand total")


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
    if reading.layout != "onehot" or ids is None or len(ids) < 2 or str(ids[0][-1]).lower() not in _TOTALS:
        return reading
    rows = RawRows(rows.offsets[:-1], rows.codes[: rows.offsets[-2]], rows.values)
    return reading._replace(rows=rows, ids=ids[:-1]).noting("skipped a row of totals")


def _assign_roles(frame: Frame, options: Options) -> tuple[str, list[Any], list[Any], list[Any]]:
    """The layout, and the columns that hold the items, that hold the key, and that were left out unasked."""
    keys, chosen, ignored = (
        [find_name(name, frame.names) for name in listed(given)]
        for given in (options.transaction, options.item, options.ignore)
    )
    if both := [name for name in chosen if name in keys]:
        raise ValueError(f"Column {both[0]!r} cannot hold both the transaction key and the items")
    names = chosen or [name for name in frame.names if name not in keys and name not in ignored]
    layout = options.layout or ("long" if keys and len(chosen) == 1 else None)
    if layout == "long" and not (keys and chosen) and len(frame.names) - len(ignored) != 2:
        raise ValueError(f"layout='long' needs transaction='COLUMN' and item='COLUMN', from {show_names(frame.names)}")
    if layout == "long" and not keys:
        keys = [name for name in frame.names if name not in chosen + ignored] if chosen else _key_of_two(names)
        names = [name for name in names if name not in keys]
    guessing = not chosen and layout != "long"
    skipped: list[Any] = []
    if guessing and options.transaction is not False:
        ids = id_columns(frame, names) if not keys else [name for name in names if is_unnamed(name)]
        # A saved index beside a long table's own two columns names its rows, not its transactions.
        index_only = all(map(is_unnamed, ids)) and layout is None and len(names) - len(ids) == 2
        names = [name for name in names if name not in ids]
        keys, skipped = (keys, ids) if keys or index_only else (ids[:1], ids[1:])
    if layout is None:
        layout, names, keys = infer_layout(frame, names, keys) if len(frame) else ("baskets", [], [])
    if guessing and layout in ("baskets", "onehot"):
        skipped += (counts := count_column(frame, names, layout))
        names = [name for name in names if name not in counts]
    if guessing and options.transaction is not False and layout != "long":
        refuse_stray_ids(frame, names, layout)
    return layout, names, keys, skipped


def _read_columns(frame: Frame, options: Options, labels: Iterable[Any] | None) -> Reading:
    layout, names, keys, skipped = _assign_roles(frame, options)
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


def _key_of_two(names: list[Any]) -> list[Any]:
    """Of a long table's only two columns, the key is the first unless only the second is named like one."""
    return (
        names[1:] if is_key_name(names[1]) and not is_key_name(names[0]) and not is_item_name(names[1]) else names[:1]
    )
