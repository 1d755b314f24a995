import pytest

import gpu_apriori as ga
from gpu_apriori.counters import choice
from gpu_apriori.counters.reference import NumpyCounter
from gpu_apriori.runtime import device
from tests import oracle


@pytest.mark.parametrize(
    ("driver", "extra", "words"),
    [
        (None, True, "no NVIDIA driver.*ubuntu-drivers install"),
        ((0, 11), True, "no NVIDIA driver for CUDA 12"),
        ((100, 12), True, "no CUDA device.*nvidia-smi"),
        ((0, 12), False, r'extra is not installed.*pip install ".\[cuda12\]"'),
        ((0, 13), False, r'extra is not installed.*pip install ".\[cuda13\]"'),
        (None, False, "driver.*extra"),
    ],
)
def test_cuda_names_what_is_missing(monkeypatch, driver, extra, words):
    monkeypatch.setattr(device, "_ask_driver", lambda: driver)
    monkeypatch.setattr(device, "_has_extra", lambda: extra)
    with pytest.raises(ValueError, match=words):
        ga.apriori([["a"]], 0.5, backend="cuda")


def test_a_small_job_never_asks_for_the_device(monkeypatch):
    monkeypatch.setattr(choice, "missing_for_cuda", lambda: pytest.fail("probed the device"))
    assert ga.apriori(oracle.random_baskets(0, 200, 8), 0.1).backend == "cpu"


@pytest.mark.parametrize("levels_on_the_cpu", [0, 1, 2, 3, 4])
def test_auto_can_change_counters_at_any_level(monkeypatch, levels_on_the_cpu):
    waits = iter([1e99] * levels_on_the_cpu)
    monkeypatch.setattr(choice, "_wait_for_cuda", lambda: next(waits, 0))
    monkeypatch.setattr(choice, "missing_for_cuda", lambda: None)
    monkeypatch.setattr(choice, "_cuda_counter", NumpyCounter)
    baskets = [list(itemset) for itemset in oracle.subsets(range(7))]
    found = ga.apriori(baskets, min_count=2)
    assert found.backend == "numpy"
    assert oracle.found_itemsets(found) == oracle.itemsets(baskets, 2)
