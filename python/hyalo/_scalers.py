"""Putting columns on one scale."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array
from sklearn.utils.validation import FLOAT_DTYPES

from hyalo import _core
from hyalo._base import EITHER, Only, Training, estimator
from hyalo._convert import is_missing, is_sparse, to_handle
from hyalo._incremental import Incremental
from hyalo._steps import Step

Floats = NDArray[np.float64]


class _Scaler(Step):
    _only: ClassVar[Only] = {"copy": EITHER}

    def _scaled(self, X: Any) -> Any:
        return self._apply(X, False, getattr(self, "n_features_in_", None))

    def _restored(self, X: Any) -> Any:
        scales = self._array("scales")
        X = check_array(X, accept_sparse=True, dtype=FLOAT_DTYPES, ensure_all_finite="allow-nan")
        if X.shape[1] != len(scales):
            raise ValueError(f"X has {X.shape[1]} features, but {len(scales)} were scaled")
        if not is_sparse(X):
            return (X * scales + self._array("offsets")).astype(X.dtype, copy=False)
        restored = X.tocsr(copy=True)
        restored.data *= scales[restored.indices]
        return restored.asformat(X.format)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        return np.array(self._input_names(input_features), object)


@estimator
class StandardScaler(_Scaler, Incremental):
    """Give each column a mean of 0 and a standard deviation of 1. Missing values stay missing."""

    _: KW_ONLY
    copy: bool = True
    with_mean: bool = True
    with_std: bool = True

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = not self.with_mean
        return tags

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        return "scale", self._same("with_mean", "with_std") | {"keep_moments": True}

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn each column's mean and standard deviation."""
        return self._learn(self._centrable(X), sample_weight)._count(X, sample_weight, 0)

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Add these rows to those of earlier calls."""
        before = self.n_samples_seen_ if "_batches" in vars(self) else 0
        return self._add_unlabelled(self._centrable(X), sample_weight)._count(
            X, sample_weight, before
        )

    def _count(self, X: Any, sample_weight: Any, before: Any) -> Self:
        """The weight of each column's values, as one number if none is missing."""
        rows = X if is_sparse(X) else np.asarray(X)
        weights = np.broadcast_to(
            1 if sample_weight is None else np.asarray(sample_weight), rows.shape[0]
        )
        seen = before + weights.sum()
        if not is_sparse(X) and rows.dtype.kind in "fO":
            seen = seen - weights @ _holes(rows) if _may_have_holes(rows) else seen
        self.n_samples_seen_: Any = seen if np.ptp(seen) else np.ravel(seen)[0]
        return self

    def _centrable(self, X: Any) -> Any:
        if is_sparse(X) and self.with_mean:
            raise ValueError("sparse columns cannot be centred; pass with_mean=False")
        return X

    def transform(self, X: Any, copy: bool | None = None) -> Any:
        """The scaled rows, which are always a copy."""
        return self._apply(self._centrable(X), True) if is_sparse(X) else self._scaled(X)

    def inverse_transform(self, X: Any, copy: bool | None = None) -> Any:
        return self._restored(self._centrable(X))

    def _convert(self, X: Any, *, reset: bool) -> _core.TableHandle:
        table = super()._convert(X, reset=reset)
        self._precision = np.dtype(np.float64)  # the moments of float32 can overflow it
        return table

    @property
    def mean_(self) -> Floats | None:
        means = self._array("origins")
        return means if self.with_mean or self.with_std else None

    @property
    def var_(self) -> Floats | None:
        deviations = self._array("spreads")
        return deviations**2 if self.with_std else None

    @property
    def scale_(self) -> Floats | None:
        """What each column is divided by."""
        scales = self._array("scales")
        return scales if self.with_std else None


def _holes(rows: NDArray[Any]) -> NDArray[np.bool_]:
    of_objects = rows.dtype.kind == "O"
    return np.asarray(np.frompyfunc(is_missing, 1, 1)(rows) if of_objects else rows != rows, bool)


def _may_have_holes(rows: NDArray[Any]) -> bool:
    if rows.dtype.kind == "O":
        return True
    cells = rows.ravel("K")
    with np.errstate(all="ignore"):
        return bool(np.isnan(cells @ cells))


@estimator
class MinMaxScaler(_Scaler):
    """Stretch each column to ``feature_range``. Missing values stay missing."""

    feature_range: tuple[float, float] = (0, 1)
    _: KW_ONLY
    copy: bool = True
    clip: bool = False

    _only: ClassVar[Only] = {"copy": EITHER, "clip": EITHER}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False
        return tags

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        low, high = self.feature_range
        return "scale", {"by": "range", "low": low, "high": high, "keep_moments": True}

    def _convert(self, X: Any, *, reset: bool) -> _core.TableHandle:
        if is_sparse(X):
            raise TypeError("MinMaxScaler does not take sparse data, as it would move the zeros")
        return super()._convert(X, reset=reset)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn each column's least and greatest value."""
        table = self._table(X, fitting=True)
        self.n_samples_seen_ = _core.count_rows(table)
        return self._fit_table(table, Training(self.n_samples_seen_))

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Add these rows to those of earlier calls."""
        if not self.__sklearn_is_fitted__():
            return self.fit(X)
        self._table(X, fitting=False)
        parts = self, MinMaxScaler().fit(X)
        extremes = np.array([part._array(key) for part in parts for key in ("origins", "spreads")])
        self.n_samples_seen_ += parts[1].n_samples_seen_
        return self._fit_table(to_handle(extremes, self.model_.columns), Training(len(extremes)))

    def transform(self, X: Any) -> Any:
        scaled = self._scaled(X)
        return np.clip(scaled, *self.feature_range, out=scaled) if self.clip else scaled

    def inverse_transform(self, X: Any) -> Any:
        return self._restored(check_array(X, ensure_all_finite="allow-nan"))

    @property
    def data_min_(self) -> Floats:
        return self._array("origins")

    @property
    def data_max_(self) -> Floats:
        return self._array("spreads")

    @property
    def data_range_(self) -> Floats:
        return self._array("spreads") - self._array("origins")

    @property
    def scale_(self) -> Floats:
        """What each column is multiplied by."""
        return 1 / self._array("scales")

    @property
    def min_(self) -> Floats:
        """What is then added."""
        return -self._array("offsets") / self._array("scales")
