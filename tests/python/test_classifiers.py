"""Linear, kernel and neighbour classifiers: known answers, and scikit-learn as the oracle."""

import numpy as np
import pytest
from sklearn import linear_model, multiclass, neighbors, svm
from sklearn.datasets import make_classification
from sklearn.metrics import log_loss

import hyalo

pytestmark = pytest.mark.filterwarnings("ignore::hyalo.Note")


def classes(rows=200, columns=6, count=3, seed=0):
    return make_classification(
        rows,
        columns,
        n_informative=4,
        n_redundant=0,
        n_classes=count,
        flip_y=0.1,
        random_state=seed,
    )


def test_centroid_on_fruit():
    shown = hyalo.fit(
        hyalo.dataset("fruit-binary"), "kind", "centroid", scale=False, positive="apple"
    ).show()
    assert shown["coefficients"]["apple"] == pytest.approx({"weight": 41.4, "colour": 0.31})
    assert shown["threshold"] == pytest.approx(5684.33749)
    assert "41.4·weight + 0.31·colour = 5684.33749" in str(shown)


def test_the_squared_kernel_draws_the_unit_circle():
    model = hyalo.NearestCentroid(kernel="poly", degree=2, gamma=1.0).fit(
        [[-1, 1], [1, 1], [0, 0]], [1, 1, 0]
    )
    points = np.random.default_rng(0).normal(size=(20, 2))
    np.testing.assert_allclose(
        model.decision_function(points), (points**2).sum(axis=1) - 1, atol=1e-12
    )


@pytest.mark.parametrize("scheme", ["native", "ova", "ava"])
def test_the_squared_kernel_is_a_dot_product_of_squares(scheme):
    X, y = classes()
    X = X[:, :2]
    mapped = np.column_stack([X**2, np.sqrt(2) * X[:, 0] * X[:, 1]])
    kernel = (
        hyalo.NearestCentroid(kernel="poly", degree=2, gamma=1.0, multiclass=scheme)
        .fit(X, y)
        .decision_function(X)
    )
    plain = hyalo.NearestCentroid(multiclass=scheme).fit(mapped, y).decision_function(mapped)
    np.testing.assert_allclose(kernel - kernel[:, :1], plain - plain[:, :1], atol=1e-9)


@pytest.mark.parametrize("count", [2, 4])
def test_centroid_matches_scikit_learn(count):
    X, y = classes(count=count)
    ours, theirs = hyalo.NearestCentroid().fit(X, y), neighbors.NearestCentroid().fit(X, y)
    np.testing.assert_allclose(ours.centroids_, theirs.centroids_)
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize(
    "model", [hyalo.LogisticRegression(), hyalo.LinearSVC(), hyalo.SVC(kernel="linear")]
)
def test_the_intercept_is_not_penalised(model):
    years = [[2020], [2021], [2022], [2023]]
    assert list(model.fit(years, [0, 0, 1, 1]).predict(years)) == [0, 0, 1, 1]


def test_a_hopeless_cubic_kernel_ends_and_is_honest():
    X = [[x, 3e5] for x in (1, 2, 3, 4)]
    model = hyalo.SVC(kernel="poly", gamma=1.0).fit(X, [0, 0, 1, 1])
    assert not model.show()["converged"] or list(model.predict(X)) == [0, 0, 1, 1]


def test_the_margin():
    X, y = [[0, 0], [1, 5], [4, 0], [3, 5]], [0, 0, 1, 1]
    for model in (hyalo.SVC(kernel="linear", C=1e6, tol=1e-9), hyalo.LinearSVC(C=1e7)):
        assert model.fit(X, y).show()["margin"] == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(
    ("y", "words"),
    [([0, 0, 0, 1, 1, 1], "are separable, so"), ([0, 0, 1, 0, 1, 1], "separable in part")],
)
def test_separable_classes_are_named(y, words):
    with pytest.warns(hyalo.Note, match=words):
        shown = (
            hyalo.LogisticRegression(C=np.inf)
            .fit([[1], [2], [3], [3 + y[3] / 2], [4], [5]], y)
            .show()
        )
    assert not shown["converged"]


@pytest.mark.parametrize("count", [2, 3])
def test_logistic_inference_is_the_inverse_information(count):
    X, y = classes(count=count)
    X = X * [1, 1e4, 1e-3, 1, 1, 1] + 50
    model = hyalo.LogisticRegression(C=np.inf).fit(X, y)
    design, p = np.column_stack([np.ones(len(y)), X - 50]), model.predict_proba(X)
    np.testing.assert_allclose(
        design.T @ (p - np.eye(count)[y]) / np.abs(design).sum(axis=0)[:, None], 0, atol=1e-8
    )
    blocks = [
        [design.T * p[:, k] * ((k == m) - p[:, m]) @ design for m in range(1, count)]
        for k in range(1, count)
    ]
    shift = np.kron(np.eye(count - 1), np.vstack([[1] + [-50] * 6, np.eye(7)[1:]]))
    errors = np.sqrt(np.diag(shift @ np.linalg.inv(np.block(blocks)) @ shift.T))
    terms = model.show()["inference"]
    np.testing.assert_allclose([term["standard_error"] for term in terms], errors, rtol=1e-6)
    assert terms[1]["odds_ratio"] == pytest.approx(np.exp(terms[1]["estimate"]))


@pytest.mark.parametrize(
    ("rows", "columns", "count"), [(1500, 210, 2), (300, 450, 5), (80, 2100, 3), (400, 40, 4)]
)
def test_every_form_of_hessian_reaches_the_least_objective(rows, columns, count):
    X, y = classes(rows, columns, count)

    def objective(model):
        return log_loss(y, model.predict_proba(X), normalize=False) + (model.coef_**2).sum() / 2

    ours = hyalo.LogisticRegression(max_iter=1000).fit(X, y)
    theirs = linear_model.LogisticRegression(tol=1e-10, max_iter=10_000).fit(X, y)
    assert ours.show()["converged"]
    assert ours.show()["objective"] == pytest.approx(objective(ours), rel=1e-9)
    assert objective(ours) == pytest.approx(objective(theirs), rel=1e-6)


@pytest.mark.parametrize(
    ("scheme", "wrapper"),
    [("ova", multiclass.OneVsRestClassifier), ("ava", multiclass.OneVsOneClassifier)],
)
def test_the_wrappers_match_scikit_learns(scheme, wrapper):
    X, y = classes(count=4)
    ours = hyalo.SVC(gamma=0.2, tol=1e-9, multiclass=scheme).fit(X, y)
    theirs = wrapper(svm.SVC(gamma=0.2, tol=1e-9)).fit(X, y)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-5)


def test_a_large_machine_with_a_tiny_cache():
    X, y = classes(rows=4100, count=2)
    ours = hyalo.SVC(tol=1e-6).fit(X, y).decision_function(X)
    np.testing.assert_array_equal(
        hyalo.SVC(tol=1e-6, cache_size=1).fit(X, y).decision_function(X), ours
    )
    np.testing.assert_allclose(ours, svm.SVC(tol=1e-6).fit(X, y).decision_function(X), atol=1e-4)


@pytest.mark.parametrize("count", [2, 3])
def test_calibrated_probabilities_are_honest_and_choose_the_label(count):
    X, y = classes(rows=1600, count=count)
    model = hyalo.SVC(probability=True).fit(X[:600], y[:600])
    p, predicted = model.predict_proba(X[600:]), model.predict(X[600:])
    np.testing.assert_array_equal(p.argmax(axis=1), predicted)
    assert p.max(axis=1).mean() == pytest.approx(np.mean(predicted == y[600:]), abs=0.05)
    assert not hasattr(hyalo.SVC(), "predict_proba")


def test_neighbours_are_exact_at_a_large_offset():
    model = hyalo.KNeighborsRegressor(2).fit([[1.7e9 + 3], [1.7e9 + 1]], [0, 1])
    distances, rows = model.kneighbors([[1.7e9]])
    assert (distances.tolist(), rows.tolist()) == ([[1, 3]], [[1, 0]])


def test_a_networks_weights_give_its_predictions():
    X, _ = classes()
    model = hyalo.MLPRegressor((5,), max_iter=5).fit(X, 1e3 * X[:, 0] + 7)
    hidden = np.maximum(X @ model.coefs_[0] + model.intercepts_[0], 0)
    np.testing.assert_allclose(
        (hidden @ model.coefs_[1] + model.intercepts_[1])[:, 0], model.predict(X)
    )


@pytest.mark.parametrize(
    ("table", "target", "spec"),
    [("wdbc.data", 2, "logistic"), ("digits.csv", "last", "svm"), ("digits.csv", "last", "mlp")],
)
def test_default_accuracy(table, target, spec, public_data):
    assert hyalo.cv(public_data / "tables" / table, target, spec)["results"][0]["accuracy"] >= 0.97
