"""Association rules."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Self

from ..output import frames
from ..runtime.arrays import Array, offsets_of
from ..runtime.progress import progress
from ..runtime.threads import fixed_spans, in_order, over_spans
from ..search.genrules import RULE_BYTES, RuleArrays, RuleSearch
from ..search.spelling import Speller
from .base import WRITE_BATCH_ROWS, Result, Settings

if TYPE_CHECKING:
    import pandas as pd

_FEWER_RULES = "Raise min_confidence or min_support, or set max_consequent_len."


class Rules(Result):
    """Rules X -> Y, in the order of their itemsets."""

    def __init__(
        self, speller: Speller, settings: Settings, arrays: RuleArrays, min_confidence: float, longest: int | None
    ) -> None:
        super().__init__(speller, settings)
        self._arrays, self.min_confidence, self.max_consequent_len = arrays, min_confidence, longest

    def __len__(self) -> int:
        return len(self._arrays.counts)

    def _select(self, rows: slice | Array) -> Self:
        arrays = self._arrays.select(rows)
        return type(self)(self._speller, self._settings, arrays, self.min_confidence, self.max_consequent_len)

    def summary(self) -> str:
        return f"{len(self):,} rules at min_confidence={self.min_confidence:.6g} from {self._describe_search()}"

    def _columns(self) -> frames.Columns:
        lattice, (antecedents, consequents, counts) = self._lattice, self._arrays
        lattice.budget().require(64 * len(self), f"A frame of {len(self):,} rules", _FEWER_RULES)
        n_x, n_y = lattice.counts[antecedents], lattice.counts[consequents]
        return {
            "antecedent": self._speller.these(antecedents),
            "consequent": self._speller.these(consequents),
            "count": counts.copy(),
            "support": counts / self.n,
            "confidence": counts / n_x,
            "lift": counts * float(self.n) / (n_x * n_y.astype(float)),
        }

    def to_pandas(self) -> pd.DataFrame:
        """A frame with the columns antecedent, consequent, count, support, confidence and lift."""
        return frames.to_pandas(self._columns())

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the columns of `to_pandas` as CSV."""
        from ..output.writers import write

        spans = fixed_spans(0, max(1, len(self)), WRITE_BATCH_ROWS)
        write((self[start:stop]._columns() for start, stop in spans), path)


def find_rules(
    speller: Speller, settings: Settings, itemsets: Array | None, min_confidence: float, longest: int | None
) -> Rules:
    """Run genrules twice: once to size the result, and once to fill it."""
    with progress("Rules") as report:
        search, budget = RuleSearch(speller.lattice, min_confidence, longest), speller.lattice.budget()
        batches, lengths, total = list(search.batches(itemsets)), [], 0
        for length in in_order(search.count, batches):
            lengths.append(length)
            total += length
            budget.require(RULE_BYTES * total, f"At least {total:,} rules", _FEWER_RULES)
            report(f"Rules: {total:,} so far")
        arrays, offsets = RuleArrays.empty(total), offsets_of(lengths)
        over_spans(
            lambda at, after: search.write(batches[at], arrays.select(slice(offsets[at], offsets[after]))),
            [(at, at + 1) for at, length in enumerate(lengths) if length],
        )
    return Rules(speller, settings, arrays, min_confidence, longest)
