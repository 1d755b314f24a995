"""Delimited text with a basket a line."""

import re

from ..data.options import Options, Reading
from ..data.rows import RawRows
from .basket_cells import read_baskets
from .ragged import split_cells

_ID_AND_COLON = re.compile(rb"(?m)^([A-Za-z]*\d+):(?: +|(?=[^\d]))")
INTEGER = re.compile(r"0|-?[1-9]\d*")


def _all_integers(rows: RawRows) -> bool:
    return all(INTEGER.fullmatch(value) for value in rows.values if value is not None)


def _with_integers(reading: Reading) -> Reading:
    values = [int(value) if value and INTEGER.fullmatch(value) else value for value in reading.rows.values]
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
