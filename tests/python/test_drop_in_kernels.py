"""Kernels, distances, warm starts and networks beyond their defaults, against scikit-learn."""

import pickle

import numpy as np
import pytest
import scipy.sparse
from peer_cases import PEERS, assert_close, both, table
from sklearn.metrics import adjusted_rand_score, pairwise_distances
from sklearn.metrics.pairwise import laplacian_kernel, rbf_kernel

import hyalo

pytestmark = pytest.mark.filterwarnings(
    "error::sklearn.exceptions.ConvergenceWarning", "ignore::hyalo.Note"
)


def copy_of(model):
    return pickle.loads(pickle.dumps(model))


@pytest.mark.parametrize("kernel", ["linear", "sigmoid", "precomputed", laplacian_kernel])
@pytest.mark.parametrize("labels", [[0, 1], [9, 10, 2, 30], [*"b10", "a9"]])
def test_a_machine_is_laid_out_as_libsvm_has_it(kernel, labels):
    X, y = table(classes=len(labels))
    X, y = rbf_kernel(X) if kernel == "precomputed" else X, np.array(labels)[y]
    models = both("SVC", kernel=kernel, gamma=0.01, tol=1e-9, decision_function_shape="ovo")
    ours, theirs = (copy_of(own.fit(X, y)) for own in models)
    assert ours.support_.tolist() == theirs.support_.tolist()
    assert_close(ours.n_support_, theirs.n_support_)
    assert_close(ours.dual_coef_, theirs.dual_coef_, 5e-3)
    assert_close(ours.intercept_, theirs.intercept_, 1e-3)
    assert_close(ours.decision_function(X[:50]), theirs.decision_function(X[:50]), 1e-3)


def test_a_precomputed_kernel_keeps_its_columns_when_rows_have_no_weight():
    X, y = table()
    weights = np.arange(len(y)) % 3
    plain = hyalo.SVR(gamma=0.2, tol=1e-9).fit(X, y, weights)
    given = hyalo.SVR(kernel="precomputed", tol=1e-9).fit(rbf_kernel(X, gamma=0.2), y, weights)
    assert_close(given.predict(rbf_kernel(X[:9] + 1, X, gamma=0.2)), plain.predict(X[:9] + 1), 1e-6)
    with pytest.raises(ValueError, match="must be square"):
        given.fit(X, y)
    with pytest.raises(TypeError, match="must be dense"):
        given.fit(scipy.sparse.eye(len(y)), y)


@pytest.mark.parametrize("kernel", ["sigmoid", "cosine", "precomputed", np.vdot])
def test_kernel_pca_takes_any_kernel(kernel):
    X = table()[0]
    X = rbf_kernel(X) if kernel == "precomputed" else X
    ours, theirs = (copy_of(own.fit(X)) for own in both("KernelPCA", 3, kernel=kernel))
    assert_close(abs(ours.transform(X[:70] * 2)), abs(theirs.transform(X[:70] * 2)), 1e-6)
    assert_close(abs(ours.eigenvectors_), abs(theirs.eigenvectors_), 1e-6)


@pytest.mark.parametrize(
    "options",
    [{"metric": "chebyshev"}, {"p": 3}, {"metric": "precomputed"}, {"weights": lambda d: d**-2}],
)
def test_neighbours_by_other_distances_and_weights(options):
    X, y = table()
    new = table(seed=1)[0]
    if options.get("metric") == "precomputed":
        X, new = pairwise_distances(X), pairwise_distances(new, X)
    ours, theirs = (own.fit(X, y) for own in both("KNeighborsRegressor", **options))
    ours = ours if "weights" in options else copy_of(ours)
    assert_close(ours.kneighbors(new)[0], theirs.kneighbors(new)[0])
    assert_close(ours.predict(new), theirs.predict(new))


def test_without_rows_neighbours_leave_each_out():
    X, y = table(classes=3)
    ours, theirs = (own.fit(X, y) for own in both("KNeighborsClassifier", weights="distance"))
    assert_close(ours.predict_proba(None), theirs.predict_proba(None))
    assert ours.score(None, y) == theirs.score(None, y) < 1


@pytest.mark.parametrize(
    "options",
    [
        *(
            {"metric": own}
            for own in ("manhattan", "chebyshev", "cosine", "canberra", "precomputed")
        ),
        {"max_cluster_size": 30},
    ],
)
def test_hdbscan_by_other_distances_and_choices(options):
    X = table(columns=3)[0] + np.eye(3)[np.arange(200) % 3] * 9
    X = pairwise_distances(X) if options.get("metric") == "precomputed" else X
    ours, theirs = (own.fit(X) for own in both("HDBSCAN", min_samples=1, copy=True, **options))
    assert adjusted_rand_score(ours.labels_, theirs.labels_) == 1
    assert copy_of(ours).predict(X).tolist() == ours.labels_.tolist()


def test_clusters_that_part_within_epsilon_stay_as_one():
    X = (np.arange(40) % 10 / 100 + np.repeat([0, 1, 10, 13], 10))[:, None]
    found = [hyalo.HDBSCAN(cluster_selection_epsilon=own).fit(X).n_clusters_ for own in (0, 2, 4)]
    assert found == [4, 3, 2]


def test_a_linear_machine_with_an_absolute_penalty():
    X, y = table(classes=2)
    models = both("LinearSVC", "l1", C=0.02, tol=1e-6, max_iter=10**6, intercept_scaling=100)
    ours, theirs = (own.fit(X, y) for own in models)
    assert_close(ours.coef_, theirs.coef_, 5e-3)
    assert_close(ours.coef_ == 0, theirs.coef_ == 0)


def test_a_linear_machine_with_the_hinge_loss():
    """The oracle is libsvm, as liblinear may not converge when its intercept is nearly free."""
    X, y = table(classes=2)
    ours = hyalo.LinearSVC(loss="hinge", tol=1e-6).fit(X, y)
    theirs = PEERS["SVC"](kernel="linear", tol=1e-9).fit(X, y)
    assert_close(ours.coef_, theirs.coef_, 1e-4)
    assert_close(ours.intercept_, theirs.intercept_, 1e-4)


@pytest.mark.parametrize("name", ["LogisticRegression", "PoissonRegressor"])
def test_warm_steps_add_up_to_the_solution(name):
    X, y = table(classes=4)
    whole, warm = getattr(hyalo, name)(tol=1e-8), getattr(hyalo, name)(max_iter=1, warm_start=True)
    gaps = [abs(warm.fit(X, y).coef_ - whole.fit(X, y).coef_).max() for _ in range(30)]
    assert gaps[-1] < gaps[0] / 100
    with pytest.raises(ValueError, match="columns, levels and classes"):
        warm.fit(X[:, :2], y)


def test_unpenalised_ridge_shares_a_coefficient():
    X, y = table()
    X = X[:, [0, 0, 1]]
    assert_close(hyalo.Ridge(0, fit_intercept=False).fit(X, y).coef_, np.linalg.pinv(X) @ y)


def test_given_smoothing_is_of_the_largest_variance():
    X, y = table(classes=3)
    X *= [1, 5, 1, 1, 0.1, 1]
    ours, theirs = (own.fit(X, y) for own in both("GaussianNB", var_smoothing=0.1))
    assert_close(copy_of(ours).predict_proba(X), theirs.predict_proba(X))


@pytest.mark.parametrize("scale", [True, False])
def test_canonical_coefficients(scale):
    X, y = table()
    y = np.column_stack([y * 3, X[:, 3] + table(seed=1)[1]])
    ours, theirs = (own.fit(X, y) for own in both("CCA", scale=scale, tol=1e-16))
    assert_close(ours.predict(X), theirs.predict(X), 1e-5)
    assert_close(ours.coef_, theirs.coef_, 1e-5)


@pytest.mark.parametrize(
    "options",
    [{"solver": "lbfgs"}, {"solver": "sgd"}, {"solver": "sgd", "nesterovs_momentum": False}],
)
def test_each_solver_reaches_the_optimum_of_a_linear_network(options):
    X, y = table(classes=3)
    network = hyalo.MLPClassifier(
        4, "identity", alpha=0, tol=1e-9, max_iter=3000, learning_rate_init=0.1, **options
    )
    best = hyalo.LogisticRegression(C=np.inf).fit(X, y)
    assert_close(network.fit(X, y).predict_proba(X), best.predict_proba(X), 1e-2)


@pytest.mark.parametrize(
    "options", [{}, {"solver": "sgd"}, {"solver": "sgd", "learning_rate": "invscaling"}]
)
def test_epochs_one_by_one_are_those_of_one_fit(options):
    X, y = table(classes=3)
    whole = hyalo.MLPClassifier(max_iter=5, shuffle=False, **options).fit(X, y)
    stepped = hyalo.MLPClassifier(shuffle=False, **options)
    for _ in range(5):
        stepped = copy_of(stepped.partial_fit(X, y, classes=[0, 1, 2]))
    assert_close(stepped.predict_proba(X), whole.predict_proba(X), 1e-12)
    assert (stepped.n_iter_, stepped.loss_curve_) == (1, whole.loss_curve_)


def test_a_batch_may_have_one_class_or_one_value():
    network, line = (
        hyalo.MLPClassifier(learning_rate_init=0.01),
        hyalo.MLPRegressor(learning_rate_init=0.01),
    )
    for row in [0, 1, 2] * 150:
        network.partial_fit([[row]], ["cab"[row]], classes=[*"abc"])
        line.partial_fit([[row]], [5 + row])
    assert network.predict([[0], [1], [2]]).tolist() == [*"cab"]
    assert_close(line.predict([[0], [2]]), np.array([5.0, 7]), 0.05)


@pytest.mark.parametrize("offset", [0, 1e7])
def test_distances_among_long_rows_keep_their_digits(offset):
    """Two tight groups that lie far apart, where products of rows would cancel."""
    from scipy.spatial.distance import pdist, squareform
    from sklearn.metrics import silhouette_score

    X = np.random.default_rng(0).normal(size=(45, 700)) + offset
    X[:20] += 1e6
    exact = squareform(pdist(X))
    clusters = hyalo.fit(X, model="kmeans:n_clusters=4", prepare=False)
    labels = np.asarray(clusters.predict(X))
    wanted = silhouette_score(exact, labels, metric="precomputed")
    assert clusters.show()["silhouette"] == pytest.approx(wanted, abs=1e-10)
    first = hyalo.ClassicalMDS(1).fit_transform(X)
    given = hyalo.ClassicalMDS(1, metric="precomputed").fit_transform(exact)
    np.testing.assert_allclose(first, given, rtol=1e-9)
