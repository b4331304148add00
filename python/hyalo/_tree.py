"""Decision trees."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone, is_classifier
from sklearn.utils import Bunch, compute_sample_weight

from hyalo import _core
from hyalo._additive import monotone_setting
from hyalo._base import ClassWeight, Estimator, RandomState, Training, estimator
from hyalo._nodes import Nodes, as_scikit_learns, pruning_path, read_nodes
from hyalo._several import SeveralLabels, SeveralOutputs, SeveralValues

_SAME_CRITERIA = {"log_loss": "entropy", "friedman_mse": "squared_error"}


def _rows(count_or_share: float, rows: int, least: int) -> float:
    if isinstance(count_or_share, float) and 0 < count_or_share <= 1:
        return max(math.ceil(count_or_share * rows), least)
    return count_or_share


class Splitting(Estimator):
    """One made of trees."""

    _takes_anything: ClassVar[bool] = True

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each column's share of what the splits gained in training."""
        importances: dict[str, Any] = self._fact("importances")
        return np.array([importances.get(name, 0) for name in self._feature_names()], np.float64)

    def _monotone(self) -> str | None:
        given = self.monotonic_cst
        if not (given is None or isinstance(given, Mapping)):
            if len(given) != self.n_features_in_:
                raise ValueError("monotonic_cst needs a direction for each column")
            given = dict(enumerate(given))
        return monotone_setting(given, self) or None


@estimator
class ExactTrees(SeveralOutputs, Splitting):
    """What a tree and a forest share. Several targets share their splits."""

    _: KW_ONLY
    criterion: str
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    max_features: float | str | None = None
    random_state: RandomState = None
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    ccp_alpha: float = 0.0
    monotonic_cst: Any = None

    @property
    def n_outputs_(self) -> int:
        return len(self._each())

    def _fit_each(self, each: list[Self], X: Any, columns: Any, sample_weight: Any) -> None:
        if getattr(self, "warm_start", False):
            raise ValueError("warm_start takes one target")
        if (by_class := getattr(self, "class_weight", None)) is not None:
            if by_class == "balanced_subsample":
                raise ValueError("class_weight='balanced_subsample' takes one target")
            factors = compute_sample_weight(by_class, columns.T)
            sample_weight = factors if sample_weight is None else factors * sample_weight
            for own in each:
                own.set_params(class_weight=None)
        each[0]._joint = columns[1:]
        each[0].fit(X, columns[0], sample_weight)
        for own, column in zip(each[1:], columns[1:], strict=True):
            own._earlier, own._leaves_alone = each[0].model_, True
            own.fit(X, column, sample_weight)

    def _fit_table(self, table: _core.TableHandle, training: Training, **options: object) -> Self:
        joint = self.__dict__.pop("_joint", ())
        names = [self._unused_name(f"target{k + 2}") for k in range(len(joint))]
        for name, column in zip(names, joint, strict=True):
            if is_classifier(self):
                labels, codes = np.unique(column, return_inverse=True)
                _core.add_categories(table, name, codes.astype(np.int32), [*map(str, labels)])
            else:
                _core.add_numbers(table, [name], np.require(column, np.float64, "A")[:, None])
        return super()._fit_table(table, training, **options, joint=names)

    def _growth(self, training: Training) -> dict[str, object]:
        every = self.max_features is None or (
            isinstance(self.max_features, float) and self.max_features == 1
        )
        return {
            **self._same(
                "max_depth",
                "max_leaf_nodes",
                "min_weight_fraction_leaf",
                "min_impurity_decrease",
                "ccp_alpha",
            ),
            "criterion": _SAME_CRITERIA.get(self.criterion, self.criterion),
            "min_samples_split": _rows(self.min_samples_split, training.rows, 2),
            "min_samples_leaf": _rows(self.min_samples_leaf, training.rows, 1),
            "max_features": "all" if every else self.max_features,
            "monotone": self._monotone(),
        }


class VotingTrees(SeveralLabels):
    """What a tree and a forest share as classifiers."""

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        method, parameters = super()._spec(training)
        return method, parameters | {"class_weight": self._class_weight(training)}

    @property
    def n_classes_(self) -> Any:
        return self._of_each(lambda own: len(own.classes_))


@estimator
class _Tree(ExactTrees):
    _: KW_ONLY
    splitter: str = "best"
    prune: str = "none"
    multiway: bool = False

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        return "tree", self._growth(training) | self._same("splitter", "prune", "multiway")

    def get_depth(self) -> int:
        """The most splits between the root and a leaf."""
        return int(self._each()[0]._fact("depth"))

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        return int(self._each()[0]._fact("n_leaves"))

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each column's share of what the splits gained in training."""
        return self.tree_.importances() if self._has_several() else super().feature_importances_

    @property
    def max_features_(self) -> int:
        """How many features a split chooses among."""
        columns, given = self.n_features_in_, self.max_features
        if isinstance(given, str):
            return max(int(math.sqrt(columns) if given == "sqrt" else math.log2(columns)), 1)
        return max(int(given * columns if isinstance(given, float) else given or columns), 1)

    @cached_property
    def tree_(self) -> Nodes:
        """The nodes as scikit-learn's arrays, in depth-first order."""
        return read_nodes(self._each())

    def apply(self, X: Any) -> NDArray[np.intp]:
        """The node of ``tree_`` that each row ends in."""
        return self.tree_.leaves_of(self._each()[0]._table(X, fitting=False))

    def decision_path(self, X: Any) -> Any:
        """A sparse matrix with a 1 for each node of ``tree_`` that each row passes through."""
        leaves = self.apply(X)
        return self.tree_.paths_to(leaves)

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """The ``ccp_alphas`` at which the full tree loses leaves, and its ``impurities`` then."""
        full = clone(self).set_params(ccp_alpha=0, prune="none").fit(X, y, sample_weight)
        if full._has_several():
            raise ValueError("the pruning path is for one target")
        return pruning_path(full)

    def to_sklearn(self) -> Any:
        """The same tree in scikit-learn's class, for ``plot_tree``, ``export_text`` and shap.

        That class rounds rows to float32, so one very near a threshold may take the other branch.
        """
        return as_scikit_learns(self)


@estimator
class DecisionTreeClassifier(VotingTrees, _Tree):
    """An exact CART classifier that takes strings, categories and missing values as they are.

    The parameters are scikit-learn's, and two more: ``prune="cv"`` or ``"reduced_error"`` chooses
    the tree's size from the data, and ``multiway=True`` gives each level of a category a branch.
    """

    _: KW_ONLY
    criterion: str = "gini"
    class_weight: ClassWeight = None


@estimator
class DecisionTreeRegressor(_Tree, SeveralValues):
    """An exact CART regressor. See ``DecisionTreeClassifier`` for what it adds."""

    _: KW_ONLY
    criterion: str = "squared_error"
