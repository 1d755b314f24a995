"""Association rules."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ..measures.measure import Measure
from ..measures.registry import Names, Score, score, scores
from ..output import frames
from ..runtime.arguments import whole_number
from ..runtime.arrays import Array
from ..search.genrules import RULE_BYTES, RuleArrays
from ..search.spelling import Speller
from .base import WRITE_BATCH_ROWS, Result, Settings
from .rule_sources import RuleSource, in_batches, joined
from .scoring import Scorer, best_first, parse_conditions

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

_COUNTED_FOR_A_SUMMARY = 300_000_000
DEFAULT_MEASURES = ("lift",)


@dataclass(frozen=True)
class RuleSettings:
    """How rules were made, and what has been done to them since."""

    min_confidence: float
    max_consequent_len: int | None
    steps: tuple[str, ...] = ()


def _wanted(measures: Names, normalized: Names, strict: bool) -> dict[str, Score]:
    wanted = scores(["support", "confidence"]) | scores(measures, False, strict) | scores(normalized, True, strict)
    wanted.pop("count", None)
    return wanted


class Rules(Result):
    """Rules X -> Y, in the order of their itemsets until they are sorted.

    Wherever a measure is named, "NAME_norm" means its normalized form, and `strict` is that of `measures.normalize`.
    """

    def __init__(self, speller: Speller, settings: Settings, making: RuleSettings, source: RuleSource) -> None:
        super().__init__(speller, settings)
        self._making, self._source = making, source

    @property
    def min_confidence(self) -> float:
        """The least confidence of a rule."""
        return self._making.min_confidence

    @property
    def max_consequent_len(self) -> int | None:
        """The most items that a consequent was allowed."""
        return self._making.max_consequent_len

    def __len__(self) -> int:
        return self._source.count()

    def __bool__(self) -> bool:
        return self._source.count(0) > 0

    def summary(self) -> str:
        total = self._source.count(_COUNTED_FOR_A_SUMMARY)
        size = f"{total:,}" if total <= _COUNTED_FOR_A_SUMMARY else f"over {_COUNTED_FOR_A_SUMMARY:,}"
        made = f"{size} rules at min_confidence={self.min_confidence:.6g} from {self._describe_search()}"
        return "; ".join([made, *self._making.steps])

    def _arrays(self) -> RuleArrays:
        return self._source.arrays(self._lattice.budget())

    def _derive(self, rules: RuleSource | RuleArrays, *step: str) -> Self:
        source = rules if isinstance(rules, RuleSource) else RuleSource.of(rules)
        return type(self)(self._speller, self._settings, replace(self._making, steps=self._making.steps + step), source)

    def _select(self, rows: slice | Array) -> Self:
        leading = isinstance(rows, slice) and rows == slice(rows.stop) and rows.stop is not None and rows.stop >= 0
        if isinstance(rows, slice) and leading and self._source.held is None:
            return self._derive(self._source.first(rows.stop))
        return self._derive(self._arrays().select(rows))

    def _keep(self, mask_of: Callable[[RuleArrays], Array], step: str) -> Self:
        return self._derive(self._source.filtered(mask_of), step)

    @property
    def _scorer(self) -> Scorer:
        return Scorer(self._lattice, self.min_support, self.min_confidence)

    def _score(self, rules: RuleArrays, wanted: Score) -> Array:
        return self._scorer.columns(rules, [wanted])[0]

    def measure(self, name: str | Measure, *, strict: bool = False) -> Array:
        """One measure of every rule, as a NumPy array."""
        wanted = score(name, strict=strict)
        self._source.require(self._lattice.budget(), RULE_BYTES + 8, "Scoring")
        return self._score(self._arrays(), wanted)

    def filter(self, *conditions: str, strict: bool = False) -> Self:
        """The rules that meet every condition, such as "lift > 1.2" or "sebag_norm >= 0.5". NaN meets only `!=`."""
        parsed = parse_conditions(conditions, strict)

        def passes(part: RuleArrays) -> Array:
            columns = self._scorer.columns(part, [each.score for each in parsed])
            return np.all([each.compare(values, each.bound) for each, values in zip(parsed, columns, strict=True)], 0)

        return self._keep(passes, f"where {' and '.join(conditions)}") if parsed else self

    def sort(self, by: str | Measure = "lift", *, ascending: bool = False, strict: bool = False) -> Self:
        """The rules by a measure, largest first. NaN comes last, and ties keep their order."""
        self._source.require(self._lattice.budget(), 2 * RULE_BYTES + 28, "Sorting")
        return self._derive(self._arrays().select(best_first(self.measure(by, strict=strict), ascending)))

    def top(self, n: int, by: str | Measure = "lift", *, ascending: bool = False, strict: bool = False) -> Self:
        """The first `n` rules of `sort`, without sorting or holding the others."""
        length, wanted = whole_number("n", n), score(by, strict=strict)

        def best(part: RuleArrays) -> RuleArrays:
            return part.select(best_first(self._score(part, wanted), ascending, length))

        leaders = RuleArrays.empty(0)
        for contenders in in_batches(self._source.map(best), max(length, WRITE_BATCH_ROWS)):
            leaders = best(joined([leaders, contenders]))
        return self._derive(leaders, f"top {length:,} by {getattr(by, 'name', by)}")

    def batches(self, size: int = WRITE_BATCH_ROWS) -> Iterator[Self]:
        """The rules, `size` at a time, in constant memory however many there are."""
        return map(self._derive, in_batches(self._source.parts(), whole_number("size", size)))

    def _columns(
        self, measures: Names = DEFAULT_MEASURES, normalized: Names = (), strict: bool = False
    ) -> frames.Columns:
        wanted, lattice, speller = _wanted(measures, normalized, strict), self._lattice, self._speller
        row_bytes = RULE_BYTES + 16 + 8 * len(wanted) + lattice.depth * speller.dtype.itemsize
        self._source.require(lattice.budget(), row_bytes, "A frame of")
        rules = self._arrays()
        score_all = self._scorer.columns_where_faster if self.backend == "cuda" else self._scorer.columns
        values = score_all(rules, list(wanted.values()))
        sides = {"antecedent": speller.these(rules.antecedents), "consequent": speller.these(rules.consequents)}
        return sides | {"count": rules.counts.copy()} | dict(zip(wanted, values, strict=True))

    def to_pandas(
        self, measures: Names = DEFAULT_MEASURES, normalized: Names = (), *, strict: bool = False
    ) -> pd.DataFrame:
        """A frame with the columns antecedent, consequent, count, support and confidence, and the measures.

        Args:
            measures: The raw measures to add.
            normalized: The normalized measures to add, each as the column NAME_norm.
            strict: Whether to rescale the weak measures.
        """
        return frames.to_pandas(self._columns(measures, normalized, strict))

    def to_arrow(self, measures: Names = DEFAULT_MEASURES, normalized: Names = (), *, strict: bool = False) -> pa.Table:
        """`to_pandas`, as an Arrow table."""
        return frames.to_arrow(self._columns(measures, normalized, strict))

    def to_polars(self, measures: Names = DEFAULT_MEASURES, normalized: Names = (), *, strict: bool = False) -> Any:
        """`to_pandas`, as a Polars frame."""
        return frames.to_polars(self._columns(measures, normalized, strict))

    def write(
        self,
        path: str | os.PathLike[str],
        measures: Names = DEFAULT_MEASURES,
        normalized: Names = (),
        *,
        strict: bool = False,
    ) -> int:
        """Write the columns of `to_pandas` as .csv, .jsonl, .parquet or .xlsx, and return the number of rows."""
        from ..output.writers import write

        batches = chain([self[:0]], self.batches())
        columns = (batch._columns(measures, normalized, strict) for batch in batches)
        return write(columns, path, lambda most: self._source.count(most) > most)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `load` opens. The usual suffix is .gpa."""
        arrays = dict(zip(("antecedent", "consequent", "rule_count"), self._arrays(), strict=True))
        self._save(path, "rules", {"rule_settings": asdict(self._making)}, arrays)
