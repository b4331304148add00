"""Canonical correlation, with ``X`` as the first set of columns and ``y`` as the second."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, RegressorMixin, TransformerMixin
from sklearn.utils import assert_all_finite, check_array

from hyalo import _core
from hyalo._base import EITHER, Estimator, Only, Training, estimator
from hyalo._convert import is_sparse
from hyalo._embed import Floats
from hyalo._session import escape
from hyalo._table import Table


class _TwoSets(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags

    def _second_set(self, table: _core.TableHandle, y: Any) -> Floats:
        values = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y", estimator=self)
        if len(values) != _core.count_rows(table):
            raise ValueError("X and y have inconsistent numbers of samples")
        return np.require(values.reshape(len(values), -1), np.float64, "A")

    def fit(self, X: Any, y: Any) -> Self:
        """Find the pairs of dimensions in which ``X`` and ``y`` agree most."""
        self._need_target(y)
        table = self._table(X, fitting=True)
        second = self._second_set(table, y)
        self._flat = np.asarray(y).ndim == 1
        self._y_mean = second.mean(axis=0)
        self._y_names = [self._unused_name(f"y{j + 1}") for j in range(second.shape[1])]
        _core.add_numbers(table, self._y_names, second)
        return self._fit_table(table, Training(len(second)))

    def _with(self) -> dict[str, object]:
        return {"with": "+".join(map(escape, self._y_names))} | self._same("n_components", "alpha")

    def _scores(self, X: Any, y: Any) -> list[Floats]:
        """Both sets' dimensions, with a variance of 1. The model maps each set by itself."""
        table = self._table(X, fitting=False)
        second = self._second_set(
            table, np.tile(self._y_mean, (_core.count_rows(table), 1)) if y is None else y
        )
        if second.shape[1] != len(self._y_names):
            raise ValueError(f"y has {second.shape[1]} columns, not {len(self._y_names)}")
        _core.add_numbers(table, self._y_names, second)
        return np.hsplit(self.model_.transform(Table(table))._matrix(), 2)

    def transform(self, X: Any, y: Any = None) -> Any:
        """The dimensions of ``X``, or with ``y`` those of both."""
        first, second = self._scores(X, y)
        first, second = first * self._factors(0), second * self._factors(1)
        return first if y is None else (first, second)

    def _factors(self, side: int) -> Floats:
        return np.ones(self._n_features_out)

    @property
    def _n_features_out(self) -> int:
        return int(self._fact("n_components"))

    @property
    def correlations_(self) -> Floats:
        """Of each pair on the training rows, in descending order."""
        return self._figures("correlations")


@estimator
class CCA(RegressorMixin, _TwoSets):  # type: ignore[misc]
    """What two sets of columns have in common, solved directly. ``alpha`` is a ridge."""

    n_components: int = 2
    _: KW_ONLY
    scale: bool = True
    max_iter: int = 500
    tol: float = 1e-6
    copy: bool = True
    alpha: float = 0.0

    _only: ClassVar[Only] = {"scale": EITHER, "copy": EITHER}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True
        return tags

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        return "cca", self._with()

    def _by_column(self, side: int, key: str) -> Floats:
        return (
            self._array(f"{'second' if side else 'first'}.{key}")
            .reshape(self._n_features_out, -1)
            .T
        )

    def _directions(self, side: int) -> tuple[Floats, Floats]:
        """The weights on standardised columns, each made orthogonal to those before it."""
        deviations = self._array("second.deviations" if side else "first.deviations")
        weights = self._by_column(side, "weights")
        q, r = np.linalg.qr(weights * deviations[:, None] if self.scale else weights)
        return q * np.sign(r.diagonal()), np.abs(r.diagonal())

    def _factors(self, side: int) -> Floats:
        """To scikit-learn's scale and sign, which give those directions a length of 1."""
        first = self._directions(0)[0]
        signs = np.sign(first[np.abs(first).argmax(axis=0), np.arange(first.shape[1])])
        factors: Floats = signs / self._directions(side)[1]
        return factors

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the pairs, and ``coef_``, which has a row for each column of ``y``."""
        super().fit(X, y)
        loadings = self._by_column(1, "loadings") * self._array("second.deviations")[:, None]
        scaled = loadings * (self._factors(0) / self._factors(1))
        self.coef_ = scaled @ self._by_column(0, "weights").T
        self._x_mean = self._array("first.means")
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Learn, and give the dimensions of both sets."""
        return self.fit(X, y).transform(X, y)

    def predict(self, X: Any, copy: bool = True) -> Floats:
        """The ``y`` whose dimensions equal those of ``X``, as scikit-learn defines it."""
        self._table(X, fitting=False)
        rows = np.asarray(X.toarray() if is_sparse(X) else X, np.float64)
        assert_all_finite(rows, input_name="X")
        y: Floats = (rows - self._x_mean) @ self.coef_.T + self._y_mean
        return y[:, 0] if self._flat else y

    @property
    def intercept_(self) -> Floats:
        """What is predicted for the mean row."""
        self._check_model()
        return np.asarray(self._y_mean)

    @property
    def x_weights_(self) -> Floats:
        return self._directions(0)[0] * np.sign(self._factors(0))

    @property
    def y_weights_(self) -> Floats:
        return self._directions(1)[0] * np.sign(self._factors(1))

    @property
    def n_iter_(self) -> list[int]:
        return [1] * self._n_features_out


@estimator
class KernelCCA(_TwoSets):
    """The same through a kernel, which may bend. Each dimension has a variance of 1."""

    n_components: int = 1
    _: KW_ONLY
    kernel: str = "rbf"
    gamma: float | str = "variance"
    degree: int = 3
    coef0: float = 1
    alpha: float = 0.01

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        return "cca", self._with() | self._same("kernel", "gamma", "degree", "coef0")
