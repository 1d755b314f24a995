"""A first look at transactions."""

from dataclasses import dataclass

import numpy as np

from .encoding import Encoded
from .labels import Label, printable

_QUANTILES = {"min": 0, "25%": 0.25, "median": 0.5, "75%": 0.75, "99%": 0.99, "max": 1}


@dataclass(frozen=True, repr=False)
class Description:
    """The size and shape of transactions.

    Attributes:
        n: The number of transactions.
        n_items: The number of distinct items.
        entries: The sum of the baskets' lengths.
        density: The share of the one-hot matrix that is true.
        lengths: The mean and the quantiles of the baskets' lengths.
        commonest: The commonest items, with their counts.
    """

    n: int
    n_items: int
    entries: int
    density: float
    lengths: dict[str, float]
    commonest: dict[Label, int]

    def __repr__(self) -> str:
        names = [printable(str(label)) for label in self.commonest]
        width, digits = max(map(len, names), default=0), len(f"{self.n:,}")
        return "\n".join(
            [
                f"{self.n:,} transactions, {self.n_items:,} items",
                f"{self.entries:,} entries, density {self.density:.3%}",
                "basket lengths: " + ", ".join(f"{name} {value:g}" for name, value in self.lengths.items()),
                "commonest items:",
                *(
                    f"  {name:<{width}}  {count:>{digits},}  {count / self.n:7.2%}"
                    for name, count in zip(names, self.commonest.values(), strict=True)
                ),
            ]
        )


def describe(data: Encoded, top: int) -> Description:
    """Describe encoded transactions, with their `top` commonest items."""
    n, entries, lengths = len(data.offsets) - 1, len(data.codes), np.diff(data.offsets)
    quantiles = np.quantile(lengths if n else [0], list(_QUANTILES.values()), method="nearest").tolist()
    shape = {"mean": round(entries / max(1, n), 2), **dict(zip(_QUANTILES, quantiles, strict=True))}
    commonest = {
        data.labels[code]: int(data.item_counts[code]) for code in np.argsort(-data.item_counts, kind="stable")[:top]
    }
    return Description(n, len(data.labels), entries, entries / max(1, n * len(data.labels)), shape, commonest)
