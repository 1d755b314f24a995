"""Text whose lines have any number of cells."""

import csv
import io
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.cells import merge_dictionaries
from ..data.rows import RawRows
from ..runtime.arrays import Array, offsets_of
from ..runtime.arrow import numpy_view
from ..runtime.threads import in_order

_BLOCK_BYTES = 1 << 20
_BLOCK_ROWS = 1 << 14


def csv_rows(text: bytes, separator: str) -> Iterator[list[str]]:
    """The cells of each line, with quotes understood."""
    lines = io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        yield from reader
    except csv.Error as error:
        raise ValueError(f"Line {reader.line_num} has a stray or unclosed quote ({error})") from error


def _blocks(text: bytes) -> Iterator[pa.Array]:
    """Whole lines, about a block at a time, each block as one Arrow string."""
    start = 0
    while start <= len(text):
        stop = text.find(b"\n", start + _BLOCK_BYTES)
        stop = len(text) if stop < 0 else stop
        offsets = pa.py_buffer(np.array([0, stop - start], np.int32))
        yield pa.StringArray.from_buffers(1, offsets, pa.py_buffer(memoryview(text)[start:stop]))
        start = stop + 1


def _encode(rows: pa.ListArray) -> tuple[Array, pa.DictionaryArray]:
    return np.diff(numpy_view(rows.offsets)), pc.dictionary_encode(rows.values)


def split_cells(text: bytes, separator: str) -> RawRows:
    """A row for each line. Cells lose the spaces around them, and empty ones are None. " " is any run of blanks."""

    def split(block: pa.Array) -> tuple[Array, pa.DictionaryArray]:
        lines = pc.split_pattern(block, "\n").values
        return _encode(pc.ascii_split_whitespace(lines) if separator == " " else pc.split_pattern(lines, separator))

    if b'"' in text:  # Arrow's CSV parser takes only rows of one length.
        rows = csv_rows(text, separator)
        blocks = iter(lambda: list(islice(rows, _BLOCK_ROWS)), [])
        parts = [_encode(pa.array(block, pa.list_(pa.string()))) for block in blocks]
    else:
        parts = list(in_order(split, _blocks(text)))
    cells = merge_dictionaries([encoded for _, encoded in parts], trim=True)
    offsets = offsets_of(np.concatenate([lengths for lengths, _ in parts]))
    return RawRows(offsets, cells.codes, cells.labels())
