"""Delimited text: CSV, TSV and FIMI."""

import re
from dataclasses import dataclass, replace

from ..data.options import Options, Reading
from ..runtime.arguments import listed, whole_number
from .basket_lines import INTEGER, read_basket_lines
from .dialect import find_separator, sample_lines, sample_rows
from .headers import find_header, headless_layout, may_be_a_header
from .source import blank_lines
from .table_text import read_table


@dataclass(frozen=True)
class TextOptions:
    """The arguments of `read_transactions` that apply only to text and to sheets."""

    separator: str | None = None
    header: bool | None = None
    skip_rows: int = 0

    def __post_init__(self) -> None:
        whole_number("skip_rows", self.skip_rows, least=0)
        if self.separator is not None and len(str(self.separator).encode()) != 1:
            raise ValueError(f"separator must be one ASCII character, such as ';'; got {self.separator!r}")


def read_delimited(text: bytes, given: TextOptions, options: Options, fimi: bool = False) -> Reading:
    """Read UTF-8 text. `fimi` says that lines of numbers between spaces are baskets, whatever their lengths."""
    text, separator = blank_lines(text, given.skip_rows), given.separator
    if hint := re.match(rb"sep=(.)\n", text):  # Excel's own way to name the separator.
        text, separator = blank_lines(text, 1), separator or hint[1].decode()
    blank = first.start() if (first := re.search(rb"[^\n]", text)) else 0
    lines = [""] * blank + sample_lines(text[blank:] if blank else text)
    separator = separator or find_separator(lines)
    if not (rows := sample_rows(lines, separator)):
        raise ValueError("The file holds no rows")
    numbers_between_spaces = separator == " " and all(map(INTEGER.fullmatch, rows[-1].filled))
    plain_fimi = fimi and numbers_between_spaces and all(map(INTEGER.fullmatch, rows[0].filled))
    header = None if plain_fimi and not given.header else find_header(rows, options, given.header)
    layout = options.layout or ("long" if listed(options.item) else None)
    if header is None and layout is None:
        plainly_baskets = (fimi and numbers_between_spaces) or listed(options.transaction) or options.item_separator
        layout = "baskets" if plainly_baskets else headless_layout(rows, separator)
    note = "" if separator in ", " else f"separator {separator!r}"
    if header is None and layout == "baskets" and not listed(options.item):
        return read_basket_lines(text, separator, options, given.header, numbers_between_spaces).noting(note)
    if header is None and given.header is None and layout in ("long", "table") and may_be_a_header(rows):
        raise ValueError(
            f"The first row, {rows[0].cells!r:.150}, may or may not be a header: pass header=True or header=False"
        )
    options = replace(options, layout=layout) if header is None and not listed(options.item) else options
    return read_table(text, separator, rows, header, options).noting(note)
