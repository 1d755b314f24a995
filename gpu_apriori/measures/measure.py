"""What a measure declares."""

from dataclasses import dataclass
from typing import NamedTuple

from .table import Formula

CLASSES = {
    "A": "affine",
    "R": "right-homographic",
    "L": "left-homographic",
    "B": "bi-homographic",
    "U": "unfolded",
    "none": "cannot be normalized",
}


class Unfolding(NamedTuple):
    """A measure that is `shape(lift)` times a function of the margins, with its one trough at lift = `trough`."""

    shape: Formula
    trough: float


@dataclass(frozen=True)
class Measure:
    """An interestingness measure.

    Attributes:
        name: Its name here.
        formula: Its raw value.
        kind: Its class, a key of `CLASSES`. Several, as in "A/R", mean that the margins decide.
        closed_form: Its normalized value, which may use the raw value `mu`. Without one the general rule applies.
        aliases: Its other names.
        source: Where the formula comes from.
        note: What a user should know; for the class "none", why it cannot be normalized.
        weak: Whether it also reaches +1 when c = 0 or -1 when d = 0.
        defined: The margins for which it can be normalized, if not all.
        unfolding: For the class "U", its shape.
        theorem_8: For a registered measure, whether it meets the paper's condition, and where not.
    """

    name: str
    formula: Formula
    kind: str = "A"
    closed_form: Formula | None = None
    aliases: tuple[str, ...] = ()
    source: str = "arules"
    note: str = ""
    weak: bool = False
    defined: Formula | None = None
    unfolding: Unfolding | None = None
    theorem_8: str = ""

    def __repr__(self) -> str:
        return f"<Measure {self.name}, class {self.kind}{'. ' if self.theorem_8 else ''}{self.theorem_8}>"

    def require_normalizable(self) -> None:
        """Raise a ValueError that says why, if this measure has no normalized form."""
        if self.kind == "none":
            raise ValueError(f"{self.name} cannot be normalized: {self.note}")
