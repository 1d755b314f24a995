import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
from mlxtend import frequent_patterns as theirs
from mlxtend.preprocessing import TransactionEncoder

from gpu_apriori import mlxtend as ours
from gpu_apriori.mlxtend.rules import METRICS
from tests import oracle

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning:mlxtend", "ignore::DeprecationWarning:mlxtend")
THRESHOLDS = {"lift": 1.0123, "conviction": 1.0123, "leverage": 0.00123, "certainty": -0.0123, "zhangs_metric": -0.0123}


def one_hot(baskets):
    encoder = TransactionEncoder()
    return pd.DataFrame(encoder.fit_transform(baskets), columns=encoder.columns_)


def random_frame(seed):
    return one_hot([[*basket, "all"] for basket in oracle.random_baskets(seed, 97, 6)]).sample(
        frac=1, axis=1, random_state=seed
    )


def as_dict(itemsets):
    assert list(itemsets) == ["support", "itemsets"]
    return dict(zip(itemsets["itemsets"], itemsets["support"], strict=True))


def assert_same_rules(found, expected):
    assert (list(found), len(found)) == (list(expected), len(expected))
    row_of = {key: row for row, key in enumerate(zip(found["antecedents"], found["consequents"], strict=True))}
    rows = [row_of[key] for key in zip(expected["antecedents"], expected["consequents"], strict=True)]
    np.testing.assert_allclose(found.iloc[rows, 2:], expected.iloc[:, 2:].astype(float), rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("name", ["apriori", "fpgrowth", "fpmax", "association_rules"])
def test_signatures(name):
    def outline(module):
        parameters = inspect.signature(getattr(module, name)).parameters.values()
        return [
            (each.name, list(each.default) if each.name == "return_metrics" else each.default) for each in parameters
        ]

    assert outline(ours) == outline(theirs)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("options", [{}, {"use_colnames": True}, {"max_len": 3}])
def test_itemsets(seed, options):
    frame = random_frame(seed)
    pd.testing.assert_frame_equal(ours.apriori(frame, 0.1, **options), theirs.apriori(frame, 0.1, **options))
    for name in ("fpgrowth", "fpmax")[: 1 if "max_len" in options else 2]:
        assert as_dict(getattr(ours, name)(frame, 0.1, **options)) == as_dict(
            getattr(theirs, name)(frame, 0.1, **options)
        )


@pytest.mark.parametrize(
    "convert",
    [lambda f: f.astype(int), lambda f: f.astype(pd.SparseDtype(bool, False)), lambda f: f.astype({"all": float}),
     lambda f: f.astype("boolean"), lambda f: f.set_axis([(i, "x") for i in range(f.shape[1])], axis=1)],
)  # fmt: skip
def test_kinds_of_frame(convert):
    frame = convert(random_frame(1))
    expected = theirs.apriori(random_frame(1).set_axis(frame.columns, axis=1), 0.1, use_colnames=True)
    assert as_dict(ours.apriori(frame, 0.1, use_colnames=True)) == as_dict(expected)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("source", [0, 1, 2, "groceries"])
def test_rules_for_every_metric(request, source, metric):
    if source == "groceries":
        frame, support, threshold = one_hot(oracle.baskets_of(request.getfixturevalue(source))), 0.01, 0.0312
    else:
        frame, support, threshold = random_frame(source), 0.1, 0.3123
    options = {"metric": metric, "min_threshold": THRESHOLDS.get(metric, threshold)}
    itemsets = theirs.fpgrowth(frame, support, use_colnames=True)
    expected = theirs.association_rules(itemsets, **options)
    for given in (itemsets, ours.apriori(frame, support, use_colnames=True)):
        assert_same_rules(ours.association_rules(given, **options), expected)


def test_filtered_frames(tmp_path):
    mined = ours.apriori(random_frame(2), 0.1, use_colnames=True)
    everything, sizes = theirs.association_rules(mined, min_threshold=0.123), mined["itemsets"].map(len)
    frequent = mined[mined["support"] > 0.3].sample(frac=1, random_state=0)
    assert_same_rules(ours.association_rules(frequent, min_threshold=0.123), everything[everything["support"] > 0.3])
    of_three = everything[everything["antecedents"].map(len) + everything["consequents"].map(len) == 3]
    assert_same_rules(ours.association_rules(mined[sizes == 3], min_threshold=0.123), of_three)

    stranger = pickle.loads(pickle.dumps(mined[sizes == 3]))
    with pytest.raises(KeyError, match=r"lacks the support of.*support_only=True"):
        ours.association_rules(stranger)
    options = {"support_only": True, "min_threshold": 0.2}
    assert_same_rules(ours.association_rules(stranger, **options), theirs.association_rules(stranger, **options))
    mined.assign(itemsets=mined["itemsets"].map(list)).to_parquet(tmp_path / "saved.parquet")


def test_supports_that_are_no_simple_fractions():
    itemsets = pd.DataFrame({"support": [np.pi / 4, 0.5**0.5, 1 / np.e], "itemsets": [{"a"}, {"b"}, {"a", "b"}]})
    assert_same_rules(
        ours.association_rules(itemsets, min_threshold=0), theirs.association_rules(itemsets, min_threshold=0)
    )


def test_rows_on_a_threshold_are_kept():
    itemsets = ours.apriori(one_hot([["a", "b"]] * 3 + [["a"], ["b"]]), 0.6)
    assert len(ours.association_rules(itemsets, min_threshold=0.75)) == 2
    assert len(theirs.association_rules(itemsets, min_threshold=0.75)) == 0
    assert len(ours.fpgrowth(one_hot([["a"]] * 7 + [[]] * 93), 0.07)) == 1


def test_empty_results():
    frame = one_hot([["a"], ["b"]])
    assert as_dict(ours.apriori(frame, 0.9)) == as_dict(ours.fpmax(frame, 0.9)) == {}
    assert_same_rules(ours.association_rules(ours.apriori(frame)), theirs.association_rules(theirs.apriori(frame)))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (
            lambda: ours.fpgrowth(pd.DataFrame({"a": [1, np.nan]}), null_values=True),
            "null_values=True is not supported",
        ),
        (lambda: ours.apriori(pd.DataFrame({"a": [1, np.nan]})), "NaN values are not permitted"),
        (lambda: ours.apriori(pd.DataFrame({"a": [1, 2]})), "Found value 2"),
        (lambda: ours.apriori(pd.DataFrame({"a": ["x"], "b": [True]})), "Found value x"),
        (lambda: ours.association_rules(ours.apriori(one_hot([["a"]])), metric="best"), "metric must be one of"),
        (lambda: ours.association_rules(ours.apriori(one_hot([["a"]])), null_values=True), "null_values=True"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(ValueError, match=words):
        call()


@pytest.mark.parametrize("baskets", [[["b", "a", "a"], [], ["c"]], [[9, 2], [2]], [[1.5, 0.5]]])
def test_the_encoder(baskets):
    mine, other = ours.TransactionEncoder().fit(baskets), TransactionEncoder().fit(baskets)
    assert (mine.columns_, mine.columns_mapping_) == (other.columns_, other.columns_mapping_)
    expected = other.transform(baskets)
    for found in (mine.transform(baskets), mine.fit_transform(baskets), mine.transform(baskets, sparse=True).toarray()):
        np.testing.assert_array_equal(found, expected, strict=True)
    assert mine.inverse_transform(expected) == other.inverse_transform(expected)
    assert list(mine.set_output(transform="pandas").transform(baskets)) == list(mine.get_feature_names_out())
    with pytest.raises(KeyError, match="new"):
        mine.transform([["new"]])
