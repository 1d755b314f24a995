"""How a measure is normalized for given margins, in the paper's terms."""

from dataclasses import dataclass

import numpy as np

from ..runtime.arguments import whole_number
from .measure import CLASSES, Measure
from .normalization import Branch, branch_of
from .registry import get
from .table import Table


@dataclass(frozen=True)
class Piece:
    """N = x * mu + y if `m` is None, and N = x / (mu + m) + y otherwise."""

    x: float
    y: float
    m: float | None = None

    def __call__(self, mu: float) -> float:
        return self.x * mu + self.y if self.m is None else self.x / (mu + self.m) + self.y

    def __str__(self) -> str:
        def added(term: float) -> str:
            return f" {'-' if term < 0 else '+'} {abs(term):.6g}" if term else ""

        scaled = " * mu" if self.m is None else f" / (mu{added(self.m)})" if self.m else " / mu"
        return f"N = {self.x:.6g}{scaled}{added(self.y)}"


@dataclass(frozen=True, repr=False)
class Explanation:
    """The normalization of one measure for one pair of margins.

    Attributes:
        name: The measure.
        margins: n, n_x and n_y.
        inc: The reference value at incompatibility.
        ind: That at independence.
        imp: That at implication.
        kind: The class for these margins: A, R, L, B or U.
        proposition: The case of the paper that applies.
        right: The map of rules above independence.
        left: The map of rules below it. For the class U it holds down to the trough.
        beyond_trough: For the class U, the map from the trough to incompatibility.
        notes: Where these margins or this measure depart from the plain case.
    """

    name: str
    margins: tuple[int, int, int]
    inc: float
    ind: float
    imp: float
    kind: str
    proposition: str
    right: Piece
    left: Piece
    beyond_trough: Piece | None
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        lines = [
            "{} for n={}, n_x={}, n_y={}".format(self.name, *self.margins),
            f"  references:   {self.inc:.6g} at incompatibility, {self.ind:.6g} at independence, "
            f"{self.imp:.6g} at implication",
            f"  class:        {self.kind} ({CLASSES[self.kind]}), by {self.proposition}",
            f"  right branch: {self.right}",
            f"  left branch:  {self.left}" + (f", then {self.beyond_trough}" if self.beyond_trough else ""),
        ]
        return "\n".join(lines + [f"  note:         {note}" for note in self.notes])


def _piece(branch: Branch, side: int) -> Piece:
    if np.isinf(branch.span):
        return Piece(-side * branch.direction * branch.half, side, branch.direction * branch.half - branch.ind)
    slope = side * branch.direction / branch.span
    return Piece(slope, -branch.ind * slope + 0.0)


def _proposition(kind: str, left: Piece, ind: float) -> str:
    if kind == "L" and left.m:
        repaired = "Proposition 4" if ind else "Proposition 5"
        return f"{repaired}, with m = {left.m:.6g} to keep the pole off the branch"
    return {"A": "the affine case", "R": "Proposition 3", "L": "Proposition 4", "B": "Proposition 6"}[kind]


def _notes(measure: Measure, n: int, n_x: int, n_y: int) -> tuple[str, ...]:
    notes = {
        "n_x is above n_y, so no table reaches implication; its reference extends the formula": n_x > n_y,
        "n_x + n_y is above n, so no table reaches incompatibility; its reference extends the formula": n_x + n_y > n,
        "weak: it can reach +1 or -1 before that end, unless strict=True": measure.weak,
        measure.note: bool(measure.note),
    }
    return tuple(note for note, applies in notes.items() if applies)


def explain(name: str | Measure, n: int, n_x: int, n_y: int) -> Explanation:
    """The reference values, class, proposition and coefficients that normalize a measure for these margins."""
    measure = get(name)
    measure.require_normalizable()
    margins = whole_number("n", n), whole_number("n_x", n_x), whole_number("n_y", n_y)
    if max(n_x, n_y) >= n:
        raise ValueError(f"n_x and n_y must be below n, or no rule departs from independence; got {margins}")
    table = Table(zip(("n", "n_x", "n_y", "a"), map(np.float64, (*margins, 0)), strict=True))
    with np.errstate(all="ignore"):
        if measure.defined and not table.apply(measure.defined):
            raise ValueError(f"{measure.name} cannot be normalized for the margins {margins}: {measure.note}")
        right, left = (Branch(*map(float, branch_of(measure, table, side))) for side in (True, False))
        ind, imp, beyond_trough = right.ind + 0.0, right.ind + right.direction * right.span, None
        if measure.unfolding:
            lowest = table.at(table["n_x"] * table["q"] * measure.unfolding.trough)
            slope = 1 / (2 * float(lowest.apply(measure.formula)))
            inc, left_piece, beyond_trough = 0.0, Piece(-slope, 0.0), Piece(slope, -1.0)
            kind, proposition = "U", f"unfolding at lift = {measure.unfolding.trough:.6g}, which is not in the paper"
        else:
            inc, left_piece = ind + left.direction * left.span, _piece(left, -1)
            kind = "ARLB"[bool(np.isinf(right.span)) + 2 * bool(np.isinf(left.span))]
            proposition = _proposition(kind, left_piece, ind)
    pieces = _piece(right, 1), left_piece, beyond_trough
    return Explanation(measure.name, margins, inc, ind, imp, kind, proposition, *pieces, _notes(measure, *margins))
