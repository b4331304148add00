"""``partial_fit``, for the methods that learn in one pass."""

from __future__ import annotations

from functools import cached_property
from typing import Any, Self

import numpy as np

from hyalo import _core
from hyalo._accumulator import Accumulator
from hyalo._base import Estimator, Training
from hyalo._model import Model
from hyalo._predictors import Classifier, Regressor
from hyalo._session import warn


class Incremental(Estimator):
    """After any calls of ``partial_fit``, the model is what ``fit`` gives for all their rows."""

    @cached_property
    def model_(self) -> Model:  # type: ignore[override]
        # It is solved when first wanted, so a batch costs only its rows.
        if "_batches" not in vars(self):
            raise AttributeError("model_")
        finished = self._batches[0].finish()
        if not isinstance(finished, Model):
            raise ValueError("these columns take more than one pass, so they need fit")
        return finished

    def _is_new(self) -> bool:
        return not {"_batches", "model_"} & vars(self).keys()

    def _add_batch(
        self, table: _core.TableHandle, training: Training, sample_weight: Any, **options: object
    ) -> Self:
        weight, _ = self._add_weights(table, 1.0 if sample_weight is None else sample_weight)
        encoded = self._encode(training, options | {"weight": weight})
        encoded = [option for option in encoded if not option.startswith(("positive=", "seed="))]
        if "_batches" in vars(self):
            accumulator, first = self._batches
            if encoded != first:
                raise ValueError("the parameters have changed since partial_fit began")
        else:
            accumulator = Accumulator(_core.new_accumulator(encoded))
            if "model_" in vars(self):
                warn(
                    "partial_fit starts afresh, as fit keeps nothing to add to; give it every batch"
                )
        accumulator.add(table)
        self._batches: tuple[Accumulator, list[str]] = accumulator, encoded
        self.__dict__.pop("model_", None)
        return self

    def _add_unlabelled(self, X: Any, sample_weight: Any) -> Self:
        table = self._convert(X, reset=self._is_new())
        return self._add_batch(table, Training(_core.count_rows(table)), sample_weight)


class IncrementalRegressor(Incremental, Regressor):
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Add these rows to those of earlier calls."""
        table, training, options = self._read_batch(X, y, not self._is_new())
        return self._add_batch(table, training, sample_weight, **options)


class IncrementalClassifier(Incremental, Classifier):
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add these rows to those of earlier calls. The first lists all the ``classes``."""
        if classes is not None and "_batches" not in vars(self) and not self._is_new():
            self.classes_ = np.unique(classes)
        table, training, options = self._read_batch(X, y, classes, not self._is_new())
        return self._add_batch(table, training, sample_weight, **options)
