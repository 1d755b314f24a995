"""The map to -1 at incompatibility, 0 at independence and +1 at implication. docs/normalization.md derives it."""

from typing import Any, NamedTuple

import numpy as np

from .measure import Measure, Unfolding
from .table import Table, parameters

_ROUNDED_ZERO = 1e-12
"""The homography jumps where the value at independence is 0, which a logarithm may round to 1e-16."""


class Branch(NamedTuple):
    """How a measure runs from independence to the anchor of one branch.

    Attributes:
        ind: Its value at independence.
        direction: +1 if it rises towards the anchor, -1 if it falls.
        span: Its distance from `ind` to the anchor, which may be infinite.
        half: For an infinite span, the distance that maps to one half.
        early: Whether the last possible table already has the anchor's value.
    """

    ind: Any
    direction: Any
    span: Any
    half: Any
    early: Any


def _ends(table: Table, right: Any) -> tuple[Any, Any, Any]:
    """The `a` of a branch's anchor, that of its last possible table, and that table's |M_GK|."""
    n_x, n_y, not_x, not_y = (table[name] for name in ("n_x", "n_y", "not_x", "not_y"))
    goal = np.where(right, n_x, 0.0)
    edge = np.minimum(np.maximum(goal, n_x - not_y), n_y)
    return goal, edge, np.minimum(1, not_x / n_x * np.where(right, n_y / not_y, not_y / n_y))


def branch_of(measure: Measure, table: Table, right: Any) -> Branch:
    """The right branch where `right` holds, and the left one elsewhere."""
    goal, edge, reach = _ends(table, right)
    ind, at_goal, at_edge = (
        t.apply(measure.formula) for t in (table.at_independence(), table.at(goal), table.at(edge))
    )
    direction = np.sign(at_edge - ind)
    # Past the last possible table a formula may cross a singularity. The line through that table then stands in.
    sound = direction * at_goal >= direction * at_edge
    span = direction * np.where(sound, at_goal - ind, (at_edge - ind) / reach)
    half = np.where(direction * ind > _ROUNDED_ZERO, direction * ind, 1.0)
    return Branch(ind, direction, span, half, np.isinf(at_edge) | (at_edge == at_goal))


def general_rule(measure: Measure, table: Table, strict: bool = False) -> Any:
    """Affine towards a finite anchor, homographic towards an infinite one. It is meaningless at independence."""
    branch = branch_of(measure, table, table["right"])
    travelled = branch.direction * (table.apply(measure.formula) - branch.ind)
    size = np.where(np.isinf(branch.span), 1 / (1 + branch.half / travelled), travelled / branch.span)
    if strict:
        size = np.where(branch.early, size * _ends(table, table["right"])[2], size)
    return np.where(np.isfinite(branch.ind), np.sign(table["D"]) * size, np.nan)


def _unfolded(unfolding: Unfolding, table: Table) -> Any:
    """The distance that the measure has travelled from independence, over the distance to the anchor."""
    shape, lift = unfolding.shape, table["lift"]
    here = shape(lift)
    descent = here / (2 * float(shape(unfolding.trough)))
    left = np.where(lift >= unfolding.trough, -descent, descent - 1)
    return np.where(table["right"], here / shape(table["n"] / table["n_y"]), left)


def _fixed_points(table: Table) -> list[tuple[Any, float]]:
    """The rows whose value the definition fixes, for every measure. Later entries overrule earlier ones."""
    if "fixed points" not in table:
        degenerate = (table["n_x"] == 0) | (table["n_y"] == 0) | (table["not_y"] == 0)
        masks = [(table["b"] == 0, 1.0), (table["a"] == 0, -1.0), (table["D"] == 0, 0.0), (degenerate, np.nan)]
        table["fixed points"] = [(np.flatnonzero(mask), value) for mask, value in masks]
    return table["fixed points"]


def normalize_into(out: Any, measure: Measure, table: Table, strict: bool) -> None:
    """Write the normalized measure of a table whose n_x, n_y and a have the shape of `out`."""
    if measure.unfolding:
        values = _unfolded(measure.unfolding, table)
    elif measure.closed_form is None:
        values = general_rule(measure, table, strict)
    else:
        needs_raw = "mu" in parameters(measure.closed_form)
        values = table.apply(measure.closed_form, mu=table.apply(measure.formula) if needs_raw else None)
        if strict and measure.weak:
            values = values * _ends(table, table["right"])[2]
    np.clip(values, -1.0, 1.0, out=out)
    for rows, value in _fixed_points(table):
        out[rows] = value
    if measure.defined:
        out[~table.apply(measure.defined) & (table["D"] != 0)] = np.nan
