"""One HTML file that works offline: the settings, the plots and a table of rules."""

import json
import os
from importlib.resources import files
from typing import Any

import numpy as np

from ..output.frames import python_lists
from ..runtime.atomic import replacing
from ..runtime.extras import import_extra
from ..search.lattice import Lattice
from ..search.spelling import ItemLists
from .items import frequency_bars
from .plottable import Plottable
from .rules import matrix, network, scatter, strongest
from .style import Figure

_COMMONEST = 20


def _commonest(lattice: Lattice) -> Figure:
    counts, labels = lattice.item_counts, lattice.ranked_labels()
    top = {labels[rank]: int(counts[rank]) for rank in np.argsort(-counts)[:_COMMONEST]}
    return frequency_bars(top, lattice.n, f"The commonest {len(top)} of the {len(counts):,} items that were searched")


def _cells(column: Any) -> list[Any]:
    if isinstance(column, ItemLists):
        return [", ".join(map(str, items)) for items in python_lists(column)]
    return [str(value).replace("inf", "Infinity") for value in column.tolist()]  # JSON has no such number.


def write_report(
    path: str | os.PathLike[str],
    rules: Plottable,
    lattice: Lattice,
    facts: dict[str, str],
    max_rows: int,
    **columns: Any,
) -> int:
    """Write the report of rules over a lattice, and return the rows of its table, whose `columns` are as given."""
    plotly_js = import_extra("plotly.offline", "plot", "A report").get_plotlyjs()
    listed, note = rules, ""
    if len(rules) > max_rows:
        listed, _, how = strongest(rules, max_rows)
        note = f"The table has the {max_rows:,} of {len(rules):,} rules with the {how}. A CSV file can hold them all."
    table = listed._columns(**columns)
    figures = [scatter(rules), network(rules), matrix(rules)] if rules else []
    content = {
        "facts": facts,
        "figures": [json.loads(figure.to_json()) for figure in [*figures, _commonest(lattice)]],
        "columns": [
            {"name": name, "text": isinstance(each, ItemLists), "cells": _cells(each)} for name, each in table.items()
        ],
        "note": note,
    }
    # With no "<" in it, nothing in the data can end its script element.
    data = json.dumps(content).replace("<", "\\u003c")
    before, between, after = files(__package__).joinpath("report.html").read_text("utf-8").split("/* inserted */")
    with replacing(path) as stream:
        stream.write("".join([before, data, between, plotly_js, after]).encode())
    return len(listed)
