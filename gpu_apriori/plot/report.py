"""One HTML file that works offline: the settings, the plots and a table of rules."""

import json
import os
from importlib.resources import files
from typing import Any

import numpy as np

from ..output.frames import Columns, python_lists
from ..runtime.atomic import replacing
from ..runtime.extras import import_extra
from ..search.spelling import ItemLists
from .items import frequency_bars
from .rules import matrix, network, scatter

_COMMONEST = 20


def _facts(rules: Any) -> dict[str, str]:
    lattice = rules._lattice
    return {
        "Transactions": f"{rules.n:,}",
        "Items": f"{len(lattice.vocabulary):,}, of which {len(lattice.labels):,} were searched",
        "Rules": f"{len(rules):,}" + (" negative: antecedent ⇒ not consequent" if rules.negative else ""),
        "Minimum support": f"{rules.min_support:.6g} ({rules.min_count:,} transactions)",
        "Minimum confidence": f"{rules.min_confidence:.6g}",
        "Most items in a rule": str(rules.max_len or "no limit"),
        "Most items in a consequent": str(rules.max_consequent_len or "no limit"),
        "Back end": rules.backend,
        "Further steps": "; ".join(rules._settings.steps) or "none",
    }


def _commonest(rules: Any) -> Any:
    lattice = rules._lattice
    counts = lattice.trie.nodes.counts[1 : len(lattice.labels) + 1]
    top = {lattice.labels[lattice.code_of_rank[rank]]: int(counts[rank]) for rank in np.argsort(-counts)[:_COMMONEST]}
    return frequency_bars(top, rules.n, f"The commonest {len(top)} of the {len(counts):,} items that were searched")


def _cells(column: Any) -> list[Any]:
    if isinstance(column, ItemLists):
        return [", ".join(map(str, items)) for items in python_lists(column)]
    return [str(value).replace("inf", "Infinity") for value in column.tolist()]  # JSON has no such number.


def write_report(rules: Any, table: Columns, note: str, path: str | os.PathLike[str]) -> None:
    """Write the report of `rules`, whose table has these columns and this note."""
    plotly_js = import_extra("plotly.offline", "plot", "A report").get_plotlyjs()
    figures = [scatter(rules), network(rules), matrix(rules)] if rules else []
    content = {
        "facts": _facts(rules),
        "figures": [json.loads(figure.to_json()) for figure in [*figures, _commonest(rules)]],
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
