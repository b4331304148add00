"""Embeddings as transformers."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.metrics import pairwise_kernels
from sklearn.utils import check_array

from hyalo import _core
from hyalo._base import EITHER, OUTPUTS, Estimator, Only, RandomState, Training, estimator
from hyalo._convert import to_handle
from hyalo._pairwise import AnyDistance, Pairwise

Floats = NDArray[np.float64]
SEARCHES = ("auto", "brute", "kd_tree", "ball_tree")
SOLVERS = ("auto", "arpack", "dense")


class Embedding(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):  # type: ignore[misc]
    _by_blocks: ClassVar[bool] = False
    _keeps_single: ClassVar[bool] = True

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the map from the rows of ``X``."""
        return self._learn(X)

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        """Learn the map, and give the place of each row of ``X``."""
        return self._learn_places(X)

    def _learn_places(self, X: Any) -> Floats:
        return self._explore(_core.embed, X)._matrix().astype(self._precision, copy=False)

    def transform(self, X: Any) -> Floats:
        """The place of each row in the map."""
        return self._results(X, OUTPUTS, self._n_features_out, self._result_type(X))

    def _invert(self, X: Any) -> Floats:
        names = [f"dim{k + 1}" for k in range(self._n_features_out)]
        rows = self.model_._transform(to_handle(check_array(X), names), inverse=True)
        return rows._matrix().astype(self._result_type(X), copy=False)

    @property
    def _n_features_out(self) -> int:
        return int(self._number("dimensions"))


class _Manifold(Embedding):
    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the map, which ``embedding_`` then holds for the rows of ``X``."""
        self.embedding_ = self._learn_places(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        """Learn the map, and give the place of each row of ``X``."""
        return self.fit(X).embedding_


@estimator
class KernelPCA(Embedding, Pairwise):
    """Principal components in a kernel's space of features."""

    n_components: int | None = None
    _: KW_ONLY
    kernel: Any = "linear"
    gamma: float | str | None = None
    degree: int = 3
    coef0: float = 1
    kernel_params: dict[str, Any] | None = None
    alpha: float = 1.0
    fit_inverse_transform: bool = False
    eigen_solver: str = "auto"
    tol: float = 0
    max_iter: None = None
    iterated_power: str = "auto"
    remove_zero_eig: bool = False
    random_state: RandomState = None
    copy_X: bool = True
    n_jobs: int | None = None

    _only: ClassVar[Only] = {
        "alpha": (1,),
        "fit_inverse_transform": (False,),
        "eigen_solver": (*SOLVERS, "randomized"),
        "remove_zero_eig": (False,),
        "copy_X": EITHER,
    }

    def _has_own_function(self) -> bool:
        return callable(self.kernel)

    def _between(self, rows: Any, training_rows: Any) -> Any:
        return pairwise_kernels(rows, training_rows, self.kernel, **self.kernel_params or {})

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        return "kernel_pca", self._same("degree", "coef0") | {
            "kernel": "precomputed" if self._has_own_function() else self.kernel,
            "n_components": "all" if self.n_components is None else self.n_components,
            "gamma": "auto" if self.gamma is None else self.gamma,
        }

    @property
    def eigenvalues_(self) -> Floats:
        return self._figures("eigenvalues")

    @property
    def eigenvectors_(self) -> Floats:
        """Of the centred kernel matrix, in columns."""
        values = self._figures("eigenvalues").clip(0)
        return np.asarray(self._array("coefficients").reshape(-1, len(values)) * np.sqrt(values))


@estimator
class ClassicalMDS(_Manifold, AnyDistance):
    """Coordinates that keep the distances between rows. It also places new rows."""

    n_components: int = 2
    _: KW_ONLY
    metric: Any = "euclidean"
    metric_params: dict[str, Any] | None = None

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        return "mds", {"n_components": self.n_components, "metric": self._distance()}

    @property
    def eigenvalues_(self) -> Floats:
        return self._figures("eigenvalues")


@estimator
class Isomap(_Manifold):
    """Unroll curved data, keeping the distances along it.

    ``n_neighbors`` also takes ``"auto"`` and ``"best"``. With ``n_landmarks`` the map is
    approximate, and takes linear time.
    """

    _: KW_ONLY
    n_neighbors: int | str = 5
    radius: None = None
    n_components: int = 2
    eigen_solver: str = "auto"
    tol: float = 0
    max_iter: None = None
    path_method: str = "auto"
    neighbors_algorithm: str = "auto"
    n_jobs: int | None = None
    metric: str = "minkowski"
    p: float = 2
    metric_params: None = None
    n_landmarks: int | None = None

    _only: ClassVar[Only] = {
        "radius": (None,),
        "eigen_solver": SOLVERS,
        "path_method": ("auto", "FW", "D"),
        "neighbors_algorithm": SEARCHES,
        "metric": ("minkowski", "euclidean", "l2"),
        "p": (2,),
        "metric_params": (None,),
    }

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        return "isomap", self._same("n_neighbors", "n_components", "n_landmarks")

    @property
    def n_neighbors_(self) -> int:
        return int(self._fact("n_neighbors"))

    @property
    def residual_variance_(self) -> Floats:
        """What one dimension, two and so on leave unexplained of the path lengths."""
        return self._figures("residual_variance")


@estimator
class LocallyLinearEmbedding(_Manifold):
    """Unroll curved data, keeping each row's place among its neighbours."""

    _: KW_ONLY
    n_neighbors: int | str = 5
    n_components: int = 2
    reg: float = 1e-3
    eigen_solver: str = "auto"
    tol: float = 1e-6
    max_iter: int = 100
    method: str = "standard"
    hessian_tol: float = 1e-4
    modified_tol: float = 1e-12
    neighbors_algorithm: str = "auto"
    random_state: RandomState = None
    n_jobs: int | None = None

    _only: ClassVar[Only] = {
        "eigen_solver": SOLVERS,
        "method": ("standard",),
        "hessian_tol": (1e-4,),
        "modified_tol": (1e-12,),
        "neighbors_algorithm": SEARCHES,
    }

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        return "lle", self._same("n_neighbors", "n_components", "reg")

    @property
    def reconstruction_error_(self) -> float:
        return float(self._figures("reconstruction_error").sum())


@estimator
class TSNE(_Manifold):
    """A map that keeps each row beside its nearest. ``transform`` places new rows in it."""

    n_components: int = 2
    _: KW_ONLY
    perplexity: float = 30.0
    early_exaggeration: float = 12.0
    learning_rate: float | str = "auto"
    max_iter: int = 1000
    n_iter_without_progress: int = 300
    min_grad_norm: float = 1e-7
    metric: str = "euclidean"
    metric_params: None = None
    init: str = "pca"
    verbose: int = 0
    random_state: RandomState = None
    method: str = "barnes_hut"
    angle: float = 0.5
    n_jobs: int | None = None

    _only: ClassVar[Only] = {
        "n_iter_without_progress": (300,),
        "min_grad_norm": (1e-7,),
        "metric": ("euclidean",),
        "metric_params": (None,),
        "init": ("pca", "random"),
        "method": ("barnes_hut", "exact"),
    }

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        same = self._same("n_components", "perplexity", "early_exaggeration", "learning_rate")
        angle = 0 if self.method == "exact" else self.angle
        return "tsne", same | self._same("max_iter", "init") | {"angle": angle}

    @property
    def kl_divergence_(self) -> float:
        return self._number("kl_divergence")

    @property
    def n_iter_(self) -> int:
        return int(self._fact("parameters")["max_iter"])


@estimator
class GPLVM(_Manifold):
    """The Gaussian-process latent variable model: a smooth map that can be read back into rows."""

    n_components: int = 2
    _: KW_ONLY
    kernel: str = "rbf"
    n_inducing: int | str | None = "auto"
    max_iter: int = 1000
    random_state: RandomState = None

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        inducing = "none" if self.n_inducing is None else self.n_inducing
        return "gplvm", self._same("n_components", "kernel", "max_iter") | {"n_inducing": inducing}

    def inverse_transform(self, X: Any) -> Floats:
        """The row that the model expects at each place in the map."""
        return self._invert(X)

    @property
    def relevances_(self) -> Floats:
        """Each dimension's share of the map's variance."""
        return self._array("relevances")

    @property
    def log_likelihood_(self) -> float:
        """Or with inducing points, a lower bound on it."""
        return self._number("log_likelihood")

    @property
    def n_iter_(self) -> int:
        return max(int(self._number("iterations")), 1)
