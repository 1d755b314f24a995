import numpy as np
import pytest

import gpu_apriori as ga
from tests import oracle

BASKETS = [["milk", "bread"], ["milk", "bread", "<b>jam\x1b"], ["bread"], ["milk", "bread"], []]


def test_frames():
    itemsets = ga.apriori(BASKETS, 0.4)
    assert oracle.columns(itemsets.to_pandas()) == {
        "itemset": [["milk"], ["bread"], ["bread", "milk"]],
        "count": [3, 4, 3],
        "support": [0.6, 0.8, 0.6],
    }
    assert oracle.columns(itemsets.rules(0.75).to_pandas()) == {
        "antecedent": [["bread"], ["milk"]],
        "consequent": [["milk"], ["bread"]],
        "count": [3, 3],
        "support": [0.6, 0.6],
        "confidence": [0.75, 1.0],
        "lift": [1.25, 1.25],
    }


def test_results_remember_how_they_were_made():
    rules = ga.apriori(BASKETS, 0.3, max_len=2, backend="numpy").rules(0.7, max_consequent_len=1)
    assert (rules.n, rules.min_support, rules.min_count, rules.max_len, rules.backend) == (5, 0.3, 2, 2, "numpy")
    assert (rules.min_confidence, rules.max_consequent_len) == (0.7, 1)


def test_editing_a_frame_leaves_the_result_alone():
    itemsets = ga.apriori(BASKETS, 0.4)
    for result in (itemsets, itemsets.rules()):
        before, edited = result.to_pandas().copy(), result.to_pandas()
        edited.loc[0, "count"] = 99
        assert result.to_pandas().equals(before)


def test_previews_keep_labels_as_text():
    rules = ga.apriori(BASKETS, min_count=1).rules(0)
    assert repr(rules).startswith("12 rules at min_confidence=0 from 5 transactions")
    assert repr(rules).endswith("\n...")
    assert "{<b>jam\\x1b}" in repr(rules)
    assert "&lt;b&gt;jam" in rules._repr_html_()
    assert "<b>" not in rules._repr_html_()


@pytest.mark.parametrize("rows", [slice(3), slice(None, None, -2), [200, 0, -1], [], np.arange(511) % 3 == 0])
def test_picking_rows(rows):
    def fresh():
        return ga.apriori([list(itemset) for itemset in oracle.subsets(range(9))], min_count=1)

    assert fresh()[rows].to_pandas().equals(fresh().to_pandas().iloc[rows].reset_index(drop=True))
    rules = fresh().rules(0.4)[:511]
    assert rules[rows].to_pandas().equals(rules.to_pandas().iloc[rows].reset_index(drop=True))
