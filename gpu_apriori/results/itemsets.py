"""The result of a search."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ..output import frames
from ..runtime.arguments import optional_whole_number, share
from ..runtime.arrays import Array
from ..runtime.threads import fixed_spans, over_spans
from ..search.genrules import RuleSearch
from ..search.lattice import SMALLER_SEARCH
from ..search.spelling import Speller
from .base import WRITE_BATCH_ROWS, Result, Settings
from .rule_sources import RuleSource
from .rules import Rules, RuleSettings

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa


class Itemsets(Result):
    """Frequent itemsets with their counts: shortest first, each with its items in label order."""

    def __init__(self, speller: Speller, settings: Settings, chosen: Array | None = None) -> None:
        super().__init__(speller, settings)
        self._chosen = chosen  # None stands for the whole lattice.

    def __len__(self) -> int:
        return len(self._lattice) - 1 if self._chosen is None else len(self._chosen)

    def _select(self, rows: slice | Array) -> Self:
        if self._chosen is not None:
            chosen = np.ascontiguousarray(self._chosen[rows])
        elif isinstance(rows, slice):
            chosen = np.arange(*rows.indices(len(self)), dtype=np.int32) + 1
        else:
            chosen = np.arange(1, len(self._lattice), dtype=np.int32)[rows]
        return type(self)(self._speller, self._settings, chosen)

    def summary(self) -> str:
        return f"{len(self):,} itemsets from {self._describe_search()}"

    def _columns(self) -> frames.Columns:
        lattice, chosen, speller = self._lattice, self._chosen, self._speller
        needed = len(self) * (20 + speller.dtype.itemsize * speller.n_members // len(lattice))
        lattice.budget().require(needed, f"A frame of {len(self):,} itemsets", SMALLER_SEARCH)
        origins = lattice.origin[1:] if chosen is None else lattice.origin[chosen]
        counts, supports, node_counts = np.empty(len(self), np.int64), np.empty(len(self)), lattice.trie.nodes.counts

        def fill(start: int, stop: int) -> None:
            node_counts.take(origins[start:stop], out=counts[start:stop], mode="clip")
            np.divide(counts[start:stop], lattice.n, out=supports[start:stop])

        over_spans(fill, fixed_spans(0, len(self), 1 << 17))
        lists = speller.everything() if chosen is None else speller.these(chosen)
        return {"itemset": lists, "count": counts, "support": supports}

    def to_pandas(self) -> pd.DataFrame:
        """A frame with the columns itemset, count and support."""
        return frames.to_pandas(self._columns())

    def to_arrow(self) -> pa.Table:
        """`to_pandas`, as an Arrow table."""
        return frames.to_arrow(self._columns())

    def to_polars(self) -> Any:
        """`to_pandas`, as a Polars frame."""
        return frames.to_polars(self._columns())

    def write(self, path: str | os.PathLike[str]) -> int:
        """Write the columns of `to_pandas` as .csv, .jsonl, .parquet or .xlsx, and return the number of rows."""
        from ..output.writers import write

        spans = fixed_spans(0, max(1, len(self)), WRITE_BATCH_ROWS)
        return write((self[start:stop]._columns() for start, stop in spans), path, lambda most: len(self) > most)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `load` opens. The usual suffix is .gpa."""
        self._save(path, "itemsets", {}, {} if self._chosen is None else {"rows": self._chosen})

    def rules(self, min_confidence: float = 0.5, *, max_consequent_len: int | None = None) -> Rules:
        """Every rule X -> Y whose items are one of these itemsets and whose confidence reaches `min_confidence`.

        Args:
            min_confidence: The least share of the transactions with X that also hold Y, from 0 to 1, inclusive.
            max_consequent_len: The most items in Y. None allows any number.
        """
        confidence = share("min_confidence", min_confidence, zero_allowed=True, above_one="Write 50% as 0.5")
        longest = optional_whole_number("max_consequent_len", max_consequent_len)
        itemsets = None if self._chosen is None else np.unique(self._chosen)
        search = RuleSearch(self._lattice, confidence, longest)
        source = RuleSource(list(search.batches(itemsets)), search.make, search.count, search.write)
        return Rules(self._speller, self._settings, RuleSettings(confidence, longest), source)
