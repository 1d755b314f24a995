"""Numbers and truth values as text files spell them."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..runtime.arrays import Array

_TRUE = {"true", "t", "yes", "y", "x", "wahr", "vrai", "verdadero"}
_FALSE = {"false", "f", "no", "n", "falsch", "faux", "falso"}
NOT_AVAILABLE = ["", "?", "-", "na", "n/a", "#n/a", "nan", "null", "none"]
_LOOSE_NUMBER = r"^[-+(]?[$€£¥]? ?[-+]?\d[\d.,' \x{a0}\x{202f}]*[%)$€£¥]?$"
_QUANTITY = re.compile(r"[-+]?[\d.,]*\d[\d.,]*(e[-+]?\d+)?")


def as_flag(value: Any) -> bool | None:
    """True or False for a cell that is plainly one of them, such as 1, "TRUE" or a blank; otherwise None."""
    if not isinstance(value, str):
        return False if value is None else bool(value) if value in (0, 1) else None
    word = value.strip().lower()
    if word in _TRUE or re.fullmatch(r"1([.,]0{1,2})?", word):
        return True
    return False if word in _FALSE or word in NOT_AVAILABLE or re.fullmatch(r"0([.,]0+)?", word) else None


def is_present(value: Any) -> bool | None:
    """Like `as_flag`, and a quantity is present above zero, whatever its decimal mark."""
    if (flag := as_flag(value)) is not None:
        return flag
    if not isinstance(value, str):
        return bool(value > 0) if hasattr(value, "as_integer_ratio") else None
    word = value.strip().lower()
    return word[0] != "-" and bool(re.match(r"[^e]*[1-9]", word)) if _QUANTITY.fullmatch(word) else None


def _grammar(mark: str) -> str:
    group = r"[,' \x{a0}\x{202f}]" if mark == "." else r"[.' \x{a0}\x{202f}]"
    whole = rf"(0|[1-9]\d*|[1-9]\d{{0,2}}({group}\d{{3}})+)"  # No leading zero: 007 is a code.
    return rf"^[-+]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$|^[-+]?[iI]nf$"


def _share(texts: pa.Array, pattern: str) -> float:
    return pc.mean(pc.match_substring_regex(texts, pattern)).as_py() or 0.0


def parse_numbers(name: Any, texts: pa.Array, decimal: str | None, few: int) -> Array | None:
    """The distinct values of a text column as floats, or None if they are categories.

    Up to `few` values that are only partly numbers are categories. More are refused, since they need bins.
    """
    absent = pc.is_in(pc.utf8_lower(texts), pa.array(NOT_AVAILABLE))
    texts = pc.if_else(absent, pa.nulls(len(texts), texts.type), texts)
    marks = [mark for mark in ([decimal] if decimal else ".,") if _share(texts, _grammar(mark)) == 1]
    if len(marks) == 2 and _share(texts, "[.,]"):
        example = texts.filter(pc.match_substring_regex(texts, "[.,]"))[0].as_py()
        raise ValueError(f"In column {name!r}, {example!r} could be read two ways: pass decimal='.' or decimal=','")
    if marks:
        digits = pc.replace_substring_regex(texts, rf"[^\d{marks[0]}eEiInf+-]|^\+", "")
        return pc.replace_substring(digits, ",", ".").cast(pa.float64()).fill_null(np.nan).to_numpy()
    if len(texts) - texts.null_count > few and _share(texts, _LOOSE_NUMBER) > 0.5 and not _share(texts, r"^0\d"):
        example = texts.filter(pc.invert(pc.match_substring_regex(texts, _grammar(decimal or "."))))[0].as_py()
        raise ValueError(
            f"Column {name!r} is mostly numbers, but holds {example!r}. If that marks a missing value, pass "
            f"missing={example!r}; to keep the values as categories, set this column's bins to 0"
        )
    return None
