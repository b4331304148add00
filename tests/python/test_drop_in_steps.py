"""Scalers, imputers, encoders and vectorizers against scikit-learn's."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from peer_cases import PEERS

import hyalo

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RANDOM = np.random.default_rng(0)
NUMBERS = RANDOM.normal(size=(9000, 4)) * [1, 1e-3, 1e6, 0] + [0, 5, 0, 2]
HOLED = np.where(RANDOM.random(NUMBERS.shape) < 0.1, np.nan, NUMBERS.round(1))
MIXED = pd.DataFrame(
    {
        "word": RANDOM.choice(
            np.array(["10", "9", "b", np.nan], object), 80, p=[0.5, 0.3, 0.05, 0.15]
        ),
        "whole": RANDOM.choice([-3, 7, 10**12], 80),
        "small": RANDOM.choice([2, 5], 80).astype(np.int8),
        "real": RANDOM.choice([0.5, 2, np.nan], 80),
    }
)
NEW = MIXED.assign(word="new", small=np.int8(3))
TEXTS = ["Crème brûlée, a b c", "the cat sat on the mat", "", "cat-like  creme", "x"]


def assert_same(name, options, X, new, *attributes):
    ours, theirs = getattr(hyalo, name)(**options).fit(X), PEERS[name](**options).fit(X)
    for rows in X, new:
        made = [own.transform(rows) for own in (ours, theirs)]
        assert type(made[0]) is type(made[1]) or scipy.sparse.issparse(made[0])
        frames = (
            pd.DataFrame(own.toarray() if scipy.sparse.issparse(own) else own) for own in made
        )
        pd.testing.assert_frame_equal(*frames, rtol=1e-9, atol=1e-9)
    assert [*ours.get_feature_names_out()] == [*theirs.get_feature_names_out()]
    for attribute in attributes:
        np.testing.assert_allclose(getattr(ours, attribute), getattr(theirs, attribute), atol=1e-12)
    return ours, theirs


def test_scalers():
    assert_same("StandardScaler", {}, HOLED, NUMBERS, "mean_", "var_", "scale_", "n_samples_seen_")
    options = {"feature_range": (-1, 3), "clip": True}
    whole, _ = assert_same(
        "MinMaxScaler", options, HOLED, 2 * NUMBERS, "data_min_", "scale_", "min_"
    )
    parts = hyalo.MinMaxScaler(**options).partial_fit(HOLED[:5]).partial_fit(HOLED[5:])
    np.testing.assert_array_equal(parts.transform(NUMBERS), whole.transform(NUMBERS))
    np.testing.assert_allclose(whole.inverse_transform(whole.transform(HOLED)), HOLED, atol=1e-6)


@pytest.mark.parametrize("strategy", ["mean", "median", "most_frequent", "constant"])
@pytest.mark.parametrize("missing", [np.nan, -7])
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("keep", [False, True])
def test_imputing_numbers(strategy, missing, form, keep):
    X = np.column_stack([HOLED[:300], HOLED[:300, 0] * (HOLED[:300, 0] > 1), np.full(300, np.nan)])
    X = form(np.where(np.isnan(X), missing, X))
    options = {"strategy": strategy, "missing_values": missing, "keep_empty_features": keep}
    assert_same("SimpleImputer", options | {"add_indicator": True}, X, X[:9])


@pytest.mark.parametrize("strategy", ["most_frequent", "constant"])
def test_imputing_strings(strategy, tmp_path):
    ours, _ = assert_same("SimpleImputer", {"strategy": strategy}, MIXED, NEW)
    with pytest.raises(ValueError, match="no model file"):
        ours.save(tmp_path / "model.json")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("OneHotEncoder", {"handle_unknown": "ignore"}),
        ("OneHotEncoder", {"handle_unknown": "ignore", "drop": ["9", 7, 2, np.nan]}),
        ("OneHotEncoder", {"handle_unknown": "infrequent_if_exist", "max_categories": 3}),
        ("OneHotEncoder", {"handle_unknown": "warn", "min_frequency": 0.2, "drop": "if_binary"}),
        ("OrdinalEncoder", {"handle_unknown": "use_encoded_value", "unknown_value": -1}),
        (
            "OrdinalEncoder",
            {"handle_unknown": "use_encoded_value", "unknown_value": 9, "max_categories": 2},
        ),
    ],
    ids=str,
)
def test_encoders(name, options):
    ours, theirs = assert_same(name, options, MIXED, NEW)
    assert repr(ours.categories_) == repr(theirs.categories_)
    if name == "OrdinalEncoder" and "max_categories" in options:
        # scikit-learn cannot invert infrequent categories beside missing ones.
        assert ours.inverse_transform([[0, 0, 0, 0], [1, 0, 0, 9]])[1, ::3].tolist() == [
            "infrequent_sklearn",
            None,
        ]
        return
    for rows in MIXED, NEW:
        back = (pd.DataFrame(own.inverse_transform(own.transform(rows))) for own in (ours, theirs))
        pd.testing.assert_frame_equal(*back)


@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
@pytest.mark.parametrize(("encode", "bins"), [("onehot", 5), ("ordinal", 40)])
def test_bins(strategy, encode, bins):
    options = {"strategy": strategy, "encode": encode, "n_bins": bins}
    assert_same("KBinsDiscretizer", options, NUMBERS[:500].round(2), 2 * NUMBERS[:50], "n_bins_")


@pytest.mark.parametrize("degree", [0, 3, (2, 3)], ids=str)
@pytest.mark.parametrize("only", [False, True])
def test_products(degree, only):
    X = RANDOM.normal(size=(20, 3))
    assert_same(
        "PolynomialFeatures", {"degree": degree, "interaction_only": only}, X, -X, "powers_"
    )


@pytest.mark.parametrize("name", ["CountVectorizer", "TfidfVectorizer"])
@pytest.mark.parametrize(
    "options",
    [
        {"analyzer": "char", "ngram_range": (1, 3), "min_df": 2},
        {"analyzer": "char_wb", "ngram_range": (2, 5), "strip_accents": "unicode"},
        {"token_pattern": r"[\w-]+", "ngram_range": (1, 2), "stop_words": ["the"]},
        {"vocabulary": ["mat", "dog", "cat sat", "cat"], "ngram_range": (1, 2)},
        {"tokenizer": str.split, "preprocessor": str.upper},
    ],
    ids=lambda options: next(iter(options)),
)
def test_other_ways_to_split_texts(name, options, tmp_path):
    ours, _ = assert_same(name, options, TEXTS, ["a dog, a cat"], *["idf_"] * name.startswith("T"))
    with pytest.raises(ValueError, match="pickle it"):
        ours.save(tmp_path / "model.json")


def test_a_step_that_leaves_no_column_is_not_exported():
    options = {"degree": (2, 2), "interaction_only": True, "include_bias": False}
    model = hyalo.PolynomialFeatures(**options).fit(NUMBERS[:, :1])
    assert model.transform(NUMBERS[:5, :1]).shape == (5, 0)
    with pytest.raises(ValueError, match="leaves no column"):
        model.export("c")
