"""The formats that are not delimited text, each through its own library."""

import csv
import datetime
import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..data.baskets import basket_rows
from ..data.frame import Frame
from ..data.layouts import read_frame, wanted_columns
from ..data.names import show_names
from ..data.numbers import as_flag
from ..data.options import Options, Reading
from ..runtime.arguments import listed
from ..runtime.extras import import_extra
from .basket_lines import read_basket_lines


def read_parquet(source: Path | bytes, options: Options, block_bytes: float) -> Iterator[Reading]:
    """A file, or a folder of files, a block at a time. Folder names such as day=3 are columns too."""
    import pyarrow.dataset as ds

    try:
        lean = ds.ParquetFileFormat(default_fragment_scan_options=ds.ParquetFragmentScanOptions(pre_buffer=False))
        if isinstance(source, Path):
            dataset = ds.dataset(source, format=lean, partitioning="hive")
        else:
            fragment = lean.make_fragment(pa.py_buffer(source))
            dataset = ds.FileSystemDataset([fragment], fragment.physical_schema, lean)
        if not dataset.schema.names:
            raise ValueError(f"There are no Parquet files in {source!s:.200}")
        scanner = dataset.scanner(
            wanted_columns(dataset.schema.names, options), batch_readahead=2, fragment_readahead=1
        )
        waiting, started = [], False
        for batch in scanner.to_batches():
            waiting.append(batch)
            if sum(each.nbytes for each in waiting) >= block_bytes:
                reading, waiting, started = read_frame(Frame(pa.Table.from_batches(waiting)), options), [], True
                options = reading.settled
                yield reading
        if waiting or not started:
            yield read_frame(Frame(pa.Table.from_batches(waiting, scanner.projected_schema)), options)
    except (pa.ArrowInvalid, pa.ArrowTypeError, OSError) as error:
        raise ValueError(f"This is not a readable Parquet file: {error}") from error


def _without_timestamps(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_list(kind):
        return pa.list_(_without_timestamps(kind.value_type))
    return pa.string() if pa.types.is_timestamp(kind) else kind


def _json_table(text: bytes) -> pa.Table:
    import pyarrow.json

    blocks = pyarrow.json.ReadOptions(block_size=1 << 24)
    table = pyarrow.json.read_json(pa.py_buffer(text), blocks)
    # Arrow turns labels that look like dates into timestamps.
    schema = pa.schema([(field.name, _without_timestamps(field.type)) for field in table.schema])
    if schema != table.schema:
        table = pyarrow.json.read_json(pa.py_buffer(text), blocks, pyarrow.json.ParseOptions(explicit_schema=schema))
    return table


def read_json_lines(text: bytes, options: Options) -> Reading:
    """An object or an array of items on each line."""
    try:
        if text.lstrip().startswith(b"["):
            if options not in (Options(), Options("baskets")):
                raise ValueError("The lines are arrays of items, so there are no columns and no other layout")
            rows = basket_rows(map(json.loads, filter(bytes.strip, text.split(b"\n"))))
            return Reading(rows, "baskets", resume=partial(read_json_lines, options=options))
        table = _json_table(text)
    except (pa.ArrowInvalid, json.JSONDecodeError) as error:
        raise ValueError(f"This is not readable JSON Lines, with one object or array a line: {error}") from error
    reading = read_frame(Frame(table), options)
    return reading._replace(resume=partial(read_json_lines, options=reading.settled))


def _cell_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return value.isoformat() if isinstance(value, datetime.date | datetime.time) else str(value)


def sheet_as_csv(data: bytes, sheet: str | None) -> bytes:
    """A workbook's sheet as CSV, which then meets the same checks for titles and headers as any other."""
    calamine = import_extra("python_calamine", "excel", "Reading a workbook")
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = book.sheet_names if sheet is None else [name for name in book.sheet_names if name == sheet]
        filled = [each for name in names if (each := book.get_sheet_by_name(name, load_merged_cells=False)).height]
    except calamine.CalamineError as error:
        raise ValueError(f"This is not a readable workbook: {error}") from error
    if len(filled) != 1:
        raise ValueError(
            f"Name one sheet with data, as in sheet='NAME'; the workbook has {show_names(book.sheet_names)}"
        )
    out = io.StringIO("\n" * filled[0].start[0])
    out.seek(0, io.SEEK_END)
    csv.writer(out, lineterminator="\n").writerows(map(_cell_text, row) for row in filled[0].to_python())
    return out.getvalue().encode()


def read_spmf(text: bytes, options: Options) -> Reading:
    """FIMI's lines, with comments, and with `@ITEM=id=name` lines that name the items."""
    names = {int(code): name.decode().strip() for code, name in re.findall(rb"(?m)^@ITEM=(\d+)=(.*)", text)}
    body = re.sub(rb"\n[@#%][^\n]*", b"\n", b"\n" + text)
    if stray := re.search(rb"[^\d\s]", body):
        line = body.count(b"\n", 0, stray.start())
        raise ValueError(
            f"Line {line} is not a plain list of item numbers. SPMF's sequences and utilities are not read"
        )
    if options not in (Options(), Options("baskets")):
        raise ValueError("An SPMF file holds baskets, so there are no columns and no other layout")
    if not body.strip():
        raise ValueError("The file holds no rows")
    reading = read_basket_lines(body, " ", Options(transaction=False), header=False, numeric=True)
    rows = reading.rows
    if names:
        uses = Counter(names.values())
        unique = {code: name if uses[name] == 1 and name else f"{name} ({code})" for code, name in names.items()}
        rows = rows._replace(
            values=[None if code is None else unique.get(int(code), str(code)) for code in rows.values]
        )
    return reading._replace(rows=rows)


def read_arff(text: bytes, options: Options) -> Reading:
    """Weka's format. It is a table, unless every attribute is a pair such as {0, 1}."""
    import arff

    try:
        parsed = arff.loads(
            re.sub(r"(?im)^(@attribute.*\S)\s+%[^'\"}\n]*$", r"\1", text.decode())
        )  # Its parser trips on comments.
    except arff.ArffException as error:
        raise ValueError(f"This is not a readable ARFF file: {error}") from error
    kinds = dict(parsed["attributes"])
    columns = zip(*parsed["data"], strict=True) if parsed["data"] else [()] * len(kinds)
    table = pa.table(dict(zip(kinds, map(pa.array, columns), strict=True)))
    binary = all(isinstance(kind, list) and set(map(as_flag, kind)) == {True, False} for kind in kinds.values())
    if options.layout is None and not listed(options.item):
        options = replace(options, layout="onehot" if binary else "table")
    return read_frame(Frame(table), options)
