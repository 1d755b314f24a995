"""The input of every search."""

from collections.abc import Iterable
from typing import Any, Self

from .baskets import basket_rows
from .encoding import Encoded, encode
from .labels import Label
from .onehot import onehot_rows


class Transactions:
    """Baskets of items, encoded for mining. Build them with a `from_` method or `read_transactions`.

    Items are strings or integers. An item repeated in a basket counts once, and an empty basket is a transaction.
    """

    def __init__(self, encoded: Encoded) -> None:
        self.encoded = encoded

    @classmethod
    def from_baskets(cls, baskets: Any) -> Self:
        """Encode an iterable of baskets, each a collection of items."""
        return cls(encode(basket_rows(baskets)))

    @classmethod
    def from_onehot(cls, matrix: Any, items: Iterable[Any] | None = None) -> Self:
        """Encode a frame or matrix with a row for each transaction and a column for each item."""
        if hasattr(matrix, "columns"):
            matrix, items = matrix.to_numpy(), matrix.columns if items is None else items
        return cls(encode(onehot_rows(matrix, items)))

    @property
    def items(self) -> list[Label]:
        """The items that occur: integers by value, then strings by code point."""
        return list(self.encoded.labels)

    def __len__(self) -> int:
        return len(self.encoded.offsets) - 1

    def __repr__(self) -> str:
        return f"<Transactions: {len(self):,} transactions, {len(self.encoded.labels):,} items>"
