"""`read_transactions`."""

import re
from typing import Any

from ..data.options import Bins, Options, Reading
from ..data.transactions import Transactions
from ..runtime.arguments import one_of
from . import formats
from .delimited import TextOptions, read_delimited
from .source import Content, Source, as_utf8, load

FORMATS = {
    "csv": (".csv", ".tsv"),
    "fimi": (".dat", ".fimi"),
    "parquet": (".parquet", ".pq"),
    "excel": (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"),
    "jsonl": (".jsonl", ".ndjson", ".json"),
    "spmf": (".spmf",),
    "arff": (".arff",),
}
_OPENINGS = {
    "parquet": rb"PAR1",
    "excel": rb"PK\x03\x04",
    "jsonl": rb'\s*(\{\s*"|\[\s*["\d\]])',
    "arff": rb"(?i)(\s*%.*\n)*\s*@relation",
    "spmf": rb"(\s*[#%].*\n)*\s*@(CONVERTED_FROM|ITEM=)",
}


def _format_of(content: Content) -> str:
    """By the suffix; or, for .txt, .dat and standard input, by the opening that each other format must have."""
    named = next((name for name, suffixes in FORMATS.items() if content.suffix in suffixes), None)
    if named not in (None, "fimi"):
        return str(named)
    opening = content.data[: 1 << 16].removeprefix(b"\xef\xbb\xbf")
    return next((name for name, pattern in _OPENINGS.items() if re.match(pattern, opening)), named or "csv")


def _read(
    content: Content, kind: str, encoding: str, sheet: str | None, text: TextOptions, options: Options
) -> Reading:
    if sheet is not None and kind != "excel":
        raise ValueError(f"Only a workbook has sheets, and this is {kind}")
    if kind == "excel":
        cells = TextOptions(",", text.header, text.skip_rows)
        return read_delimited(formats.sheet_as_csv(content.data, sheet), cells, options)
    if kind in ("csv", "fimi"):
        return read_delimited(as_utf8(content.data, encoding), text, options, fimi=kind == "fimi")
    if text != TextOptions():
        raise ValueError(f"A separator, a header and skip_rows do not apply to {kind}")
    if kind == "parquet":
        return formats.read_parquet(content.data, options)
    reader = {"jsonl": formats.read_json_lines, "spmf": formats.read_spmf, "arff": formats.read_arff}[kind]
    return reader(as_utf8(content.data, encoding), options)


def read_transactions(
    source: Source,
    *,
    layout: str | None = None,
    transaction: Any = None,
    item: Any = None,
    ignore: Any = None,
    item_separator: str | None = None,
    bins: Bins | None = None,
    binning: str | None = None,
    missing: Any = None,
    decimal: str | None = None,
    format: str | None = None,
    separator: str | None = None,
    header: bool | None = None,
    skip_rows: int = 0,
    encoding: str = "utf-8",
    sheet: str | None = None,
) -> Transactions:
    """Read a file. What it does not settle is refused, with the argument to add.

    Args:
        source: A path, which may end in .gz, .bz2, .xz, .zst or .zip; an open file; or "-" for standard input.
        layout: "baskets", "long", "onehot" or "table".
        transaction: The column or columns of the transaction key, or False if there is none. Rows that share a key
            are one transaction. With no header, columns go by position, from 0.
        item: The column or columns that hold the items.
        ignore: Columns to leave out.
        item_separator: What divides the items of one cell.
        bins: As in `Transactions.from_table`.
        binning: As in `Transactions.from_table`.
        missing: As in `Transactions.from_table`.
        decimal: The decimal mark of a table's numbers, "." or ",".
        format: "csv", "fimi", "parquet", "excel", "jsonl", "spmf" or "arff".
        separator: What divides the cells of a line. " " is any run of blanks.
        header: Whether the first row names the columns.
        skip_rows: The lines to skip at the top.
        encoding: The encoding of text.
        sheet: The sheet of a workbook.
    """
    options = Options(layout, transaction, item, ignore, item_separator, bins, binning, missing, decimal)
    text = TextOptions(separator, header, skip_rows)
    content = load(source)
    kind = _format_of(content) if format is None else one_of("format", format, FORMATS)
    return Transactions._of(_read(content, kind, encoding, sheet, text, options))
