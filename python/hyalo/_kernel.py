"""Kernel models."""

from dataclasses import KW_ONLY
from itertools import combinations
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from hyalo._base import EITHER, ClassWeight, Only, RandomState, Training, estimator
from hyalo._incremental import IncrementalClassifier
from hyalo._pairwise import Pairwise
from hyalo._predictors import CalibratedClassifier, Iterative, Regressor

HARD_MARGIN = 1e12  # stands for an infinite C


@estimator
class _Machine(Iterative, Pairwise):
    _: KW_ONLY
    C: float = 1.0
    kernel: Any = "rbf"
    degree: int = 3
    gamma: float | str = "scale"
    coef0: float = 0.0
    shrinking: bool = True
    tol: float = 1e-3
    cache_size: float = 200
    verbose: bool = False
    max_iter: int = -1

    _only: ClassVar[Only] = {"shrinking": EITHER}
    _by_blocks: ClassVar[bool] = False

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        return "svm", self._same("degree", "gamma", "coef0", "tol", "cache_size") | {
            "C": HARD_MARGIN if np.inf == self.C else self.C,
            "kernel": "precomputed" if callable(self.kernel) else self.kernel,
            "max_iter": None if self.max_iter == -1 else self.max_iter,
            "keep_support": True,
        }

    def _has_own_function(self) -> bool:
        return callable(self.kernel)

    def _between(self, rows: Any, training_rows: Any) -> Any:
        return self.kernel(rows, training_rows)

    def _has_no_rows(self) -> bool:
        return self._has_own_function() or self._is_precomputed()

    def _expansion(self) -> tuple[NDArray[np.intp], Any]:
        """The support vectors' rows, ascending, and their coefficients in each function."""
        if self._has_no_rows():
            weights = self._array("linear.weights").reshape(len(self._array("linear.bases")), -1)
            rows = np.flatnonzero(weights.any(axis=0))
            return rows, scipy.sparse.csr_matrix(weights[:, rows])
        rows = self._indices("kernel.rows")
        return rows, scipy.sparse.csr_matrix(self._matrix("kernel.coefficients", len(rows)))

    def _support_order(self) -> Any:
        return slice(None)

    def _as_functions(self, rows: Any) -> Any:
        """From the order and signs of the model's functions to scikit-learn's."""
        return rows

    def _as_duals(self, coefficients: Any) -> Any:
        return coefficients.toarray()

    def _as_given(self, values: Any) -> Any:
        """Sparse if the training rows were."""
        return scipy.sparse.csr_matrix(values) if self._of_sparse_rows else values

    @property
    def support_(self) -> NDArray[np.intp]:
        """The training rows that are support vectors, class by class."""
        return np.asarray(self._expansion()[0][self._support_order()])

    @property
    def support_vectors_(self) -> Any:
        """Empty for a kernel that is precomputed or a function."""
        self._check_model()
        if self._has_no_rows():
            return np.empty((0, 0))
        rows = self._matrix("kernel.support", self.n_features_in_)
        return self._as_given(rows[self._support_order()])

    @property
    def dual_coef_(self) -> Any:
        """A column for each support vector, with its coefficient against each other class."""
        return self._as_given(self._as_duals(self._expansion()[1][:, self._support_order()]))

    @property
    def coef_(self) -> Any:
        """With the linear kernel, a row for each of the model's functions."""
        if self.kernel != "linear":
            raise AttributeError("coef_ needs the linear kernel")
        weights = self._array("linear.weights").reshape(-1, self.n_features_in_)
        return self._as_given(self._as_functions(weights))

    @property
    def intercept_(self) -> NDArray[np.float64]:
        form = "linear" if self.kernel == "linear" or self._has_no_rows() else "kernel"
        return np.asarray(self._as_functions(self._array(f"{form}.intercepts")))


@estimator
class SVC(CalibratedClassifier, _Machine):
    """A support vector classifier. ``multiclass="ova"`` fits each class against the rest."""

    _: KW_ONLY
    probability: bool = False
    class_weight: ClassWeight = None
    decision_function_shape: str = "ovr"
    break_ties: bool = False
    random_state: RandomState = None
    multiclass: str = "native"

    _only: ClassVar[Only] = {
        **_Machine._only,
        "decision_function_shape": ("ovr", "ovo"),
        "break_ties": EITHER,
    }

    def _pairs(self) -> tuple[list[int], NDArray[np.float64]] | None:
        """For each pair of classes, the model's function and the sign that favours the first."""
        places = np.argsort(self._positions(self.model_._labels)).tolist()
        if len(places) < 3 or self.multiclass == "ova":
            return None
        functions = {pair: f for f, pair in enumerate(combinations(range(len(places)), 2))}
        pairs = [*combinations(places, 2)]
        signs = np.array([1.0 if a > b else -1.0 for a, b in pairs])
        return [functions[min(pair), max(pair)] for pair in pairs], signs

    def _as_functions(self, rows: Any) -> Any:
        return rows if (pairs := self._pairs()) is None else (rows[pairs[0]].T * pairs[1]).T

    def _support_order(self) -> Any:
        return np.argsort(self._support_classes, kind="stable")

    def _as_duals(self, coefficients: Any) -> Any:
        if (pairs := self._pairs()) is None:
            return coefficients.toarray()
        count, cells = len(self.model_._labels), coefficients[pairs[0]].tocoo()
        own = np.unique(self._support_classes, return_inverse=True)[1][self._support_order()]
        first, second = np.array([*combinations(range(count), 2)])[cells.row].T
        duals = np.zeros((count - 1, len(own)))
        rivals = np.where(own[cells.col] == first, second - 1, first)
        duals[rivals, cells.col] = cells.data * pairs[1][cells.row]
        return duals

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """A score for each of ``classes_`` or each pair, or with two for the second alone."""
        self._check_model()
        if self.decision_function_shape == "ovr" or len(self.classes_) < 3:
            return super().decision_function(X)
        count = len(self.model_._labels)
        table = self._table(X, fitting=False)
        scores = self.model_._outputs(table, ["pairs=true"], 1, count * (count - 1) // 2)
        return np.asarray(self._as_functions(scores.T).T)

    @property
    def n_support_(self) -> NDArray[np.int32]:
        """How many support vectors each of ``classes_`` has."""
        self._check_model()
        return np.bincount(self._support_classes, minlength=len(self.classes_)).astype(np.int32)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the rows of ``X`` and their labels."""
        rows = super().fit(X, y, sample_weight)._expansion()[0]
        self._support_classes = np.searchsorted(self.classes_, np.ravel(np.asarray(y))[rows])
        return self

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        method, shared = super()._spec(training)
        return method, shared | self._same("probability", "multiclass") | {
            "class_weight": self._class_weight(training)
        }


@estimator
class SVR(Regressor, _Machine):
    """Support vector regression."""

    _: KW_ONLY
    epsilon: float = 0.1

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        method, shared = super()._spec(training)
        return method, shared | self._same("epsilon")

    @property
    def n_support_(self) -> NDArray[np.int32]:
        """The number of support vectors, in an array of one."""
        return np.array([len(self.support_)], np.int32)


@estimator
class NearestCentroid(CalibratedClassifier, IncrementalClassifier):
    """The nearest class mean, in the space of the columns or of a ``kernel``."""

    metric: str = "euclidean"
    _: KW_ONLY
    shrink_threshold: None = None
    priors: str = "uniform"
    kernel: str = "linear"
    gamma: float | str = "scale"
    degree: int = 3
    coef0: float = 0.0
    multiclass: str = "native"
    probability: bool = False

    _only: ClassVar[Only] = {
        "metric": ("euclidean",),
        "shrink_threshold": (None,),
        "priors": ("uniform",),
    }

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        return "centroid", self._same(
            "kernel", "gamma", "degree", "coef0", "multiclass", "probability"
        )

    @property
    def centroids_(self) -> NDArray[np.float64]:
        """With the linear kernel, the mean of each class."""
        means = self._array("means").reshape(-1, self.n_features_in_)
        labels = self.model_._labels
        return means[np.argsort(self._positions([labels[k] for k in self._indices("classes")]))]
