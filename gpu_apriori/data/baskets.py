"""Python collections of baskets into raw rows, with every loop over items inside the interpreter's C code."""

import array
import operator
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import reduce
from itertools import count
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..runtime.arrays import Array, offsets_of
from ..runtime.arrow import arrow_texts
from ..runtime.threads import fixed_spans, in_order, spans_between
from .cells import merge_dictionaries
from .encoding import RawRows
from .labels import as_label, as_labels

_CHUNK_ITEMS = 1 << 14
_LARGEST_DIRECT_CODE = 1 << 22
_PLAIN_COLLECTIONS = {list, tuple, set, frozenset}


def _checked(position: int, basket: Any) -> list[Any]:
    if isinstance(basket, str | bytes | Mapping) or not isinstance(basket, Iterable):
        raise ValueError(
            f"Each basket must be a collection of items, such as ['milk', 'tea']; "
            f"basket {position} is the {type(basket).__name__} {basket!r:.60}"
        )
    return basket.tolist() if hasattr(basket, "tolist") else list(basket)


def _chunks(baskets: list[Any], offsets: Array, size: int = _CHUNK_ITEMS) -> Iterator[tuple[slice, list[Any]]]:
    """The items a cacheful at a time, with their place among all items."""
    cuts = [start for start, _ in fixed_spans(0, int(offsets[-1]), size)]
    for start, stop in spans_between(np.searchsorted(offsets, cuts), len(baskets)):
        if offsets[start] < offsets[stop]:
            yield slice(offsets[start], offsets[stop]), reduce(operator.iadd, baskets[start:stop], [])


def _small_integers(baskets: list[Any], offsets: Array, codes: Array) -> range:
    """Let small natural numbers be their own codes. Anything else raises TypeError or OverflowError."""
    largest = 0
    for place, items in _chunks(baskets, offsets):
        numbers = np.frombuffer(array.array("Q", items), np.uint64)
        largest = max(largest, int(numbers.max()))
        if largest > _LARGEST_DIRECT_CODE:
            raise OverflowError
        as_labels(list(map(items.__getitem__, np.flatnonzero(numbers < 2).tolist())))  # True is not the item 1.
        codes[place] = numbers
    return range(largest + 1)


def _strings(baskets: list[Any], offsets: Array) -> RawRows:
    """Join strings here, and let other threads split and hash them. Anything else raises TypeError or ValueError."""

    def encode(joined: pa.Array) -> pa.DictionaryArray:
        return pc.dictionary_encode(pc.split_pattern(joined, "\0").values)

    texts = (arrow_texts(["\0".join(items)]) for _, items in _chunks(baskets, offsets, 4 * _CHUNK_ITEMS))
    cells = merge_dictionaries(list(in_order(encode, texts, ahead=2)))
    if len(cells.codes) != offsets[-1]:
        raise ValueError("an item holds the joining character")
    return RawRows(offsets, cells.codes, [label or "" for label in cells.labels()])


def _any_labels(baskets: list[Any], offsets: Array, codes: Array) -> list[Any]:
    code_of: dict[Any, int] = defaultdict(count().__next__)
    for place, items in _chunks(baskets, offsets):
        try:
            codes[place] = array.array("I", operator.itemgetter(*items, items[0])(code_of))[:-1]
        except TypeError:
            for item in items:
                as_label(item)  # Names the item that cannot be hashed.
            raise
    return list(code_of)


def basket_rows(baskets: Any) -> RawRows:
    """Raw rows from any iterable of collections of items."""
    if isinstance(baskets, str | bytes | Mapping) or not isinstance(baskets, Iterable):
        raise ValueError(f"baskets must be a collection of baskets; got a {type(baskets).__name__}")
    rows = baskets.tolist() if isinstance(baskets, np.ndarray) else list(baskets)
    if not set(map(type, rows)) <= _PLAIN_COLLECTIONS:
        rows = [_checked(position, basket) for position, basket in enumerate(rows)]
    offsets = offsets_of(np.frombuffer(array.array("Q", list(map(len, rows))), np.int64))
    codes = np.empty(offsets[-1], np.int32)
    with suppress(TypeError, OverflowError):
        return RawRows(offsets, codes, _small_integers(rows, offsets, codes))
    with suppress(TypeError, ValueError):
        return _strings(rows, offsets)
    return RawRows(offsets, codes, _any_labels(rows, offsets, codes))
