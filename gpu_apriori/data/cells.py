"""Arrow columns into codes."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..runtime.arrays import Array, offsets_of
from ..runtime.threads import even_spans, over_spans


def numpy_view(array: pa.Array) -> Array:
    """Integers with no nulls, without the copy or the import of pandas that `to_numpy` may cost."""
    dtype = np.dtype(str(array.type))
    return np.frombuffer(array.buffers()[1] or b"", dtype, len(array), array.offset * dtype.itemsize)


def merge_dictionaries(parts: list[pa.DictionaryArray]) -> tuple[Array, pa.Array]:
    """The codes of the parts, end to end, in one dictionary, in order of first appearance."""
    merged = pc.dictionary_encode(pa.concat_arrays([part.dictionary for part in parts]), "encode")
    new_codes, firsts = numpy_view(merged.indices), offsets_of([len(part.dictionary) for part in parts])
    places = offsets_of(list(map(len, parts)))
    codes = np.empty(places[-1], np.int32)

    def recode(index: int, after: int) -> None:
        out = codes[places[index] : places[after]]
        new_codes[firsts[index] :].take(numpy_view(parts[index].indices), out=out, mode="clip")

    over_spans(recode, [(index, index + 1) for index in range(len(parts))])
    return codes, merged.dictionary


def encode_column(column: Any) -> tuple[Array, pa.Array]:
    """A code for each cell of an Arrow column, and the distinct values, null among them, that the codes stand for."""
    column = column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)

    def encode(start: int, stop: int) -> pa.DictionaryArray:
        return pc.dictionary_encode(column[start:stop], "encode").combine_chunks()

    if len(column) == 0 or pa.types.is_null(column.type):
        return np.zeros(len(column), np.int32), pa.nulls(min(1, len(column)))
    return merge_dictionaries(over_spans(encode, even_spans(0, len(column), 1 << 17)))
