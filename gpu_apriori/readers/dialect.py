"""The first lines of delimited text: its separator, its title and its header."""

import csv
import re
from collections import Counter
from itertools import islice, zip_longest
from typing import NamedTuple

from ..data.frame import matching_names
from ..data.inference import are_numbered
from ..data.keys import is_item_name, is_key_name, is_unnamed
from ..data.numbers import as_flag
from ..data.options import Options, listed

_SAMPLE_BYTES, _SAMPLE_ROWS = 1 << 17, 1000
_SEPARATORS = "\t;|,"  # In order of trust: labels and numbers hold commas most often.
_MOST_TITLE_ROWS = 10
_NUMBER = re.compile(r"[-+]?\d[\d.,]*")


class Row(NamedTuple):
    """The cells of a row that is not blank, and the lines before it and through it."""

    cells: list[str]
    start: int
    stop: int

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def sample_lines(text: bytes) -> list[str]:
    """Whole lines from the start."""
    end = text.find(b"\n", max(_SAMPLE_BYTES, 30 * text.find(b"\n")))
    return text[: len(text) if end < 0 else end].decode().split("\n")[:_SAMPLE_ROWS]


def sample_rows(lines: list[str], separator: str) -> list[Row]:
    """The rows of these lines."""
    if separator == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    rows, start = [], 0
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                rows.append(Row(stripped, start, reader.line_num))
            start = reader.line_num
    except csv.Error as error:
        raise ValueError(f"Line {start + 1} has an unclosed quote ({error})") from error
    return rows


def _regular_width(widths: list[int]) -> int:
    """The width of nearly every row, apart from a title; or 0."""
    body = widths[min(len(widths) // 3, _MOST_TITLE_ROWS) :]
    width, rows = Counter(body).most_common(1)[0] if body else (0, 0)
    return width if rows >= 0.95 * len(body) else 0


def find_separator(lines: list[str]) -> str:
    """The separator that gives rows of one width, or else the one that most lines hold."""
    bare = [line for line in re.sub(r'(?<![^\s,;|])"[^"]*"', '"…"', "\n".join(lines)).split("\n") if line.strip()]
    widths = {separator: [line.count(separator) + 1 for line in bare] for separator in _SEPARATORS}
    if regular := [separator for separator in _SEPARATORS if _regular_width(widths[separator]) > 1]:
        # A header holds the true separator as often as the rows do, and no decimal commas.
        return min(regular, key=lambda each: sum(width != _regular_width(widths[each]) for width in widths[each][:20]))
    tallies = Counter({separator: sum(width > 1 for width in widths[separator]) for separator in _SEPARATORS})
    (best, most), (rival, nearly) = tallies.most_common(2)
    numeric = [line for line in bare if re.fullmatch(r"[\d \t]+", line)]
    if len(numeric) > 0.9 * len(bare) - 1 and sum(" " in line.strip() for line in numeric) > most:
        return " "
    if nearly > 0.3 * most:
        raise ValueError(
            f"Both {best!r} and {rival!r} occur in many lines. Say which divides cells: separator={best!r}"
        )
    spaced = [line for line in bare if " " in line.strip()]
    if most == 0 and len(spaced) > (1 if len(bare) > 3 else 0):
        raise ValueError(
            f"No line holds a comma, semicolon, tab or bar; one is {spaced[-1]!r:.80}. If spaces divide items, pass "
            "separator=' '; if each line is one item, separator=','"
        )
    return best if most else ","


def without_title(rows: list[Row]) -> list[Row]:
    """The rows from the first that is as wide as the table, if they are a table."""
    width = _regular_width([len(row.cells) for row in rows])
    for place, row in enumerate(islice(rows, _MOST_TITLE_ROWS)):
        before_a_gap = place + 1 < len(rows) and rows[place + 1].start > row.stop
        sparse = len(row.filled) < 2 and not (width == 2 and not row.cells[0] and not before_a_gap)
        if len(row.cells) >= width and not (sparse and width > 1):
            return rows[place:]
    return rows


def names_columns(row: Row) -> bool:
    """Whether a row is made of the names that people give to the columns of baskets."""
    others = [cell for cell in row.filled if not (is_key_name(cell) or is_item_name(cell.replace("(s)", "")))]
    return not others or (are_numbered(others) and not others[0].isdecimal())


def mostly_flags(rows: list[Row]) -> bool:
    """Whether all columns, or all but an id and a count, hold only true and false, with some of them true."""
    columns = [set(column) for column in zip_longest(*(row.cells for row in rows), fillvalue="")]
    flags = [{as_flag(cell) for cell in column} for column in columns]
    binary = [each for each in flags if None not in each]
    return sum(True in each for each in binary) >= 2 and len(binary) >= len(columns) - 2


def _often_repeated(first: Row, body: list[Row]) -> bool:
    """Joined files repeat their header now and then, but a row that keeps coming back is a basket."""
    return sum(row.cells == first.cells for row in body) > len(body) / 4


def _recurs(first: Row, body: list[Row]) -> bool:
    """Whether a cell of the first row stands among other cells below, as an item would."""
    others = (row for row in body if row.cells != first.cells)
    return _often_repeated(first, body) or any(set(first.filled) & set(row.cells) for row in others)


def _numeric_columns(first: Row, body: list[Row]) -> list[str]:
    """The cells of the first row that stand over columns of numbers."""
    columns = zip_longest(*(row.cells for row in body), fillvalue="")
    return [
        name
        for name, column in zip(first.cells, columns, strict=False)
        if any(column) and all(map(_NUMBER.fullmatch, filter(None, column)))
    ]


def _heads_numbers(first: Row, body: list[Row]) -> bool:
    return any(name and not _NUMBER.fullmatch(name) for name in _numeric_columns(first, body))


def may_be_a_header(rows: list[Row]) -> bool:
    """Whether nothing shows the first row to be data."""
    first, *body = without_title(rows)
    return not body or _is_novel(first, body)


def _is_novel(first: Row, body: list[Row]) -> bool:
    """Whether a row could name the columns of the rows under it."""
    names = first.filled
    if len(set(names)) < len(names) * 0.9 or not body or _often_repeated(first, body):
        return False
    if mostly_flags(body):
        return not mostly_flags([first, *body]) or sum(as_flag(name) is None for name in names) >= len(names) - 1
    if (over_numbers := _numeric_columns(first, body)) and all(map(_NUMBER.fullmatch, over_numbers)):
        return are_numbered(names)
    seen = {cell for row in body if row.cells != first.cells for cell in row.cells}
    wordy = [name for name in names if are_numbered(names) or not _NUMBER.fullmatch(name)]
    return bool(wordy) and sum(name in seen for name in wordy) <= len(wordy) / 4


def find_header(rows: list[Row], options: Options, header: bool | None) -> Row | None:
    """The row that names the columns of a table. None if there is none, or if these rows are no table."""
    if header is False:
        return None
    if named := [name for name in options.named if not str(name).isdecimal()]:
        found = (row for row in rows[:50] if all(matching_names(name, row.cells) for name in named))
        return next(found, without_title(rows)[0])
    first, *body = without_title(rows)
    width = _regular_width([len(row.cells) for row in body])
    if options.layout in ("long", "onehot", "table"):
        # Any item may occur only once, so in a long file a new value proves nothing.
        plain = _heads_numbers(first, body) if options.layout == "long" else _is_novel(first, body)
        return first if header or names_columns(first) or plain else None
    if options.named and listed(options.item):
        return first if header or names_columns(first) or _heads_numbers(first, body) else None
    if body and (not width or len(first.cells) not in (width - 1, width)):
        return first if options.layout is None and mostly_flags(body) and _is_novel(first, body) else None
    if header or (names_columns(first) and not _recurs(first, body)):
        return first
    # Such a row over baskets is left to `basket_text`, which can compare it with the whole file.
    tabular = options.layout is None and width > 1 and (len(first.filled) >= width - 2 or is_unnamed(first.cells[0]))
    return first if tabular and _is_novel(first, body) else None
