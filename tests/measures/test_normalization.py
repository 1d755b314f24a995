import random
from dataclasses import replace
from decimal import Decimal, localcontext
from fractions import Fraction
from itertools import groupby

import numpy as np
import pandas as pd
import pytest

from gpu_apriori.measures import compute, explain, normalize, weighted_dependency
from tests.measures.tables import NORMALIZABLE, by_name, small_tables

TABLES = n, n_x, n_y, a = small_tables()
D = n * a - n_x * n_y
DEGENERATE = (n_x == 0) | (n_y == 0) | (n_y == n)


def undefined(measure):
    """The margins that the specification's catalogue excludes."""
    conditions = {
        "imbalance": lambda: n_x == n_y,
        "std_lift": lambda: np.minimum(n_x, n_y) == 1,
        "hyper_lift": lambda: ~np.isfinite(compute("hyperLift", *TABLES)),
    }
    return DEGENERATE | (conditions.get(measure.name, bool)() & (D != 0))


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("measure", [*NORMALIZABLE, weighted_dependency(1, 3)], ids=by_name)
def test_definition_1_on_every_small_table(measure, strict):
    values = normalize(measure, *TABLES, strict=strict)
    assert np.array_equal(np.isnan(values), undefined(measure))
    weak = measure.weak and not strict
    defined = ~undefined(measure)
    assert np.array_equal(np.sign(values[defined]), np.sign(D[defined]))
    ends = defined & (D != 0) & ((a == 0) | (a == n_x))
    edges = defined & (D != 0) & ((a == n_y) | (n - n_x - n_y + a == 0)) & weak
    assert np.all(abs(values[ends]) == 1)
    assert np.all(abs(values[defined & ~ends & ~edges]) < 1 - 1e-9)
    if weak:
        assert np.any(abs(values[edges & ~ends]) == 1)
    same_margins = (np.diff(a) == 1) & ~np.diff(TABLES[:3]).any(axis=0) & defined[1:] & defined[:-1]
    assert np.all(np.diff(values)[same_margins] > 0)


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("measure", [each for each in NORMALIZABLE if each.closed_form], ids=by_name)
def test_closed_forms_equal_the_general_rule(measure, strict):
    general = normalize(replace(measure, closed_form=None), *TABLES, strict=strict)
    np.testing.assert_allclose(normalize(measure, *TABLES, strict=strict), general, rtol=0, atol=1e-11)


def test_the_reference_file(data):
    reference = pd.read_csv(data / "expected" / "normalized_reference.csv")
    assert reference["measure"].nunique() == 10
    for name, rows in reference.groupby("measure"):
        counts = rows[["n", "n_x", "n_y", "n_xy"]].to_numpy().T
        np.testing.assert_allclose(compute(name, *counts), rows["raw"], rtol=1e-12, err_msg=name)
        np.testing.assert_allclose(normalize(name, *counts), rows["normalized"], rtol=1e-12, err_msg=name)


def ln(ratio):
    with localcontext(prec=60):
        return Fraction((Decimal(ratio.numerator) / ratio.denominator).ln())


def exact(n, n_x, n_y, a):
    """{name: (raw, normalized)} in the specification's own terms, for a table with no empty cell."""
    b, c, d = n_x - a, n_y - a, n - n_x - n_y + a
    k, q = Fraction(a, n_x), Fraction(n_y, n)
    right = k > q
    g = (k - q) / (1 - q if right else q)
    zhang = g / k if right else g / (1 - k)
    return {
        "lift": (k / q, g),
        "cost_multiplying": (Fraction(a * (n - n_y), b * n_y), zhang),
        "sebag": (Fraction(a, b), zhang),
        "conviction": ((1 - q) / (1 - k), g if right else g / (1 - k)),
        "odds_ratio": (Fraction(a * d, b * c), g * n_x * (Fraction(n - n_y, a * d) if right else Fraction(n_y, b * c))),
        "example_counterexample": (2 - 1 / k, g / k if right else g / (1 - 2 * k) if 2 * n_y < n else g / (k - g)),
        "information_gain": (ln(k / q), 1 - ln(k) / ln(q) if right else 1 / (1 - ln(k / q)) - 1),
    }


@pytest.mark.parametrize("largest", [10**4, 9 * 10**7, 10**9, 3 * 10**9, 10**10, 10**15])
def test_accuracy_against_exact_fractions(largest):
    draw, tables = random.Random(largest), []
    while len(tables) < 600:
        n = draw.randint(largest // 2, largest)
        n_x, n_y = (draw.choice([draw.randint(2, 99), n - draw.randint(2, 99), draw.randint(2, n - 2)]) for _ in "xy")
        low, high = max(0, n_x + n_y - n) + 1, min(n_x, n_y) - 1
        a = draw.choice([low, high, draw.randint(low, high), n_x * n_y // n + draw.randint(-1, 1)])
        if low <= a <= high:
            tables.append((n, n_x, n_y, a))
    answers, counts = [exact(*table) for table in tables], np.array(tables).T
    for name in answers[0]:
        raw, normalized = np.array([answer[name] for answer in answers], float).T
        np.testing.assert_allclose(compute(name, *counts), raw, rtol=1e-9, err_msg=name)
        np.testing.assert_allclose(normalize(name, *counts), normalized, rtol=1e-9, err_msg=name)


@pytest.mark.parametrize("measure", NORMALIZABLE, ids=by_name)
def test_the_coefficients_of_explain_give_the_normalized_value(measure):
    picked = np.isin(n, [7, 10]) & ~undefined(measure) & (D != 0)
    rows = zip(*(column[picked].tolist() for column in (*TABLES, compute(measure, *TABLES))), strict=True)
    for margins, tables in groupby(rows, lambda row: row[:3]):
        explanation = explain(measure, *margins)
        assert explanation.kind in measure.kind.split("/")
        for *_, count, raw in tables:
            lift = margins[0] * count / (margins[1] * margins[2])
            beyond = measure.unfolding and lift < measure.unfolding.trough
            piece = explanation.right if lift > 1 else explanation.beyond_trough if beyond else explanation.left
            assert piece(raw) == pytest.approx(normalize(measure, *margins, count), abs=1e-9)


@pytest.mark.parametrize(
    ("name", "margins", "references", "kind", "proposition", "left_m"),
    [
        ("lift", (100, 20, 40), (0, 1, 2.5), "A", "the affine case", None),
        ("sebag", (100, 20, 40), (0, 2 / 3, np.inf), "R", "Proposition 3", None),
        ("counterexample", (100, 20, 40), (-np.inf, -0.5, 1), "L", "Proposition 4", 0),
        ("counterexample", (8, 3, 6), (-np.inf, 2 / 3, 1), "L", "Proposition 4, with m = -1.66667", -5 / 3),
        ("information gain", (10, 5, 5), (-np.inf, 0, np.log(2)), "L", "Proposition 5, with m = -1", -1),
        ("log_odds_ratio", (100, 20, 40), (-np.inf, 0, np.inf), "B", "Proposition 6", -1),
        ("klosgen", (100, 25, 40), (0, 0, 0.3), "U", "unfolding", None),
    ],
)
def test_explain(name, margins, references, kind, proposition, left_m):
    explanation = explain(name, *margins)
    assert (explanation.inc, explanation.ind, explanation.imp) == pytest.approx(references)
    assert (explanation.kind, explanation.left.m) == (kind, pytest.approx(left_m))
    assert proposition in str(explanation)


@pytest.mark.parametrize(
    ("name", "why"),
    [("coverage", "coincide"), ("rhsSupport", "coincide"), ("lambda", "flat"), ("fishersExactTest", "whole counts")],
)
def test_what_cannot_be_normalized_says_why(name, why):
    with pytest.raises(ValueError, match=f"cannot be normalized.*{why}"):
        normalize(name, 10, 3, 6, 2)
