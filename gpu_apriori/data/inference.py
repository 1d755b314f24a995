"""Which layout a frame has, and which of its columns are not items. What the data does not settle is refused."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..runtime.arrow import numpy_view
from .cells import Cells, is_number, is_text
from .frame import Frame
from .names import are_numbered, is_item_name, is_key_name, is_totals_name, is_unnamed, show_names
from .numbers import is_present
from .onehot_columns import is_binary

ENOUGH_ROWS = 20
"""In this many rows, values that all differ are no accident."""

_MOST_CATEGORIES = 30
_DEFAULT_STEMS = ("", "v", "x", "c", "col", "column", "field")
_COUNT_NAME = re.compile(r"(n|num|no|number)?[\W_]*(of)?[\W_]*(items|item\(s\))|(item[\W_]*)?count|size|n", re.I)


def whole_numbers(cells: Cells) -> np.ndarray | None:
    """A column as integers, if it is that."""
    try:
        return None if cells.values.null_count else numpy_view(cells.values.cast(pa.int64()))[cells.codes]
    except pa.ArrowException:
        return None


def _is_plain(frame: Frame, name: Any) -> bool:
    return not frame.holds_lists(name) and not is_binary(frame, name)


def id_columns(frame: Frame, names: list[Any]) -> list[Any]:
    """The columns that name the rows, apart from a last one that must then hold the items."""
    tried = [name for name in names if _is_plain(frame, name) or is_unnamed(name) or str(name).lower() == "id"]
    found = [name for name in tried if not frame.holds_lists(name) and holds_ids(name, frame.cells(name))]
    if len(found) == len(names):
        return [name for name in found if is_key_name(name) and not is_item_name(name)][: len(names) - 1]
    return found


def count_column(frame: Frame, names: list[Any], layout: str) -> list[Any]:
    """The first or last column, if it counts or sums the others in every row."""
    for name in names[:1] + names[-1:] if len(names) > 2 else []:
        if not _is_plain(frame, name) or (claimed := whole_numbers(frame.cells(name))) is None:
            continue
        others = [frame.cells(other) for other in names if other != name]
        if layout == "baskets":
            totals: list[Any] = [sum(~cells.missing() for cells in others)]
        else:
            flags = (np.array([bool(is_present(label)) for label in cells.labels()])[cells.codes] for cells in others)
            amounts: Any = (0 if (numbers := whole_numbers(cells)) is None else numbers for cells in others)
            totals = [sum(flags), sum(amounts)]
        settled = _COUNT_NAME.fullmatch(str(name)) or is_totals_name(name) or len(frame) >= 5
        if settled and any(np.array_equal(claimed, total) for total in totals):
            return [name]
    return []


def refuse_stray_ids(frame: Frame, names: list[Any], layout: str) -> None:
    """Stop at a column that may be a key and would otherwise become items."""
    for name in names:
        if not _is_plain(frame, name) or len(names) == 1:
            continue
        cells = frame.cells(name)
        by_name = is_key_name(name) and not is_item_name(name)
        by_values = layout == "onehot" and name == names[0] and cells.all_differ() and len(frame) > 3
        if by_name or by_values:
            raise ValueError(
                f"Column {name!r} looks like an id. To make it the key, pass transaction={name!r}; to leave "
                f"it out, ignore={name!r}; to keep it as items, transaction=False"
            )


def infer_layout(frame: Frame, names: list[Any], keys: list[Any]) -> tuple[str, list[Any], list[Any]]:
    """The layout, the columns that hold the items and those that hold the keys."""
    if len(lists := [name for name in names if frame.holds_lists(name)]) == 1:
        return "baskets", lists, keys
    if not lists:
        plain = [name for name in names if not is_binary(frame, name)]
        if not plain or plain == count_column(frame, names, "onehot"):
            return "onehot", names, keys
        if plain == names[:1] and len(names) > 2 and not keys and _names_rows(frame.cells(names[0])):
            return "onehot", names[1:], names[:1]
        if len(names) == 1:
            return "long" if keys and not all(frame.cells(key).all_differ() for key in keys) else "baskets", names, keys
        key_like = [name for name in names if is_key_name(name) and not is_item_name(name)]
        if len(names) == 2 and len(key_like) == 1 and not keys:
            return "long", [name for name in names if name not in key_like], key_like
        rest = [name for name in names if name not in count_column(frame, names, "baskets")]
        if _are_basket_places(frame, rest):
            return "baskets", names, keys
        categories = max(len(frame.cells(name).values) for name in names)
        few = categories <= min(_MOST_CATEGORIES, len(frame) / 5) and len(frame) >= ENOUGH_ROWS
        quantities = all(None not in map(is_present, frame.cells(name).labels()) for name in names) if few else False
        if few and len(plain) > max(3, len(names) / 2) and not key_like and not quantities and not are_numbered(rest):
            return "table", names, keys
    raise ValueError(
        f"The data does not settle its layout. Its columns are {show_names(frame.names)}, and its first row is "
        f"{frame.wrapped.row(0)!r:.200}. For a row per transaction and item, pass transaction='COLUMN' and "
        "item='COLUMN'. Otherwise pass layout='table' (each value is an item), layout='onehot' (each column is an "
        "item) or layout='baskets' (each cell is an item)"
    )


def _are_basket_places(frame: Frame, names: list[Any]) -> bool:
    """Whether numbered columns hold the first, second and later items of baskets, and not answers or quantities."""
    stem = re.sub(r"[\W\d_]", "", str(names[0])).lower()
    if not are_numbered(names) or not (is_item_name(stem) or (stem in _DEFAULT_STEMS and _is_padded(frame, names))):
        return False
    columns = [frame.cells(name) for name in names]
    if not all(is_present(label) is not None for cells in columns for label in cells.labels()):
        return True
    rows = zip(*(cells.values.take(cells.codes[:100]).to_pylist() for cells in columns), strict=True)
    filled = [[cell for cell in row if cell is not None] for row in rows]
    return all(len(set(row)) == len(row) for row in filled) and max(len(cells.values) for cells in columns) > len(names)


def _is_padded(frame: Frame, names: list[Any]) -> bool:
    """Whether cells are missing, and only at the ends of rows."""
    missing = np.array([frame.cells(name).missing() for name in names])
    return bool(missing.any() and (missing[:-1] <= missing[1:]).all())


def _names_rows(cells: Cells) -> bool:
    """Beside columns of true and false, values that all differ are ids, unless they are a very few numbers."""
    return cells.all_differ() and (len(cells.codes) > 3 or not is_number(cells.values.type))


def _counts_up(cells: Cells) -> bool:
    return (numbers := whole_numbers(cells)) is not None and bool(np.all(np.diff(np.sort(numbers)) == 1))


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
    return worded or _counts_up(cells)
