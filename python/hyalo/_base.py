"""What all estimators share: scikit-learn's contract on one side, tables and SPECs on the other."""

from __future__ import annotations

import numbers
import os
import re
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from hyalo import _core
from hyalo._convert import (
    as_array,
    frame_as_array,
    is_frame,
    is_single,
    is_sparse,
    to_handle,
    without_index,
)
from hyalo._frozen import frozen
from hyalo._model import Model
from hyalo._report import Report
from hyalo._session import encode, escape, session, settings, word
from hyalo._table import Table

Only = Mapping[str, tuple[object, ...]]
RandomState = int | np.random.RandomState | None
ClassWeight = Mapping[Any, float] | str | None
T = TypeVar("T")

_DOUBLE, _SINGLE = np.dtype(np.float64), np.dtype(np.float32)

# Numbers that some classes take only for the route to an answer, and so pass on to no method.
_ROUTE_NUMBERS = (
    "n_jobs",
    "verbose",
    "leaf_size",
    "tol",
    "max_iter",
    "iterated_power",
    "n_oversamples",
    "intercept_scaling",
    "max_fun",
)

_OTHER_NAMES = {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan", "p": "minkowski"}
_MINKOWSKI_POWERS = {1: "manhattan", 2: "euclidean", np.inf: "chebyshev"}

EITHER = (True, False)
OUTPUTS, SCORES, LABELS = range(3)  # what hy_apply gives


@dataclass_transform(eq_default=False)
def estimator(cls: type[T]) -> type[T]:
    """Make ``__init__`` from the class's fields, and show the class as ``hyalo.NAME``."""
    cls = dataclass(repr=False, eq=False)(cls)
    cls.__module__ = "hyalo"
    return cls


@dataclass
class Training:
    """What parameters can depend on."""

    rows: int
    labels: dict[Any, str] = field(default_factory=dict)  # of the classes that have weight


class Estimator(BaseEstimator):  # type: ignore[misc]
    """An estimator whose fitted state is ``model_``, a ``hyalo.Model``."""

    # scikit-learn's parameters of which hyalo supports only the listed values. Where there are
    # several, they all give the same result here.
    _only: ClassVar[Only] = {}
    _takes_anything: ClassVar[bool] = False  # strings and missing values too
    _by_blocks: ClassVar[bool] = True  # a row's result takes little work, and none to set up
    _keeps_single: ClassVar[bool] = False  # it gives float32 for float32
    _precision: np.dtype[Any] = _DOUBLE  # of its fitted arrays
    _of_numbers = False  # it learnt from dense numbers alone
    _of_sparse_rows = False
    _earlier: Model | None = None  # that the next fit starts from
    _leaves_alone = False  # and takes its splits from

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for name, attribute in list(vars(cls).items()):
            if isinstance(attribute, property) and name.endswith("_"):
                setattr(cls, name, frozen(attribute))

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        """The method's name and its parameters, where None leaves the default."""
        raise NotImplementedError

    def _options(self, training: Training) -> dict[str, object]:
        """Any options of the fit itself."""
        return {}

    def _same(self, *names: str) -> dict[str, object]:
        """Parameters that the method takes as they are."""
        return {name: getattr(self, name) for name in names}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = tags.input_tags.string = self._takes_anything
        tags.input_tags.pairwise = self._is_precomputed()
        if self._keeps_single and tags.transformer_tags:
            tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _is_precomputed(self) -> bool:
        return "precomputed" in (getattr(self, "metric", None), getattr(self, "kernel", None))

    def _forget(self) -> None:
        for name in [name for name in vars(self) if name.endswith("_") or name == "_batches"]:
            delattr(self, name)

    def _table(self, X: Any, *, fitting: bool) -> _core.TableHandle:
        if fitting:
            self._keep_for_warm_start()
            self._forget()
        elif self._is_plain(X):
            return to_handle(X)
        else:
            self._check_model()
        return self._convert(X, reset=fitting)

    def _keep_for_warm_start(self) -> None:
        if getattr(self, "warm_start", False) and "model_" in vars(self):
            self._earlier = self.model_
        elif not (getattr(self, "warm_start", False) or self._leaves_alone):
            self.__dict__.pop("_earlier", None)

    def _check_model(self) -> None:
        check_is_fitted(self)

    def _is_plain(self, X: Any) -> bool:
        """Whether scikit-learn's checks, which cost more than a row's prediction, must pass."""
        state = self.__dict__
        return (
            type(X) is np.ndarray
            and (X.dtype is _DOUBLE or X.dtype is _SINGLE)
            and X.shape[1:] == (state.get("n_features_in_"),)
            and X.size > 0
            and X.flags.aligned
            and "model_" in state
            and "feature_names_in_" not in state
        )

    def _convert(self, X: Any, *, reset: bool) -> _core.TableHandle:
        mixed = self._takes_anything or getattr(self, "metric", None) == "gower"
        if is_sparse(X) and self._is_precomputed():
            raise TypeError("precomputed values must be dense, as an absent one is not 0")
        if is_frame(X):
            X = without_index(X)
        else:
            dtype = None if mixed else "numeric"
            if not is_sparse(X):
                X = as_array(X)
            X = check_array(
                X, accept_sparse="csr", dtype=dtype, ensure_all_finite=False, estimator=self
            )
        validate_data(self, X, reset=reset, skip_check_array=True)
        if reset:
            self._precision, self._of_sparse_rows = self._result_type(X), is_sparse(X)
            self._of_numbers = (
                X.dtype.kind == "f" if isinstance(X, np.ndarray) else frame_as_array(X) is not None
            )
        if hasattr(self, "feature_names_in_"):
            return to_handle(X, self.feature_names_in_.tolist(), exact=mixed)
        return to_handle(X, [""] * self.n_features_in_ if is_frame(X) else None, exact=mixed)

    def _result_type(self, X: Any) -> np.dtype[Any]:
        return _SINGLE if self._keeps_single and is_single(X) else _DOUBLE

    def _results(self, X: Any, giving: int, width: int, dtype: Any = _DOUBLE) -> NDArray[Any]:
        """A row of the model's results for each row. Floats need no table on either side."""
        rows = self._as_floats(X) if self._by_blocks and self._of_numbers else None
        if rows is None:
            table = self._table(X, fitting=False)
            with self._limits():
                return self._results_of_table(table, giving, width).astype(dtype, copy=False)
        results = np.empty((len(rows), width), dtype)
        with self._limits(), session() as running:
            _core.apply(running, rows, results, self.model_._handle, giving)
        return results

    def _as_floats(self, X: Any) -> Any:
        """A checked array of floats, or None if ``X`` is anything else."""
        if self._is_plain(X):
            return X
        if (array := frame_as_array(X)) is None or "model_" not in vars(self):
            return None
        names = vars(self).get("feature_names_in_")
        if names is None or not np.array_equal(names, X.columns.to_numpy()):
            validate_data(self, X, reset=False, skip_check_array=True)
        return array

    def _results_of_table(self, table: _core.TableHandle, giving: int, width: int) -> NDArray[Any]:
        return self.model_._transform(table)._matrix()

    def _limits(self, *, fitting: bool = False) -> AbstractContextManager[None]:
        """``n_jobs`` caps the threads, and ``verbose`` shows a fit's progress."""
        jobs = getattr(self, "n_jobs", None) or -1
        talks = fitting and bool(getattr(self, "verbose", 0))
        if jobs == -1 and not talks:
            return nullcontext()
        threads = jobs if jobs > 0 else max(len(os.sched_getaffinity(0)) + 1 + jobs, 1)
        return settings(threads=None if jobs == -1 else threads, progress=talks or None)

    def _seed(self) -> int | None:
        state = getattr(self, "random_state", None)
        if state is None or isinstance(state, int):
            return state
        return int(
            state
            if isinstance(state, numbers.Integral)
            else check_random_state(state).randint(2**31)
        )

    def _check_parameters(self) -> None:
        for name, supported in self._only.items():
            given = getattr(self, name)
            if isinstance(given, np.ndarray) or is_sparse(given) or given not in supported:
                raise ValueError(
                    f"hyalo's {type(self).__name__} does not support {name}={given!r};"
                    f" it takes {' or '.join(map(repr, supported))}"
                )
        for name in _ROUTE_NUMBERS:
            given = getattr(self, name, None)
            if not (isinstance(given, numbers.Real | None) or given == "auto"):
                raise TypeError(f"{name} takes a number, not {given!r}")
        for name in ("metric_params", "kernel_params"):
            if not isinstance(given := getattr(self, name, None), dict | None):
                raise TypeError(f"{name} takes a dict, not {given!r}")
        if isinstance(given := getattr(self, "precompute", False), str) and given != "auto":
            raise ValueError(f"precompute takes True, False, 'auto' or a matrix, not {given!r}")

    def _encode(self, training: Training, options: dict[str, object]) -> list[str]:
        self._check_parameters()
        method, parameters = self._spec(training)
        listed = ",".join(f"{k}={word(v)}" for k, v in parameters.items() if v is not None)
        options |= {"model": f"{method}:{listed}", "prepare": False, "seed": self._seed()}
        return encode(options | self._options(training))

    def _fit_table(self, table: _core.TableHandle, training: Training, **options: object) -> Self:
        encoded = self._encode(training, options)
        with self._limits(fitting=True), session(self._unheard_notes()) as running:
            if self._earlier is None:
                handle = _core.fit(running, encoded, table, False)[0]
            else:
                earlier = self._earlier._handle
                handle = _core.refit(running, encoded, table, earlier, self._leaves_alone)
            self.model_ = Model(handle)
        for name in "_earlier", "_leaves_alone":
            self.__dict__.pop(name, None)
        return self

    def _unheard_notes(self) -> list[str] | None:
        """A list for a fit's notes to go to, or None if they are to be warnings."""
        return None

    def _learn(self, X: Any, sample_weight: Any = None) -> Self:
        """Fit without a target."""
        table = self._table(X, fitting=True)
        weight, _ = self._add_weights(table, sample_weight)
        return self._fit_table(table, Training(_core.count_rows(table)), weight=weight)

    def _explore(self, verb: Callable[..., Any], X: Any, sample_weight: Any = None) -> Table:
        """The same through a call that also gives a result for each row."""
        table = self._table(X, fitting=True)
        weight, _ = self._add_weights(table, sample_weight)
        encoded = self._encode(Training(_core.count_rows(table)), {"weight": weight})
        with self._limits(fitting=True), session() as running:
            model, _, rows = verb(running, encoded, table, False)
        self.model_ = Model(model)
        return Table(rows)

    def _unused_name(self, name: str) -> str:
        """For a column beside the features, which without names are c1, c2 and so on."""
        while name in getattr(self, "feature_names_in_", ()) or re.fullmatch(r"c\d+", name):
            name += "_"
        return name

    def _need_target(self, y: Any) -> None:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )

    def _distance(self) -> str:
        """``metric`` by hyalo's name for it."""
        name = _OTHER_NAMES.get(self.metric, self.metric)
        if name == "minkowski":
            power = (getattr(self, "metric_params", None) or {}).get("p", getattr(self, "p", 2))
            name = _MINKOWSKI_POWERS.get(power, name)
        return escape(name)

    def _add_weights(self, table: _core.TableHandle, sample_weight: Any) -> tuple[str | None, Any]:
        if sample_weight is None:
            return None, slice(None)
        rows = _core.count_rows(table)
        weights = np.require(sample_weight, np.float64, "A")
        weights = np.full(rows, weights) if weights.ndim == 0 else weights
        if weights.shape != (rows,):
            raise ValueError(f"sample_weight has the shape {weights.shape}, not {(rows,)}")
        name = self._unused_name("sample_weight")
        _core.add_numbers(table, [name], weights[:, None])
        return name, weights != 0

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _fact(self, key: str) -> Any:
        self._check_model()
        return self.model_._summary[key]

    def _figures(self, key: str) -> NDArray[np.float64]:
        return np.array(self._fact(key), np.float64)

    def _array(self, path: str) -> NDArray[np.float64]:
        """A part of the method's state, as docs/model-format.md names it."""
        self._check_model()
        try:
            return self.model_._state(path)
        except ValueError as error:
            raise AttributeError(f"this {type(self).__name__} has no {path}") from error

    def _indices(self, path: str) -> NDArray[np.intp]:
        return self._array(path).astype(np.intp)

    def _matrix(self, path: str, columns: int) -> Any:
        """One of the model file's matrices, sparse if it is stored so."""
        rows, values = int(self._number(f"{path}.rows")), self._array(f"{path}.values")
        if len(values) == rows * columns:
            return values.reshape(rows, columns)
        starts = np.append(0, self._indices(f"{path}.lengths").cumsum())
        parts = values, self._indices(f"{path}.indices"), starts
        return scipy.sparse.csr_matrix(parts, shape=(rows, columns))

    def _number(self, path: str) -> float:
        return float(self._array(path)[0])

    def _feature_names(self) -> list[str]:
        self._check_model()
        return self.model_.columns or [f"c{j + 1}" for j in range(self.n_features_in_)]

    def show(self, **options: Any) -> Report:
        """The fitted model, readably."""
        self._check_model()
        return self.model_.show(**options)

    def export(self, to: str, **options: Any) -> Any:
        """The fitted model as code: see ``Model.export``."""
        self._check_model()
        return self.model_.export(to, **options)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, which the command and ``hyalo.load`` read."""
        self._check_model()
        self.model_.save(path)
