"""Ridge regression that chooses its own penalty."""

from __future__ import annotations

from dataclasses import KW_ONLY
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import check_scoring
from sklearn.model_selection import GridSearchCV
from sklearn.utils import check_array

from hyalo import _core
from hyalo._base import EITHER, Only, Training, estimator
from hyalo._linear import LinearRegressor, Ridge
from hyalo._session import session
from hyalo._several import SeveralValues
from hyalo._table import Table

Floats = NDArray[np.float64]


class _Echo(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Lets a scorer, which wants a model and rows, score predictions that are made already."""

    def fit(self, X: Floats, y: Floats) -> Self:
        return self

    def predict(self, X: Floats) -> Floats:
        return X


@estimator
class RidgeCV(LinearRegressor, SeveralValues):
    """Ridge with ``alpha`` chosen by leave-one-out, which costs about one fit, or by ``cv``."""

    alphas: Any = (0.1, 1.0, 10.0)
    _: KW_ONLY
    fit_intercept: bool = True
    scoring: Any = None
    cv: Any = None
    gcv_mode: str | None = None
    store_cv_results: bool = False
    alpha_per_target: bool = False

    _only: ClassVar[Only] = {
        "gcv_mode": (None, "auto", "svd", "eigen"),
        "store_cv_results": EITHER,
        "alpha_per_target": EITHER,
    }

    def _alphas(self) -> list[float]:
        alphas: list[float] = np.asarray(self.alphas, np.float64).ravel().tolist()
        if not alphas or (self.cv is None and min(alphas) <= 0):
            raise ValueError("alphas must be one or more numbers, above 0 for leave-one-out")
        return alphas

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        alphas = "/".join(map(str, dict.fromkeys(self._alphas())))
        return "linear", {"fit_intercept": self.fit_intercept, "alpha": alphas, "objective": "sum"}

    def _options(self, training: Training) -> dict[str, object]:
        return {"inner_folds": "loo"}

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Score each of ``alphas``, and fit with the best."""
        self._need_target(y)
        self._forget()
        self._check_parameters()
        values = check_array(y, ensure_2d=False, input_name="y", estimator=self)
        if self.cv is not None:
            self._search_folds(X, values, sample_weight)
        elif (
            values.ndim > 1
            or self.scoring
            or self.store_cv_results
            or sample_weight is not None
            or len({*self._alphas()}) == 1
        ):
            self._search_rows(X, values, sample_weight)
        else:
            return super().fit(X, y)
        best = self._ridge(self._chosen_[0]).fit(X, y, sample_weight)
        self._adopt(best._each())
        if not best._has_several():
            self.model_, self._of_numbers = best.model_, best._of_numbers
            del self.per_target_
        return self

    @cached_property
    def _chosen_(self) -> tuple[Any, Any]:
        least = min(tried["rmse"] for tried in self._fact("tuning")["candidates"])
        return self._fact("parameters")["alpha"], -(least**2)

    @property
    def alpha_(self) -> Any:
        """The best, or with ``alpha_per_target`` that of each target."""
        return self._chosen_[0]

    @property
    def best_score_(self) -> Any:
        """By ``scoring``. Without one it is minus the mean squared error, or with ``cv`` R²."""
        return self._chosen_[1]

    def _ridge(self, alpha: Any) -> Ridge:
        return Ridge(alpha, fit_intercept=self.fit_intercept)

    def _search_folds(self, X: Any, y: Floats, sample_weight: Any) -> None:
        for name in "store_cv_results", "alpha_per_target":
            if getattr(self, name):
                raise ValueError(f"{name} needs leave-one-out, which is cv=None")
        grid = {"alpha": self._alphas()}
        search = GridSearchCV(
            self._ridge(1), grid, cv=self.cv, scoring=self.scoring, refit=False, error_score="raise"
        )
        search.fit(X, y, **{} if sample_weight is None else {"sample_weight": sample_weight})
        self._chosen_ = search.best_params_["alpha"], search.best_score_

    def _left_out(self, X: Any, y: Floats, sample_weight: Any, alpha: float) -> Floats:
        """Each row's prediction by the fit to the others, or with no weight its own value."""
        ridge = self._ridge(alpha)
        table, y, target = ridge._start(X, y)
        _core.add_numbers(table, [target], np.require(y, np.float64, "A")[:, None])
        weight, counted = ridge._add_weights(table, sample_weight)
        options: dict[str, object] = {
            "target": target,
            "weight": weight,
            "task": "regression",
            "folds": "loo",
            "independent": True,
        }
        with session([]) as running:
            made = _core.cv(running, ridge._encode(Training(len(y)), options), table, True)[1]
        assert made is not None
        predictions = np.array(y, np.float64)
        predictions[counted] = Table(made)["prediction"]
        return predictions

    def _search_rows(self, X: Any, y: Floats, sample_weight: Any) -> None:
        alphas, targets = np.array(self._alphas()), y.reshape(len(y), -1)
        made = np.array(
            [
                [self._left_out(X, own, sample_weight, alpha) for own in targets.T]
                for alpha in alphas
            ]
        ).T
        weights = np.broadcast_to(
            np.asarray(1.0 if sample_weight is None else sample_weight), len(y)
        )
        errors = weights[:, None, None] * (made - targets[:, :, None]) ** 2
        apart = self.alpha_per_target and targets.shape[1] > 1
        if self.scoring is None:
            scores = -errors.mean(axis=0 if apart else (0, 1))
        else:
            scorer = check_scoring(_Echo(), self.scoring)
            weighed = {} if sample_weight is None else {"sample_weight": weights}
            parts: Any = range(targets.shape[1]) if apart or y.ndim == 1 else [slice(None)]
            scores = np.array(
                [
                    [
                        scorer(_Echo(), own, targets[:, k], **weighed)
                        for own in np.moveaxis(made[:, k], -1, 0)
                    ]
                    for k in parts
                ]
            )
            scores = scores if apart else scores[0]
        self._chosen_ = alphas[scores.argmax(axis=-1)], scores.max(axis=-1)
        if self.store_cv_results:
            self.cv_results_ = (errors if self.scoring is None else made).reshape(*y.shape, -1)
