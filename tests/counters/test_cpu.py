import pkgutil
import random
import re
from unittest import mock

import llvmlite.binding as llvm
import numba
import numpy as np
import pytest

import gpu_apriori as ga
from gpu_apriori.counters import cpu, rowwise
from gpu_apriori.counters.cpu import CpuCounter
from gpu_apriori.counters.merging import merged_matrices
from gpu_apriori_kernels import intrinsics, jit, lanes
from tests import oracle
from tests.counters.plans import PLANS, check_plan, following


@pytest.mark.parametrize("plan", PLANS)
@pytest.mark.parametrize("n", [0, 1, 5, 63, 64, 65, 127, 128, 129, 511, 512, 513])
def test_every_plan_matches_the_oracle(plan, n):
    for seed in range(6):
        check_plan(CpuCounter, plan, oracle.random_baskets(100 * n + seed, n), 1 + n * seed // 20)


@pytest.mark.parametrize("plan", PLANS)
def test_rows_longer_than_a_tile(plan):
    draw = random.Random(1)
    baskets = [[item for item in range(6) if draw.random() < 0.3 + item / 9] for _ in range(90_000)]
    check_plan(CpuCounter, plan, baskets, 50)


@pytest.mark.parametrize("plan", PLANS)
def test_many_items(plan):
    draw = random.Random(2)
    check_plan(CpuCounter, plan, [{int(200 * draw.random() ** 2) for _ in range(6)} for _ in range(1500)], 2)


@pytest.mark.parametrize("plan", PLANS)
def test_transactions_longer_than_a_vector_in_several_blocks(plan, monkeypatch):
    monkeypatch.setattr(rowwise, "_BLOCK_ENTRIES", 1)
    draw = random.Random(5)
    baskets = [draw.sample(range(90), draw.choice([0, 1, 15, 16, 17, 32, 33, 50, 90])) for _ in range(150)]
    with following(CpuCounter, plan):
        found = ga.apriori(baskets, min_count=24, max_len=3, backend="cpu")
    assert found.to_pandas().equals(ga.apriori(baskets, min_count=24, max_len=3, backend="numpy").to_pandas())
    assert 90**2 / 2 < len(found) < 90**3 / 7  # Some triples are frequent, and most are not.


def test_codes_wider_than_16_bits():
    baskets = [[item, item + 1, item + 2] for item in range(33_000)] * 2
    assert oracle.found_itemsets(ga.apriori(baskets, min_count=2, backend="cpu")) == oracle.itemsets(baskets, 2)


@pytest.mark.parametrize(
    ("plan", "kernels"),
    [
        ("kept projection", ["cpu_rows.count_pairs", "cpu_rows.project"]),
        ("square and gather", ["cpu_rows.tally_pairs", "cpu_bits.project"]),
        ("square and segments", ["cpu_rows.tally_pairs", "cpu_rows.project"]),
        ("triples", ["cpu_rows.count_triples"]),
        ("merged", ["cpu_bits.pack_by_transaction"]),
    ],
)
def test_the_plans_reach_their_kernels(plan, kernels):
    draw = random.Random(3)
    for name in kernels:
        path = f"gpu_apriori_kernels.{name}"
        with mock.patch(path, wraps=pkgutil.resolve_name(path)) as kernel:
            check_plan(CpuCounter, plan, [draw.sample(range(9), 4) for _ in range(9000)], 5)
        assert kernel.called


@pytest.mark.parametrize("n_items", [9, 64, 65, 150])
def test_equal_transactions_are_counted_once_with_their_weights(n_items):
    draw = random.Random(6)
    kinds = [[], *([item % n_items for item in range(first, first + 5)] for first in range(n_items))]
    baskets = [draw.sample(kind, len(kind)) for kind in draw.choices(kinds, range(len(kinds), 0, -1), k=60_000)]
    merged = []
    with mock.patch.object(cpu, "merged_matrices", lambda *given: merged.extend(merged_matrices(*given)) or merged):
        check_plan(CpuCounter, "merged", baskets, 3)
    assert len(merged) > 3


def test_the_portable_bit_gather():
    gather, draw = numba.njit(intrinsics.gather_bits_portably), random.Random(4)
    for word, mask in [(2**64 - 1, 2**64 - 1), *((draw.getrandbits(64), draw.getrandbits(64)) for _ in range(99))]:
        kept = [word >> bit & 1 for bit in range(64) if mask >> bit & 1]
        assert gather(np.uint64(word), np.uint64(mask)) == sum(bit << place for place, bit in enumerate(kept))


@pytest.mark.parametrize(
    ("triple", "cpu", "instruction"),
    [
        ("x86_64-unknown-linux-gnu", "haswell", r"vpsadbw.*ymm"),
        ("x86_64-unknown-linux-gnu", "znver4", r"vpopcntq.*zmm"),
        ("aarch64-unknown-linux-gnu", "neoverse-n1", r"cnt\s+v\d+\.16b"),
    ],
)
def test_the_popcount_loop_is_vectorised(triple, cpu, instruction):
    def count(bits, words):
        return intrinsics.count_common_bits(bits, 0, bits, words, words)

    assert re.search(instruction, assembly(count, "(uint64[::1], int64)", triple, cpu))


@pytest.mark.parametrize(
    ("triple", "cpu", "instruction"),
    [
        ("x86_64-unknown-linux-gnu", "haswell", r"vpminsd.*ymm"),
        ("aarch64-unknown-linux-gnu", "neoverse-n1", r"smin\s+v\d+\.4s"),
    ],
)
def test_lanes_are_vectors(triple, cpu, instruction):
    def use_lanes(cells, row, value):
        lanes.store_cells(cells, 0, row, 0, value, value)
        intrinsics.keep_rolled()
        return intrinsics.lowest_bit(lanes.lanes_above(row, value, value))

    assert re.search(instruction, assembly(use_lanes, "(int32[::1], int32[::1], int32)", triple, cpu))


def assembly(function, signature, triple, cpu):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    try:
        machine = llvm.Target.from_triple(triple).create_target_machine(cpu=cpu)
    except RuntimeError:
        pytest.skip(f"this LLVM cannot compile for {triple}")
    (compiled := jit.inlined(function)).compile(signature)
    code = re.sub(r"(?m)^target .*", "", compiled.inspect_llvm(compiled.signatures[0]))
    return machine.emit_assembly(llvm.parse_assembly(code))
