"""Nearest neighbours."""

from __future__ import annotations

import os
from dataclasses import KW_ONLY
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from hyalo import _core
from hyalo._base import LABELS, Only, Training, estimator
from hyalo._convert import to_handle
from hyalo._report import Report
from hyalo._session import session
from hyalo._several import SeveralLabels, SeveralOutputs, SeveralValues


@estimator
class _Neighbors(SeveralOutputs):
    n_neighbors: int = 5
    _: KW_ONLY
    weights: Any = "uniform"
    algorithm: str = "auto"
    leaf_size: int = 30
    p: float = 2
    metric: str = "minkowski"
    metric_params: dict[str, Any] | None = None
    n_jobs: int | None = None

    _only: ClassVar[Only] = {"algorithm": ("auto", "ball_tree", "kd_tree", "brute")}
    _by_blocks: ClassVar[bool] = False

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        given = dict(self.metric_params or {})
        if given.keys() - {"p"}:
            raise ValueError(f"metric_params takes only p, not {given!r}")
        metric = self._distance()
        return "knn", {
            "n_neighbors": self.n_neighbors,
            "weights": None if callable(self.weights) else self.weights,
            "algorithm": "kd_tree" if self.algorithm == "ball_tree" else self.algorithm,
            "metric": metric,
            "p": given.get("p", self.p) if metric == "minkowski" else None,
            "smoothing": 0,
        }

    def fit(self, X: Any, y: Any) -> Self:  # type: ignore[override]
        """Keep the rows of ``X`` and their targets, of which ``y`` may have several."""
        return super().fit(X, y)

    def _searcher(self) -> Self:
        """The one that holds the training rows, as that of any target does."""
        return self._each()[0]

    def _refuse_function(self) -> None:
        if callable(self.weights):
            raise ValueError("a model file cannot hold a function for weights; pickle it instead")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, which the command and ``hyalo.load`` read."""
        self._refuse_function()
        super().save(path)

    def explain(self, X: Any, **options: Any) -> Report:
        """The neighbours behind each row's prediction."""
        self._refuse_function()
        return super().explain(X, **options)

    def _results(self, X: Any, giving: int, width: int, dtype: Any = np.float64) -> NDArray[Any]:
        """Without ``X`` each training row is predicted by the others."""
        if X is not None and not callable(self.weights):
            return super()._results(X, giving, width, dtype)
        distances, rows = self.kneighbors(X)
        shares, targets = self._shares(distances), self._array("targets")[rows]
        if not self.model_._labels:
            return np.asarray((shares * targets).sum(axis=1, keepdims=True))
        votes = np.zeros((len(rows), len(self.model_._labels)))
        np.add.at(votes, (np.arange(len(rows))[:, None], targets.astype(np.intp)), shares)
        return votes.argmax(axis=1, keepdims=True) if giving == LABELS else votes

    def _shares(self, distances: NDArray[np.float64]) -> NDArray[np.float64]:
        weights = np.ones_like(distances)
        if callable(self.weights):
            weights = self.weights(distances)
        elif self.weights == "distance":
            np.divide(distances[:, :1], distances, out=weights, where=distances > 0)
        totals = np.sum(weights, axis=1, keepdims=True)
        if not (np.isfinite(totals) & (totals != 0)).all():
            raise ValueError("the weights of a row's neighbours add up to 0 or to no finite number")
        return np.asarray(weights / totals)

    @property
    def n_samples_fit_(self) -> int:
        return _core.training_rows(self._searcher().model_._handle)

    @property
    def effective_metric_(self) -> str:
        return str(self._searcher()._fact("parameters")["metric"])

    def _training_table(self) -> _core.TableHandle:
        if self._is_precomputed():
            raise ValueError("the model keeps no precomputed distances, so give them again as X")
        rows = self._matrix("points", self.n_features_in_)
        return to_handle(rows, self.model_.columns or None)

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """The distances to each row's neighbours, nearest first, and their training rows.

        Without ``X`` they are those of the training rows, where none is its own neighbour.
        """
        own, of_training = self._searcher(), X is None
        most = self.n_samples_fit_ - of_training
        k = min(self.n_neighbors, most) if n_neighbors is None else n_neighbors
        if not isinstance(k, int | np.integer) or not 0 < k <= most:
            raise ValueError(f"n_neighbors takes a whole number from 1 to {most}, not {k!r}")
        table = own._training_table() if of_training else own._table(X, fitting=False)
        distances = np.empty((_core.count_rows(table), k + of_training))
        rows = np.empty(distances.shape, np.int64)
        with self._limits(), session() as running:
            results = distances.reshape(-1), rows.reshape(-1)
            _core.neighbors(running, own.model_._handle, table, k + of_training, *results)
        if of_training:
            others = rows != np.arange(len(rows))[:, None]
            others[others.all(axis=1), -1] = False  # earlier copies have crowded the row out
            distances, rows = distances[others].reshape(-1, k), rows[others].reshape(-1, k)
        return (distances, rows) if return_distance else rows

    def kneighbors_graph(
        self, X: Any = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> Any:
        """A sparse matrix with a 1, or the ``"distance"``, for each row's neighbours."""
        if mode not in ("connectivity", "distance"):
            raise ValueError(f"mode takes 'connectivity' or 'distance', not {mode!r}")
        distances, rows = self.kneighbors(X, n_neighbors)
        values = distances if mode == "distance" else np.ones_like(distances)
        starts = np.arange(len(rows) + 1) * rows.shape[1]
        shape = len(rows), self.n_samples_fit_
        return scipy.sparse.csr_matrix((values.ravel(), rows.ravel(), starts), shape=shape)


@estimator
class KNeighborsClassifier(_Neighbors, SeveralLabels):  # type: ignore[misc]
    """The vote of the nearest training rows, found exactly."""


@estimator
class KNeighborsRegressor(_Neighbors, SeveralValues):  # type: ignore[misc]
    """The mean of the nearest training rows, found exactly."""

    _keeps_column: ClassVar[bool] = True
