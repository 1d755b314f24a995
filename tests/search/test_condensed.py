import random

import pandas as pd
import pytest

import gpu_apriori as ga
from tests import oracle
from tests.oracle import listed_itemsets


def condensed(frequent, n):
    items = frozenset().union(*frequent)
    larger = {each: [frequent.get(each | {item}) for item in items - each] for each in frequent}
    return {
        "closed": {each: count for each, count in frequent.items() if count not in larger[each]},
        "maximal": {each: count for each, count in frequent.items() if not any(larger[each])},
        "generators": {
            each: count for each, count in frequent.items() if all(frequent.get(each - {x}, n) > count for x in each)
        },
    }


@pytest.mark.parametrize("seed", range(120))
def test_against_the_oracle(seed):
    draw = random.Random(seed)
    baskets, min_count = oracle.random_baskets(seed, draw.choice([0, 3, 6, 12, 70])), draw.randint(1, 3)
    frequent, max_len = oracle.itemsets(baskets, min_count), draw.randint(1, 7)
    found, capped = (ga.apriori(baskets, min_count=min_count, max_len=cap) for cap in (None, max_len))
    for kind, expected in condensed(frequent, len(baskets)).items():
        result = getattr(found, kind)()
        assert list(oracle.found_itemsets(result).items()) == [
            row for row in oracle.found_itemsets(found).items() if row[0] in expected
        ]
        rules = {rule: count for rule, count in oracle.rules(frequent, "0.5").items() if rule[0] | rule[1] in expected}
        assert oracle.found_rules(result.rules(0.5)) == rules
        try:
            short = oracle.found_itemsets(getattr(capped, kind)())
        except ValueError as error:
            assert kind != "generators" and f"max_len={max_len} hides" in str(error)
            assert max(map(len, frequent)) >= max_len
        else:
            assert short == {each: count for each, count in expected.items() if len(each) <= max_len}
        for item in sorted(set().union(*baskets))[:2]:
            around = getattr(ga.apriori(baskets, min_count=min_count, require=item), kind)()
            assert oracle.found_itemsets(around) == {each: count for each, count in expected.items() if item in each}


def test_what_a_search_did_not_see_is_refused():
    baskets = [["a", "b"], ["a", "b"], ["c"]]
    with pytest.raises(ValueError, match="items left out"):
        ga.apriori(baskets, min_count=1, exclude="b").closed()
    with pytest.raises(ValueError, match="other data"):
        ga.apriori(baskets, min_count=2).recount(baskets[1:]).maximal()


@pytest.mark.parametrize("name", ["chess", "mushroom", "retail", "T10I4D100K", "connect"])
def test_closed_counts(data, fimi, name):
    rows = pd.read_csv(data / "expected" / "fimi_counts.csv").query("dataset == @name")
    assert [len(ga.apriori(fimi(name), min_count=count).closed()) for count in rows["min_count"]] == list(
        rows["closed"]
    )
    assert len(rows) >= 6


@pytest.mark.parametrize(("kind", "letter"), [("closed", "c"), ("maximal", "m")])
def test_every_set_of_t10(data, fimi, kind, letter):
    found = getattr(ga.apriori(fimi("T10I4D100K"), min_count=100), kind)()
    assert oracle.found_itemsets(found) == listed_itemsets(data / "expected" / f"T10I4D100K_fp{letter}_mf-100.dat.gz")
