"""Whole processes: the help, a small job before and after it has been compiled, and large files."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from .loading import write_file
from .measure import seconds, table_head, table_row
from .workloads import public

_LAYOUT_FLAGS = {"fimi": [], "baskets": ["--layout=baskets"], "long": ["--transaction=order", "--item=item"]}


def main():
    command = Path(sys.executable).with_name("gpu-apriori")
    table_head("process", "seconds")
    with tempfile.TemporaryDirectory() as folder:
        run = partial(subprocess.run, check=True, capture_output=True, env={**os.environ, "NUMBA_CACHE_DIR": folder})
        job = [command, "rules", public("real", "groceries.csv"), "--min-support=0.006", "--min-confidence=0.25"]
        job += ["-o", Path(folder, "rules.csv")]
        table_row("`gpu-apriori --help`", f"{seconds(partial(run, [command, '--help']), repeats=5):.2f}")
        table_row("Groceries to rules, first run ever", f"{seconds(partial(run, job), repeats=1):.1f}")
        table_row("Groceries to rules", f"{seconds(partial(run, job), repeats=5):.2f}")
        for layout, flags in _LAYOUT_FLAGS.items():
            write_file(path := Path(folder, "large.dat" if layout == "fimi" else "large.csv"), 10**7, layout)
            large = partial(run, [command, "itemsets", path, *flags, "--min-support=0.0005", *job[-2:]])
            large()
            name = f"1M baskets to itemsets, from {path.stat().st_size / 1e6:.0f} MB in the {layout} layout"
            table_row(name, f"{seconds(large):.2f}")


if __name__ == "__main__":
    main()
