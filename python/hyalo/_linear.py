"""Linear models."""

from dataclasses import KW_ONLY
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.metrics import d2_tweedie_score
from sklearn.utils.validation import check_is_fitted

from hyalo._base import EITHER, ClassWeight, Only, RandomState, Training, estimator
from hyalo._incremental import IncrementalRegressor
from hyalo._predictors import (
    CalibratedClassifier,
    Classifier,
    Iterative,
    ProbabilisticClassifier,
    Regressor,
    ScoringClassifier,
)
from hyalo._several import SeveralValues


class LinearRegressor(Regressor):
    _keeps_single: ClassVar[bool] = True

    @property
    def coef_(self) -> NDArray[np.float64]:
        if "per_target_" in vars(self):
            return np.array([own.coef_ for own in self.per_target_])
        weights = self._array("linear.weights")
        return weights[None, :] if self._answers_in_column else weights

    @property
    def intercept_(self) -> float | NDArray[np.float64]:
        if "per_target_" in vars(self):
            return np.array([own.intercept_ for own in self.per_target_])
        intercepts = self._array("linear.intercepts")
        return intercepts if self._answers_in_column else self._precision.type(intercepts[0])


class _LeastSquares(LinearRegressor, SeveralValues, IncrementalRegressor):
    pass


class _Penalised(_LeastSquares):
    @property
    def n_iter_(self) -> Any:
        """The solver's iterations, or 1 for a direct solution."""
        return self._of_each(lambda own: max(int(own._number("iterations")), 1))


class LinearClassifier(Classifier):
    @property
    def coef_(self) -> Any:
        rows = self._in_class_order(self._array("linear.weights").reshape(-1, self.n_features_in_))
        return scipy.sparse.csr_matrix(rows) if vars(self).get("_sparsified_") else rows

    def sparsify(self) -> Self:
        """Have ``coef_`` be a sparse matrix."""
        self._check_model()
        self._sparsified_ = True
        return self

    def densify(self) -> Self:
        """Have ``coef_`` be an array again."""
        self._check_model()
        self._sparsified_ = False
        return self

    @property
    def intercept_(self) -> NDArray[np.float64]:
        return self._in_class_order(self._array("linear.intercepts"))


@estimator
class LinearRegression(_LeastSquares):
    """Least squares. ``show()`` has the standard errors, and names any redundant column."""

    _: KW_ONLY
    fit_intercept: bool = True
    copy_X: bool = True
    tol: float = 1e-6
    n_jobs: int | None = None
    positive: bool = False

    _only: ClassVar[Only] = {"copy_X": EITHER}
    _keeps_column: ClassVar[bool] = True

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        return "linear", self._same("fit_intercept", "tol", "positive")


@estimator
class Ridge(_Penalised):
    """Least squares with a penalty on the squared coefficients, or one for each target."""

    alpha: Any = 1.0
    _: KW_ONLY
    fit_intercept: bool = True
    copy_X: bool = True
    max_iter: int | None = None
    tol: float = 1e-4
    solver: str = "auto"
    positive: bool = False
    random_state: RandomState = None

    _only: ClassVar[Only] = {
        "copy_X": EITHER,
        "solver": ("auto", "svd", "cholesky", "lsqr", "sparse_cg", "sag", "saga", "lbfgs"),
    }

    def _alphas(self, targets: int) -> NDArray[np.float64]:
        alphas = np.asarray(self.alpha, np.float64).ravel()
        if len(alphas) not in (1, targets):
            raise ValueError(f"there are {len(alphas)} alphas for {targets} targets")
        return np.broadcast_to(alphas, targets)

    def _for_target(self, position: int, count: int) -> Self:
        own = super()._for_target(position, count)
        own.alpha = self._alphas(count)[position]
        return own

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        same = self._same("fit_intercept", "max_iter", "tol", "positive")
        return "linear", same | {
            "alpha": self._alphas(1)[0],
            "objective": "sum",
            "minimum_norm": True,
        }


@estimator
class _Sparsifying(_Penalised):
    alpha: float = 1.0
    _: KW_ONLY
    fit_intercept: bool = True
    precompute: Any = False
    max_iter: int = 1000
    copy_X: bool = True
    tol: float = 1e-4
    warm_start: bool = False
    positive: bool = False
    random_state: RandomState = None
    selection: str = "cyclic"

    _only: ClassVar[Only] = {
        "copy_X": EITHER,
        "warm_start": EITHER,
        "selection": ("cyclic", "random"),
    }

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        return "linear", self._same("alpha", "fit_intercept", "max_iter", "tol", "positive") | {
            "l1_ratio": getattr(self, "l1_ratio", 1)
        }

    def fit(self, X: Any, y: Any, sample_weight: Any = None, check_input: bool = True) -> Self:
        """Learn from the rows of ``X`` and their values. The checks are free, so they are made."""
        return super().fit(X, y, sample_weight)

    @property
    def dual_gap_(self) -> Any:
        """A bound on how far the objective is above its least, which is 0 for a direct solution."""
        check_is_fitted(self)
        iterates = self.positive or (self.alpha > 0 and getattr(self, "l1_ratio", 1) > 0)
        return self._of_each(lambda own: own._number("duality_gap") if iterates else 0.0)

    @property
    def sparse_coef_(self) -> Any:
        return scipy.sparse.csr_matrix(self.coef_)


@estimator
class Lasso(_Sparsifying):
    """Least squares with a penalty on the absolute coefficients."""


@estimator
class ElasticNet(_Sparsifying):
    """Least squares with a mix of the lasso's penalty and ridge's."""

    _: KW_ONLY
    l1_ratio: float = 0.5


@estimator
class _GeneralisedLinear(LinearRegressor, Iterative):
    _: KW_ONLY
    alpha: float = 1.0
    fit_intercept: bool = True
    solver: str = "lbfgs"
    max_iter: int = 100
    tol: float = 1e-4
    warm_start: bool = False
    verbose: int = 0

    _only: ClassVar[Only] = {
        "solver": ("lbfgs", "newton-cholesky"),
        "warm_start": EITHER,
    }

    def _power(self) -> float:
        raise NotImplementedError

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        same = self._same("alpha", "fit_intercept", "max_iter", "tol")
        return "linear", same | {"loss": "tweedie", "power": self._power()}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self._power() != 0
        return tags

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """D², the share of the deviance that it explains."""
        predicted = self.predict(X)
        return float(
            d2_tweedie_score(y, predicted, sample_weight=sample_weight, power=self._power())
        )


@estimator
class PoissonRegressor(_GeneralisedLinear):
    """Poisson regression with a log link. With ``alpha=0``, ``show()`` has standard errors."""

    def _power(self) -> float:
        return 1


@estimator
class GammaRegressor(_GeneralisedLinear):
    """Gamma regression with a log link. With ``alpha=0``, ``show()`` has standard errors."""

    def _power(self) -> float:
        return 2


@estimator
class TweedieRegressor(_GeneralisedLinear):
    """Least squares at ``power=0``, and from 1 a Tweedie regression with a log link."""

    _: KW_ONLY
    power: float = 0.0
    link: str = "auto"

    def _power(self) -> float:
        return self.power

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        if self.link not in ("auto", "log" if self.power else "identity"):
            raise ValueError(
                f"hyalo's TweedieRegressor does not support link={self.link!r} at this power"
            )
        return super()._spec(training)


@estimator
class LogisticRegression(LinearClassifier, ProbabilisticClassifier, ScoringClassifier, Iterative):
    """Logistic regression that converges on unscaled columns.

    With ``C=float("inf")``, ``show()`` has standard errors. ``multiclass`` may be ``"ova"`` or
    ``"ava"``.
    """

    penalty: str | None = "l2"
    _: KW_ONLY
    C: float = 1.0
    l1_ratio: float | None = 0.0
    dual: bool = False
    tol: float = 1e-4
    fit_intercept: bool = True
    intercept_scaling: float = 1
    class_weight: ClassWeight = None
    random_state: RandomState = None
    solver: str = "lbfgs"
    max_iter: int = 100
    verbose: int = 0
    warm_start: bool = False
    n_jobs: int | None = None
    multiclass: str = "native"

    _only: ClassVar[Only] = {
        "penalty": ("deprecated", "l2", "l1", "elasticnet", None),
        "dual": EITHER,
        "solver": ("lbfgs", "liblinear", "newton-cg", "newton-cholesky", "sag", "saga"),
        "warm_start": EITHER,
    }
    _keeps_single: ClassVar[bool] = True

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        if self.penalty == "elasticnet" and self.l1_ratio is None:
            raise ValueError("penalty='elasticnet' needs an l1_ratio")
        return "logistic", self._same("tol", "fit_intercept", "max_iter", "multiclass") | {
            "C": self.C if self.penalty else "inf",
            "l1_ratio": 1 if self.penalty == "l1" else self.l1_ratio,
            "class_weight": self._class_weight(training),
        }

    @property
    def n_iter_(self) -> Any:
        """The solver's iterations, in an array of one."""
        return self._array("iterations").astype(np.int32)


@estimator
class LinearSVC(LinearClassifier, CalibratedClassifier, Iterative):
    """A linear support vector classifier whose intercept is not penalised.

    ``probability=True`` adds ``predict_proba``, and ``multiclass="ava"`` fits each pair of classes.
    ``loss="hinge"`` takes time in about the square of the rows.
    """

    penalty: str = "l2"
    loss: str = "squared_hinge"
    _: KW_ONLY
    dual: bool | str = "auto"
    tol: float = 1e-4
    C: float = 1.0
    multi_class: str = "ovr"
    fit_intercept: bool = True
    intercept_scaling: float = 1
    class_weight: ClassWeight = None
    verbose: int = 0
    random_state: RandomState = None
    max_iter: int = 1000
    multiclass: str = "native"
    probability: bool = False

    _only: ClassVar[Only] = {
        "penalty": ("l2", "l1"),
        "loss": ("squared_hinge", "hinge"),
        "dual": ("auto", *EITHER),
        "multi_class": ("ovr",),
    }

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        same = self._same("C", "tol", "multiclass", "probability")
        same["class_weight"] = self._class_weight(training)
        if self.loss == "squared_hinge":
            own = self._same("fit_intercept", "max_iter") | {"l1_ratio": int(self.penalty == "l1")}
            return "linear_svm", same | own
        if self.penalty == "l1" or not self.fit_intercept:
            raise ValueError("loss='hinge' needs penalty='l2' and an intercept")
        scheme = "ava" if self.multiclass == "ava" else "ova"
        steps = self.max_iter * training.rows
        return "svm", same | {"kernel": "linear", "multiclass": scheme, "max_iter": steps}
