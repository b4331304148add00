"""Gradient-boosted trees, with the command's defaults or with scikit-learn's."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import KW_ONLY
from itertools import accumulate
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from hyalo import _core
from hyalo._additive import Monotone, monotone_setting
from hyalo._base import ClassWeight, Only, RandomState, Training, estimator
from hyalo._convert import is_missing, is_sparse, level_name, to_handle
from hyalo._predictors import ProbabilisticClassifier, Regressor, ScoringClassifier
from hyalo._table import Table
from hyalo._tree import Splitting

MAX_LEAVES, MAX_BINS = 256, 254


class _Boosted(Splitting):
    @property
    def n_iter_(self) -> int:
        """The rounds of boosting."""
        return max(int(self._number("rounds")), 1)

    def _rounds(self, X: Any, options: list[str], width: int) -> Iterator[NDArray[np.float64]]:
        """What each round alone predicts."""
        table = self._table(X, fitting=False)
        for index in range(self.n_iter_):
            yield self.model_._member(index)._outputs(table, options, len(options), width)


class _BoostedLabels(ProbabilisticClassifier, ScoringClassifier, _Boosted):
    def _staged_scores(self, X: Any) -> Iterator[NDArray[np.float64]]:
        self._check_model()
        present = self._positions(self.model_._labels)
        for sums in accumulate(self._rounds(X, ["scores=true"], len(present))):
            scores = np.full((len(sums), len(self.classes_)), -np.inf)
            scores[:, present] = sums
            yield scores

    def staged_decision_function(self, X: Any) -> Iterator[NDArray[np.float64]]:
        """``decision_function`` after each round."""
        return (own[:, 1] if own.shape[1] == 2 else own for own in self._staged_scores(X))

    def staged_predict_proba(self, X: Any) -> Iterator[NDArray[np.float64]]:
        """``predict_proba`` after each round."""
        return (softmax(scores, axis=1) for scores in self._staged_scores(X))

    def staged_predict(self, X: Any) -> Iterator[NDArray[Any]]:
        """``predict`` after each round."""
        return (self.classes_[scores.argmax(axis=1)] for scores in self._staged_scores(X))

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        method, parameters = super()._spec(training)
        return method, parameters | {"class_weight": self._class_weight(training)}


class _BoostedValues(Regressor, _Boosted):
    def staged_predict(self, X: Any) -> Iterator[NDArray[np.float64]]:
        """``predict`` after each round."""
        join = np.add if self._fact("loss") in ("squared_error", "quantile") else np.multiply
        yield from accumulate((own[:, 0] for own in self._rounds(X, [], 1)), join)


@estimator
class _Boost(_Boosted):
    _: KW_ONLY
    learning_rate: float | str = "auto"
    max_iter: int | str = "auto"
    max_leaf_nodes: int | str = "auto"
    max_depth: int | None = None
    min_samples_leaf: int = 1
    l2_regularization: float | str = "auto"
    monotone: Monotone = None
    max_bins: int | str = "auto"
    subsample: float | str = "auto"
    max_features: float = 0.5
    split_noise: float | str = "auto"
    early_stopping: bool = True
    bags: int | str = "auto"
    validation_fraction: float = 0.125
    n_iter_no_change: int | str = "auto"
    random_state: RandomState = None

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        same = self._same(*(name for name in self._get_param_names() if name != "random_state"))
        return "boost", same | {"monotone": monotone_setting(self.monotone, self) or None}


@estimator
class BoostClassifier(_BoostedLabels, _Boost):
    """Boosted trees whose defaults need no tuning. ``contributions`` gives exact Shapley values.

    It takes strings and missing values as they are. ``monotone`` maps columns to "up" or "down".
    """

    _: KW_ONLY
    class_weight: ClassWeight = None


@estimator
class BoostRegressor(_BoostedValues, _Boost):
    """The same for numbers. ``loss`` may be "poisson", "gamma", "tweedie" or "quantile"."""

    _: KW_ONLY
    loss: str = "auto"
    power: float = 1.5
    quantile: float = 0.5


@estimator
class _HistGradientBoosting(_Boosted):
    loss: str = "log_loss"
    _: KW_ONLY
    learning_rate: float = 0.1
    max_iter: int = 100
    max_leaf_nodes: int | None = 31
    max_depth: int | None = None
    min_samples_leaf: int = 20
    l2_regularization: float = 0.0
    max_features: float = 1.0
    max_bins: int = 255
    categorical_features: Any = "from_dtype"
    monotonic_cst: Any = None
    interaction_cst: None = None
    warm_start: bool = False
    early_stopping: bool | str = "auto"
    scoring: str = "loss"
    validation_fraction: float = 0.1
    n_iter_no_change: int = 10
    tol: float = 1e-7
    verbose: int = 0
    random_state: RandomState = None

    _only: ClassVar[Only] = {
        "interaction_cst": (None,),
        "warm_start": (False,),
        "scoring": ("loss",),
    }

    def _listed_categories(self) -> list[int]:
        """The positions of ``categorical_features``, which may also be names or a mask."""
        given = np.asarray(self.categorical_features)
        if given.dtype.kind in "OU" and given.ndim == 1:
            names = [*getattr(self, "feature_names_in_", ())]
            if unknown := [name for name in given.tolist() if name not in names]:
                raise ValueError(f"categorical_features names {unknown}, which X lacks")
            return [names.index(name) for name in given]
        if given.dtype == bool and given.shape == (self.n_features_in_,):
            given = np.flatnonzero(given)
        if (
            given.ndim != 1
            or given.dtype == bool
            or {*given.tolist()} - {*range(self.n_features_in_)}
        ):
            raise ValueError("categorical_features takes positions, names or a mask of the columns")
        return [*map(int, given)]

    @property
    def is_categorical_(self) -> NDArray[np.bool_] | None:
        """A flag for each column, or None if all are numbers."""
        flags = np.array([column["type"] == "category" for column in self._fact("inputs")])
        return flags if flags.any() else None

    def _convert(self, X: Any, *, reset: bool) -> _core.TableHandle:
        """A model reads new numbers as its levels by itself, so only training needs them marked."""
        table = super()._convert(X, reset=reset)
        given = self.categorical_features
        if not reset or given is None or (isinstance(given, str) and given == "from_dtype"):
            return table
        if is_sparse(X):
            raise TypeError("categorical_features needs dense data")
        columns, self._of_numbers = Table(table).to_dict(), False
        for name in map([*columns].__getitem__, self._listed_categories()):
            cells = columns[name].tolist()
            columns[name] = np.array(
                [None if is_missing(cell) else level_name(cell) for cell in cells], object
            )
        return to_handle(columns)

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        held_out = self.validation_fraction
        if held_out is None and self.early_stopping is True:
            raise ValueError("early stopping needs a validation_fraction")
        return "boost", {
            **self._same("learning_rate", "max_iter", "max_depth", "min_samples_leaf"),
            **self._same("l2_regularization", "max_features", "n_iter_no_change", "tol"),
            "max_leaf_nodes": MAX_LEAVES if self.max_leaf_nodes is None else self.max_leaf_nodes,
            "max_bins": MAX_BINS if self.max_bins == MAX_BINS + 1 else self.max_bins,
            "monotone": self._monotone(),
            "early_stopping": training.rows > 10000
            if self.early_stopping == "auto"
            else self.early_stopping,
            "validation_fraction": held_out / training.rows
            if isinstance(held_out, int)
            else held_out,
            "bags": 1,
            "subsample": 1,
            "split_noise": 0,
        }


@estimator
class HistGradientBoostingClassifier(_BoostedLabels, _HistGradientBoosting):
    """scikit-learn's booster, with its defaults. ``BoostClassifier`` is usually more accurate."""

    _: KW_ONLY
    class_weight: ClassWeight = None

    _only: ClassVar[Only] = {**_HistGradientBoosting._only, "loss": ("log_loss",)}


@estimator
class HistGradientBoostingRegressor(_BoostedValues, _HistGradientBoosting):
    """The same for numbers."""

    loss: str = "squared_error"
    _: KW_ONLY
    quantile: float | None = None

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        if self.loss == "quantile" and self.quantile is None:
            raise ValueError("loss='quantile' needs a quantile")
        method, parameters = super()._spec(training)
        if self.loss == "absolute_error":
            return method, parameters | {"loss": "quantile", "quantile": 0.5}
        return method, parameters | self._same("loss", "quantile")
