import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import gpu_apriori as ga
from tests import oracle
from tests.counters.plans import SHARED_PLANS, check_plan

ARCHITECTURES = [(7, 5), (8, 0), (8, 6), (8, 9), (9, 0)]
needs_extra = pytest.mark.skipif(not find_spec("numba_cuda"), reason="needs a CUDA extra, though no device")


@pytest.fixture(scope="module")
def launches():
    run = subprocess.run(
        [sys.executable, "-m", "tests.counters.simulate"],
        cwd=Path(__file__).parents[2],
        env={**os.environ, "NUMBA_ENABLE_CUDASIM": "1"},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


@needs_extra
def test_the_simulator_matches_the_oracle_through_every_kernel(launches):
    from gpu_apriori_kernels import cuda as kernels

    shipped = {name for name, value in vars(kernels).items() if hasattr(value, "py_func") and name[0] != "_"}
    assert {name for name, _ in launches} == shipped


@needs_extra
@pytest.mark.parametrize("architecture", ARCHITECTURES, ids=lambda cc: f"sm_{cc[0]}{cc[1]}")
def test_every_kernel_compiles_for_the_types_it_is_launched_with(launches, architecture, monkeypatch, tmp_path):
    import numba
    from cuda.pathfinder import find_nvidia_binary_utility
    from numba import cuda

    from gpu_apriori_kernels import cuda as kernels

    ptxas, target = find_nvidia_binary_utility("ptxas"), "sm_{}{}".format(*architecture)
    device = SimpleNamespace(compute_capability=architecture)
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: device)
    for name, arguments in launches:
        types = [numba.typeof(np.zeros((2,) * ndim, dtype)[()]) for dtype, ndim in arguments]
        if name == "multiply_rows" and architecture < (8, 0):
            continue
        ptx, _ = cuda.compile_ptx(getattr(kernels, name).py_func, tuple(types), cc=architecture)
        assert f".target {target}" in ptx
        assert ".f64" not in ptx, f"{name} mixes signed and unsigned integers into a float"
        (tmp_path / "kernel.ptx").write_text(ptx)
        command = [ptxas, "-v", f"-arch={target}", tmp_path / "kernel.ptx", "-o", tmp_path / "kernel.cubin"]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        assert " 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads" in report, f"{name}: {report}"


@pytest.mark.gpu
@pytest.mark.parametrize("plan", SHARED_PLANS)
@pytest.mark.parametrize("n", [0, 1, 63, 64, 65, 513, 40_000])
def test_the_device_matches_the_oracle(plan, n):
    from gpu_apriori.counters.cuda import CudaCounter

    for seed in range(4):
        check_plan(CudaCounter, plan, oracle.random_baskets(seed, n, 11), 1 + n // 10)


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("name", "support"),
    {"chess": 0.6, "mushroom": 0.1, "connect": 0.8, "retail": 2e-4, "T10I4D100K": 2e-4, "BMS-WebView-1": 7e-4}.items(),
)
def test_the_device_gives_the_rows_of_the_cpu(fimi, name, support):
    on_device, on_host = (ga.apriori(fimi(name), support, backend=each).to_pandas() for each in ("cuda", "cpu"))
    assert on_device.equals(on_host)


@pytest.mark.gpu
def test_tensor_cores_match_the_portable_kernel(fimi, monkeypatch):
    from gpu_apriori.counters import cuda_launch

    if not cuda_launch.has_tensor_cores():
        pytest.skip("the 1-bit product needs sm_80")
    assert cuda_launch.product_advantage(0) > 0
    monkeypatch.setattr(cuda_launch, "LEAST_PRODUCT_WORDS", 0)
    monkeypatch.setattr(cuda_launch, "product_advantage", lambda device: 1e9)
    test_the_device_gives_the_rows_of_the_cpu(fimi, "T10I4D100K", 5e-4)
    test_the_device_gives_the_rows_of_the_cpu(fimi, "connect", 0.85)


@pytest.mark.gpu
def test_a_capped_device_and_two_shards_on_one_card():
    import cupy

    data, pool = ga.datasets.quest(400_000), cupy.get_default_memory_pool()
    expected = ga.apriori(data, 0.002, backend="cuda").to_pandas()
    assert ga.apriori(data, 0.002, devices=[0, 0]).to_pandas().equals(expected)
    pool.free_all_blocks()
    pool.set_limit(size=len(data) * len(data.items) // 16)  # Half of the bit matrix.
    try:
        assert ga.apriori(data, 0.002, backend="cuda").to_pandas().equals(expected)
    finally:
        pool.set_limit(size=0)
