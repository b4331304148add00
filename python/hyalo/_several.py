"""Several targets at once, as a model for each."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from hyalo._predictors import Predictor, ProbabilisticClassifier, Regressor


class SeveralOutputs(Predictor):
    """Given ``y`` with several columns, it holds an estimator for each in ``per_target_``."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _has_several(self) -> bool:
        return "per_target_" in vars(self)

    def _each(self) -> list[Self]:
        """The estimator of each target, even if there is one."""
        check_is_fitted(self)
        return self.per_target_ if self._has_several() else [self]

    def _of_each(self, read: Callable[[Any], Any]) -> Any:
        """What ``read`` gives for the one model, or a row of that for each target."""
        return np.array([*map(read, self.per_target_)]) if self._has_several() else read(self)

    def __sklearn_is_fitted__(self) -> bool:
        return self._has_several() or super().__sklearn_is_fitted__()

    def _check_model(self) -> None:
        if self._has_several():
            raise AttributeError("there is a model for each target, in per_target_")
        super()._check_model()

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the rows of ``X`` and their targets, of which ``y`` may have several."""
        shape = y.shape if hasattr(y, "shape") else np.asarray(y).shape
        if len(shape) != 2 or shape[1] < 2:
            fitted: Self = super().fit(X, y, sample_weight)
            return fitted
        columns = check_array(y, dtype=None, input_name="y", estimator=self).T
        each = [self._for_target(k, len(columns)) for k in range(len(columns))]
        self._fit_each(each, X, columns, sample_weight)
        self._forget()
        self._adopt(each)
        return self

    def _for_target(self, position: int, count: int) -> Self:
        own: Self = clone(self)
        earlier = vars(self).get("per_target_", ())
        if getattr(self, "warm_start", False) and len(earlier) == count:
            own._earlier = earlier[position].model_
        return own

    def _fit_each(self, each: list[Self], X: Any, columns: Any, sample_weight: Any) -> None:
        for own, column in zip(each, columns, strict=True):
            SeveralOutputs.fit(own, X, column, sample_weight)

    def _adopt(self, each: list[Self]) -> None:
        self.per_target_ = each
        for name in {"n_features_in_", "feature_names_in_", "_precision"} & vars(each[0]).keys():
            setattr(self, name, getattr(each[0], name))

    def predict(self, X: Any) -> NDArray[Any]:
        """The prediction for each row, or with several targets a row of them."""
        if not self._has_several():
            return np.asarray(super().predict(X))
        return np.column_stack([own.predict(X) for own in self.per_target_])


class SeveralValues(SeveralOutputs, Regressor):
    pass


class SeveralLabels(SeveralOutputs, ProbabilisticClassifier):
    def _adopt(self, each: list[Self]) -> None:
        super()._adopt(each)
        self.classes_: Any = [own.classes_ for own in each]

    def predict_proba(self, X: Any) -> Any:
        """The probability of each of ``classes_``, or with several targets a list of those."""
        if not self._has_several():
            return super().predict_proba(X)
        return [own.predict_proba(X) for own in self.per_target_]

    def predict_log_proba(self, X: Any) -> Any:
        """The logarithm of ``predict_proba``."""
        if not self._has_several():
            return super().predict_log_proba(X)
        return [own.predict_log_proba(X) for own in self.per_target_]
