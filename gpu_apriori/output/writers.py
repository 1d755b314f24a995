"""Batches of result columns into CSV, JSON Lines, Parquet and Excel files."""

import io
import json
import math
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..runtime.arrays import Array
from ..runtime.arrow import arrow_numbers, arrow_texts
from ..runtime.atomic import replacing
from ..runtime.extras import import_extra
from ..runtime.threads import in_order
from ..search.spelling import ItemLists
from .frames import Columns, arrow_lists, to_arrow, with_plain_lists

SHEET_ROWS = 2**20 - 1
_CELL_LETTERS = 32_767


def _joined(*pieces: str | pa.Array) -> pa.Array:
    scalars = (arrow_texts([piece])[0] if isinstance(piece, str) else piece for piece in (*pieces, ""))
    return pc.binary_join_element_wise(*scalars)


def _json_lists(lists: ItemLists) -> pa.ChunkedArray:
    """Each list as a JSON array, which keeps any label whole and never starts a spreadsheet formula."""
    labels = arrow_texts([json.dumps(label, ensure_ascii=False) for label in lists.labels])
    return _joined(
        "[", pc.binary_join(arrow_lists(lists, labels).cast(pa.list_(pa.string())), arrow_texts([", "])[0]), "]"
    )


def _flat_table(columns: Columns) -> pa.Table:
    arrays = [_json_lists(each) if isinstance(each, ItemLists) else arrow_numbers(each) for each in columns.values()]
    return pa.Table.from_arrays(arrays, list(columns))


def _write_csv(batches: Iterator[Columns], stream: BinaryIO) -> None:
    def text(numbered: tuple[int, Columns]) -> pa.Buffer:
        out = pa.BufferOutputStream()
        pyarrow.csv.write_csv(_flat_table(numbered[1]), out, pyarrow.csv.WriteOptions(include_header=numbered[0] == 0))
        return out.getvalue()

    stream.writelines(in_order(text, enumerate(batches), ahead=1))


def _json_numbers(values: Array) -> pa.Array:
    """JSON has neither NaN nor infinity. Null stands for one, and the largest float for the other."""
    if values.dtype.kind == "f":
        values = np.clip(values, -sys.float_info.max, sys.float_info.max)
    return pc.replace_substring(arrow_numbers(values).cast(pa.string()), "nan", "null")


def _write_json_lines(batches: Iterator[Columns], stream: BinaryIO) -> None:
    def text(columns: Columns) -> bytes:
        pieces: list[str | pa.Array] = []
        for name, column in columns.items():
            pieces.append(f"{', ' if pieces else '{'}{json.dumps(name)}: ")
            pieces.append(_json_lists(column) if isinstance(column, ItemLists) else _json_numbers(column))
        chunks = (chunk for chunk in _joined(*pieces, "}\n").chunks if len(chunk))
        return b"".join(chunk.buffers()[2][: pc.sum(pc.binary_length(chunk)).as_py()] for chunk in chunks)

    stream.writelines(in_order(text, batches, ahead=1))


def _write_parquet(batches: Iterator[Columns], stream: BinaryIO) -> None:
    import pyarrow.parquet as pq

    tables = in_order(lambda columns: with_plain_lists(to_arrow(columns)), batches, ahead=1)
    first = next(tables)
    with pq.ParquetWriter(stream, first.schema) as writer:
        for table in filter(len, chain([first], tables)):
            writer.write_table(table)


def _write_excel(batches: Iterator[Columns], stream: BinaryIO) -> None:
    xlsxwriter = import_extra("xlsxwriter", "excel", "Writing a workbook")
    packed = io.BytesIO()
    with tempfile.TemporaryDirectory() as scratch:
        book = xlsxwriter.Workbook(packed, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet, row = book.add_worksheet(), 0
        for index, table in enumerate(map(_flat_table, batches)):
            header = [] if index else [table.column_names]
            for cells in chain(header, zip(*table.to_pydict().values(), strict=True)):
                for column, cell in enumerate(cells):
                    if isinstance(cell, str) and len(cell) > _CELL_LETTERS:
                        raise ValueError(f"A cell of a sheet holds {_CELL_LETTERS:,} letters; row {row} needs more")
                    if isinstance(cell, str) or math.isinf(cell):
                        sheet.write_string(row, column, str(cell))
                    elif not math.isnan(cell):
                        sheet.write_number(row, column, cell)
                row += 1
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, 1, 40)
        book.close()
    stream.write(packed.getbuffer())


WRITERS = {".csv": _write_csv, ".jsonl": _write_json_lines, ".parquet": _write_parquet, ".xlsx": _write_excel}


def format_of(path: str | os.PathLike[str], others: Iterable[str] = ()) -> str:
    """The suffix of `path`, if it is one of these formats or `others`."""
    suffix, allowed = Path(path).suffix.lower(), [*WRITERS, *others]
    if suffix not in allowed:
        raise ValueError(f"Cannot write {path}: its name must end in one of {', '.join(allowed)}")
    if suffix == ".xlsx":
        import_extra("xlsxwriter", "excel", "Writing a workbook")
    if suffix == ".html":
        import_extra("plotly", "plot", "A report")
    return suffix


def write(batches: Iterable[Columns], path: str | os.PathLike[str], exceeds: Callable[[int], bool]) -> int:
    """Write one or more batches, and return the number of rows. `exceeds(n)` says whether there are more than n."""
    suffix, rows = format_of(path), 0
    if suffix == ".xlsx" and exceeds(SHEET_ROWS):
        raise ValueError(
            f"A sheet holds {SHEET_ROWS:,} rows, and there are more. Write .csv or .parquet, or filter first"
        )

    def counted() -> Iterator[Columns]:
        nonlocal rows
        for columns in batches:
            rows += len(columns["count"])
            yield columns

    with replacing(path) as stream:
        WRITERS[suffix](counted(), stream)
    return rows
