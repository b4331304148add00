"""Kernels and distances that the library lacks, which it is given as precomputed matrices."""

from __future__ import annotations

from typing import Any

from sklearn.metrics import pairwise_distances
from sklearn.utils.validation import validate_data

from hyalo import _core
from hyalo._base import Estimator
from hyalo._convert import is_sparse, to_handle

_OWN_DISTANCES = [
    "euclidean",
    "manhattan",
    "cosine",
    "correlation",
    "gower",
    "precomputed",
    "chebyshev",
]


class Pairwise(Estimator):
    """With a function of its own for pairs of rows, it keeps the training rows for that."""

    def _has_own_function(self) -> bool:
        raise NotImplementedError

    def _between(self, rows: Any, training_rows: Any) -> Any:
        raise NotImplementedError

    def _table(self, X: Any, *, fitting: bool) -> _core.TableHandle:
        if not self._has_own_function():
            return super()._table(X, fitting=fitting)
        if fitting:
            self._forget()
            self._training_rows_ = X
        else:
            self._check_model()
        validate_data(self, X, reset=fitting, skip_check_array=True)
        matrix = self._between(X, self._training_rows_)
        return to_handle(matrix.toarray() if is_sparse(matrix) else matrix)


class AnyDistance(Pairwise):
    """One whose ``metric`` may be any that ``pairwise_distances`` takes."""

    def _has_own_function(self) -> bool:
        return callable(self.metric) or super()._distance() not in _OWN_DISTANCES

    def _distance(self) -> str:
        return "precomputed" if self._has_own_function() else super()._distance()

    def _between(self, rows: Any, training_rows: Any) -> Any:
        others = None if rows is training_rows else training_rows
        parameters = getattr(self, "metric_params", None) or {}
        return pairwise_distances(rows, others, self.metric, **parameters)
