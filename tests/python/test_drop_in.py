"""What a user of scikit-learn reaches for beyond fit and predict, against scikit-learn."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from peer_cases import PEERS, assert_close, both, table
from sklearn import tree
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss
from sklearn.model_selection import TimeSeriesSplit

import hyalo

pytestmark = pytest.mark.filterwarnings("ignore::hyalo.Note")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(("rows", "columns", "share"), [(200, 6, 1), (60, 300, 1), (60, 300, 0.3)])
def test_an_absolute_penalty_ends_where_no_weight_can_gain(form, classes, rows, columns, share):
    X, y = table(rows, columns, classes)
    X = X * (X > -0.5)
    weights = np.arange(rows) % 3 + 0.5
    model = hyalo.LogisticRegression(C=0.2, l1_ratio=share, tol=1e-9).fit(form(X), y, weights)
    errors = (model.predict_proba(form(X)) - np.eye(classes)[y])[:, -len(model.coef_) :] * weights[
        :, None
    ]
    slopes, used = 0.2 * errors.T @ X + (1 - share) * model.coef_, model.coef_ != 0
    assert 0 < used.mean() < 1
    assert slopes[used] == pytest.approx(-share * np.sign(model.coef_[used]), abs=1e-5)
    assert abs(slopes[~used]).max() <= share + 1e-6
    assert abs(errors.sum(axis=0)).max() < 1e-5


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("spread", [0, 5])
def test_a_wide_classifier_is_solved_whatever_its_units(classes, spread):
    X, y = table(40, 600, classes)
    X = X * 10 ** np.linspace(0, spread, 600) ** (np.arange(600) > 595) / 10
    model = hyalo.LogisticRegression(C=0.1, tol=1e-8, max_iter=1000).fit(X, y)
    peer = PEERS["LogisticRegression"](C=0.1, tol=1e-10, solver="newton-cg").fit(X, y)
    ours, theirs = (
        0.1 * log_loss(y, own.predict_proba(X), normalize=False) + np.sum(own.coef_**2) / 2
        for own in (model, peer)
    )
    assert ours <= theirs * (1 + 1e-6)


@pytest.mark.parametrize("name", ["LinearRegression", "Ridge", "Lasso", "KNeighborsRegressor"])
def test_several_outputs(name):
    X, y = table()
    Y = np.column_stack([y, X[:, 4] - y])
    ours, theirs = (model.fit(X, Y) for model in both(name))
    assert_close(pickle.loads(pickle.dumps(ours)).predict(X + 0.1), theirs.predict(X + 0.1), 1e-3)
    with pytest.raises(AttributeError, match="per_target_"):
        ours.show()
    assert ours.fit(X, y).predict(X).shape == y.shape


@pytest.mark.parametrize("shape", [(60, 5), (30, 600)])
@pytest.mark.parametrize("outputs", [1, 3])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"fit_intercept": False},
        {"cv": TimeSeriesSplit(3)},
        {"scoring": "r2"},
        {"alpha_per_target": True},
    ],
    ids=str,
)
def test_ridge_chooses_as_scikit_learn_does(shape, outputs, options):
    X, y = table(*shape)
    y = y if outputs == 1 else np.column_stack([y, X[:, 0], y[::-1]])
    ours, theirs = (own.fit(X, y) for own in both("RidgeCV", [0.1, 10, 1000], **options))
    for name in "alpha_", "best_score_", "coef_", "intercept_":
        assert getattr(ours, name) == pytest.approx(getattr(theirs, name), abs=1e-6), name


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_neighbours_and_their_graph(metric, form):
    X, y = table(classes=3)
    ours, theirs = (own.fit(form(X), y) for own in both("KNeighborsClassifier", metric=metric))
    for rows in None, form(X[:9] + 0.1):
        assert_close(ours.kneighbors(rows, 7, False), theirs.kneighbors(rows, 7, False))
        assert_close(*(own.kneighbors_graph(rows, mode="distance") for own in (ours, theirs)))


@pytest.mark.parametrize("classes", [0, 3])
def test_a_tree_as_scikit_learns_tools_read_it(classes):
    X, y = table(classes=classes)
    kind = "DecisionTreeClassifier" if classes else "DecisionTreeRegressor"
    ours, theirs = (
        own.fit(X, y) for own in both(kind, max_depth=3, min_samples_leaf=20, random_state=0)
    )
    for name in "children_left", "children_right", "feature", "threshold", "value", "impurity":
        assert_close(getattr(ours.tree_, name), getattr(theirs.tree_, name), 1e-6)
    assert_close(ours.apply(X), theirs.apply(X))
    assert_close(ours.decision_path(X), theirs.decision_path(X))
    assert tree.export_text(ours.to_sklearn()) == tree.export_text(theirs)
    assert_close(ours.to_sklearn().predict(X), ours.predict(X))
    paths = [own.cost_complexity_pruning_path(X, y) for own in (ours, theirs)]
    assert_close(paths[0].ccp_alphas, paths[1].ccp_alphas)
    assert_close(paths[0].impurities, paths[1].impurities)


def test_a_tree_of_categories_has_leaves_but_no_twin():
    X = pd.DataFrame({"colour": ["red", "green", "blue"] * 5})
    model = hyalo.DecisionTreeClassifier().fit(X, X["colour"] == "green")
    assert len({*model.apply(X)[:3]}) == 2
    with pytest.raises(ValueError, match="cannot split a category"):
        model.to_sklearn()


@pytest.mark.parametrize(
    "name",
    [
        "Ridge",
        "LogisticRegression",
        "GaussianNB",
        "DecisionTreeClassifier",
        "PCA",
        "KMeans",
        "StandardScaler",
    ],
)
def test_arrays_in_blocks_give_what_a_table_gives(name):
    X, y = table(9000, 9, 2)
    model = getattr(hyalo, name)().fit(X, y)
    call = model.predict if hasattr(model, "explain") else model.transform
    expected = call(X.tolist())
    for rows in (
        X,
        np.asfortranarray(X),
        X[::-1].copy()[::-1],
        X.repeat(2, axis=1)[:, ::2],
        pd.DataFrame(X),
    ):
        np.testing.assert_array_equal(call(rows), expected)
    np.testing.assert_allclose(call(X.astype(np.float32)), expected, rtol=1e-6)
    X[8000, 3] = np.inf
    with pytest.raises(ValueError, match="row 8001, column 'c4'"):
        call(X)


@pytest.mark.parametrize(
    "name", ["Ridge", "PCA", "StandardScaler", "MinMaxScaler", "SimpleImputer"]
)
def test_float32_stays_float32(name):
    X, y = (own.astype(np.float32) for own in table())
    model = getattr(hyalo, name)().fit(X, y)
    assert (model.predict(X) if name == "Ridge" else model.transform(X)).dtype == np.float32


def test_not_converging_is_a_convergence_warning():
    with pytest.warns(ConvergenceWarning) as caught:
        hyalo.LogisticRegression(max_iter=1, solver="liblinear", n_jobs=1).fit(*table(classes=2))
    assert isinstance(caught[0].message, hyalo.Note)
    from_a_worker = pickle.loads(pickle.dumps(caught[0].message))
    assert (type(from_a_worker), str(from_a_worker)) == (caught[0].category, str(caught[0].message))


def test_the_probabilistic_model_of_pca():
    X, _ = table()
    ours, theirs = (own.fit(X) for own in both("PCA", 2))
    assert ours.noise_variance_ == pytest.approx(theirs.noise_variance_)
    assert_close(ours.get_covariance(), theirs.get_covariance())
    assert_close(ours.score_samples(X), theirs.score_samples(X))
    assert hyalo.PCA(2, whiten=True).fit(X).score(X) == pytest.approx(ours.score(X))


@pytest.mark.parametrize("listed", [[1], [False, True], ["shop"]], ids=str)
def test_numbers_that_are_named_as_categories(listed):
    X = pd.DataFrame({"size": table(600)[0][:, 0], "shop": np.arange(600.0) % 20})
    y = X["shop"] % 2  # no one threshold parts them
    options = {"max_iter": 1, "max_depth": 1, "learning_rate": 1}
    model = hyalo.HistGradientBoostingClassifier(categorical_features=listed, **options).fit(X, y)
    assert model.score(X, y) == 1
    assert model.set_params(categorical_features=None).fit(X, y).score(X, y) < 0.6
