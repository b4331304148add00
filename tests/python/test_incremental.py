import pickle

import numpy as np
import pytest
import scipy.sparse
from sklearn import naive_bayes
from sklearn.base import clone, is_classifier

import hyalo

rng = np.random.default_rng(0)
X = rng.poisson(3, (300, 5)) + rng.random((300, 5)) * (rng.random((300, 5)) > 0.5)
AMOUNTS = X @ rng.normal(size=5) + rng.normal(size=300)
CLASSES = np.sort(rng.integers(0, 3, 300))  # so the first batches lack some
WEIGHTS = rng.integers(0, 4, 300).astype(float)
BATCHES = [slice(0, 1), slice(1, 40), slice(40, 300)]

CASES = [
    (hyalo.LinearRegression(), "coef_"),
    (hyalo.Ridge(3.0), "coef_"),
    (hyalo.Lasso(0.1, tol=1e-12), "coef_"),
    (hyalo.ElasticNet(0.1, tol=1e-12), "coef_"),
    (hyalo.NearestCentroid(), "centroids_"),
    (hyalo.GaussianNB(priors=[0.2, 0.3, 0.5]), "var_"),
    (hyalo.MultinomialNB(), "feature_log_prob_"),
    (hyalo.BernoulliNB(binarize=2.5), "feature_log_prob_"),
    (hyalo.NaiveBayes(), "class_count_"),
    (hyalo.PCA(3), "components_"),
    (hyalo.StandardScaler(with_mean=False), "scale_"),
]


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_matrix])
@pytest.mark.parametrize(("estimator", "attribute"), CASES, ids=lambda case: type(case).__name__)
def test_batches_give_what_fit_gives(estimator, attribute, form):
    y, extra = (CLASSES, {"classes": [0, 1, 2]}) if is_classifier(estimator) else (AMOUNTS, {})
    found = clone(estimator)
    weighs = not isinstance(estimator, hyalo.PCA)
    for rows in BATCHES:
        extra |= {"sample_weight": WEIGHTS[rows]} if weighs else {}
        found.partial_fit(form(X[rows]), y[rows], **extra)
        found = pickle.loads(pickle.dumps(found))
    wanted = clone(estimator).fit(form(X), y, **({"sample_weight": WEIGHTS} if weighs else {}))
    np.testing.assert_allclose(getattr(found, attribute), getattr(wanted, attribute), atol=1e-9)


@pytest.mark.parametrize(
    ("name", "attribute"), [("GaussianNB", "theta_"), ("MultinomialNB", "feature_count_")]
)
def test_batches_agree_with_scikit_learn(name, attribute):
    found, wanted = getattr(hyalo, name)(), getattr(naive_bayes, name)()
    for model in found, wanted:
        model.partial_fit(X[::2], CLASSES[::2], [0, 1, 2]).partial_fit(X[1::2], CLASSES[1::2])
    np.testing.assert_allclose(getattr(found, attribute), getattr(wanted, attribute), rtol=1e-12)


def test_after_fit_it_says_that_it_starts_afresh_and_fit_forgets():
    with pytest.warns(hyalo.Note, match="afresh"):
        model = hyalo.Ridge().fit(X[:100], AMOUNTS[:100]).partial_fit(X[100:], AMOUNTS[100:])
    np.testing.assert_allclose(model.coef_, hyalo.Ridge().fit(X[100:], AMOUNTS[100:]).coef_)
    np.testing.assert_array_equal(model.fit(X, AMOUNTS).coef_, hyalo.Ridge().fit(X, AMOUNTS).coef_)


def test_a_refused_batch_loses_nothing():
    model = hyalo.MultinomialNB().partial_fit(X[:150], CLASSES[:150], classes=[0, 1, 2])
    with pytest.raises(ValueError, match="label 7"):
        model.partial_fit(X[:1], [7])
    with pytest.raises(ValueError, match="features"):
        model.partial_fit(X[:1, :3], [1])
    with pytest.raises(ValueError, match="row 1"):
        model.partial_fit(X[:1] + np.inf, [1])
    with pytest.raises(ValueError, match="changed"):
        model.set_params(alpha=2).partial_fit(X[:1], [1])
    model.set_params(alpha=1.0).partial_fit(X[150:], CLASSES[150:])
    np.testing.assert_allclose(
        model.predict_proba(X), hyalo.MultinomialNB().fit(X, CLASSES).predict_proba(X)
    )


@pytest.mark.filterwarnings("ignore::hyalo.Note")
def test_the_verbs_stream_files(orchard, tmp_path):
    model = hyalo.fit([orchard, orchard], "kind", "bayes", stream=True)
    rows = len(hyalo.read(orchard))
    assert model.report["rows"] == hyalo.describe([orchard, orchard])["rows"] == 2 * rows
    assert (
        model.score([orchard, orchard])["accuracy"] == model.score(hyalo.read(orchard))["accuracy"]
    )
    found = hyalo.cv(
        [orchard, orchard], "kind", "bayes", stream=True, predictions=tmp_path / "p.csv"
    )
    held_out = hyalo.read(tmp_path / "p.csv")
    assert found["results"][0]["accuracy"] == np.mean(held_out["actual"] == held_out["prediction"])
    with pytest.raises(ValueError, match="takes a path"):
        hyalo.fit(X, model="pca", stream=True)
