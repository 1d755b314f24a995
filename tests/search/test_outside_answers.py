import pandas as pd
import pytest

import gpu_apriori as ga
from tests import oracle
from tests.oracle import listed_itemsets


@pytest.mark.parametrize("name", ["chess", "mushroom", "retail", "T10I4D100K", "connect"])
def test_frequent_counts(data, fimi, name):
    rows = pd.read_csv(data / "expected" / "fimi_counts.csv").query("dataset == @name").dropna()
    assert len(rows) >= 4
    for row in rows.itertuples():
        found = ga.apriori(fimi(name), row.minsup_pct / 100)
        assert (found.min_count, len(found)) == (row.min_count, row.frequent)


@pytest.mark.parametrize("backend", ["cpu", "numpy"])
def test_every_itemset_of_t10(data, fimi, backend):
    found = ga.apriori(fimi("T10I4D100K"), min_count=100, backend=backend)
    assert oracle.found_itemsets(found) == listed_itemsets(data / "expected" / "T10I4D100K_fpg_mf-100.dat.gz")


def test_groceries_rules(groceries):
    itemsets = ga.apriori(groceries, 0.006)
    assert (len(itemsets.rules(0.25)), len(itemsets.rules(0.25, max_consequent_len=1))) == (467, 463)
    assert len(ga.apriori(groceries, 0.001).rules(0.5, max_consequent_len=1)) == 5668


def test_chess_rules(fimi):
    itemsets = ga.apriori(fimi("chess"), 0.8)
    assert (len(itemsets), len(itemsets.rules(0.8))) == (8227, 552_564)
