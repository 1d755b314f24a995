"""Holds the cuda counter to the oracle in Numba's simulator, and prints the argument types of each kernel launch."""

import json
import random
import threading
from unittest import mock

import numpy as np

import gpu_apriori as ga
from gpu_apriori.counters import cuda_launch
from gpu_apriori.counters.cuda import CudaCounter
from gpu_apriori_kernels import cuda as kernels
from tests import oracle
from tests.counters.plans import SHARED_PLANS, check_plan

launches = set()


class Recorded:
    def __init__(self, name):
        self.name, self.kernel = name, getattr(kernels, name)

    def __getitem__(self, grid):
        def launch(*arguments):
            assert all(np.size(argument) and np.asarray(argument).flags.c_contiguous for argument in arguments)
            launches.add((self.name, tuple((np.asarray(a).dtype.name, np.ndim(a)) for a in arguments)))
            self.kernel[grid](*arguments)

        return launch


assert kernels.SIMULATED
for name, value in list(vars(kernels).items()):
    if type(value).__name__ == "FakeCUDAKernel" and not name.startswith("_"):
        setattr(kernels, name, Recorded(name))

draw = random.Random(0)
wide = [draw.sample(range(12), 4) for _ in range(70)]  # Groups of more than one tile.
long = [[item for item in range(5) if draw.random() < 0.7] for _ in range(1100)]  # Rows that blocks share out.
for plan in SHARED_PLANS:
    for seed, n in enumerate([0, 1, 63, 64, 65, 129]):
        check_plan(CudaCounter, plan, oracle.random_baskets(seed, n, 6), 1 + n // 8)
    check_plan(CudaCounter, plan, [["a"], ["b"]], 2)
for plan in ("whole", "kept projection"):
    check_plan(CudaCounter, plan, wide, 2)
    check_plan(CudaCounter, plan, long, 10)


# A tidy matrix is mined with no copy, so its codes reach the device as int32.
matrix = np.random.default_rng(0).random((70, 5)) < 0.6
assert ga.apriori(matrix, 0.1, backend="cuda").to_pandas().equals(ga.apriori(matrix, 0.1).to_pandas())


def model_of_the_tensor_cores(top, bottom, column, counts):
    """mma.m16n8k256, with its operands spread over a warp's lanes as the PTX manual says."""
    lane = threading.current_thread().threadIdx.x
    lanes[lane] = int(top), int(bottom), int(column)
    warp.wait()
    g, t = divmod(lane, 4)
    added = [
        sum((lanes[4 * g + word][half] & lanes[4 * other + word][2]).bit_count() for word in range(4))
        for half in (0, 1)
        for other in (2 * t, 2 * t + 1)
    ]
    warp.wait()
    return tuple(np.int32(before + more) for before, more in zip(counts, added, strict=True))


lanes, warp = [None] * 32, threading.Barrier(32)
cuda_launch.has_tensor_cores, cuda_launch.LEAST_PRODUCT_WORDS = lambda: True, 0
kernels.mma_and_popc = lambda top, bottom, column, counts: counts
assert cuda_launch.product_advantage(0) == 0, "a product that does not match must never be used"
check_plan(CudaCounter, "whole", long[:99], 10)
kernels.mma_and_popc = model_of_the_tensor_cores
assert cuda_launch.product_advantage(1) > 0
cuda_launch.product_advantage = lambda device: 1e9
check_plan(CudaCounter, "whole", [[item, (item + 1) % 35, (item + 33) % 35] for item in range(35)] * 2, 2)
check_plan(CudaCounter, "kept projection", long, 10)
cuda_launch.has_tensor_cores, cuda_launch.LEAST_PRODUCT_WORDS = lambda: False, 1e99

# Two devices; a device that cannot hold the data; and one that fills up during a level.
baskets = long[:300]
expected = ga.apriori(baskets, min_count=9, backend="cpu").to_pandas()
assert ga.apriori(baskets, min_count=9, devices=[0, 0]).to_pandas().equals(expected)
with mock.patch.object(CudaCounter, "_free_bytes", lambda self: 9000):
    assert ga.apriori(baskets, min_count=9, backend="cuda").to_pandas().equals(expected)
count_rows, failures = CudaCounter._count_rows, [False, True, False, False, True]


def sometimes_full(self, bits, rows):
    if failures and failures.pop(0):
        raise MemoryError("out of memory")
    return count_rows(self, bits, rows)


with mock.patch.object(CudaCounter, "_count_rows", sometimes_full):
    assert ga.apriori(baskets, min_count=9, backend="cuda").to_pandas().equals(expected)
assert not failures
print(json.dumps(sorted(launches)))
