"""What estimators with a target share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets

from hyalo import _core
from hyalo._base import LABELS, OUTPUTS, SCORES, ClassWeight, Estimator, Training
from hyalo._contributions import Contributions, find_contributions
from hyalo._report import Report
from hyalo._session import escape
from hyalo._table import Table

Batch = tuple["_core.TableHandle", Training, dict[str, object]]  # with the options of its fit


class Predictor(Estimator):
    """An estimator with a target."""

    # Whether scikit-learn's class answers a target of shape (n, 1) in that shape.
    _keeps_column: ClassVar[bool] = False
    _answers_in_column = False

    def _start(self, X: Any, y: Any) -> tuple[_core.TableHandle, NDArray[Any], str]:
        """The table, the checked target, and a name for its column."""
        self._need_target(y)
        table = self._table(X, fitting=True)
        return table, *self._check_target(table, y)

    def _check_target(self, table: _core.TableHandle, y: Any) -> tuple[NDArray[Any], str]:
        rows = _core.count_rows(table)
        name = getattr(y, "name", None)
        y = check_array(y, ensure_2d=False, dtype=None, input_name="y", estimator=self)
        self._answers_in_column = self._keeps_column and y.ndim == 2
        y = column_or_1d(y, warn=True)
        if len(y) != rows:
            raise ValueError(f"X and y have inconsistent numbers of samples: {rows} and {len(y)}")
        usable = isinstance(name, str) and name and not name.startswith("#")
        usable = usable and not str(name).startswith("sample_weight")
        return y, self._unused_name(str(name) if usable else "y")

    def _prediction_type(self, X: Any) -> np.dtype[Any]:
        return self._result_type(X) if self._precision.itemsize == 4 else self._precision

    def _results_of_table(self, table: _core.TableHandle, giving: int, width: int) -> NDArray[Any]:
        if giving == LABELS:
            return self.model_._predict(table)._categories(0)[0][:, None]
        if not self.model_._labels:
            return self.model_._outputs(table, [], 0, 1)
        option = "proba=true" if giving == OUTPUTS else "scores=true"
        return self.model_._outputs(table, [option], 1, width)

    def explain(self, X: Any, **options: Any) -> Report:
        """Why each row got its prediction."""
        table = self._table(X, fitting=False)
        return self.model_.explain(Table(table), **options)

    def contributions(self, X: Any) -> Contributions:
        """What each column adds to each row's prediction, for a model that is a sum over them."""
        table = self._table(X, fitting=False)
        return find_contributions(self.model_._handle, table)


class Classifier(ClassifierMixin, Predictor):  # type: ignore[misc]
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the rows of ``X`` and their labels."""
        table, y, target = self._start(X, y)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        labels = [str(label) for label in self.classes_]
        _core.add_categories(table, target, codes.astype(np.int32), labels)
        weight, counted = self._add_weights(table, sample_weight)
        present = np.flatnonzero(np.bincount(codes[counted]))
        training = Training(len(y), {self.classes_[k]: labels[k] for k in present})
        return self._fit_table(table, training, target=target, weight=weight, task="classification")

    def _read_batch(self, X: Any, y: Any, classes: Any, goes_on: bool) -> Batch:
        self._need_target(y)
        table = self._convert(X, reset=not goes_on)
        y, target = self._check_target(table, np.asarray(y))
        check_classification_targets(y)
        if classes is None and not goes_on:
            raise ValueError("the first call of partial_fit needs all the classes")
        known = self.classes_ if classes is None else np.unique(classes)
        if goes_on and not np.array_equal(known, self.classes_):
            raise ValueError(f"classes={classes!r} differs from the first call's")
        if len(strangers := np.setdiff1d(y, known)):
            raise ValueError(f"y has the label {strangers[0]}, which is not among the classes")
        self.classes_ = known
        labels = {label: str(label) for label in known}
        codes = np.searchsorted(known, y).astype(np.int32)
        _core.add_categories(table, target, codes, list(labels.values()))
        return table, Training(len(y), labels), {"target": target, "task": "classification"}

    def _options(self, training: Training) -> dict[str, object]:
        return {"positive": [*training.labels.values()][1] if len(training.labels) == 2 else None}

    def _by_class(self, X: Any, giving: int) -> NDArray[np.float64]:
        """A column for each of ``classes_``, even one that had no weight."""
        self._check_model()
        labels, dtype = self.model_._labels, self._prediction_type(X)
        columns = self._results(X, giving, len(labels), dtype)
        absent = 0 if giving == OUTPUTS else -np.inf
        if labels == [*map(str, self.classes_)]:
            return columns
        all_columns = np.full((len(columns), len(self.classes_)), absent, dtype)
        all_columns[:, self._positions(labels)] = columns
        return all_columns

    def _in_class_order(self, rows: NDArray[np.float64]) -> NDArray[np.float64]:
        """Reorder what the model has one row of for each class."""
        positions = self._positions(self.model_._labels)
        return rows[np.argsort(positions)] if len(rows) == len(positions) > 2 else rows

    def _class_weight(self, training: Training) -> str | None:
        given: ClassWeight = self.class_weight
        if given is None or isinstance(given, str):
            return None if given is None else escape(given)
        if not isinstance(given, Mapping):
            raise ValueError(f"class_weight takes a dict or 'balanced', not {given!r}")
        unweighted = [label for label in self.classes_.tolist() if label not in given]
        if unweighted and len(given) > len(self.classes_) - len(unweighted):
            raise ValueError(f"class_weight names a class that y lacks, and lacks {unweighted}")
        return "+".join(
            f"{escape(text)}:{float(given.get(k, 1))}" for k, text in training.labels.items()
        )

    def _positions(self, labels: list[str]) -> NDArray[np.intp]:
        """Where each of the model's labels is in ``classes_``."""
        position = {str(label): k for k, label in enumerate(self.classes_)}
        return np.array([position[label] for label in labels])

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class of each row."""
        codes = self._results(X, LABELS, 1)[:, 0].astype(np.intp)
        predictions: NDArray[Any] = self.classes_[self._positions(self.model_._labels)][codes]
        return predictions


class ProbabilisticClassifier(Classifier):
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probability of each of ``classes_`` for each row."""
        return self._by_class(X, OUTPUTS)

    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        """The logarithm of ``predict_proba``."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))


class ScoringClassifier(Classifier):
    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """A score for each of ``classes_``, or with two for the second alone."""
        scores = self._by_class(X, SCORES)
        return scores[:, 1] if scores.shape[1] == 2 else scores


class CalibratedClassifier(ScoringClassifier):
    """One that has probabilities if its ``probability`` parameter asks."""

    def _is_calibrated(self) -> bool:
        return bool(self.probability)

    @available_if(_is_calibrated)  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        """The logarithm of ``predict_proba``."""
        with np.errstate(divide="ignore"):
            return np.log(self._by_class(X, OUTPUTS))

    @available_if(_is_calibrated)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The calibrated probability of each of ``classes_`` for each row."""
        return self._by_class(X, OUTPUTS)


class Iterative(Estimator):
    @property
    def n_iter_(self) -> int:
        """The solver's iterations, or 1 for a direct solution."""
        return max(int(self._number("iterations")), 1)


class Regressor(RegressorMixin, Predictor):  # type: ignore[misc]
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the rows of ``X`` and their values."""
        table, y, target = self._start(X, y)
        _core.add_numbers(table, [target], np.require(y, np.float64, "A")[:, None])
        weight, _ = self._add_weights(table, sample_weight)
        return self._fit_table(
            table, Training(len(y)), target=target, weight=weight, task="regression"
        )

    def _read_batch(self, X: Any, y: Any, goes_on: bool) -> Batch:
        self._need_target(y)
        table = self._convert(X, reset=not goes_on)
        y, target = self._check_target(table, np.asarray(y))
        _core.add_numbers(table, [target], np.require(y, np.float64, "A")[:, None])
        return table, Training(len(y)), {"target": target, "task": "regression"}

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The predicted value of each row."""
        predictions = self._results(X, OUTPUTS, 1, self._prediction_type(X))
        return predictions if self._answers_in_column else predictions[:, 0]
