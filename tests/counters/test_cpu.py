import random

import pytest

import gpu_apriori as ga
from gpu_apriori.counters.cpu import CpuCounter
from tests import oracle
from tests.counters.plans import PLANS, check_plan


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


@pytest.mark.parametrize("plan", ["kept projection", "passing projection", "whole"])
def test_many_items(plan):
    draw = random.Random(2)
    check_plan(CpuCounter, plan, [{int(200 * draw.random() ** 2) for _ in range(6)} for _ in range(1500)], 2)


def test_codes_wider_than_16_bits():
    baskets = [[item, item + 1, item + 2] for item in range(33_000)] * 2
    assert oracle.found_itemsets(ga.apriori(baskets, min_count=2, backend="cpu")) == oracle.itemsets(baskets, 2)
