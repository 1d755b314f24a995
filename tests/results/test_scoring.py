import itertools

import numpy as np
import pandas as pd
import pytest

import gpu_apriori as ga
from gpu_apriori.results import rule_sources, scoring
from gpu_apriori.results import rules as rules_module
from gpu_apriori.search import genrules
from tests import oracle

BASKETS = [[*basket, "always"] for basket in oracle.random_baskets(5, 60, 7)]


@pytest.fixture(params=["held", "streamed"])
def rules(request, monkeypatch):
    monkeypatch.setattr(genrules, "_BATCH_RULES", 64)
    monkeypatch.setattr(rule_sources, "PART_RULES", 50)
    monkeypatch.setattr(rule_sources, "_WORTH_HOLDING", 10)
    monkeypatch.setattr(rules_module, "WRITE_BATCH_ROWS", 30)
    found = ga.apriori(BASKETS, min_count=3).rules(0.1)
    return found[::1] if request.param == "held" else found


@pytest.fixture(scope="module")
def frame():
    return ga.apriori(BASKETS, min_count=3).rules(0.1).to_pandas(["lift", "conviction"], ["sebag"])


def same(rules, frame):
    return len(frame) and rules.to_pandas(["lift", "conviction"], ["sebag"]).equals(frame.reset_index(drop=True))


def test_columns(rules):
    frame = rules.to_pandas(["oddsRatio", "count", "table", "lift_norm"], "yuleQ", strict=True)
    cells = ["table.n11", "table.n01", "table.n10", "table.n00"]
    assert list(frame)[2:] == ["count", "support", "confidence", "oddsRatio", *cells, "lift_norm", "yuleQ_norm"]
    counts = np.array([[oracle.count(BASKETS, each) for each in (x, y, x | y)] for x, y in oracle.rule_keys(frame)]).T
    np.testing.assert_array_equal(frame["oddsRatio"], ga.measures.compute("oddsRatio", 60, *counts))
    np.testing.assert_array_equal(frame["yuleQ_norm"], ga.measures.normalize("yuleQ", 60, *counts, strict=True))


def test_filter(rules, frame):
    assert same(rules.filter("lift >= 1", "sebag_norm<.5"), frame.query("lift >= 1 and sebag_norm < 0.5"))
    assert same(
        rules.filter("conviction == inf and count > 5").filter("lift>1"),
        frame.query("conviction == inf and count > 5 and lift > 1"),
    )
    assert len(rules.filter("lift < 0")) == 0


@pytest.mark.parametrize("by", ["lift", "sebag_norm", "conviction"])
@pytest.mark.parametrize("ascending", [False, True])
def test_sort_and_top(rules, frame, by, ascending):
    expected = frame.sort_values(by, ascending=ascending, kind="stable")
    for n in (1, 7, 100, len(frame) - 1, len(frame) + 5):
        assert same(rules.top(n, by, ascending=ascending), expected[:n])
    assert same(rules.sort(by, ascending=ascending), expected)


def test_batches(rules, frame):
    batches = list(rules.batches(37))
    assert {len(batch) for batch in batches[:-1]} == {37}
    assert same(rules, pd.concat(batch.to_pandas(["lift", "conviction"], ["sebag"]) for batch in batches))
    assert same(rules, frame)


@pytest.mark.parametrize("condition", ["lift", "lift > x", "1 < lift", "lift > 1 or count > 2", 3])
def test_bad_conditions(rules, condition):
    with pytest.raises(ValueError, match="compares a measure with a number"):
        rules.filter(condition)


@pytest.mark.parametrize("device_wins", [False, True])
def test_large_sets_go_to_the_device_if_that_is_faster(cupy, monkeypatch, frame, device_wins):
    clock, used = itertools.accumulate([0, 1 + device_wins, 0, 2 - device_wins]), []
    columns = scoring.Scorer.columns
    monkeypatch.setattr(scoring, "TRIAL_RULES", 16)
    monkeypatch.setattr(scoring, "time", type("Clock", (), {"perf_counter": lambda: next(clock)}))
    monkeypatch.setattr(scoring.Scorer, "columns", lambda *given: used.append(given[3:]) or columns(*given))
    monkeypatch.setattr(ga.Rules, "backend", "cuda")
    assert same(ga.apriori(BASKETS, min_count=3).rules(0.1), frame)
    assert used[-1] == ((cupy,) if device_wins else ())
