"""The first lines of delimited text: their separator, and their cells."""

import csv
import re
from collections import Counter
from typing import NamedTuple

_SAMPLE_BYTES, _SAMPLE_ROWS = 1 << 17, 1000
_SEPARATORS = "\t;|,"  # In order of trust: labels and numbers hold commas most often.
MOST_TITLE_ROWS = 10


class Row(NamedTuple):
    """The cells of a row that is not blank, and the lines before it and through it."""

    cells: list[str]
    start: int
    stop: int

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def sample_lines(text: bytes) -> list[str]:
    """Whole lines from the start."""
    end = text.find(b"\n", max(_SAMPLE_BYTES, 30 * text.find(b"\n")))
    return text[: len(text) if end < 0 else end].decode().split("\n")[:_SAMPLE_ROWS]


def sample_rows(lines: list[str], separator: str) -> list[Row]:
    """The rows of these lines."""
    if separator == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    rows, start = [], 0
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                rows.append(Row(stripped, start, reader.line_num))
            start = reader.line_num
    except csv.Error as error:
        raise ValueError(f"Line {start + 1} has an unclosed quote ({error})") from error
    return rows


def regular_width(widths: list[int]) -> int:
    """The width of nearly every row, apart from a title; or 0."""
    body = widths[min(len(widths) // 3, MOST_TITLE_ROWS) :]
    width, rows = Counter(body).most_common(1)[0] if body else (0, 0)
    return width if rows >= 0.95 * len(body) else 0


def find_separator(lines: list[str]) -> str:
    """The separator that gives rows of one width, or else the one that most lines hold."""
    bare = [line for line in re.sub(r'(?<![^\s,;|])"[^"]*"', '"…"', "\n".join(lines)).split("\n") if line.strip()]
    widths = {separator: [line.count(separator) + 1 for line in bare] for separator in _SEPARATORS}
    if regular := [separator for separator in _SEPARATORS if regular_width(widths[separator]) > 1]:
        # A header holds the true separator as often as the rows do, and no decimal commas.
        return min(regular, key=lambda each: sum(width != regular_width(widths[each]) for width in widths[each][:20]))
    tallies = Counter({separator: sum(width > 1 for width in widths[separator]) for separator in _SEPARATORS})
    (best, most), (rival, nearly) = tallies.most_common(2)
    numeric = [line for line in bare if re.fullmatch(r"[\d \t]+", line)]
    if len(numeric) > 0.9 * len(bare) - 1 and sum(" " in line.strip() for line in numeric) > most:
        return " "
    if nearly > 0.3 * most:
        raise ValueError(
            f"Both {best!r} and {rival!r} occur in many lines. Say which divides cells: separator={best!r}"
        )
    spaced = [line for line in bare if " " in line.strip()]
    if most == 0 and len(spaced) > (1 if len(bare) > 3 else 0):
        raise ValueError(
            f"No line holds a comma, semicolon, tab or bar; one is {spaced[-1]!r:.80}. If spaces divide items, pass "
            "separator=' '; if each line is one item, separator=','"
        )
    return best if most else ","
