"""Which of a table's first rows is its header, below any title; and the layout of rows that have none."""

import re
from itertools import islice, zip_longest

from ..data.names import are_numbered, is_item_name, is_key_name, is_unnamed, matching_names
from ..data.numbers import as_flag
from ..data.options import Options
from ..runtime.arguments import listed
from .dialect import MOST_TITLE_ROWS, Row, regular_width

_NUMBER = re.compile(r"[-+]?\d[\d.,]*")


def without_title(rows: list[Row]) -> list[Row]:
    """The rows from the first that is as wide as the table, if they are a table."""
    width = regular_width([len(row.cells) for row in rows])
    for place, row in enumerate(islice(rows, MOST_TITLE_ROWS)):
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


def may_be_a_header(rows: list[Row]) -> bool:
    """Whether nothing shows the first row to be data."""
    first, *body = without_title(rows)
    return not body or _is_novel(first, body)


def find_header(rows: list[Row], options: Options, header: bool | None) -> Row | None:
    """The row that names the columns of a table. None if there is none, or if these rows are no table."""
    if header is False:
        return None
    if named := [name for name in options.named if not str(name).isdecimal()]:
        found = (row for row in rows[:50] if all(matching_names(name, row.cells) for name in named))
        return next(found, without_title(rows)[0])
    first, *body = without_title(rows)
    width = regular_width([len(row.cells) for row in body])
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
    # Such a row over baskets is left to `basket_cells`, which can compare it with the whole file.
    tabular = options.layout is None and width > 1 and (len(first.filled) >= width - 2 or is_unnamed(first.cells[0]))
    return first if tabular and _is_novel(first, body) else None


def headless_layout(rows: list[Row], separator: str) -> str:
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
