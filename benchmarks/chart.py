"""Draws the lead on each workload: python -m benchmarks.chart FIGURES.jsonl docs/images/lead.png"""

import json
import sys
from pathlib import Path

from matplotlib import pyplot

rows = [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]
figure, axes = pyplot.subplots(figsize=(8, 1 + 0.24 * len(rows)), layout="constrained")
leads = [row["peer"] / row["ours"] for row in rows]
colours = ["#2166ac" if row["peer"] >= 0.05 else "#b5b5b5" for row in rows]
bars = axes.barh([row["workload"] for row in rows], [lead - 1 for lead in leads], left=1, color=colours)
axes.bar_label(bars, [f"{lead:.1f}x" for lead in leads], padding=3, fontsize=9)
axes.set(xscale="log", xlim=(min(1, *leads), 1.6 * max(leads)), ylim=(len(rows) - 0.4, -0.6))
axes.set_xlabel("cpu back end's lead over the fastest peer\n(grey: the peer needs under 50 ms)")
axes.xaxis.set_major_formatter("{x:g}x")
axes.spines[["top", "right"]].set_visible(False)
figure.savefig(sys.argv[2], dpi=110)
