"""Columns whose cells are items: one item each, a list of them, or text with several."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..runtime.arrays import offsets_of, ranges
from ..runtime.arrow import arrow_texts, numpy_view
from .baskets import basket_rows
from .cells import encode_column
from .frame import Frame
from .rows import RawRows, offsets_array

ITEM_SEPARATORS = ",;|"
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\d+"""
_PRINTED_LIST = re.compile(rf"[\[{{(]\s*(?:(?:{_QUOTED})(?:\s*,\s*|\s+|(?=[\]}})])))*[\]}})]")


def _list_rows(column: pa.ChunkedArray, trim: bool) -> RawRows:
    lengths = pc.list_value_length(column).fill_null(0).to_numpy()
    cells = encode_column(pc.list_flatten(column), trim)
    return RawRows(offsets_of(lengths), cells.codes, cells.labels())


def column_rows(frame: Frame, name: Any) -> RawRows:
    """A row for each cell."""
    if not frame.holds_lists(name):
        cells = frame.cells(name)
        return RawRows(range(len(frame) + 1), cells.codes, cells.labels())
    column = frame.column(name)
    if isinstance(column, list):
        return basket_rows(
            [() if cell is None or (isinstance(cell, float) and cell != cell) else cell for cell in column]
        )
    return _list_rows(column, frame.from_text)


def _expand(rows: RawRows, meanings: RawRows) -> RawRows:
    """Replace each value with its row of `meanings`."""
    offsets, places = ranges(meanings.offsets[rows.codes], np.diff(meanings.offsets)[rows.codes])
    return RawRows(offsets[offsets_array(rows)], meanings.codes[places], meanings.values)


def _printed_list(text: str) -> list[Any]:
    """A list as JSON, Python or NumPy prints it."""
    with suppress(ValueError):
        if isinstance(items := json.loads(text), list):
            return items
    return [ast.literal_eval(item) for item in re.findall(_QUOTED, text)]


def _texts(rows: RawRows) -> list[str]:
    """The values, if they are all text."""
    texts = [value for value in rows.values if value is not None]
    return texts if set(map(type, texts)) == {str} else []


def are_printed_lists(rows: RawRows) -> bool:
    return bool(texts := _texts(rows)) and all(map(_PRINTED_LIST.fullmatch, texts))


def separators_within(rows: RawRows) -> list[str]:
    """The likely item separators that the values hold."""
    joined = "".join(_texts(rows))
    return [separator for separator in ITEM_SEPARATORS if separator in joined]


def split_items(rows: RawRows, separator: str) -> RawRows:
    """Split every value at `separator`, and drop the spaces around the pieces."""
    if not isinstance(separator, str) or not separator:
        raise ValueError(f"item_separator must be text, such as ','; got {separator!r}")
    texts = arrow_texts(["" if value is None else str(value) for value in rows.values])
    pieces = pc.ascii_split_whitespace(texts) if separator == " " else pc.split_pattern(texts, separator)
    cells = encode_column(pieces.values, trim=True)
    return _expand(rows, RawRows(numpy_view(pieces.offsets), cells.codes, cells.labels()))


def split_baskets(rows: RawRows) -> tuple[RawRows, str | None]:
    """Split cells that each hold a whole basket, if they show how; and give their separator, if they have one."""
    if are_printed_lists(rows):
        return _expand(rows, basket_rows([_printed_list(value or "[]") for value in rows.values])), None
    found, texts = separators_within(rows), _texts(rows)
    if len(found) == 1 and not all(text[0] in "[{(" and text[-1] in "]})" for text in texts):
        return split_items(rows, found[0]), found[0]
    if len(found) == 1:
        return split_items(rows._replace(values=[value and value[1:-1] for value in rows.values]), found[0]), None
    if found or any(" " in text for text in texts):
        example = next(text for text in texts if set(text) & set(found or " "))
        options = " or ".join(f"item_separator={separator!r}" for separator in found or " ,")
        raise ValueError(f"Each row has one cell, such as {example!r:.80}. Say what divides its items: {options}")
    return rows, None
