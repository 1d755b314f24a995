"""One-hot matrices into raw rows: a cell above zero means that the transaction holds the column's item."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..runtime.arrays import Array, array_module, offsets_of, to_host
from ..runtime.threads import fixed_spans, over_spans
from .labels import Label
from .rows import RawRows, group_by_row

_HOST_BLOCK_CELLS = 1 << 20
_DEVICE_BLOCK_CELLS = 1 << 27


def is_sparse(matrix: Any) -> bool:
    """Whether this is a sparse matrix of SciPy's or CuPy's."""
    return hasattr(matrix, "tocsr")


def only_zeros_and_ones(matrix: Any) -> bool:
    """Whether a dense matrix holds nothing but truth values, 0, 1 and NaN."""
    if matrix.dtype.kind == "f":
        return bool(((matrix == 0) | (matrix == 1) | array_module(matrix).isnan(matrix)).all())
    if matrix.dtype.kind in "iu":
        return matrix.size == 0 or bool(matrix.min() >= 0 and matrix.max() <= 1)
    return matrix.dtype.kind == "b"


def column_labels(items: Iterable[Any] | None, width: int) -> list[Label]:
    """A label for each column: strings and integers as they are, anything else as text."""
    if items is None:
        return list(range(width))
    labels = [int(item) if type(item) is int or isinstance(item, np.integer) else str(item) for item in items]
    if len(labels) != width:
        raise ValueError(f"items must name each of the {width} columns; got {len(labels)} names")
    if len(set(labels)) < width:
        raise ValueError(f"Each column needs a name of its own; {Counter(labels).most_common(1)[0][0]!r} is repeated")
    return labels


def _dense_rows(matrix: Any) -> tuple[Array, Array]:
    xp = array_module(matrix)
    height, width = matrix.shape
    by_column = matrix.strides[0] < matrix.strides[1]

    def scan(start: int, stop: int) -> tuple[Array, Array]:
        block = matrix[start:stop].T if by_column else matrix[start:stop]
        cells = to_host(xp.flatnonzero(block if block.dtype == bool else block > 0).astype(np.int32))
        major = cells // block.shape[1]
        minor = cells - major * block.shape[1]
        offsets, codes = group_by_row(*((minor, major) if by_column else (major, minor)), stop - start)
        return np.diff(offsets), codes

    if matrix.size == 0:
        return np.zeros(height + 1, np.int64), np.empty(0, np.int32)
    block_rows = max(1, (_HOST_BLOCK_CELLS if xp is np else _DEVICE_BLOCK_CELLS) // width)
    spans = fixed_spans(0, height, block_rows)
    # CuPy's current device and stream belong to the calling thread.
    lengths, codes = zip(*(over_spans(scan, spans) if xp is np else [scan(*span) for span in spans]), strict=True)
    return offsets_of(np.concatenate(lengths)), np.concatenate(codes)


def _sparse_rows(matrix: Any) -> tuple[Array, Array]:
    rows = matrix.tocsr()
    offsets, codes, present = map(
        to_host, (rows.indptr, rows.indices, rows.data if rows.dtype == bool else rows.data > 0)
    )
    # SciPy does not check these when it is handed them, and compiled loops trust them.
    if len(codes) and (codes.view(f"u{codes.itemsize}").max() >= matrix.shape[1] or (offsets[1:] < offsets[:-1]).any()):
        raise ValueError("This sparse matrix is malformed: its indices or its indptr do not fit its shape")
    return (offsets, codes) if present.all() else (offsets_of(present)[offsets], codes[present])


def onehot_rows(matrix: Any, items: Iterable[Any] | None) -> RawRows:
    """Raw rows from a NumPy, CuPy or sparse matrix, or from nested lists."""
    if not is_sparse(matrix):
        matrix = array_module(matrix).asarray(matrix)
    if matrix.ndim != 2:
        raise ValueError(f"A one-hot matrix must have two dimensions; got the shape {matrix.shape}")
    if matrix.dtype.kind not in "biuf":
        raise ValueError(f"A one-hot matrix must hold booleans or numbers; got {matrix.dtype}")
    labels = column_labels(items, matrix.shape[1])
    return RawRows(*(_sparse_rows if is_sparse(matrix) else _dense_rows)(matrix), labels)
