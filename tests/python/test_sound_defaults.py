"""Cases in which a method's defaults could give a wrong answer in silence."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets, linear_model, metrics, model_selection, naive_bayes, neighbors

import hyalo

pytestmark = pytest.mark.filterwarnings("ignore::hyalo.Note")


@pytest.mark.parametrize("columns", [100, 600])
@pytest.mark.parametrize("intercept", [True, False])
def test_too_few_rows_give_the_shortest_coefficients(columns, intercept):
    X, y = datasets.make_regression(550, columns, random_state=1)
    X *= np.linspace(1, 5, columns)
    expected = linear_model.LinearRegression(fit_intercept=intercept).fit(X[:50], y[:50])
    make = lambda: hyalo.LinearRegression(fit_intercept=intercept)  # noqa: E731
    for model in (
        make().fit(X[:50], y[:50]),
        make().fit(np.tile(X[:50], (3, 1)), np.tile(y[:50], 3)),
        make().partial_fit(X[:20], y[:20]).partial_fit(X[20:50], y[20:50]),
    ):
        np.testing.assert_allclose(model.predict(X), expected.predict(X), atol=1e-3)


def test_fifty_rows_of_a_hundred_columns():
    X, y = datasets.make_regression(550, 100, random_state=1)
    model = hyalo.LinearRegression().fit(X[:50], y[:50])
    assert model.score(X[50:], y[50:]) == pytest.approx(0.41, abs=0.01)


def test_a_column_that_is_constant_in_one_class_cannot_decide_alone():
    X, y = datasets.load_digits(return_X_y=True)
    ours, theirs = (
        model_selection.cross_val_score(model, X, y, cv=10).mean()
        for model in (hyalo.GaussianNB(), naive_bayes.GaussianNB())
    )
    assert ours > theirs + 0.04
    size = np.r_[np.linspace(-1, 1, 20), np.linspace(9, 11, 20)]
    model = hyalo.GaussianNB().fit(np.c_[size, np.arange(40) % 39 == 0][1:], size[1:] > 5)
    assert not model.predict([[0, 1]])[0]


def test_bayes_on_caravan(public_data):
    [result] = hyalo.cv(public_data / "tables/caravan.csv", "Purchase", "bayes")["results"]
    assert result["accuracy"] > 0.8
    assert result["log_loss"] < 2.2


def test_folds_pool_what_the_final_fit_pools(public_data):
    path = public_data / "tables/wheat_treatments.csv"
    pooled, apart = (
        hyalo.cv(path, "yield", "linear", keep_case=True, pool=pool)["results"][0]["r2"]
        for pool in (True, False)
    )
    assert pooled == pytest.approx(apart)
    assert pooled == pytest.approx(0.40, abs=0.02)


@pytest.mark.parametrize("each", [6, 9, 10])
def test_small_levels_that_matter_are_not_pooled(each):
    random = np.random.default_rng(each)
    level = np.arange(30).repeat(each)
    noise = random.normal(size=len(level))
    table = {"shop": [f"s{k}" for k in level], "y": 1.5 * random.normal(size=30)[level] + noise}
    assert hyalo.cv(table, "y", "linear")["results"][0]["r2"] > 0.35
    steps = hyalo.fit(table | {"y": noise}, "y", "tree").show()["steps"]
    assert bool(steps[0]["columns"]) == (each < 10)


def test_many_classes_are_calibrated():
    X, X_new, y, y_new = model_selection.train_test_split(
        *datasets.load_digits(return_X_y=True), random_state=0
    )
    model = hyalo.SVC(probability=True).fit(X, y)
    found = model.predict_proba(X_new)
    assert metrics.log_loss(y_new, found) < 0.08
    assert found.max(axis=1).mean() == pytest.approx(model.score(X_new, y_new), abs=0.025)


@pytest.mark.parametrize(
    "method", ["tree", "rules", "one_rule", "knn", "centroid:probability=true"]
)
def test_probabilities_beat_the_prior(method):
    X, y = datasets.make_classification(
        600, 6, n_informative=4, n_classes=3, weights=[0.8, 0.15], flip_y=0.05, random_state=0
    )
    report = hyalo.cv(pd.DataFrame(X).add_prefix("x").assign(y=y), "y", method, predictions=True)
    assert report["results"][0]["log_loss"] < report["baseline"]["log_loss"]
    assert min(report.predictions[f"p_{k}"].min() for k in range(3)) > 0


def test_each_fold_keeps_its_kind_of_output():
    table = hyalo.dataset("orchard", 150)
    reports = [
        hyalo.cv(table, "kind", "svm:probability=false/true", predictions=True, threads=threads)
        for threads in (1, 3)
    ]
    assert reports[0]["results"] == reports[1]["results"]
    [result], held_out = reports[0]["results"], pd.DataFrame(reports[0].predictions.to_dict())
    probabilities = held_out.filter(like="p_").dropna()
    assert 0 < len(probabilities) == 150 - len(held_out.filter(like="score_").dropna()) < 150
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    calibrated = set(held_out["fold"][probabilities.index])
    assert {k + 1 for k, fold in enumerate(result["folds"]) if fold["log_loss"]} == calibrated
    assert result["log_loss"] is None
    assert result["auc"] == pytest.approx(np.mean([fold["auc"] for fold in result["folds"]]))


@pytest.mark.parametrize("method", ["mlp", "model_tree"])
def test_a_mistyped_diamond(public_data, method):
    diamonds = pd.read_csv(public_data / "tables/diamonds.csv")
    odd = diamonds["y"] == 31.8
    training = diamonds[~odd & ((diamonds.index % 4 == 0) | (diamonds["y"] > 50))]
    [found] = hyalo.fit(training, "price", method).predict(diamonds[odd])
    assert 0 <= found <= 1.25 * training["price"].max()


@pytest.mark.parametrize("method", ["mlp", "model_tree", "svm:kernel=poly"])
def test_flexible_models_stay_near_their_targets(method):
    x, z = np.random.default_rng(0).uniform(0, 1, (2, 400))
    table = {"x": x, "z": z - x / 100, "y": 100 * np.abs(x - z) ** 2}
    model = hyalo.fit(table, "y", method)
    far = {"x": [1e6, -1e6, 5, 0.5], "z": [-1e6, 1e6, -5, 0.5]}
    found = model.predict(far)
    assert found.min() >= 0
    assert found.max() <= 1.25 * table["y"].max()
    for entry, value in zip(model.explain(far)["explanations"], found, strict=True):
        total = entry["base"] + sum(reason.get("amount", 0) for reason in entry["reasons"])
        assert total == pytest.approx(value, abs=1e-6)


@pytest.mark.filterwarnings("ignore:A column-vector")
@pytest.mark.parametrize("name", ["LinearRegression", "Ridge", "KNeighborsRegressor"])
def test_a_column_of_targets_is_answered_as_scikit_learn_does(name):
    X, y = datasets.make_regression(30, 3, random_state=0)
    theirs = getattr(neighbors if "Neighbors" in name else linear_model, name)().fit(X, y[:, None])
    ours = getattr(hyalo, name)().fit(X, y[:, None])
    assert ours.predict(X).shape == theirs.predict(X).shape
    assert np.shape(getattr(ours, "coef_", 0)) == np.shape(getattr(theirs, "coef_", 0))
    assert ours.fit(X, y).predict(X).shape == y.shape


@pytest.mark.parametrize(
    "model", [hyalo.LogisticRegression(), hyalo.PCA(), hyalo.KMeans(2), hyalo.MLPClassifier(3)]
)
def test_writing_to_a_fitted_attribute_raises(model):
    model.fit(*datasets.make_classification(40, random_state=0))
    names = [name for name in dir(type(model)) if re.fullmatch(r"[a-z_]*[a-z]_", name)]
    values = [getattr(model, name, None) for name in names]
    arrays = [value for value in values if isinstance(value, np.ndarray | list)]
    assert arrays
    for array in arrays:
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


@pytest.mark.parametrize("table", ["fruit-binary", "fruit"])
@pytest.mark.parametrize("method", ["logistic", "linear_svm", "centroid", "svm", "mlp", "bayes"])
def test_amounts_count_towards_the_predicted_class(table, method):
    data = hyalo.dataset(table)
    for entry in hyalo.fit(data, "kind", method).explain(data)["explanations"]:
        assert entry["score_for"].startswith(entry["prediction"])
        assert table == "fruit" or entry["score"] > 0
        amounts = sum(reason["amount"] for reason in entry["reasons"])
        assert entry["base"] + amounts == pytest.approx(entry["score"])


def test_the_reports_errors_have_the_sign_of_its_plot():
    x = np.arange(60.0)
    page = hyalo.report({"x": x % 7, "y": x % 7 + 50 * (x == 30)}, "y", "linear").html
    table = page[page.index("largest errors") :]
    assert "actual less predicted" in table[: table.index("</tr>")]
    row, actual, predicted, error = map(float, re.findall(r"<td[^>]*>([^<]*)", table)[:4])
    assert (row, error) == (31, pytest.approx(actual - predicted, abs=0.1))


def test_a_group_with_no_events_does_not_blow_up_predictions():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"private": random.integers(0, 2, 3000), "x": random.normal(size=3000)}
    ).assign(named=lambda own: own.private)
    frame["claims"] = random.poisson(np.exp(frame.x / 2 - 1))
    frame.loc[:3, ["private", "named", "claims"]] = 0, 1, 0
    (spec,) = (
        result["model"]
        for result in hyalo.cv(frame, "claims", folds=2)["results"]
        if result["model"].startswith("linear")
    )
    unusual = pd.DataFrame({"private": [1], "x": [0.0], "named": [0]})
    assert hyalo.fit(frame, "claims", "linear:loss=poisson").predict(unusual) > 1000
    assert hyalo.fit(frame, "claims", spec).predict(unusual) < frame.claims.max()
