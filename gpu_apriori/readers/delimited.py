"""Delimited text: CSV, TSV and FIMI."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.csv

from ..data.encoding import RawRows
from ..data.frame import Frame, show_names
from ..data.keys import MissingKeyError
from ..data.layouts import read_frame, wanted_columns
from ..data.options import Options, Reading, listed
from ..runtime.arguments import whole_number
from .basket_text import read_baskets
from .dialect import (
    Row,
    find_header,
    find_separator,
    may_be_a_header,
    mostly_flags,
    sample_lines,
    sample_rows,
    without_title,
)
from .ragged import split_cells

_TOTALS_ROW = rb'\n"?(?i:(grand )?totals?|sum):?"?%s[^\n]*\s*\Z'
_UNIT = re.compile(r"[-$€£%]+|\([a-z%$€£/ ]{1,6}\)|\[[a-z%$€£/ ]{1,6}\]")
_ID_AND_COLON = re.compile(rb"(?m)^([A-Za-z]*\d+):(?: +|(?=[^\d]))")
_INTEGER = re.compile(r"0|-?[1-9]\d*")


@dataclass(frozen=True)
class TextOptions:
    """The arguments of `read_transactions` that apply only to text and to sheets."""

    separator: str | None = None
    header: bool | None = None
    skip_rows: int = 0

    def __post_init__(self) -> None:
        whole_number("skip_rows", self.skip_rows, least=0)
        if self.separator is not None and len(str(self.separator).encode()) != 1:
            raise ValueError(f"separator must be one ASCII character, such as ';'; got {self.separator!r}")


def _start_of_line(text: bytes, line: int) -> int:
    start = 0
    for _ in range(line):
        start = text.find(b"\n", start) + 1 or len(text)
    return start


def _blank_lines(text: bytes, count: int) -> bytes:
    """Empty the first lines, so that the others keep their numbers."""
    return b"".join([b"\n" * count, memoryview(text)[_start_of_line(text, count) :]]) if count else text


def _line_of_row(text: bytes, separator: str, row: int) -> int:
    reader = csv.reader(io.StringIO(text.decode()), delimiter=separator)
    next(islice(filter(None, reader), row, None), None)
    return reader.line_num


def _parse(text: bytes, separator: str, names: list[str], wanted: list[str]) -> pa.Table:
    """Every cell stays text, so 007, 7 and NA stay what they are."""
    if not re.search(rb"\S", text):
        return pa.table(dict.fromkeys(wanted, pa.array([], pa.string())))
    try:
        return pyarrow.csv.read_csv(
            pa.py_buffer(text),
            pyarrow.csv.ReadOptions(column_names=names, block_size=max(1 << 21, 200 * len(names))),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=b'"' in text),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(wanted, pa.string()), include_columns=wanted),
        )
    except pa.ArrowInvalid as error:
        reader = csv.reader(io.StringIO(text.decode()), delimiter=separator)
        for cells in filter(None, reader):
            if len(cells) != len(names):
                raise ValueError(
                    f"Line {reader.line_num} has {len(cells)} cells where the table has {len(names)}: {cells!r:.120}. "
                    "Mend it, or for rows of any length pass layout='baskets'"
                ) from error
        raise


def _tidy(text: bytes, separator: str, header_line: bytes) -> tuple[bytes, list[str]]:
    """Leave only the rows of data, each on its own line still."""
    notes, mark = [], re.escape(separator.encode())
    if header_line and header_line + b"\n" in text:  # Files that were joined end to end repeat their header.
        text = re.sub(rb"(?m)^(\xef\xbb\xbf)?" + re.escape(header_line) + b"$", b"", text)
    if totals := re.compile(_TOTALS_ROW % mark).search(text, max(0, len(text) - (1 << 16))):
        text, notes = text[: totals.start()], ["skipped a row of totals"]
    text = re.sub(rb'\n(?=[ \t%s"])(?:[ \t%s]|"")+(?=\n|\Z)' % (mark, mark), b"\n", text)
    if separator == " ":
        text = re.sub(rb"(?m)^ | $", b"", re.sub(rb"[ \t]+", b" ", text))
    elif b' "' in text[: 1 << 16]:  # Arrow does not see a quote that follows a space.
        text = re.sub(rb'("[^"]*")|(?<=%s) +(?=")' % mark, rb"\1", text)
    return text, notes


def _is_units(row: Row) -> bool:
    return all(map(_UNIT.fullmatch, row.filled))


def _by_position(options: Options, names: list[str]) -> Options:
    """A number that is no column's name is a position."""

    def resolve(given: Any) -> Any:
        by_number = {str(place): name for place, name in enumerate(names) if str(place) not in names}
        return [by_number.get(str(name), name) for name in listed(given)] or given

    return replace(options, **{name: resolve(getattr(options, name)) for name in ("transaction", "item", "ignore")})


def _read_table(text: bytes, separator: str, rows: list[Row], header: Row | None, options: Options) -> Reading:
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
    start, skipped = _start_of_line(text, first.start), first.stop if header else first.start
    header_line = text[start : _start_of_line(text, skipped)].rstrip(b"\n")
    notes = ["skipped a title"] if text[:start].strip() else []
    if header and len(body) > 1 and _is_units(body[0]) and not any(map(_is_units, body[1:])):
        skipped, notes = body[0].stop, [*notes, "skipped a row of units"]
    if separator == "," and options.decimal is None and not any("," in cell for row in body for cell in row.cells):
        options = replace(options, decimal=".")

    def read(block: bytes, how: Options) -> Reading:
        block, more_notes = _tidy(block, separator, header_line)
        try:
            return read_frame(Frame(_parse(block, separator, names, wanted), from_text=True), how).noting(*more_notes)
        except MissingKeyError as error:
            line = _line_of_row(block, separator, error.row)
            raise ValueError(f"Row {line} of the file has no transaction key: {error.column!r} is empty") from None

    reading = read(_blank_lines(text, skipped), options)
    if reading.layout == "onehot" and reading.ids is None and any("" in row.cells[: len(wanted)] for row in body):
        empty_row = re.compile(rb"\n%s+\n(?=[\s%s]*[^\s%s])" % ((re.escape(separator.encode()),) * 3))
        if found := empty_row.search(text, _start_of_line(text, skipped) - 1):
            line = text.count(b"\n", 0, found.end())
            raise ValueError(
                f"Blank cells mean absent here, so line {line} could be a transaction with no items or an empty row. "
                "Fill its cells with 0, or delete it"
            )
    settled = reading.settled
    return reading._replace(resume=lambda block: read(block, settled)).noting(*notes)


def _headless_layout(rows: list[Row], separator: str) -> str:
    """The layout of rows with no header, which are baskets unless they all have the same columns."""
    rows = without_title(rows)
    cells = [row.cells for row in rows]
    if len({len(row) for row in cells}) > 1 or len(cells[0]) < 2 or len(cells) < 2:
        return "baskets"
    if mostly_flags(rows):
        return "onehot"
    if all(row == cells[0] for row in cells):
        return "baskets"
    padded = len({len(row.filled) for row in rows}) > 1 and all(
        row.cells[: len(row.filled)] == row.filled for row in rows
    )
    columns = [set(column) - {""} for column in zip(*cells, strict=True)]
    no_repeats = all(len(set(row.filled)) == len(row.filled) for row in rows)
    mixing = sum(map(len, columns)) > len(set().union(*columns))
    numeric_pairs = len(columns) == 2 and all(cell.isdecimal() for cell in columns[0]) and not padded
    one_cell_baskets = len(columns) == 2 and any(set(cell) & set(",;|") for cell in columns[1])
    if (padded and mixing) or one_cell_baskets or (no_repeats and (mixing or separator == " ") and not numeric_pairs):
        return "baskets"
    raise ValueError(
        f"Every row has {len(columns)} cells and none is plainly a header; the first is {cells[0]!r:.150}. Pass "
        "layout='baskets', layout='onehot' or layout='table', or for a row per transaction and item, transaction=0 and "
        "item=1. If that row is a header, add header=True"
    )


def _all_integers(rows: RawRows) -> bool:
    return all(_INTEGER.fullmatch(value) for value in rows.values if value is not None)


def _with_integers(reading: Reading) -> Reading:
    values = [int(value) if value and _INTEGER.fullmatch(value) else value for value in reading.rows.values]
    return reading._replace(rows=reading.rows._replace(values=values))


def read_basket_lines(text: bytes, separator: str, options: Options, header: bool | None, numeric: bool) -> Reading:
    """Read a basket a line. If `numeric`, and all items are written as plain integers, they become integers."""
    starts = [line for line in text[: 1 << 14].split(b"\n")[:-1] or [text] if line.strip()]
    with_colons = sum(bool(_ID_AND_COLON.match(line)) for line in starts) > max(1, 0.6 * len(starts))

    def cells_of(block: bytes) -> RawRows:
        return split_cells(_ID_AND_COLON.sub(rb"\1" + separator.encode(), block) if with_colons else block, separator)

    reading = read_baskets(cells_of(text), options, header, numeric)
    convert, settled = _with_integers if numeric and _all_integers(reading.rows) else lambda same: same, reading.settled

    def resume(block: bytes) -> Reading:
        return convert(read_baskets(cells_of(block), settled, False, numeric, resumed=True))

    return convert(reading)._replace(resume=resume)


def read_delimited(text: bytes, given: TextOptions, options: Options, fimi: bool = False) -> Reading:
    """Read UTF-8 text. `fimi` says that lines of numbers between spaces are baskets, whatever their lengths."""
    text, separator = _blank_lines(text, given.skip_rows), given.separator
    if hint := re.match(rb"sep=(.)\n", text):  # Excel's own way to name the separator.
        text, separator = _blank_lines(text, 1), separator or hint[1].decode()
    blank = first.start() if (first := re.search(rb"[^\n]", text)) else 0
    lines = [""] * blank + sample_lines(text[blank:] if blank else text)
    separator = separator or find_separator(lines)
    if not (rows := sample_rows(lines, separator)):
        raise ValueError("The file holds no rows")
    numbers_between_spaces = separator == " " and all(map(_INTEGER.fullmatch, rows[-1].filled))
    plain_fimi = fimi and numbers_between_spaces and all(map(_INTEGER.fullmatch, rows[0].filled))
    header = None if plain_fimi and not given.header else find_header(rows, options, given.header)
    layout = options.layout or ("long" if listed(options.item) else None)
    if header is None and layout is None:
        plainly_baskets = (fimi and numbers_between_spaces) or listed(options.transaction) or options.item_separator
        layout = "baskets" if plainly_baskets else _headless_layout(rows, separator)
    note = "" if separator in ", " else f"separator {separator!r}"
    if header is None and layout == "baskets" and not listed(options.item):
        return read_basket_lines(text, separator, options, given.header, numbers_between_spaces).noting(note)
    if header is None and given.header is None and layout in ("long", "table") and may_be_a_header(rows):
        raise ValueError(
            f"The first row, {rows[0].cells!r:.150}, may or may not be a header: pass header=True or header=False"
        )
    options = replace(options, layout=layout) if header is None and not listed(options.item) else options
    return _read_table(text, separator, rows, header, options).noting(note)
