import signal
import sys
from types import SimpleNamespace

import pytest

from gpu_apriori.cli.main import main


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["gpu-apriori", *map(str, arguments)])
        status, handler = 0, signal.getsignal(signal.SIGTERM)
        try:
            main()
        except SystemExit as stop:
            status = stop.code
        signal.signal(signal.SIGTERM, handler)
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run
