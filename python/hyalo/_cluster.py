"""Clusterings. Labels count from 0 here, as they do in scikit-learn."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import squareform
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils import check_array, check_random_state

from hyalo import _core
from hyalo._base import EITHER, LABELS, SCORES, Estimator, Only, RandomState, Training, estimator
from hyalo._pairwise import AnyDistance
from hyalo._session import escape
from hyalo._table import Table


def _labels(clusters: Table) -> NDArray[np.int32]:
    return clusters._column(0).astype(np.int32) - 1


class _Clustering(ClusterMixin, Estimator):  # type: ignore[misc]
    _by_blocks: ClassVar[bool] = False

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the clusters, which ``labels_`` then holds for the rows of ``X``."""
        self.labels_ = _labels(self._explore(_core.cluster, X, sample_weight))
        return self

    def predict(self, X: Any) -> NDArray[np.int32]:
        """The cluster of each row."""
        return np.asarray(self._results(X, LABELS, 1)[:, 0] - 1, np.int32)

    def _results_of_table(self, table: _core.TableHandle, giving: int, width: int) -> NDArray[Any]:
        if giving == LABELS:
            return self.model_._outputs(table, [], 0, 1)
        return self.model_._outputs(table, ["scores=true"], 1, width)

    @property
    def n_clusters_(self) -> int:
        return int(self._number("n_clusters"))


@estimator
class AgglomerativeClustering(_Clustering, AnyDistance):
    """An exact hierarchy. With ``metric="gower"`` it takes strings and missing values."""

    n_clusters: int | str | None = 2
    _: KW_ONLY
    metric: Any = "euclidean"
    memory: None = None
    connectivity: None = None
    compute_full_tree: bool | str = "auto"
    linkage: str = "ward"
    distance_threshold: float | None = None
    compute_distances: bool = False

    _only: ClassVar[Only] = {
        "memory": (None,),
        "connectivity": (None,),
        "compute_full_tree": ("auto", *EITHER),
        "compute_distances": EITHER,
    }

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        same = self._same("n_clusters", "linkage", "distance_threshold")
        return "hclust", same | {"metric": self._distance()}

    @property
    def children_(self) -> NDArray[np.intp]:
        return self._indices("children").reshape(-1, 2)

    @property
    def distances_(self) -> NDArray[np.float64]:
        return self._array("heights")

    @property
    def n_leaves_(self) -> int:
        return int(self._fact("rows"))

    @property
    def n_connected_components_(self) -> int:
        return min(self.n_leaves_, 1)


def linkage(y: Any, method: str = "single", metric: str = "euclidean") -> NDArray[np.float64]:
    """The hierarchy of rows, or of condensed distances, as SciPy's ``linkage`` gives it."""
    if not hasattr(y, "columns") and np.ndim(y) == 1:
        y, metric = squareform(np.asarray(y, np.float64)), "precomputed"
    model = AgglomerativeClustering(1, metric=metric, linkage=method).fit(y)
    return np.column_stack([model.children_, model.distances_, model._array("sizes")])


@estimator
class HDBSCAN(_Clustering, AnyDistance):
    """Dense clusters of any shape, exactly. Noise is -1, and ``predict`` judges new rows."""

    min_cluster_size: int = 5
    min_samples: int | None = None
    cluster_selection_epsilon: float = 0.0
    max_cluster_size: int | None = None
    metric: Any = "euclidean"
    metric_params: dict[str, Any] | None = None
    alpha: float = 1.0
    algorithm: str = "auto"
    leaf_size: int = 40
    n_jobs: int | None = None
    cluster_selection_method: str = "eom"
    allow_single_cluster: bool = False
    store_centers: None = None
    copy: bool | str = "warn"

    _only: ClassVar[Only] = {
        "alpha": (1,),
        "algorithm": ("auto", "brute", "kd_tree", "ball_tree"),
        "allow_single_cluster": (False,),
        "store_centers": (None,),
        "copy": ("warn", *EITHER),
    }

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        sizes = self._same("min_cluster_size", "min_samples", "max_cluster_size")
        choice = self._same("cluster_selection_method", "cluster_selection_epsilon")
        return "hdbscan", sizes | choice | {"metric": self._distance()}

    def fit(self, X: Any, y: Any = None) -> Self:  # type: ignore[override]
        """Find ``labels_``, and in ``probabilities_`` how firmly each row belongs."""
        rows = self._explore(_core.cluster, X)
        self.labels_, self.probabilities_ = _labels(rows), rows._column(1)
        return self


@estimator
class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Clustering):  # type: ignore[misc]
    """Round clusters, each the rows nearest to a centre."""

    n_clusters: int | str = 8
    _: KW_ONLY
    init: Any = "k-means++"
    n_init: int | str = "auto"
    max_iter: int = 300
    tol: float = 1e-4
    verbose: int = 0
    random_state: RandomState = None
    copy_x: bool = True
    algorithm: str = "lloyd"

    _only: ClassVar[Only] = {"copy_x": EITHER, "algorithm": ("lloyd", "elkan")}
    _by_blocks: ClassVar[bool] = True
    _keeps_single: ClassVar[bool] = True

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        parameters = self._same("n_clusters", "max_iter", "tol")
        if not isinstance(self.init, str):
            values = np.asarray(self._start_, np.float64).ravel().tolist()
            return "kmeans", parameters | {
                "centers": "+".join(map(repr, values)).replace("e+", "e")
            }
        starts = self.n_init if self.n_init != "auto" else 10 if self.init == "random" else 1
        return "kmeans", parameters | {
            "init": None if self.init == "k-means++" else escape(self.init),
            "n_init": starts,
        }

    def _convert(self, X: Any, *, reset: bool) -> _core.TableHandle:
        table = super()._convert(X, reset=reset)
        if reset and callable(self.init):
            rows, random = (
                check_array(X, accept_sparse="csr"),
                check_random_state(self._seed() or 0),
            )
            self._start_ = self.init(rows, self.n_clusters, random_state=random)
        elif reset:
            self._start_ = self.init
        return table

    def transform(self, X: Any) -> NDArray[np.float64]:
        """The distance from each row to each centre."""
        return self._results(X, SCORES, self.n_clusters_, self._result_type(X))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the inertia of these rows."""
        squares = np.asarray(self.transform(X)).min(axis=1) ** 2
        return -float(np.sum(squares if sample_weight is None else squares * sample_weight))

    @property
    def _n_features_out(self) -> int:
        return self.n_clusters_

    @property
    def cluster_centers_(self) -> NDArray[np.float64]:
        return self._array("centres").reshape(self.n_clusters_, -1)

    @property
    def inertia_(self) -> float:
        return float(self._fact("inertia"))

    @property
    def n_iter_(self) -> int:
        return int(self._fact("iterations"))
