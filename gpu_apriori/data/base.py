"""What transactions offer, wherever they are kept."""

from collections.abc import Iterable

from ..runtime.arguments import whole_number
from .description import Description, describe
from .encoding import Encoded
from .labels import Label
from .shards import Shards


class AnyTransactions:
    """Baskets of items, encoded for mining.

    Attributes:
        layout: How the data was read: "baskets", "long", "onehot" or "table".
    """

    encoded: Encoded | Shards

    def __init__(self, encoded: Encoded | Shards, layout: str, notes: Iterable[str] = ()) -> None:
        self.encoded, self.layout, self.notes = encoded, layout, tuple(notes)

    @property
    def items(self) -> list[Label]:
        """The items that occur: integers by value, then strings by code point."""
        return list(self.encoded.labels)

    def describe(self, top: int = 10) -> Description:
        """The size, the density, the basket lengths and the `top` commonest items."""
        data = self.encoded
        return describe(data.labels, data.item_counts, data.length_tallies(), whole_number("top", top, least=0))

    def __len__(self) -> int:
        return self.encoded.n

    def summary(self) -> str:
        """One line on how the data was read."""
        notes = f" ({'; '.join(self.notes)})" if self.notes else ""
        return f"{self.layout} layout, {len(self):,} transactions, {len(self.encoded.labels):,} items{notes}"

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.summary()}>"


class ShardedTransactions(AnyTransactions):
    """Transactions on disk or on a Dask cluster, encoded once. They can be mined and counted on, and keep no ids."""
