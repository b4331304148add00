"""Embeddings against scikit-learn, SciPy, NumPy and known answers."""

import numpy as np
import pytest
import scipy.sparse
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial.distance import pdist, squareform
from sklearn import cross_decomposition, decomposition, manifold
from sklearn.datasets import make_swiss_roll
from sklearn.neighbors import kneighbors_graph

import hyalo

pytestmark = pytest.mark.filterwarnings("ignore::hyalo.Note")


def normal(rows, columns, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))


def line(*values):
    return np.array(values, float)[:, None]


def assert_same_map(actual, expected, tolerance=1e-8):
    signs = np.sign((actual * expected).sum(axis=0))
    np.testing.assert_allclose(
        actual * signs, expected, rtol=0, atol=tolerance * abs(expected).max()
    )


@pytest.mark.parametrize("shape", [(500, 12), (30, 400), (700, 300), (900, 1300)])
@pytest.mark.parametrize("sparse", [False, True])
def test_pca_is_an_svd(shape, sparse):
    X = normal(*shape) * 0.9 ** np.arange(shape[1]).clip(0, 30)
    X[normal(*shape, seed=1) < 0.5] = 0
    given = scipy.sparse.csr_array(X) if sparse else X
    ours, theirs = hyalo.PCA(5).fit(given), decomposition.PCA(5, svd_solver="full").fit(X)
    for name in "components_", "explained_variance_ratio_", "singular_values_", "mean_":
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-8)
    places = ours.transform(given)
    np.testing.assert_allclose(
        ours.inverse_transform(places), theirs.inverse_transform(places), atol=1e-7
    )


@pytest.mark.parametrize("shape", [(300, 8), (9, 200)])
@pytest.mark.parametrize("sparse", [False, True])
def test_pca_keeps_variances_that_a_gram_matrix_loses(shape, sparse):
    left = normal(shape[0], 8)
    left, right = np.linalg.qr(left - left.mean(axis=0))[0], np.linalg.qr(normal(shape[1], 8, 1))[0]
    values = np.logspace(0, -9, 8)
    X = left * values @ right.T
    model = hyalo.PCA(8).fit(scipy.sparse.csr_array(X) if sparse else X)
    np.testing.assert_allclose(model.singular_values_, values, rtol=1e-5)


def test_pca_by_share_and_far_from_the_origin():
    i = np.arange(40)
    X = np.column_stack([i % 4, i // 4 % 2]) + 1e9
    np.testing.assert_allclose(
        hyalo.PCA().fit(X).explained_variance_, [50 / 39, 10 / 39], rtol=1e-13
    )
    assert [hyalo.PCA(share).fit(X).n_components_ for share in (0.8, 0.85)] == [1, 2]


def test_usarrests(public_data):
    report = hyalo.embed(public_data / "tables/USArrests.csv", "pca:n_components=4", "scale").report
    shares = [0.6201, 0.2474, 0.0891, 0.0434]
    np.testing.assert_allclose(report["explained_variance_ratio"], shares, atol=5e-5)


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
@pytest.mark.parametrize("rows", [60, 900])
def test_kernel_pca(kernel, rows):
    X, new = normal(rows, 6) * np.linspace(1, 2, 6), normal(70, 6, 1)
    ours, theirs = hyalo.KernelPCA(4, kernel=kernel), decomposition.KernelPCA(4, kernel=kernel)
    assert_same_map(ours.fit_transform(X), theirs.fit_transform(X))
    assert_same_map(ours.transform(new), theirs.transform(new))


def test_kernel_pca_beyond_the_rank():
    model, X = hyalo.KernelPCA(3), line(1, 2, 6)
    expected = [[-2, 0, 0], [-1, 0, 0], [3, 0, 0]]
    np.testing.assert_allclose(model.fit_transform(X), expected, atol=1e-12)
    np.testing.assert_allclose(model.transform(X), expected, atol=1e-12)


def test_repeated_eigenvalues_are_all_found():
    corners = (np.arange(1024)[:, None] >> np.arange(10)) & 1
    values = hyalo.ClassicalMDS(11).fit(corners).eigenvalues_
    np.testing.assert_allclose(values, [256] * 10 + [0], atol=1e-8)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine", "correlation"])
def test_mds(metric):
    X = normal(500, 5) * [5, 4, 3, 2, 1]
    expected = manifold.ClassicalMDS(3, metric=metric).fit_transform(X)
    distances = squareform(pdist(X, metric))
    for given, name in (X, metric), (distances, "precomputed"):
        model = hyalo.ClassicalMDS(3, metric=name)
        assert_same_map(model.fit_transform(given), expected)
        assert_same_map(model.transform(given[:20]), expected[:20])


@pytest.mark.parametrize("memory", [None, "10M"])
@pytest.mark.parametrize("wide", [False, True])
def test_isomap_stored_and_recomputed(memory, wide):
    X = (
        normal(1900, 20) * 0.85 ** np.arange(20)
        if wide
        else make_swiss_roll(1900, random_state=0)[0]
    )
    ours, theirs = hyalo.Isomap(n_neighbors=8), manifold.Isomap(n_neighbors=8).fit(X[:1800])
    with hyalo.settings(max_memory=memory), pytest.warns(hyalo.Note) if memory else np.errstate():
        ours.fit(X[:1800])
    assert_same_map(ours.embedding_, theirs.embedding_, 1e-6)
    assert_same_map(ours.transform(X[1800:]), theirs.transform(X[1800:]), 1e-6)
    paths = squareform(theirs.dist_matrix_, checks=False)
    left = [1 - np.corrcoef(paths, pdist(ours.embedding_[:, :k]))[0, 1] ** 2 for k in (1, 2)]
    np.testing.assert_allclose(ours.residual_variance_, left, rtol=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_paths_are_dijkstras(seed):
    X = normal(300, 2 + seed, seed)
    model = hyalo.Isomap(n_neighbors="auto", n_components=6).fit(X)
    k = model.n_neighbors_
    assert connected_components(kneighbors_graph(X, k - 1))[0] > 1
    paths = dijkstra(kneighbors_graph(X, k, mode="distance"), directed=False)
    expected = manifold.ClassicalMDS(6, metric="precomputed").fit(paths)
    np.testing.assert_allclose(model.show()["eigenvalues"], expected.eigenvalues_, rtol=1e-11)


def test_pieces_are_bridged():
    with pytest.warns(hyalo.Note, match="bridged"):
        places = hyalo.Isomap(n_neighbors=2, n_components=1).fit_transform(
            line(0, 1, 2, 50, 51, 52)
        )
    assert places.shape == (6, 1)
    assert np.ptp(places) == pytest.approx(52)


def test_an_arc_has_one_dimension_along_it():
    turn = np.linspace(0, 1.5 * np.pi, 100)
    arc = np.column_stack([np.cos(turn), np.sin(turn)])
    assert hyalo.Isomap(n_neighbors=2).fit(arc).residual_variance_[0] < 1e-6
    assert hyalo.PCA(0.9).fit(arc).n_components_ == 2


@pytest.mark.parametrize("spec", ["n_neighbors=best", "n_neighbors=12,n_landmarks=100"])
def test_the_swiss_roll_is_unrolled(spec):
    roll = hyalo.dataset("swiss-roll", 2000)
    turn = np.hypot(roll["x"], roll["z"])
    flat = np.column_stack([(turn * np.hypot(turn, 1) + np.arcsinh(turn)) / 2, roll["y"]])
    model = hyalo.embed(roll, f"isomap:{spec}")
    places = np.column_stack([model.rows["dim1"], model.rows["dim2"]])
    assert np.corrcoef(pdist(flat), pdist(places))[0, 1] ** 2 > 0.995
    assert bool(model.report["approximate"]) == ("landmarks" in spec)
    np.testing.assert_allclose(model.transform(roll)["dim1"], places[:, 0], atol=1e-6)


@pytest.mark.parametrize("rows", [150, 1500])
def test_lle(rows):
    X = make_swiss_roll(rows + 50, random_state=0)[0]
    ours = hyalo.LocallyLinearEmbedding(n_neighbors=12).fit(X[:rows])
    theirs = manifold.LocallyLinearEmbedding(n_neighbors=12, eigen_solver="dense").fit(X[:rows])
    assert_same_map(ours.embedding_, theirs.embedding_, 1e-4)
    assert_same_map(ours.transform(X[rows:]), theirs.transform(X[rows:]), 1e-4)
    assert ours.reconstruction_error_ == pytest.approx(theirs.reconstruction_error_, rel=1e-3)


def test_no_row_is_its_own_neighbour_in_lle():
    X, near = line(5, 5, 5, 6, 8, 11), [[1, 2], [0, 2], [0, 1], [0, 1], [3, 0], [4, 3]]
    away = np.eye(6)
    for row, others in enumerate(near):
        gram = (X[others] - X[row]) @ (X[others] - X[row]).T
        weights = np.linalg.solve(gram + 1e-3 * (gram.trace() or 1) * np.eye(2), np.ones(2))
        away[row, others] -= weights / weights.sum()
    model = hyalo.LocallyLinearEmbedding(n_neighbors=2, n_components=1).fit(X)
    assert model.reconstruction_error_ == pytest.approx(
        np.linalg.eigvalsh(away.T @ away)[1], rel=1e-5
    )


def test_cca():
    X = normal(300, 5) * [1, 10, 100, 1, 1]
    y = X[:, :3] / [1, 20, 400] @ normal(3, 3, 1) + normal(300, 3, 2)
    ours = hyalo.CCA(3).fit(X, y)
    theirs = cross_decomposition.CCA(3, tol=1e-24, max_iter=2000).fit(X, y)
    np.testing.assert_allclose(ours.transform(X, y), theirs.transform(X, y), atol=1e-7)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-7)


def test_known_correlations():
    a, b = np.array([1, 1, -1, -1]), np.array([1, -1, 1, -1])
    model = hyalo.CCA().fit(np.column_stack([a, b]), np.column_stack([a + a * b, b]))
    np.testing.assert_allclose(model.correlations_, [1, 0.5**0.5])


def test_a_kernel_finds_what_a_line_cannot():
    X, new = normal(400, 1), normal(200, 1, 1).clip(-2, 2)
    assert hyalo.CCA(1).fit(X, X**2).correlations_[0] < 0.3
    first, second = hyalo.KernelCCA(1).fit(X, X**2).transform(new, new**2)
    assert np.corrcoef(first[:, 0], second[:, 0])[0, 1] > 0.95


@pytest.mark.parametrize(
    ("spec", "rows", "options", "message"),
    [
        ("pca", 1, {}, "at least 2 rows"),
        ("pca:n_components=4", 50, {}, "the most is 3"),
        ("isomap:n_neighbors=50", 50, {}, "the most is 49"),
        ("cca", 50, {}, "second set"),
        ("tree", 50, {}, "not an embedding"),
        ("isomap", 70_000, {"max_memory": "30M"}, "n_landmarks"),
        ("cca:with=x,kernel=rbf", 70_000, {"max_memory": "1G"}, "memory"),
    ],
)
def test_refusals(spec, rows, options, message):
    with pytest.raises((ValueError, MemoryError), match=message):
        hyalo.embed(hyalo.dataset("swiss-roll", rows), spec, **options)
