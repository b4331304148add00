"""Categories as 0/1 columns or as numbers."""

from __future__ import annotations

import math
import numbers
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from hyalo import _core
from hyalo._base import EITHER, Only, Training, estimator
from hyalo._categories import UNKNOWN, Codes, columns_of, distinct, positions_of
from hyalo._convert import is_frame, is_missing, is_nan, level_name
from hyalo._session import warn
from hyalo._steps import PartlyOwn

INFREQUENT = "infrequent_sklearn"


@dataclass
class Coding:
    """Each frequent category has a group of its own, and the infrequent share one after those."""

    categories: NDArray[Any]
    infrequent: NDArray[np.bool_]
    dropped: int | None = None  # a group

    @property
    def groups(self) -> Codes:
        return np.where(self.infrequent, (~self.infrequent).sum(), np.cumsum(~self.infrequent) - 1)

    @property
    def names(self) -> NDArray[Any]:
        """Of the groups."""
        if not self.infrequent.any():
            return self.categories
        return np.array([*self.categories[~self.infrequent], INFREQUENT], object)

    @property
    def kept(self) -> Codes:
        """The groups that have a column."""
        return np.delete(np.arange(len(self.names)), [] if self.dropped is None else self.dropped)


def _each_once(codings: list[Coding]) -> list[Codes]:
    """The fewest rows that have every category."""
    rows = np.arange(max(len(coding.categories) for coding in codings))
    return [rows % len(coding.categories) for coding in codings]


class _Encoder(PartlyOwn):
    _takes_anything: ClassVar[bool] = True
    _keeps_single: ClassVar[bool] = False
    _learnt_: list[Coding]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False
        tags.input_tags.categorical = True
        return tags

    def _columns(self, X: Any, *, reset: bool) -> list[NDArray[Any]]:
        columns = columns_of(X)
        shaped = X if is_frame(X) else np.empty((0, len(columns)))
        validate_data(self, shaped, reset=reset, skip_check_array=True)
        return columns

    def _given_categories(self, column: int, cells: NDArray[Any]) -> NDArray[Any]:
        if len(self.categories) != self.n_features_in_:
            raise ValueError("categories needs a list for each column")
        given = (
            np.array(self.categories[column], "S")
            if cells.dtype.kind == "S"
            else self.categories[column]
        )
        categories = np.array(given, object if cells.dtype.kind in "OSUT" else cells.dtype)
        if any(is_nan(value) for value in categories[:-1]):
            raise ValueError("among categories, NaN must come last")
        if not 0 < len(categories) == len({*categories.tolist()}):
            raise ValueError(f"the categories of column {column} are none, or list a value twice")
        return categories

    def _find_infrequent(self, counts: Codes, apart: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Those that stand ``apart`` never are."""
        least, most = self.min_frequency or 0, self.max_categories
        if least < 0 or (most is not None and most < 1):
            raise ValueError("min_frequency and max_categories take positive numbers")
        infrequent = ~apart & (
            counts < (least * counts.sum() if isinstance(least, float) else least)
        )
        frequent = np.flatnonzero(~infrequent & ~apart)
        if most is not None and len(frequent) + 1 > most:
            by_count = frequent[np.argsort(counts[frequent], kind="stable")]
            infrequent[by_count[: len(frequent) - (most - 1)]] = True
        return np.asarray(infrequent)

    def _learn_codings(
        self, X: Any, *, ordinal: bool, coded: bool
    ) -> tuple[list[Coding], list[Codes]]:
        """An ``ordinal`` encoder never pools a missing value. Codes are sure only if ``coded``."""
        self._forget()
        self._check_parameters()
        np.dtype(self.dtype)
        if isinstance(self.categories, str) and self.categories != "auto":
            raise ValueError(
                f"categories takes 'auto' or a list for each column, not {self.categories!r}"
            )
        codings, all_codes = [], []
        coded = coded or self.min_frequency is not None or self.max_categories is not None
        for column, cells in enumerate(self._columns(X, reset=True)):
            categories = (
                distinct(cells)
                if isinstance(self.categories, str)
                else self._given_categories(column, cells)
            )
            if not coded and isinstance(self.categories, str):
                codings.append(Coding(categories, np.zeros(len(categories), bool)))
                continue
            codes = positions_of(cells, categories)
            self._refuse_unknown(column, cells, codes, "fit")
            counts = np.bincount(codes + 1, minlength=len(categories) + 1)[1:]
            apart = np.zeros(len(categories), bool)
            apart[-1] = ordinal and categories[-1] != categories[-1]
            codings.append(Coding(categories, self._find_infrequent(counts, apart)))
            all_codes.append(codes)
        return codings, all_codes

    def _refuse_unknown(self, column: int, cells: NDArray[Any], codes: Codes, call: str) -> None:
        if self.handle_unknown == "error" and codes.min() == UNKNOWN:
            unknown = distinct(cells[codes == UNKNOWN]).tolist()
            raise ValueError(f"{call} met the unknown categories {unknown[:20]} in column {column}")

    def _codes(self, X: Any) -> list[Codes]:
        check_is_fitted(self)
        all_codes = []
        for column, cells in enumerate(self._columns(X, reset=False)):
            all_codes.append(positions_of(cells, self._learnt_[column].categories))
            self._refuse_unknown(column, cells, all_codes[-1], "transform")
        return all_codes

    def _decode(self, groups: list[Codes]) -> NDArray[Any]:
        """UNKNOWN gives None."""
        names = [coding.names for coding in self._learnt_]
        plain = all(own.min() > UNKNOWN for own in groups)
        rows = np.empty((len(groups[0]), len(groups)), np.result_type(*names) if plain else object)
        for column, own in enumerate(groups):
            rows[own > UNKNOWN, column] = names[column][own[own > UNKNOWN]]
        return rows

    @property
    def categories_(self) -> list[NDArray[Any]]:
        """Each column's values, in its own type."""
        check_is_fitted(self)
        return [coding.categories for coding in self._learnt_]

    @property
    def infrequent_categories_(self) -> list[NDArray[Any] | None]:
        check_is_fitted(self)
        if self.min_frequency is None and self.max_categories is None:
            raise AttributeError("infrequent_categories_ needs min_frequency or max_categories")
        return [
            own.categories[own.infrequent] if own.infrequent.any() else None
            for own in self._learnt_
        ]


@estimator
class OneHotEncoder(_Encoder):
    """A 0/1 column for each value of each column, in the order of ``categories_``."""

    _: KW_ONLY
    categories: Any = "auto"
    drop: Any = None
    sparse_output: bool = True
    dtype: Any = np.float64
    handle_unknown: str = "error"
    min_frequency: float | None = None
    max_categories: int | None = None
    feature_name_combiner: Any = "concat"

    _only: ClassVar[Only] = {
        "sparse_output": EITHER,
        "handle_unknown": ("error", "ignore", "infrequent_if_exist", "warn"),
    }

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        least = self.min_frequency
        return "one_hot", {
            "drop": self.drop,
            "handle_unknown": "error" if self.handle_unknown == "error" else "ignore",
            "min_frequency": math.ceil(least * training.rows)
            if isinstance(least, float)
            else least,
        }

    def _group_to_drop(self, column: int, coding: Coding) -> int | None:
        if self.drop is None or isinstance(self.drop, str):
            if self.drop not in (None, "first", "if_binary"):
                raise ValueError(f"drop takes 'first', 'if_binary' or a list, not {self.drop!r}")
            return 0 if self.drop == "first" or (self.drop and len(coding.names) == 2) else None
        if len(self.drop) != self.n_features_in_:
            raise ValueError("drop needs one category for each column")
        value = np.array(self.drop, object)[column : column + 1]
        place = positions_of(value, coding.categories)[0]
        if place == UNKNOWN or coding.infrequent[place]:
            raise ValueError(
                f"cannot drop {value[0]!r} from column {column}: it is unknown or infrequent"
            )
        return int(coding.groups[place])

    def _fit(self, X: Any, *, coded: bool) -> list[Codes]:
        if not (self.feature_name_combiner == "concat" or callable(self.feature_name_combiner)):
            raise ValueError("feature_name_combiner takes 'concat' or a function")
        codings, all_codes = self._learn_codings(X, ordinal=False, coded=coded)
        for column, coding in enumerate(codings):
            coding.dropped = self._group_to_drop(column, coding)
        if (
            isinstance(self.categories, str)
            and isinstance(self.drop, str | None)
            and not self.max_categories
            and not (self.min_frequency and self.handle_unknown == "ignore")
        ):
            rows = all_codes if self.min_frequency else _each_once(codings)
            self._fit_table(self._table_of(codings, rows), Training(len(rows[0])))
        self._learnt_ = codings
        return all_codes

    def _table_of(self, codings: list[Coding], all_codes: list[Codes]) -> _core.TableHandle:
        """For the model file, in which a level is a string."""
        table = _core.new_table(len(all_codes[0]))
        names = getattr(self, "feature_names_in_", [""] * len(codings))
        for name, coding, codes in zip(names, codings, all_codes, strict=True):
            levels = [level_name(value) for value in coding.categories if not is_missing(value)]
            _core.add_categories(
                table, name, np.where(codes < len(levels), codes, -1).astype(np.int32), levels
            )
        return table

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn each column's values."""
        self._fit(X, coded=False)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Both at once."""
        return self._indicators(self._fit(X, coded=True))

    def transform(self, X: Any) -> Any:
        all_codes = self._codes(X)
        unknown = [column for column, codes in enumerate(all_codes) if codes.min() == UNKNOWN]
        if unknown and (self.handle_unknown == "warn" or self.drop is not None):
            pooled = any(self._pools_unknown(self._learnt_[column]) for column in unknown)
            fate = "the infrequent category" if pooled else "all zeros"
            warn(f"columns {unknown} have values that training lacked, which become {fate}")
        return self._indicators(all_codes)

    def _pools_unknown(self, coding: Coding) -> bool:
        return bool(coding.infrequent.any()) and self.handle_unknown != "ignore"

    def _indicators(self, all_codes: list[Codes]) -> Any:
        places = np.empty((len(all_codes), len(all_codes[0])), np.int32)
        width = 0
        for coding, codes, own in zip(self._learnt_, all_codes, places, strict=True):
            of_group = np.full(len(coding.names) + 1, -1, np.int32)
            of_group[coding.kept] = width + np.arange(len(coding.kept))
            pooled = self._pools_unknown(coding)
            of_group[np.append(coding.groups, len(coding.names) - pooled)].take(
                codes, out=own, mode="wrap"
            )
            width += len(coding.kept)
        indices = places.T.ravel()
        starts = np.arange(0, indices.size + 1, len(places))
        if indices.min() < 0:
            starts, indices = (
                np.append(0, (places >= 0).sum(axis=0).cumsum()),
                indices[indices >= 0],
            )
        flags = scipy.sparse.csr_matrix(
            (np.ones(len(indices), self.dtype), indices, starts), shape=(places.shape[1], width)
        )
        return flags if self.sparse_output else flags.toarray()

    def inverse_transform(self, X: Any) -> NDArray[Any]:
        """The category that each row's flags stand for. No flag is the dropped one, or None."""
        check_is_fitted(self)
        X = check_array(X, accept_sparse="csc", ensure_min_features=0)
        ends = np.cumsum([len(coding.kept) for coding in self._learnt_])
        if X.shape[1] != ends[-1]:
            raise ValueError(f"X has {X.shape[1]} columns instead of {ends[-1]}")
        groups = []
        for coding, end in zip(self._learnt_, ends, strict=True):
            own, flags = (
                np.full(X.shape[0], UNKNOWN if coding.dropped is None else coding.dropped),
                X[:, end - len(coding.kept) : end],
            )
            if len(coding.kept):
                flagged = np.ravel(flags.sum(axis=1)) != 0
                own[flagged] = coding.kept[np.ravel(flags.argmax(axis=1))][flagged]
            if self.handle_unknown == "error" and own.min() == UNKNOWN:
                raise ValueError(
                    f"row {own.argmin()} has no flag for a column, so it has no inverse"
                )
            groups.append(own)
        return self._decode(groups)

    @property
    def drop_idx_(self) -> NDArray[np.object_] | None:
        """The position in ``categories_`` of each column's dropped category."""
        check_is_fitted(self)
        if self.drop is None:
            return None
        return np.array(
            [
                None if own.dropped is None else np.argmax(own.groups == own.dropped)
                for own in self._learnt_
            ],
            object,
        )

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        combine = (
            self.feature_name_combiner if callable(self.feature_name_combiner) else "{}_{}".format
        )
        columns = zip(self._input_names(input_features), self._learnt_, strict=True)
        return np.array(
            [combine(name, value) for name, own in columns for value in own.names[own.kept]], object
        )


@estimator
class OrdinalEncoder(_Encoder):
    """Replace each value by its position in ``categories_``. Missing values stay missing."""

    _: KW_ONLY
    categories: Any = "auto"
    dtype: Any = np.float64
    handle_unknown: str = "error"
    unknown_value: float | None = None
    encoded_missing_value: float = math.nan
    min_frequency: float | None = None
    max_categories: int | None = None

    _only: ClassVar[Only] = {"handle_unknown": ("error", "use_encoded_value")}

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn each column's values."""
        if (self.unknown_value is None) != (self.handle_unknown == "error"):
            raise TypeError("unknown_value and handle_unknown='use_encoded_value' need each other")
        for given in self.unknown_value or 0, self.encoded_missing_value:
            if not isinstance(given, numbers.Real):
                raise TypeError(f"a code is a whole number or NaN, not {given!r}")
        codings = self._learn_codings(X, ordinal=True, coded=False)[0]
        self._holed = [bool(own.categories[-1] != own.categories[-1]) for own in codings]
        for own, holed in zip(codings, self._holed, strict=True):
            for code in self.unknown_value, self.encoded_missing_value if holed else None:
                if code in range(len(own.names) - holed):
                    raise ValueError(f"the code {code} is already used for a category")
                if code != code and np.dtype(self.dtype).kind != "f":
                    raise ValueError(f"the code np.nan needs a float dtype, not {self.dtype}")
        self._learnt_ = codings
        return self

    def _numbers(self, column: int) -> NDArray[np.float64]:
        """For each category, and then for an unknown one."""
        coding, holed = self._learnt_[column], self._holed[column]
        codes = np.append(
            coding.groups - holed * coding.infrequent, self.unknown_value or 0
        ).astype(np.float64)
        codes[-2] = self.encoded_missing_value if holed else codes[-2]
        return codes

    def transform(self, X: Any) -> NDArray[Any]:
        all_codes = self._codes(X)
        return np.array(
            [self._numbers(j)[codes] for j, codes in enumerate(all_codes)], self.dtype
        ).T

    def inverse_transform(self, X: Any) -> NDArray[Any]:
        """The category that each number stands for, or None for ``unknown_value``."""
        check_is_fitted(self)
        X = check_array(X, ensure_all_finite="allow-nan")
        if X.shape[1] != self.n_features_in_:
            raise ValueError(f"X has {X.shape[1]} columns instead of {self.n_features_in_}")
        groups = []
        for column, coding in enumerate(self._learnt_):
            places = positions_of(X[:, column], self._numbers(column)[:-1])
            groups.append(np.append(coding.groups, UNKNOWN)[places])
        return self._decode(groups)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        return np.array(self._input_names(input_features), object)
