"""The steps that make and choose features, and what describe says of relations."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn import feature_selection, metrics, preprocessing

import hyalo

pytestmark = pytest.mark.filterwarnings("ignore::hyalo.Note")
RANDOM = np.random.default_rng


def column(*values):
    return np.array(values, float)[:, None]


@pytest.mark.parametrize(
    ("parameters", "values", "bins"),
    [
        ({"n_bins": 2}, (5, 5, 5, 5, 5, 9), [0, 0, 0, 0, 0, 1]),
        ({"n_bins": 2}, (5, 9, 9, 9, 9, 9), [0, 1, 1, 1, 1, 1]),
        ({"n_bins": 3}, (1, 2, 3, 4, 5, 60), [0, 0, 1, 1, 2, 2]),
        ({"n_bins": 4}, (1, 2, 3, 4, 5, 6, 7, 8), [0, 0, 1, 1, 2, 2, 3, 3]),
        ({"n_bins": 3, "strategy": "uniform"}, (0, 1, 1.5, 3), [0, 0, 1, 2]),
        ({"edges": [18, 1e20]}, (18, 19, 1e21, np.nan), [0, 1, 2, np.nan]),
    ],
)
def test_bins(parameters, values, bins):
    np.testing.assert_array_equal(
        hyalo.Discretizer(**parameters).fit_transform(column(*values))[:, 0], bins
    )


def test_entropy_cuts_find_the_steps_and_leave_noise_whole():
    x = np.arange(300.0)
    X = np.column_stack([x, RANDOM(0).normal(size=300)])
    edges = hyalo.Discretizer(strategy="mdl").fit(X, x // 100 % 2).edges_
    assert [list(own) for own in edges] == [[99.5, 199.5], []]


def test_names():
    table = {"income": [1e4, 4e4, 9e4], "weight": [1, 2, 3]}
    steps = ["scale:columns=income", "discretize:columns=income,edges=30000+52000", "poly"]
    assert {"income in (30000, 52000]", "weight^2"} < set(
        hyalo.fit(table, None, "one_hot", steps).transform(table).columns
    )


@pytest.mark.parametrize(
    "parameters", [{"degree": 3}, {"degree": 4, "interaction_only": True, "include_bias": False}]
)
def test_polynomials(parameters):
    frame = pd.DataFrame(RANDOM(0).normal(size=(9, 3)), columns=["a", "b*", "c"])
    ours, theirs = (
        hyalo.PolynomialFeatures(**parameters),
        preprocessing.PolynomialFeatures(**parameters),
    )
    np.testing.assert_allclose(ours.fit_transform(frame), theirs.fit_transform(frame))
    assert list(ours.get_feature_names_out()) == list(theirs.get_feature_names_out())


@pytest.mark.parametrize("step", ["map:function=log,columns=y", "map:target=true"])
def test_a_mapped_target_is_mapped_back(step, tmp_path):
    x = np.linspace(0, 5, 40)
    table = {"x": x, "y": np.exp(2 * x + 1)}
    hyalo.fit(table, "y", "linear", step).save(tmp_path / "model.json")
    model = hyalo.load(tmp_path / "model.json")
    np.testing.assert_allclose(model.predict(table), table["y"])
    assert hyalo.cv(table, "y", "linear", step)["results"][0]["r2"] == pytest.approx(1)
    entry = model.explain(table, row=1)["explanations"][0]
    assert (entry["prediction"], entry["score"], entry["score_for"]) == (
        pytest.approx(np.e),
        pytest.approx(1),
        "log(y)",
    )


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("map", "row 2.*logarithm"),
        ("poly:degree=9", "limit"),
        ("poly:degree=4", "poly.*memory|memory.*poly"),
        ("select:score=chi2", "negative"),
    ],
)
def test_refusals(step, message):
    X = np.ones((500, 30))
    X[1] = -1
    table = {f"x{j}": X[:, j] for j in range(30)} | {"y": np.arange(500) % 2}
    with pytest.raises((ValueError, MemoryError), match=message):
        hyalo.fit(table, "y", "tree", step, max_memory="50M")


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize(
    ("score", "oracle", "task"),
    [("f", "f_classif", "auto"), ("chi2", "chi2", "auto"), ("f", "f_regression", "regression")],
)
def test_scores(score, oracle, task, sparse):
    y = RANDOM(0).integers(0, 3, 200)
    X = RANDOM(1).poisson(0.5 + y[:, None] * np.linspace(0, 1, 6)).astype(float)
    model = hyalo.FeatureSelector(score, task=task).fit(
        scipy.sparse.csr_array(X) if sparse else X, y
    )
    np.testing.assert_allclose(model.scores_, getattr(feature_selection, oracle)(X, y)[0])


def test_the_f_score_far_from_the_origin():
    model = hyalo.FeatureSelector().fit(1e9 + column(1, 2, 3, 7, 8, 9), [0, 0, 0, 1, 1, 1])
    assert model.scores_[0] == pytest.approx(54)


@pytest.mark.parametrize("sparse", [False, True])
def test_mrmr_passes_over_a_copy(sparse):
    a, b, noise = RANDOM(0).random((3, 600)) < [[0.5], [0.2], [0.5]]
    X, y = np.column_stack([noise, a, a, b]).astype(float), 2 * a + b
    given = scipy.sparse.csr_array(X) if sparse else X
    plain = hyalo.FeatureSelector("mutual_info", k=2).fit(given, y)
    assert plain.ranking_.tolist() == [1, 2]
    assert plain.scores_[1] == pytest.approx(metrics.mutual_info_score(a, y))
    assert hyalo.FeatureSelector("mrmr", k=2).fit(given, y).ranking_.tolist() == [1, 3]


def test_selecting_from_noise_scores_at_chance():
    def accuracy(seed):
        table = {f"x{j}": x for j, x in enumerate(RANDOM(seed).normal(size=(5000, 200)))}
        report = hyalo.cv(table | {"y": np.arange(200) % 2}, "y", "logistic", "select:k=20")
        return report["results"][0]["accuracy"]

    # Selecting before the folds are made would score about 0.8.
    assert np.mean([accuracy(seed) for seed in range(6)]) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("threshold", [0.15, 0.6])
def test_decorrelation_against_a_naive_twin(sparse, threshold):
    base = RANDOM(0).random((150, 10)) < 0.4
    X = np.column_stack([base, ~base[:, :3], base[:, 3:6] & base[:, 4:7], np.zeros(150)]) * 1.0
    with np.errstate(invalid="ignore"):
        strengths = np.nan_to_num(np.corrcoef(X.T))
    strong, kept = abs(strengths) >= threshold, []
    for j in range(X.shape[1]):
        kept += [j] * (not strong[j, kept].any())
    given = scipy.sparse.csr_array(X) if sparse else X
    assert hyalo.Decorrelator(threshold).fit(given).get_support(indices=True).tolist() == kept
    weighed = hyalo.Decorrelator(threshold, action="weight").fit(given).transform(X)
    np.testing.assert_allclose(weighed, X / np.maximum((strong * strengths**2).sum(axis=0), 1))


def test_describe_finds_correlations_and_leaks():
    a, b, noise = RANDOM(0).normal(size=(3, 300))
    frame = pd.DataFrame(
        {"a": a, "minus": np.where(b > 1, np.nan, b / 2 - a), "noise": noise, "y": a > 0.3}
    )
    frame["note"] = [f"case {n} is {'red hot' if n % 3 else 'plain'} all right" for n in range(300)]
    report = hyalo.describe(frame, target="y")
    pairs = {(pair["a"], pair["b"]): pair["correlation"] for pair in report["correlations"]}
    assert pairs["a", "minus"] == pytest.approx(frame["a"].corr(frame["minus"]))
    assert pairs["note:hot", "note:red"] == pytest.approx(1)
    shares = {entry["column"]: entry["association"] for entry in report["associations"]}
    assert (shares["a"], shares["noise"]) == pytest.approx((1, 0))
    assert [
        warning["column"] for warning in report["warnings"] if "away" in warning["problem"]
    ] == ["a"]
