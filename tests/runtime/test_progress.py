import sys
import threading
from types import SimpleNamespace

from gpu_apriori.runtime import progress


def test_a_notebook_shows_progress_and_then_clears_it(monkeypatch):
    shown, seen = [], threading.Event()

    def update(bundle, raw):
        shown.append(bundle["text/plain"])
        if shown[-1] == "Level 3":
            seen.set()

    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=1)))
    display = SimpleNamespace(display=lambda *_, **__: SimpleNamespace(update=update))
    monkeypatch.setitem(sys.modules, "IPython.display", display)
    with progress.progress("Level 1") as report:
        report("Level 3")
        assert seen.wait(30)
    assert shown[-1] == ""
