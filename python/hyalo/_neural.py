"""Feed-forward networks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.metaestimators import available_if

from hyalo import _core
from hyalo._base import EITHER, Estimator, Only, RandomState, Training, estimator
from hyalo._predictors import ProbabilisticClassifier
from hyalo._several import SeveralValues

_SAME = (
    "activation",
    "alpha",
    "batch_size",
    "learning_rate_init",
    "max_iter",
    "shuffle",
    "tol",
    "early_stopping",
    "validation_fraction",
    "beta_1",
    "beta_2",
    "epsilon",
    "n_iter_no_change",
    "solver",
    "learning_rate",
    "power_t",
    "momentum",
    "nesterovs_momentum",
)


@estimator
class _Network(Estimator):
    hidden_layer_sizes: Sequence[int] | int = (100,)
    activation: str = "relu"
    _: KW_ONLY
    solver: str = "adam"
    alpha: float = 1e-4
    batch_size: int | str = "auto"
    learning_rate: str = "constant"
    learning_rate_init: float = 1e-3
    power_t: float = 0.5
    max_iter: int = 200
    shuffle: bool = True
    random_state: RandomState = None
    tol: float = 1e-4
    verbose: bool = False
    warm_start: bool = False
    momentum: float = 0.9
    nesterovs_momentum: bool = True
    early_stopping: bool = False
    validation_fraction: float = 0.1
    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-8
    n_iter_no_change: int = 10
    max_fun: int = 15000

    _only: ClassVar[Only] = {"warm_start": EITHER}
    _keeps_single: ClassVar[bool] = True
    _in_partial_fit = False
    _earlier_epochs = 0

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        sizes = "+".join(map(str, np.atleast_1d(self.hidden_layer_sizes)))
        parameters = self._same(*_SAME) | {"hidden_layer_sizes": sizes}
        if self.solver == "lbfgs":
            parameters["max_iter"] = min(self.max_iter, self.max_fun)
        if self.n_iter_no_change == np.inf:
            parameters["n_iter_no_change"] = self.max_iter
        one_epoch = {"max_iter": 1, "early_stopping": False} if self._in_partial_fit else {}
        keeps = self.warm_start or self._in_partial_fit
        return "mlp", parameters | one_epoch | {"keep_moments": keeps}

    def _fit_table(self, table: _core.TableHandle, training: Training, **options: object) -> Self:
        earlier = None if self.solver == "lbfgs" else self._earlier
        self._earlier_epochs = int(earlier._state("epochs")[0]) if earlier else 0
        return super()._fit_table(table, training, **options)

    def _unheard_notes(self) -> list[str] | None:
        """One epoch is not meant to converge."""
        return [] if self._in_partial_fit else None

    def _learn_epoch(
        self, table: _core.TableHandle, training: Training, sample_weight: Any, **options: object
    ) -> Self:
        weight, _ = self._add_weights(table, sample_weight)
        self._earlier, self._in_partial_fit = vars(self).get("model_"), True
        try:
            return self._fit_table(table, training, weight=weight, **options)
        finally:
            del self._in_partial_fit

    def _takes_batches(self) -> bool:
        return self.solver != "lbfgs"

    @property
    def n_iter_(self) -> int:
        """The epochs of the last call."""
        return int(self._number("epochs")) - self._earlier_epochs

    @property
    def loss_curve_(self) -> list[float]:
        """The mean loss on the training rows in each epoch, without the penalty."""
        return list(self._fact("loss_curve"))

    @property
    def loss_(self) -> float:
        return self.loss_curve_[-1]

    @property
    def best_loss_(self) -> float:
        return min(self.loss_curve_)

    @property
    def n_layers_(self) -> int:
        return len(self._fact("layers"))

    @property
    def n_outputs_(self) -> int:
        return int(self._fact("layers")[-1])

    def _layers(self) -> list[NDArray[np.float64]]:
        """Each layer's weights with its biases as the last row, in the target's units."""
        rest, layers = self._array("weights"), []
        for inputs, outputs in pairwise(self._fact("layers")):
            padded = -(-outputs // 4) * 4
            own, rest = np.split(rest, [(inputs + 1) * padded])
            layers.append(own.reshape(-1, padded)[:, :outputs])
        layers[-1] *= self._number("target_scale")
        layers[-1][-1] += self._number("target_mean")
        return layers

    @property
    def coefs_(self) -> list[NDArray[np.float64]]:
        return [layer[:-1] for layer in self._layers()]

    @property
    def intercepts_(self) -> list[NDArray[np.float64]]:
        return [layer[-1] for layer in self._layers()]


@estimator
class MLPClassifier(ProbabilisticClassifier, _Network):
    """A feed-forward network for classes."""

    def _options(self, training: Training) -> dict[str, object]:
        return {"all_classes": True}

    @available_if(_Network._takes_batches)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None, classes: Any = None) -> Self:
        """Learn for one epoch from these rows. The first call lists all the ``classes``."""
        table, training, options = self._read_batch(X, y, classes, "model_" in vars(self))
        return self._learn_epoch(table, training, sample_weight, **options)


@estimator
class MLPRegressor(SeveralValues, _Network):
    """A feed-forward network for numbers, which learns the standardised target."""

    _: KW_ONLY
    loss: str = "squared_error"

    _only: ClassVar[Only] = {**_Network._only, "loss": ("squared_error",)}

    @available_if(_Network._takes_batches)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn for one epoch from these rows. The first call sets the target's scale."""
        table, training, options = self._read_batch(X, y, "model_" in vars(self))
        return self._learn_epoch(table, training, sample_weight, **options)
