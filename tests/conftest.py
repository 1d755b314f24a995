import os
import signal
import sys
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest

import gpu_apriori as ga
from gpu_apriori.cli.main import main
from gpu_apriori.runtime.device import missing_for_cuda
from tests import strict_cupy


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and (missing := missing_for_cuda()):
        pytest.skip("needs a CUDA device: " + missing.partition(" (")[0])


@pytest.fixture(params=["stand-in", pytest.param("device", marks=pytest.mark.gpu)])
def cupy(request, monkeypatch):
    if request.param == "stand-in":
        monkeypatch.setitem(sys.modules, "cupy", strict_cupy.module)
    return __import__("cupy")


@pytest.fixture(scope="session")
def data():
    if "GPU_APRIORI_DATA" not in os.environ:
        pytest.skip("GPU_APRIORI_DATA does not name the folder of public data")
    return Path(os.environ["GPU_APRIORI_DATA"])


@pytest.fixture(scope="session")
def fimi(data):
    return cache(lambda name: ga.read_transactions(data / "fimi" / f"{name}.dat.xz"))


@pytest.fixture(scope="session")
def groceries(data):
    return ga.read_transactions(data / "real" / "groceries.csv")


@pytest.fixture(scope="session")
def example():
    return Path(__file__).parents[1] / "examples" / "baskets.csv"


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
