"""Bayes classifiers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from hyalo._base import EITHER, Only, Training, estimator
from hyalo._incremental import IncrementalClassifier
from hyalo._predictors import ProbabilisticClassifier
from hyalo._session import escape
from hyalo._table import Table


class _Bayes(ProbabilisticClassifier):
    def _priors(self, given: Any, training: Training) -> str | None:
        """From a word, a mapping or a chance for each of ``classes_``."""
        if given is None or isinstance(given, str):
            return None if given is None else escape(given)
        if not isinstance(given, Mapping):
            if len(given) != len(self.classes_):
                raise ValueError("the number of priors must match the number of classes")
            given = dict(zip(self.classes_, given, strict=True))
        return "+".join(
            f"{escape(text)}:{float(given[k])}" for k, text in training.labels.items() if k in given
        )

    def _per_class(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Put the model's last axis first, in the order of ``classes_``."""
        positions = self._positions(self._fact("labels"))
        ordered = np.zeros((len(self.classes_), *values.shape[:-1]))
        ordered[positions] = np.moveaxis(values, -1, 0)
        return ordered

    def _statistics(self, slots: int) -> NDArray[np.float64]:
        return self._per_class(self._array("statistics").reshape(self.n_features_in_, slots, -1))

    @property
    def class_count_(self) -> NDArray[np.float64]:
        return self._per_class(self._array("class_weights"))

    @property
    def class_prior_(self) -> NDArray[np.float64]:
        return self._per_class(self._array("priors"))

    def sample(self, rows: int, label: Any = None, *, seed: int | None = None) -> Table:
        """Draw synthetic rows of one class, or of all by their priors."""
        self._fact("rows")
        return self.model_.sample(rows, label, seed=seed)


@estimator
class NaiveBayes(_Bayes, IncrementalClassifier):
    """Naive Bayes over numbers and strings, which may be missing."""

    _: KW_ONLY
    alpha: float = 1.0
    priors: Any = None
    var_smoothing: float = 1e-9

    _takes_anything: ClassVar[bool] = True

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        return "bayes", self._same("alpha", "var_smoothing") | {
            "priors": self._priors(self.priors, training)
        }


@estimator
class BayesTable(_Bayes):
    """The chance of each class for each combination of values, whether levels or numbers."""

    _: KW_ONLY
    alpha: float = 1.0
    priors: Any = None

    _takes_anything: ClassVar[bool] = True

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        return "bayes_table", {"alpha": self.alpha, "priors": self._priors(self.priors, training)}


@estimator
class GaussianNB(_Bayes, IncrementalClassifier):
    """Naive Bayes for measurements, which may be missing."""

    _: KW_ONLY
    priors: Any = None
    var_smoothing: float = 1e-9

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        if isinstance(self.priors, list | tuple | np.ndarray) and not np.isclose(
            sum(self.priors), 1
        ):
            raise ValueError(f"priors add up to {sum(self.priors)}, not 1")
        return "bayes", self._same("var_smoothing") | {
            "priors": self._priors(self.priors, training),
            "smoothing_base": "own"
            if self.var_smoothing == GaussianNB.var_smoothing
            else "largest",
        }

    @property
    def theta_(self) -> NDArray[np.float64]:
        return self._statistics(3)[:, :, 1]

    @property
    def var_(self) -> NDArray[np.float64]:
        """Before smoothing."""
        return self._statistics(3)[:, :, 2]


@estimator
class _Discrete(_Bayes, IncrementalClassifier):
    _: KW_ONLY
    alpha: float = 1.0
    force_alpha: bool = True
    fit_prior: bool = True
    class_prior: Any = None

    _only: ClassVar[Only] = {"force_alpha": EITHER, "fit_prior": EITHER}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.classifier_tags.poor_score = True
        return tags

    def _smoothing(self, training: Training) -> dict[str, object]:
        given = "uniform" if self.class_prior is None and not self.fit_prior else self.class_prior
        alpha = self.alpha if self.force_alpha or self.alpha < 0 else max(self.alpha, 1e-10)
        return {"alpha": alpha, "priors": self._priors(given, training)}

    @property
    def class_log_prior_(self) -> NDArray[np.float64]:
        return np.log(self.class_prior_)


@estimator
class MultinomialNB(_Discrete):
    """Naive Bayes for counts."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        return "bayes", self._smoothing(training) | {"numbers": "multinomial"}

    @property
    def feature_count_(self) -> NDArray[np.float64]:
        return self._statistics(1)[:, :, 0]

    @property
    def feature_log_prob_(self) -> NDArray[np.float64]:
        counts = self.feature_count_ + self.alpha
        return np.asarray(np.log(counts / counts.sum(axis=1, keepdims=True)), np.float64)


@estimator
class BernoulliNB(_Discrete):
    """Naive Bayes for flags, which are on above ``binarize``."""

    _: KW_ONLY
    binarize: float | None = 0.0

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        return "bayes", self._smoothing(training) | {
            "numbers": "bernoulli",
            "binarize": self.binarize,
        }

    @property
    def feature_count_(self) -> NDArray[np.float64]:
        return self._statistics(2)[:, :, 1]

    @property
    def feature_log_prob_(self) -> NDArray[np.float64]:
        counts = self._statistics(2) + self.alpha
        return np.asarray(np.log(counts[:, :, 1] / counts.sum(axis=2)), np.float64)
