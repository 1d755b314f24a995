"""Delimited text whose rows all have the same columns."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.csv

from ..data.frame import Frame
from ..data.keys import MissingKeyError
from ..data.layouts import TOTALS_NOTE, read_frame, wanted_columns
from ..data.names import is_item_name, is_key_name, is_totals_name, matching_names, show_names
from ..data.options import Options, Reading
from ..runtime.arguments import listed
from .dialect import Row, sample_rows
from .headers import without_title
from .source import blank_lines, start_of_line

_UNIT = re.compile(r"[-$€£%]+|\([a-z%$€£/ ]{1,6}\)|\[[a-z%$€£/ ]{1,6}\]")


class _Columns(NamedTuple):
    """How to read any block of one file.

    Attributes:
        wanted: The names that are read.
        header_line: The header as it is written, which files that were joined end to end repeat.
        first_holds: "items", of which one might be called Total; "keys"; or "values".
    """

    separator: str
    names: list[str]
    wanted: list[str]
    header_line: bytes
    first_holds: str


def _numbered_rows(text: bytes, skipped: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The rows below the first lines, each with the number of its last line. Only errors need them."""
    reader = csv.reader(io.StringIO(blank_lines(text, skipped).decode()), delimiter=separator)
    return ((reader.line_num, cells) for cells in reader if cells)


def _parse(text: bytes, skipped: int, columns: _Columns) -> pa.Table:
    """Every cell stays text, so 007, 7 and NA stay what they are."""
    separator, names, wanted, *_ = columns
    start = start_of_line(text, skipped)
    if not re.compile(rb"\S").search(text, start):
        return pa.table(dict.fromkeys(wanted, pa.array([], pa.string())))
    try:
        return pyarrow.csv.read_csv(
            pa.py_buffer(text)[start:],
            pyarrow.csv.ReadOptions(column_names=names, block_size=max(1 << 21, 200 * len(names))),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=text.find(b'"', start) >= 0),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(wanted, pa.string()), include_columns=wanted),
        )
    except pa.ArrowInvalid as error:
        for line, cells in _numbered_rows(text, skipped, separator):
            if len(cells) != len(names):
                raise ValueError(
                    f"Line {line} has {len(cells)} cells where the table has {len(names)}: {cells!r:.120}. "
                    "Mend it, or for rows of any length pass layout='baskets'"
                ) from error
        raise


def _start_of_totals(text: bytes, columns: _Columns) -> int | None:
    """Where the last row starts, if it starts with a name for a sum, as no other does, and is unlike data."""
    tail = text[-(1 << 16) :]
    before, newline, line = tail.rstrip().rpartition(b"\n")
    if not newline or not (rows := sample_rows([line.decode()], columns.separator)):
        return None
    (name, *others), start = rows[0].cells, len(text) - len(tail) + len(before)
    amounts = [bool(re.search(r"\d", cell)) for cell in others if cell]
    if columns.first_holds == "items":
        cells = dict(zip(columns.names, rows[0].cells, strict=False))
        unlike_data = any(amounts) and not all(map(cells.get, columns.wanted))
    else:
        unlike_data = columns.first_holds == "keys" or all(amounts) or (any(amounts) and "" in others)
    if not (is_totals_name(name) and unlike_data):
        return None
    opening = b"\n" + b"".join(line.partition(columns.separator.encode())[:2])
    return start if text.find(opening, 0, start) < 0 else None


def _tidy(text: bytes, skipped: int, columns: _Columns) -> bytes:
    """Leave only rows of data below the first lines, each on its own line still."""
    mark, start = re.escape(columns.separator.encode()), start_of_line(text, skipped)
    if columns.header_line and text.find(columns.header_line + b"\n", start) >= 0:
        text = re.sub(rb"(?m)^(\xef\xbb\xbf)?" + re.escape(columns.header_line) + b"$", b"", text)
    text = re.sub(rb'\n(?=[ \t%s"])(?:[ \t%s]|"")+(?=\n|\Z)' % (mark, mark), b"\n", text)
    if columns.separator == " ":
        return re.sub(rb"(?m)^ | $", b"", re.sub(rb"[ \t]+", b" ", text))
    if b' "' in text[: 1 << 16]:  # Arrow does not see a quote that follows a space.
        return re.sub(rb'("[^"]*")|(?<=%s) +(?=")' % mark, rb"\1", blank_lines(text, skipped))
    return text


def _read_block(text: bytes, skipped: int, columns: _Columns, options: Options) -> Reading:
    text = _tidy(text, skipped, columns)
    totals = _start_of_totals(text, columns)
    try:
        reading = read_frame(Frame(_parse(text[:totals], skipped, columns), from_text=True), options)
    except MissingKeyError as error:
        line, _ = next(islice(_numbered_rows(text, skipped, columns.separator), error.row, None))
        raise ValueError(f"Row {line} of the file has no transaction key: {error.column!r} is empty") from None
    return reading if totals is None else reading.noting(TOTALS_NOTE)


def _refuse_an_empty_row(text: bytes, skipped: int, separator: str) -> None:
    """For a one-hot table with no ids, in which blank cells mean absent."""
    empty_row = re.compile(rb"\n%s+\n(?=[\s%s]*[^\s%s])" % ((re.escape(separator.encode()),) * 3))
    if found := empty_row.search(text, start_of_line(text, skipped) - 1):
        line = text.count(b"\n", 0, found.end())
        raise ValueError(
            f"Blank cells mean absent here, so line {line} could be a transaction with no items or an empty row. "
            "Fill its cells with 0, or delete it"
        )


def _is_units(row: Row) -> bool:
    return all(map(_UNIT.fullmatch, row.filled))


def _by_position(options: Options, names: list[str]) -> Options:
    """A number that is no column's name is a position."""

    def resolve(given: Any) -> Any:
        by_number = {str(place): name for place, name in enumerate(names) if str(place) not in names}
        return [by_number.get(str(name), name) for name in listed(given)] or given

    return replace(options, **{name: resolve(getattr(options, name)) for name in ("transaction", "item", "ignore")})


def _role_of(name: str, options: Options) -> str:
    """What a column holds, as far as its name and the options tell."""
    chosen, key = (
        any(matching_names(each, [name]) for each in listed(given)) for given in (options.item, options.transaction)
    )
    if options.layout not in ("onehot", "table") and not key and (chosen or is_item_name(name.rstrip(" _0123456789"))):
        return "items"
    return "keys" if key or is_key_name(name) else "values"


def read_table(text: bytes, separator: str, rows: list[Row], header: Row | None, options: Options) -> Reading:
    """Read a table, given a sample of its first `rows`."""
    first = header or without_title(rows)[0]
    body = [row for row in rows if row.start >= (first.stop if header else first.start)]
    names = list(header.cells) if header else list(map(str, range(len(first.cells))))
    if body and all(len(row.cells) == len(names) + 1 for row in body):
        # R leaves the column of row names out of the header; other programs end each row with a separator.
        names.insert(0 if any(row.cells[-1] for row in body) else len(names), "")
    empty = [
        place
        for place, name in enumerate(names)
        if not name and not any(any(row.cells[place : place + 1]) for row in body)
    ]
    names = [name or f"Unnamed: {place}" for place, name in enumerate(names)]
    if len(set(names)) < len(names):
        raise ValueError(f"The header names two columns {Counter(names).most_common(1)[0][0]!r}: {show_names(names)}")
    options = _by_position(options, names)
    wanted = wanted_columns(names, options) or [name for place, name in enumerate(names) if place not in empty]
    start, skipped = start_of_line(text, first.start), first.stop if header else first.start
    header_line = text[start : start_of_line(text, skipped)].rstrip(b"\n")
    notes = ["skipped a title"] if text[:start].strip() else []
    if header and len(body) > 1 and _is_units(body[0]) and not any(map(_is_units, body[1:])):
        skipped, notes = body[0].stop, [*notes, "skipped a row of units"]
    if separator == "," and options.decimal is None and not any("," in cell for row in body for cell in row.cells):
        options = replace(options, decimal=".")

    columns = _Columns(separator, names, wanted, header_line, _role_of(names[0], options))
    reading = _read_block(text, skipped, columns, options)
    if reading.layout == "onehot" and reading.ids is None and any("" in row.cells[: len(wanted)] for row in body):
        _refuse_an_empty_row(text, skipped, separator)
    return reading._replace(resume=partial(_read_block, skipped=0, columns=columns, options=reading.settled)).noting(
        *notes
    )
