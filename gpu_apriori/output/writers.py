"""Batches of result columns into files."""

import json
import os
from collections.abc import Iterable
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..search.spelling import ItemLists
from .atomic import replacing
from .frames import Columns, arrow_lists, arrow_numbers, arrow_texts


def _json_lists(lists: ItemLists) -> pa.ChunkedArray:
    """Each list as a JSON array, which keeps any label whole and never starts a spreadsheet formula."""
    labels = arrow_texts([json.dumps(label, ensure_ascii=False) for label in lists.labels])
    opening, separator, closing, nothing = arrow_texts(["[", ", ", "]", ""])
    items = pc.binary_join(arrow_lists(lists, labels).cast(pa.list_(pa.string())), separator)
    return pc.binary_join_element_wise(opening, items, closing, nothing)


def _write_csv(batches: Iterable[Columns], stream: BinaryIO) -> None:
    for index, columns in enumerate(batches):
        arrays = [
            _json_lists(each) if isinstance(each, ItemLists) else arrow_numbers(each) for each in columns.values()
        ]
        table = pa.Table.from_arrays(arrays, list(columns))
        pyarrow.csv.write_csv(table, stream, pyarrow.csv.WriteOptions(include_header=index == 0))


def write(batches: Iterable[Columns], path: str | os.PathLike[str]) -> int:
    """Write at least one batch as CSV, and return the number of rows."""
    rows = 0

    def counted() -> Iterable[Columns]:
        nonlocal rows
        for columns in batches:
            rows += len(columns["count"])
            yield columns

    with replacing(path) as stream:
        _write_csv(counted(), stream)
    return rows
