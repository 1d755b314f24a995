"""Data passed straight to `apriori`, which takes it only where its layout is beyond doubt."""

import os
from typing import Any

from ..runtime.arrays import array_module
from .onehot import is_sparse
from .transactions import Transactions

_CONSTRUCTORS = "Transactions.from_onehot, from_baskets, from_long or from_table"


def _only_zeros_and_ones(matrix: Any) -> bool:
    if matrix.dtype.kind not in "iuf":
        return matrix.dtype.kind == "b"
    return bool(((matrix == 0) | (matrix == 1) | array_module(matrix).isnan(matrix)).all())


def as_transactions(data: Any) -> Transactions:
    """`data` itself, or its one sensible reading."""
    if isinstance(data, Transactions):
        return data
    if isinstance(data, str | os.PathLike):
        raise ValueError(f"To mine a file, pass read_transactions({str(data)!r})")
    if is_sparse(data):
        return Transactions.from_onehot(data)
    if getattr(data, "ndim", 1) == 2:
        if not _only_zeros_and_ones(data.to_numpy() if hasattr(data, "columns") else data):
            raise ValueError(f"This table is not all True/False or 0/1, so say how to read it: use {_CONSTRUCTORS}")
        return Transactions.from_onehot(data)
    transactions = Transactions.from_baskets(data)
    if transactions.items == [0, 1] and isinstance(data, list | tuple) and len(set(map(len, data))) == 1:
        raise ValueError(f"Equal rows of 0 and 1 could be one-hot or baskets of two items: use {_CONSTRUCTORS}")
    return transactions
