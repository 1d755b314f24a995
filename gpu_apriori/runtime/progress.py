"""A line of progress for long work, in terminals and notebooks only."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Report = Callable[[str], None]

_QUIET_SECONDS = 0.5
_REFRESH_SECONDS = 0.1


@contextmanager
def _terminal_line() -> Iterator[Report]:
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    console = Console(stderr=True)
    with Live(console=console, transient=True, auto_refresh=False, redirect_stdout=False) as live:
        yield lambda text: live.update(Text(text), refresh=True)


@contextmanager
def _notebook_line() -> Iterator[Report]:
    from IPython.display import display

    handle = display({"text/plain": ""}, raw=True, display_id=True)
    try:
        yield lambda text: handle.update({"text/plain": text}, raw=True)
    finally:
        handle.update({"text/plain": ""}, raw=True)


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


@contextmanager
def progress(text: str, enabled: bool = True) -> Iterator[Report]:
    """Show `text`, and whatever is reported after it, once the work has lasted long enough to need it."""
    line = _notebook_line if _in_notebook() else _terminal_line if sys.stderr and sys.stderr.isatty() else None
    if line is None or not enabled:
        yield lambda _: None
        return
    finished = threading.Event()

    def report(news: str) -> None:
        nonlocal text
        text = news

    def draw() -> None:
        if finished.wait(_QUIET_SECONDS):
            return
        with line() as show:
            show(text)
            while not finished.wait(_REFRESH_SECONDS):
                show(text)

    painter = threading.Thread(target=draw, daemon=True)
    painter.start()
    try:
        yield report
    finally:
        finished.set()
        painter.join()
