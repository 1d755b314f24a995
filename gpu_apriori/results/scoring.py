"""Measures of rules that are numbers in a lattice."""

import time
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

import numpy as np

from ..measures.evaluation import evaluate
from ..measures.registry import Score
from ..measures.table import Table, parameters
from ..runtime.arrays import Array, to_host
from ..runtime.threads import fixed_spans
from ..search.genrules import RuleArrays
from ..search.lattice import Lattice
from ..search.subrules import best_subrule_confidence

TRIAL_RULES = 1 << 20


def needs_subrules(wanted: Sequence[Score]) -> bool:
    """Whether a score compares rules with their sub-rules, which costs least when done for all rules at once."""
    return any("best_k" in parameters(each.measure.formula) for each in wanted)


class Scorer(NamedTuple):
    """What measures may need beyond a rule's own count."""

    lattice: Lattice
    min_support: float
    min_confidence: float
    negative: bool = False

    def columns(self, rules: RuleArrays, wanted: Sequence[Score], xp: ModuleType = np) -> list[Array]:
        """An array of `xp` for each score."""
        n, counts = xp.asarray(float(self.lattice.n)), self.lattice.counts
        thresholds = {"min_support": self.min_support, "min_confidence": self.min_confidence}
        best = None
        if needs_subrules(wanted):
            if self.negative:
                raise ValueError("Negative rules have no improvement, boost or LIC, and none of them is redundant")
            best = best_subrule_confidence(self.lattice, rules)

        def table_of(start: int, stop: int) -> Table:
            part = rules.select(slice(start, stop))
            columns = counts.take(part.antecedents), counts.take(part.consequents), part.counts
            n_x, n_y, a = (xp.asarray(column).astype(np.float64) for column in columns)
            context = thresholds if best is None else thresholds | {"best_k": xp.asarray(best[start:stop])}
            return Table(n=n, n_x=n_x, n_y=n_y, a=a, largest_n=self.lattice.n, **context)

        return evaluate(wanted, len(rules.counts), table_of, xp)

    def columns_where_faster(self, rules: RuleArrays, wanted: Sequence[Score]) -> list[Array]:
        """`columns`, on the GPU if a trial shows that to be faster, transfers included. CUDA must be able to run."""
        if len(rules.counts) < 8 * TRIAL_RULES:
            return self.columns(rules, wanted)
        cupy = import_module("cupy")

        def on(xp: ModuleType, start: int, stop: int) -> list[Array]:
            return list(map(to_host, self.columns(rules.select(slice(start, stop)), wanted, xp)))

        def seconds(xp: ModuleType) -> float:
            on(xp, 0, 2)  # CuPy compiles each operation on its first use.
            start = time.perf_counter()
            on(xp, 0, TRIAL_RULES)
            return time.perf_counter() - start

        if seconds(np) <= seconds(cupy):
            return self.columns(rules, wanted)
        outs = [np.empty(len(rules.counts)) for _ in wanted]
        for start, stop in fixed_spans(0, len(rules.counts), 4 * TRIAL_RULES):
            for out, values in zip(outs, on(cupy, start, stop), strict=True):
                out[start:stop] = values
        return outs
