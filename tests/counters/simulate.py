"""Holds the cuda counter to the oracle in Numba's simulator, and prints the argument types of each kernel launch."""

import json
import random

import numpy as np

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
print(json.dumps(sorted(launches)))
