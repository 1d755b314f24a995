"""The input of every search."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa

from ..runtime.archive import write_archive
from ..runtime.arguments import whole_number
from .baskets import basket_rows
from .description import Description, describe
from .encoding import Encoded, encode
from .frame import Frame, is_frame
from .labels import Label
from .layouts import read_frame
from .onehot import onehot_rows
from .options import Bins, Options, Reading, listed
from .selection import rows_with

if TYPE_CHECKING:
    import pandas as pd


class Transactions:
    """Baskets of items, encoded for mining. Build them with a `from_` method or `read_transactions`.

    Items are strings or integers. An item repeated in a basket counts once, and an empty basket is a transaction.
    None and NaN are never items. Frames may be from pandas, Polars, Arrow or cuDF.

    Attributes:
        layout: How the data was read: "baskets", "long", "onehot" or "table".
    """

    def __init__(
        self, encoded: Encoded, layout: str = "baskets", id_table: pa.Table | None = None, notes: Iterable[str] = ()
    ) -> None:
        self.encoded, self.layout, self.id_table, self.notes = encoded, layout, id_table, tuple(notes)

    @classmethod
    def _of(cls, reading: Reading) -> Self:
        return cls(encode(reading.rows), reading.layout, reading.ids, reading.notes)

    @classmethod
    def from_baskets(
        cls, baskets: Any, *, transaction: Any = None, item: Any = None, item_separator: str | None = None
    ) -> Self:
        """Encode an iterable of baskets, or a frame or column with a basket in each row.

        Args:
            baskets: Collections of items; a frame of padded rows; or a column of lists or of delimited text.
            transaction: In a frame, the column of ids, or False if there is none.
            item: In a frame, the column or columns that hold the items.
            item_separator: In a frame, what divides the items of one cell.
        """
        options = Options("baskets", transaction, item, item_separator=item_separator)
        if is_frame(baskets):
            return cls._of(read_frame(Frame(baskets), options))
        if options != Options("baskets"):
            raise ValueError("transaction, item and item_separator apply only to frames and their columns")
        return cls._of(Reading(basket_rows(baskets), "baskets"))

    @classmethod
    def from_long(cls, frame: Any, transaction: Any = None, item: Any = None) -> Self:
        """Encode a frame with a row for each transaction and item, in any order.

        Args:
            frame: The rows. One with an item and no key is refused.
            transaction: The column, or the list of columns, that identifies a transaction.
            item: The column of items.
        """
        return cls._of(read_frame(Frame(frame), Options("long", transaction, item)))

    @classmethod
    def from_onehot(
        cls, matrix: Any, items: Iterable[Any] | None = None, *, transaction: Any = None, ignore: Any = None
    ) -> Self:
        """Encode a row for each transaction and a column for each item. True, or a quantity above zero, is present.

        Args:
            matrix: A frame, a NumPy or CuPy array, or a sparse matrix.
            items: A label for each item's column. The default is a frame's column names, or else positions.
            transaction: In a frame, the column of ids, or False if there is none.
            ignore: In a frame, columns to leave out.
        """
        options = Options("onehot", transaction, ignore=ignore)
        if is_frame(matrix):
            return cls._of(read_frame(Frame(matrix), options, items))
        if options.named:
            raise ValueError("transaction and ignore apply only to frames")
        return cls._of(Reading(onehot_rows(matrix, items), "onehot"))

    @classmethod
    def from_table(
        cls,
        frame: Any,
        *,
        bins: Bins | None = None,
        binning: str = "quantile",
        missing: Any = None,
        transaction: Any = None,
        item: Any = None,
        ignore: Any = None,
    ) -> Self:
        """Encode a frame of attributes. Each value becomes the item "column=value", and a missing one gives no item.

        Args:
            frame: A row for each transaction.
            bins: For numeric columns: a number of bins (4 by default, 0 for none), a list of edges, or a dict of these
                by column, in which the key `...` stands for the other columns.
            binning: "quantile" for bins of about equal counts, or "width" for bins of equal width.
            missing: The values that mean missing, besides None, NaN and empty text. The default is "?".
            transaction: The column of ids, or False if there is none.
            item: The columns to use. The default is all.
            ignore: Columns to leave out.
        """
        options = Options("table", transaction, item, ignore, bins=bins, binning=binning, missing=missing)
        return cls._of(read_frame(Frame(frame), options))

    @property
    def items(self) -> list[Label]:
        """The items that occur: integers by value, then strings by code point."""
        return list(self.encoded.labels)

    @property
    def ids(self) -> pd.Index:
        """Each transaction's key, or its position if the data had no keys."""
        import pandas as pd

        if self.id_table is None:
            return pd.RangeIndex(len(self))
        keys = self.id_table.to_pandas()
        return pd.MultiIndex.from_frame(keys) if keys.shape[1] > 1 else pd.Index(keys.iloc[:, 0])

    def ids_with(self, items: Any) -> pd.Index:
        """The ids of the transactions that hold all of these items."""
        return self.ids[rows_with(self.encoded, listed(items))]

    def describe(self, top: int = 10) -> Description:
        """The size, the density, the basket lengths and the `top` commonest items."""
        return describe(self.encoded, whole_number("top", top, least=0))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `load` opens. The usual suffix is .gpa."""
        arrays = {"offsets": self.encoded.offsets, "codes": self.encoded.codes}
        if self.id_table is not None:
            with pa.ipc.new_stream(packed := pa.BufferOutputStream(), self.id_table.schema) as writer:
                writer.write_table(self.id_table)
            arrays["ids"] = np.frombuffer(packed.getvalue(), np.uint8)
        meta = {"labels": self.encoded.labels, "layout": self.layout, "notes": self.notes}
        write_archive(path, "transactions", meta, arrays)

    def __len__(self) -> int:
        return len(self.encoded.offsets) - 1

    def summary(self) -> str:
        """One line on how the data was read."""
        notes = f" ({'; '.join(self.notes)})" if self.notes else ""
        return f"{self.layout} layout, {len(self):,} transactions, {len(self.encoded.labels):,} items{notes}"

    def __repr__(self) -> str:
        return f"<Transactions: {self.summary()}>"
