import random

import pytest

import gpu_apriori as ga
from tests import oracle


def random_constraint(draw, items, chance=0.4):
    first, *others = draw.sample(items, len(items))
    min_len = draw.randint(1, 3)
    choices = {
        "require": [first, *others[: draw.choice([0, 0, 1])]],
        "allow": draw.sample(items, draw.choice([1, len(items) - 1, len(items)])),
        "exclude": others[1:][: draw.randint(1, 2)],
        "min_len": min_len,
        "max_len": min_len + draw.randint(0, 2),
    }
    return {name: value for name, value in choices.items() if draw.random() < chance}


def case(seed):
    draw = random.Random(seed)
    baskets = [*oracle.random_baskets(seed, draw.choice([8, 40, 70]), 7), ["i0", "i1", "i2"]]
    return draw, baskets, sorted(set().union(*baskets)), draw.randint(1, 5)


@pytest.mark.parametrize("seed", range(100))
def test_a_constrained_search_is_the_full_search_filtered(seed):
    draw, baskets, items, min_count = case(seed)
    constraint, everything = random_constraint(draw, items), ga.apriori(baskets, min_count=min_count)
    expected = [row for row in oracle.found_itemsets(everything).items() if oracle.meets(row[0], constraint)]
    found = ga.apriori(baskets, min_count=min_count, backend=draw.choice(["cpu", "numpy"]), **constraint)
    for result in (found, everything.filter(**constraint)):
        assert list(oracle.found_itemsets(result).items()) == expected
    shown = {"measures": ["lift", "improvement"]}
    filtered = everything.filter(**constraint).rules(0.3).to_pandas(**shown)
    assert oracle.columns(found.rules(0.3).to_pandas(**shown)) == oracle.columns(filtered)


@pytest.mark.parametrize("seed", range(150))
def test_constrained_rules_are_all_rules_filtered(seed):
    draw, baskets, items, min_count = case(seed)
    left, right, whole = (random_constraint(draw, items, 0.2) for _ in range(3))
    itemsets, sides = (
        ga.apriori(baskets, min_count=min_count),
        {"antecedent": ga.Items(**left), "consequent": ga.Items(**right)},
    )
    everything = oracle.found_rules(itemsets.rules(0.3)).items()
    expected = [((x, y), count) for (x, y), count in everything if oracle.meets(x, left) and oracle.meets(y, right)]
    assert list(oracle.found_rules(itemsets.rules(0.3, **sides)).items()) == expected
    assert list(oracle.found_rules(itemsets.rules(0.3).filter(**sides)).items()) == expected
    mined = ga.mine_rules(baskets, min_count=min_count, min_confidence=0.3, **sides, **whole)
    assert list(oracle.found_rules(mined).items()) == [
        row for row in expected if oracle.meets(row[0][0] | row[0][1], whole)
    ]


def test_a_consequent_narrows_the_search(groceries):
    everything, narrow = ga.apriori(groceries, 0.001), ga.mine_rules(groceries, 0.001, 0.5, consequent="beef")
    assert oracle.found_rules(narrow) == oracle.found_rules(everything.rules(0.5).filter(consequent="beef")) != {}
    assert len(narrow._lattice) < len(everything) / 5


@pytest.mark.parametrize("seed", range(60))
def test_top_k_keeps_every_tie(seed):
    draw, baskets, items, _ = case(seed)
    k, constraint, floor = draw.choice([1, 3, 10, 40, 999]), random_constraint(draw, items, 0.2), draw.choice([None, 4])
    frequent = {each: n for each, n in oracle.itemsets(baskets, floor or 1).items() if oracle.meets(each, constraint)}
    kth = min(sorted(frequent.values())[-k:], default=0)
    found = ga.apriori(baskets, top_k=k, min_count=floor, **constraint)
    assert oracle.found_itemsets(found) == {each: count for each, count in frequent.items() if count >= kth}
    assert list(found.counts) == sorted(found.counts, reverse=True)
    assert (f"{len(found) - k} more tied at count {kth}" in repr(found)) == (len(found) > k)


def test_top_k_steps_back_from_a_threshold_that_does_not_fit():
    baskets = [list(range(40))] * 70 + [["a", "b"]] * 100 + [["c"]] * 90
    assert len(ga.apriori(baskets, top_k=4)) == 4


def test_items_are_checked_against_the_data():
    itemsets = ga.apriori([["whole milk", 7], ["whole milk", 7], ["rare"]], min_count=2)
    assert (len(itemsets.filter(require="7")), len(itemsets.rules(consequent="rare"))) == (2, 0)
    with pytest.raises(ValueError, match=r"no item 'whole mlik'\. Did you mean 'whole milk'"):
        itemsets.rules(consequent="whole mlik")
    with pytest.raises(ValueError, match="both required and excluded"):
        ga.Items(require="a", exclude="a")
