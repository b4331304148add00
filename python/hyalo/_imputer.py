"""Filling missing values."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import KW_ONLY
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.utils import assert_all_finite
from sklearn.utils.validation import check_is_fitted, validate_data

from hyalo._base import EITHER, Only, Training, estimator
from hyalo._convert import as_array, frame_as_array, is_frame, is_nan, is_sparse, to_handle
from hyalo._scalers import StandardScaler
from hyalo._session import warn
from hyalo._steps import PartlyOwn

STRATEGIES = "mean", "median", "most_frequent", "constant"


@estimator
class SimpleImputer(PartlyOwn):
    """Fill missing values. Strings take ``strategy="most_frequent"`` or ``"constant"``."""

    _: KW_ONLY
    missing_values: Any = math.nan
    strategy: Any = "mean"
    fill_value: Any = None
    copy: bool = True
    add_indicator: bool = False
    keep_empty_features: bool = False

    _only: ClassVar[Only] = dict.fromkeys(("copy", "add_indicator", "keep_empty_features"), EITHER)

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        own = {"fill_value": self.fill_value if self.strategy == "constant" else None}
        return "impute", self._same("strategy", "add_indicator") | own

    def _marks_by_nan(self) -> bool:
        return is_nan(self.missing_values)

    def _rows(self, X: Any, *, reset: bool) -> Any:
        """As floats for an average, and otherwise in their own type."""
        if not (is_frame(X) or is_sparse(X)):
            X = as_array(X)
        averages = self.strategy in ("mean", "median")
        of_objects = not reset and self.statistics_.dtype.kind == "O"
        try:
            rows = validate_data(
                self,
                X,
                reset=reset,
                accept_sparse=("csr", "csc"),
                ensure_all_finite="allow-nan" if self._marks_by_nan() else False,
                dtype=(np.float64, np.float32) if averages else object if of_objects else None,
            )
        except ValueError as error:
            if "could not convert" not in str(error):
                raise
            raise ValueError(
                f"a {self.strategy} needs numbers, and most_frequent takes strings: {error}"
            ) from None
        if is_sparse(rows) and not self._marks_by_nan() and self.missing_values == 0:
            raise ValueError("missing_values=0 needs dense rows, as sparse ones store no zeros")
        if rows.dtype.kind == "f" and not self._marks_by_nan():
            assert_all_finite(rows, input_name="X")
        return rows.astype(object) if rows.dtype.kind in "SUT" else rows

    def _holes(self, cells: NDArray[Any]) -> NDArray[np.bool_]:
        if cells.dtype.kind != "O":
            return np.asarray(
                cells != cells if self._marks_by_nan() else cells == self.missing_values
            )
        if self._marks_by_nan():
            return np.asarray(np.frompyfunc(is_nan, 1, 1)(cells), bool)
        return np.asarray(cells == self.missing_values, bool)

    def _has_model_for(self, X: Any) -> bool:
        """The library's step fills NaN in dense floats."""
        floats = X.dtype.kind == "f" if isinstance(X, np.ndarray) else frame_as_array(X) is not None
        return floats and self._marks_by_nan() and self.strategy in STRATEGIES

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn what to fill each column with."""
        self._forget()
        self._check_parameters()
        if not (callable(self.strategy) or self.strategy in STRATEGIES):
            raise ValueError(
                f"strategy takes one of {STRATEGIES} or a function, not {self.strategy!r}"
            )
        rows = X if self._has_model_for(X) else self._rows(X, reset=True)
        if self._has_model_for(rows):
            names = getattr(self, "feature_names_in_", None)
            table = (
                self._convert(X, reset=True)
                if rows is X
                else to_handle(rows, None if names is None else [*names])
            )
            model = self._fit_table(table, Training(len(rows))).model_
            missing, fills = model._state("holes").astype(np.intp), model._state("fills")
        elif is_sparse(rows):
            missing = np.bincount(
                (cells := rows.tocsr()).indices[self._holes(cells.data)], minlength=rows.shape[1]
            )
            fills = self._sparse_fills(cells, missing)
        else:
            missing = (holes := self._holes(rows)).sum(axis=0)
            fills = self._fills(rows, holes)
        self._kept = (missing < rows.shape[0]) | self.keep_empty_features
        self._flagged = np.flatnonzero(missing * self.add_indicator)
        if not self._kept.all():
            fills = fills if fills.dtype.kind == "O" else fills.astype(np.float64)
            fills[~self._kept] = np.nan
        self._learnt_ = fills
        return self

    def _fills(self, rows: NDArray[Any], holes: NDArray[np.bool_]) -> NDArray[Any]:
        of_objects = rows.dtype.kind == "O"
        if self.strategy == "constant":
            return np.full(rows.shape[1], self._constant(rows.dtype), rows.dtype)
        if callable(self.strategy):
            own = (cells[~absent] for cells, absent in zip(rows.T, holes.T, strict=True))
            return np.array(
                [self.strategy(cells) if len(cells) else 0 for cells in own],
                object if of_objects else float,
            )
        if of_objects:
            own = (Counter(cells[~absent]) for cells, absent in zip(rows.T, holes.T, strict=True))
            return np.array([_commonest(counts) for counts in own], object)
        numbers = SimpleImputer(strategy=self.strategy, keep_empty_features=True)
        return numbers.fit(np.where(holes, np.nan, rows.astype(np.float64)))._learnt_

    def _constant(self, dtype: np.dtype[Any]) -> Any:
        if self.fill_value is None:
            return "missing_value" if dtype.kind == "O" else 0
        if not np.can_cast(type(self.fill_value), dtype, "same_kind"):
            raise ValueError(
                f"fill_value={self.fill_value!r} cannot be cast to the data's {dtype!r}"
            )
        return self.fill_value

    def _sparse_fills(self, rows: Any, missing: NDArray[np.intp]) -> NDArray[Any]:
        count = rows.shape[0]
        if self.strategy == "constant":
            return np.full(rows.shape[1], self._constant(rows.dtype), rows.dtype)
        if self.strategy == "mean":
            zeroed = rows.copy()
            zeroed.data[self._holes(rows.data)] = 0
            means = StandardScaler(with_mean=False).fit(zeroed)._array("origins")
            return np.asarray(means * count / np.maximum(count - missing, 1))
        # Where most of a column is 0, so are its median and its commonest value.
        stored = np.bincount(rows.indices, minlength=rows.shape[1])
        full = np.flatnonzero(callable(self.strategy) | (2 * stored >= count))
        fills = np.zeros(rows.shape[1])
        if len(full):
            dense = rows[:, full].toarray()
            fills[full] = self._fills(dense, self._holes(dense))
        return fills

    @property
    def statistics_(self) -> NDArray[Any]:
        """What fills each column, or NaN for one that is dropped as it had no values."""
        check_is_fitted(self)
        return self._learnt_

    def transform(self, X: Any) -> Any:
        """The filled rows, and then with ``add_indicator`` the flags."""
        check_is_fitted(self)
        if "model_" in vars(self) and self._has_model_for(X):
            filled = self._apply(X, False, self.n_features_in_ + len(self._flagged))
        else:
            filled = self._fill(self._rows(X, reset=False))
        if self._kept.all():
            return filled
        dropped = np.array(self._input_names(None))[~self._kept]
        warn(f"left out {dropped}, which had no values in training; see keep_empty_features")
        return filled[:, np.append(self._kept, np.ones(len(self._flagged), bool))]

    def _fill(self, rows: Any) -> Any:
        fills = np.where(self._kept, self._learnt_, 0)
        filled = rows.copy()
        if not is_sparse(rows):
            holes = self._holes(rows)
            filled[holes] = fills[np.nonzero(holes)[1]]
            return np.hstack([filled, holes[:, self._flagged]]) if len(self._flagged) else filled
        filled = filled.tocsr()
        holes = self._holes(filled.data)
        flags = type(filled)((holes, filled.indices, filled.indptr), filled.shape)
        filled.data[holes] = fills[filled.indices[holes]]
        flags = flags[:, self._flagged]
        flags.eliminate_zeros()
        parts = [filled, flags]
        return (scipy.sparse.hstack(parts) if len(self._flagged) else filled).asformat(rows.format)

    def inverse_transform(self, X: Any) -> NDArray[Any]:
        """The rows with ``missing_values`` back where the flags of ``add_indicator`` say."""
        check_is_fitted(self)
        if not self.add_indicator:
            raise ValueError("only the flags of add_indicator=True can undo the filling")
        X, kept = np.asarray(X), int(self._kept.sum())
        rows = np.full((len(X), self.n_features_in_), self.missing_values, X.dtype)
        rows[:, self._kept] = X[:, :kept]
        rows[:, self._flagged] = np.where(
            X[:, kept:] != 0, self.missing_values, rows[:, self._flagged]
        )
        return rows

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        names = np.array(self._input_names(input_features), object)
        return np.append(names[self._kept], "missingindicator_" + names[self._flagged])


def _commonest(counts: Counter[Any]) -> Any:
    most = max(counts.values(), default=0)
    tied = [value for value, count in counts.items() if count == most] or [0]
    return min(
        tied,
        key=None if len({*map(type, tied)}) == 1 else lambda value: (str(type(value)), str(value)),
    )
