"""The cells of basket lines. A title, a header, ids or counts are set aside if they plainly are that, or refused."""

import re
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa

from ..data.cells import Cells
from ..data.inference import ENOUGH_ROWS, whole_numbers
from ..data.item_columns import are_printed_lists, separators_within, split_baskets, split_items
from ..data.keys import join_rows
from ..data.names import are_numbered, find_name, is_key_name
from ..data.options import Options, Reading, split_note
from ..data.rows import RawRows, are_items, item_tallies, keep_rows, row_lengths, row_totals, rows_between
from ..runtime.arguments import listed
from ..runtime.arrays import Array
from ..runtime.arrow import arrow_texts
from .dialect import Row
from .headers import names_columns

_LOOKAHEAD_ROWS = 2000


def _head(rows: RawRows) -> RawRows:
    return rows_between(rows, 0, _LOOKAHEAD_ROWS)


def _cells_of(rows: RawRows, row: int) -> list[str]:
    return [rows.values[code] or "" for code in rows.codes[rows.offsets[row] : rows.offsets[row + 1]]]


def _recurring(rows: RawRows) -> Array:
    """Which values occur more than once."""
    return (np.bincount(rows.codes, minlength=len(rows.values)) > 1) & are_items(rows)


def _title_rows(rows: RawRows, filled: Array) -> int:
    """The leading rows that a blank row, the only one inside the file, sets apart from the rest."""
    occupied = np.flatnonzero(filled)
    gaps = np.flatnonzero(np.diff(occupied) > 1)
    if len(gaps) != 1 or gaps[0] >= min(10, len(occupied) // 3):
        return 0
    start = int(occupied[gaps[0] + 1])
    return 0 if row_totals(rows_between(rows, 0, start), _recurring(rows)).any() else start


def _header_rows(rows: RawRows, names: list[str], positions: bool) -> int:
    """1 if the first row is plainly a header, 0 if it is plainly a basket."""
    if len(rows.offsets) < 3:
        return 0
    filled, lengths = [name for name in names if name], row_lengths(rows)
    counting = positions and are_numbered(filled) and filled[0] == "0" and len(names) == lengths.max() > 2
    first_codes = rows.codes[: rows.offsets[1]]
    if not counting and np.isin(first_codes[np.array(names) != ""], rows.codes[rows.offsets[1] :][: 1 << 16]).any():
        return 0
    recurring = row_totals(_head(rows), _recurring(rows))
    if recurring[0] == 0 and (counting or names_columns(Row(names, 0, 0))):
        return 1
    if counting or (recurring[0] == 0 and np.mean(recurring[1:] == 0) < 0.05):
        raise ValueError(
            f"The first row, {', '.join(filled)!r:.100}, is unlike the others. If it is a header or a title, pass "
            "header=True, with skip_rows=N for any more lines above it; if it is a basket, header=False"
        )
    return 0


def _column(rows: RawRows, position: int) -> Cells:
    """The cell at `position` of each row."""
    texts = pa.concat_arrays([arrow_texts([value or "" for value in rows.values]), pa.nulls(1, pa.string())])
    places = np.minimum(rows.offsets[:-1] + position, len(rows.codes) - 1)
    codes = rows.codes[places]
    absent = (row_lengths(rows) <= position) | ~are_items(rows)[codes]
    return Cells(np.where(absent, len(rows.values), codes), texts).select(np.arange(len(codes)))


def _without(rows: RawRows, positions: list[int]) -> RawRows:
    """The rows with the cells at these positions blanked."""
    codes = rows.codes.copy()
    for position in positions:
        codes[(rows.offsets[:-1] + position)[row_lengths(rows) > position]] = len(rows.values)
    return RawRows(rows.offsets, codes, [*rows.values, None])


def _refuse_column(position: int, example: Any) -> NoReturn:
    raise ValueError(
        f"The cells at position {position}, such as {example!r}, look like ids or dates. To make them "
        f"the transaction key, pass transaction={position}; to leave them out, ignore={position}; to keep them as "
        "items, transaction=False"
    )


def _role_of_column(rows: RawRows, position: int, named: str | None) -> str:
    """Whether a leading column is an "id", a "count" or "items", judged by the first rows."""
    rows = _head(rows)
    cells, rest = _column(rows, position), _without(rows, [position])
    n, tallies = len(cells.codes), item_tallies(rest)
    if cells.values.null_count or n < 2:
        return "items"
    counts = whole_numbers(cells)
    if counts is not None and np.array_equal(counts, tallies) and len(cells.values) > 1 and n >= 4:
        return "count"
    own, others = set(cells.labels()), {rest.values[code] for code in np.unique(rest.codes).tolist()} - {None}
    coded = all(re.search(r"\d", text) for text in own)
    coded_alone = coded and sum(bool(re.search(r"\d", text)) for text in others) < len(others) / 2
    apart, shared_items = own.isdisjoint(others), tallies.sum() > 1.5 * len(others)
    glued = sum(re.split(r"[\s:]", text, maxsplit=1)[-1].strip() in others for text in own - others)
    if coded_alone and glued > len(own) / 2:
        raise ValueError(
            f"Cells such as {cells.labels()[0]!r} hold both an id and an item. Put the separator between them"
        )
    if cells.all_differ() and apart and (named or coded_alone or (coded and shared_items and n >= ENOUGH_ROWS)):
        return "id"
    rising = counts is not None and n >= ENOUGH_ROWS and bool(np.all(np.diff(counts) == 1))
    if rising or (apart and (named or coded_alone or (cells.all_differ() and shared_items and n >= 4))):
        _refuse_column(position, cells.labels()[0])
    return "items"


def _positions(given: Any, names: list[str]) -> list[int]:
    return [int(name) if str(name).isdecimal() else names.index(find_name(name, names)) for name in listed(given)]


def _split_single_cells(rows: RawRows) -> tuple[RawRows, str | None]:
    """If no row has two cells, each cell may hold a whole basket."""
    used = np.bincount(rows.codes, minlength=len(rows.values)) > 0
    rows = rows._replace(values=[value if occurs else None for value, occurs in zip(rows.values, used, strict=True)])
    several = separators_within(rows) or are_printed_lists(rows)
    return split_baskets(rows) if several and item_tallies(rows).max() == 1 else (rows, None)


def read_baskets(rows: RawRows, options: Options, header: bool | None, fimi: bool, resumed: bool = False) -> Reading:
    """Read the cells of basket lines. Blank lines are skipped. `resumed` says that `options` settle everything."""
    if options.item is not None:
        raise ValueError("item='COLUMN' needs rows that all have the same columns, and these rows differ in length")
    missing = rows.values.index(None) if None in rows.values else -1
    filled = np.logical_or.reduceat(rows.codes != missing, np.minimum(rows.offsets[:-1], len(rows.codes) - 1))
    filled &= row_lengths(rows) > 0
    notes = []
    if header is not False and (title := _title_rows(rows, filled)):
        rows, filled = rows_between(rows, title), filled[title:]
        notes.append("skipped a title")
    last = len(filled) - int(filled[::-1].argmax())
    rows = rows_between(rows, 0, last) if filled[:last].all() else keep_rows(rows, filled)
    names = _cells_of(rows, 0)
    if header is None:
        by_name = any(not str(name).isdecimal() for name in options.named)
        header = by_name or bool(_header_rows(rows, names, not fimi))
        notes.append("skipped a header" if header else "")
    rows, names = (rows_between(rows, 1), names) if header else (rows, [])

    keys, dropped = _positions(options.transaction, names), _positions(options.ignore, names)
    while not resumed and options.transaction is not False and len(rows.codes):
        position = min(set(range(len(keys) + len(dropped) + 1)) - {*keys, *dropped})
        named = next((name for name in names[position : position + 1] if is_key_name(name)), None)
        role = _role_of_column(_without(_head(rows), keys + dropped), position, named)
        if role == "items":
            break
        (keys if role == "id" and not keys else dropped).append(position)
        notes.append(f"position {position} holds the {role}s")
    columns = {names[key] if key < len(names) else str(key): _column(rows, key) for key in keys}
    rows = _without(rows, keys + dropped) if keys or dropped else rows

    if (separator := options.item_separator) is not None:
        rows = split_items(rows, separator)
    elif (
        (not resumed or are_printed_lists(rows))
        and item_tallies(_head(rows)).max(initial=0) == 1
        and all(map(Cells.all_differ, columns.values()))
    ):
        rows, separator = _split_single_cells(rows)
    rows, ids = join_rows(rows, columns) if columns else (rows, None)
    settled = Options("baskets", keys or False, ignore=dropped, item_separator=separator)
    return Reading(rows, "baskets", ids, settled=settled).noting(*notes, split_note(separator, options))
