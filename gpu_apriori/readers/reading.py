"""`read_transactions`."""

import numpy as np

from ..data.encoding import encode
from ..data.transactions import Transactions
from .ragged import split_cells
from .source import Source, as_utf8, load


def read_transactions(source: Source, *, encoding: str = "utf-8") -> Transactions:
    """Read a basket a line: names between commas, or in a .dat file integers between spaces."""
    data, suffix = load(source)
    rows = split_cells(as_utf8(data, encoding), " " if suffix == ".dat" else ",")
    if suffix == ".dat":
        rows = rows._replace(values=[value and int(value) for value in rows.values])
    encoded = encode(rows)
    return Transactions(encoded._replace(offsets=np.unique(encoded.offsets)))
