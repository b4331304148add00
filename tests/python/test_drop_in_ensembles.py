"""Trees, forests and boosting beyond their defaults, against scikit-learn."""

import pickle

import matplotlib.pyplot
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import shap
from peer_cases import assert_close, both, table
from sklearn import tree

import hyalo

pytestmark = pytest.mark.filterwarnings("ignore::hyalo.Note")

WEIGHTS = np.random.default_rng(1).uniform(0.5, 2, 200)


def several(classes):
    X, y = table()
    targets = np.column_stack([y, X[:, 3] * 2 + X[:, 4], X[:, 0] * X[:, 5]])
    return X, np.digitize(targets, [-0.5, 1]) if classes else np.exp(targets / 3)


@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize("holes", [False, True])
@pytest.mark.parametrize("criterion", ["absolute_error", "poisson"])
def test_other_criteria_give_the_same_tree(criterion, holes, weights):
    X, y = table()
    X[::7, 0] = np.nan if holes else X[::7, 0]
    models = both("DecisionTreeRegressor", criterion=criterion, max_depth=2, min_samples_leaf=9)
    ours, theirs = (own.fit(X, np.exp(y / 3), weights).tree_ for own in models)
    costs = (
        own.impurity @ (own.weighted_n_node_samples * (own.feature < 0)) for own in (ours, theirs)
    )
    assert next(costs) == pytest.approx(next(costs))
    assert_close(ours.value[0], theirs.value[0])


def test_absolute_error_judges_a_category_by_medians():
    kinds = pd.DataFrame({"kind": [*"aaabbbccc"], "size": [1, 2, 1, 2, 1, 2, 1, 2, 1]})
    y = [0, 0, 3, 10, 10, 40, 0, 0, 0]
    fitted = hyalo.DecisionTreeRegressor(criterion="absolute_error", max_depth=1).fit(kinds, y)
    assert fitted.predict(kinds).tolist() == [0] * 3 + [10] * 3 + [0] * 3


def test_poisson_refuses_a_negative_target_and_never_predicts_zero():
    X, y = table()
    model = hyalo.DecisionTreeRegressor(criterion="poisson")
    assert model.fit(X, y.clip(0).round()).predict(X).min() > 0
    with pytest.raises(ValueError, match="never negative"):
        model.fit(X, y)


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize(
    "criterion", ["gini", "entropy", "squared_error", "absolute_error", "poisson"]
)
def test_several_targets_share_their_splits(criterion, form):
    classes = criterion in ("gini", "entropy")
    X, y = several(classes)
    name = "DecisionTreeClassifier" if classes else "DecisionTreeRegressor"
    models = both(name, criterion=criterion, max_depth=3, min_samples_leaf=8)
    ours, theirs = (own.fit(form(X), y, WEIGHTS) for own in models)
    assert_close(ours.predict(X), theirs.predict(X))
    assert_close(ours.tree_.impurity, theirs.tree_.impurity)
    assert_close(ours.tree_.value, theirs.tree_.value)
    assert_close(ours.feature_importances_, theirs.feature_importances_)
    assert_close(ours.to_sklearn().predict(X), theirs.predict(X))


def test_each_target_of_a_forest_has_a_model_file(tmp_path):
    X, y = several(classes=False)
    options = {"bootstrap": False, "max_depth": 3, "min_samples_leaf": 8}
    ours, theirs = (own.fit(X, y) for own in both("RandomForestRegressor", 3, **options))
    ours.per_target_[2].save(tmp_path / "third.json")
    assert_close(hyalo.load(tmp_path / "third.json").predict(X), theirs.predict(X)[:, 2])


@pytest.mark.parametrize("name", ["DecisionTree", "RandomForest"])
@pytest.mark.parametrize("classes", [0, 2])
def test_monotone_holds_even_against_the_data(name, classes):
    X, y = table(classes=classes)
    kind = getattr(hyalo, name + ("Classifier" if classes else "Regressor"))
    model = kind(monotonic_cst=[1, 1, 0, -1, 0, 0]).fit(X, y)
    predict = (lambda rows: model.predict_proba(rows)[:, 1]) if classes else model.predict
    changes = {j: predict(X + np.eye(6)[j] / 2) - predict(X) for j in (0, 1, 3)}
    assert min(changes[0].min(), changes[1].min(), -changes[3].max()) > -1e-12
    assert changes[0].mean() > 0.05


def test_random_thresholds_are_uniform_within_the_range():
    X, y = np.array([[0.0], [10.0]]), [0, 1]
    trees = (hyalo.DecisionTreeClassifier(splitter="random", random_state=k) for k in range(300))
    drawn = [own.fit(X, y).tree_.threshold[0] for own in trees]
    np.testing.assert_allclose(np.quantile(drawn, [0, 0.25, 0.75, 1]), [0, 2.5, 7.5, 10], atol=0.8)


@pytest.mark.parametrize("leaf", [1, 3])
@pytest.mark.parametrize("classes", [0, 3])
def test_a_forest_is_the_mean_of_its_trees(classes, leaf):
    X, y = table(classes=classes)
    kind = hyalo.RandomForestClassifier if classes else hyalo.RandomForestRegressor
    forest = pickle.loads(pickle.dumps(kind(7, min_samples_leaf=leaf).fit(X, y)))
    call = "predict_proba" if classes else "predict"
    trees = pickle.loads(pickle.dumps(forest.estimators_))
    assert_close(np.mean([getattr(own, call)(X) for own in trees], 0), getattr(forest, call)(X))
    assert_close(getattr(forest.to_sklearn(), call)(X), getattr(forest, call)(X))
    assert_close(
        np.mean([own.feature_importances_ for own in trees], 0), forest.feature_importances_
    )
    assert trees[0].tree_.weighted_n_node_samples[0] == len(X) > trees[0].tree_.n_node_samples[0]
    assert_close(forest.apply(X)[:, 3], trees[3].apply(X))


def test_a_tree_of_a_forest_keeps_its_categories_and_outlives_it():
    X, y = table()
    frame = pd.DataFrame(
        {"kind": np.array([*"abcd"])[np.digitize(X[:, 0], [-1, 0, 1])], "x": X[:, 1]}
    )
    forest = hyalo.RandomForestRegressor(1).fit(frame, y)
    frame.loc[:5, "kind"] = [None, "new"] * 3
    expected, own = forest.predict(frame), forest[0]
    del forest
    assert_close(own.predict(frame), expected)


def test_shap_and_plot_tree_take_the_twin():
    X, y = table()
    forest = hyalo.RandomForestRegressor(5, max_depth=4).fit(X, y)
    theirs = shap.TreeExplainer(forest.to_sklearn()).shap_values(X[:20])
    assert_close(np.asarray(forest.contributions(X[:20])), theirs, 1e-5)
    matplotlib.pyplot.switch_backend("agg")
    drawn = tree.plot_tree(forest[0].to_sklearn())
    assert sum("samples" in box.get_text() for box in drawn) == forest[0].tree_.node_count


def test_a_warm_forest_keeps_its_trees_and_adds_from_the_new_rows():
    X, y = table()
    forest = hyalo.RandomForestRegressor(4, warm_start=True).fit(X, y)
    first = forest.predict(X)
    forest.set_params(n_estimators=8).fit(X, np.full(len(y), 100))
    assert_close(forest.predict(X), first / 2 + 50)
    with pytest.raises(ValueError, match="below the 8 trees"):
        forest.set_params(n_estimators=2).fit(X, y)
    assert len(forest.set_params(n_estimators=9).fit(X, y)) == 9


def test_out_of_bag_outputs_give_the_score():
    X, y = table(classes=3)
    weights = np.arange(len(y)) % 5
    forest = hyalo.RandomForestClassifier(40, oob_score=True).fit(X, y, weights)
    right = forest.oob_decision_function_.argmax(axis=1) == y
    assert np.average(right, weights=weights) == pytest.approx(forest.oob_score_)
    assert np.isnan(forest.oob_decision_function_[0]).all()


def test_balanced_samples_weigh_the_classes_alike():
    X, y = table(classes=8)
    forest = hyalo.RandomForestClassifier(3, class_weight="balanced_subsample").fit(X, y == 0)
    assert_close(np.array([own.tree_.value[0, 0] for own in forest]), np.full((3, 2), 0.5))


@pytest.mark.parametrize(("classes", "loss"), [(0, "squared_error"), (0, "gamma"), (3, "log_loss")])
def test_a_stage_is_the_booster_of_that_many_rounds(classes, loss):
    X, y = table(classes=classes)
    y = y if classes else np.exp(y / 3)
    kind = getattr(hyalo, "HistGradientBoosting" + ("Classifier" if classes else "Regressor"))
    call = "predict_proba" if classes else "predict"
    stages = [*getattr(kind(loss, max_iter=6).fit(X, y), f"staged_{call}")(X)]
    assert len(stages) == 6
    assert_close(stages[3], getattr(kind(loss, max_iter=4).fit(X, y), call)(X))


def test_tol_is_in_the_units_of_the_loss():
    X, y = table(2000)
    options = {"early_stopping": True, "n_iter_no_change": 2}
    rounds = [
        hyalo.HistGradientBoostingRegressor(tol=tol, **options).fit(X, y * unit).n_iter_
        for unit, tol in [(1, 0.1), (100, 1000), (1, 1e-4)]
    ]
    assert rounds[0] == rounds[1] < rounds[2]


def test_a_leaf_of_no_penalty_takes_its_quantile():
    X, y = np.repeat([[0], [1]], 100, axis=0), np.append(np.arange(100), np.arange(100) * 10)
    model = hyalo.HistGradientBoostingRegressor(
        "quantile", quantile=0.875, max_iter=1, learning_rate=1
    )
    assert_close(model.fit(X, y).predict([[0], [1]]), np.array([87.0, 870]), 1e-4)
