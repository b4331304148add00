"""Random forests."""

from collections.abc import Iterator
from dataclasses import KW_ONLY
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.base import clone, is_classifier
from sklearn.metrics import accuracy_score, r2_score

from hyalo._base import EITHER, ClassWeight, Only, Training, estimator
from hyalo._nodes import twin_of
from hyalo._session import warn
from hyalo._several import SeveralValues
from hyalo._tree import DecisionTreeClassifier, DecisionTreeRegressor, ExactTrees, VotingTrees

_LEARNT = "n_features_in_", "feature_names_in_", "classes_", "_of_numbers"


@estimator
class _Forest(ExactTrees):
    n_estimators: int = 100
    _: KW_ONLY
    bootstrap: bool = True
    oob_score: Any = False
    n_jobs: int | None = None
    verbose: int = 0
    warm_start: bool = False
    max_samples: float | None = None

    _only: ClassVar[Only] = {"warm_start": EITHER}

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        if not self.bootstrap and (self.oob_score or self.max_samples is not None):
            raise ValueError("oob_score and max_samples need bootstrap=True")
        share = self.max_samples
        if share is not None and not isinstance(share, float):
            share /= training.rows
        return "forest", {
            **self._growth(training),
            **self._same("n_estimators", "bootstrap"),
            "oob_score": True if callable(self.oob_score) else self.oob_score,
            "max_samples": share,
            "smoothing": 0,
            "keep_nodes": True,
        }

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the trees, or with ``warm_start`` those that ``n_estimators`` now adds."""
        super().fit(X, y, sample_weight)
        if self.oob_score:
            self._score_out_of_bag(np.asarray(y).reshape(len(y), -1), sample_weight)
        return self

    def _out_of_bag(self, counted: NDArray[np.bool_]) -> NDArray[np.float64]:
        """A row of no weight, or one that every tree drew, has NaN."""
        classes = self._positions(self.model_._labels) if is_classifier(self) else [0]
        outputs = np.zeros((len(counted), len(getattr(self, "classes_", "."))))
        cells = np.ix_(counted.nonzero()[0], np.asarray(classes))
        outputs[cells] = self._array("oob_outputs").reshape(-1, len(classes))
        outputs[~counted] = np.nan
        return outputs

    def _score_out_of_bag(self, y: NDArray[Any], sample_weight: Any) -> None:
        weights = np.broadcast_to(1 if sample_weight is None else np.asarray(sample_weight), len(y))
        outputs = [own._out_of_bag(weights > 0) for own in self._each()]
        scored = ~np.isnan(outputs[0]).any(axis=1)
        if (~scored & (weights > 0)).any():
            warn("some rows are in every tree's draws, so the out-of-bag score leaves them out")
        if not is_classifier(self):
            made = np.hstack(outputs)
            self.oob_prediction_ = made if self._has_several() else made[:, 0]
        elif len({own.shape for own in outputs}) > 1:
            raise ValueError("an out-of-bag score needs as many classes in each target")
        else:
            self.oob_decision_function_ = np.dstack(outputs) if self._has_several() else outputs[0]
            pairs = zip(self._each(), outputs, strict=True)
            made = np.column_stack([own.classes_[shares.argmax(axis=1)] for own, shares in pairs])
        rows = (scored, slice(None) if self._has_several() else 0)
        if callable(self.oob_score):
            self.oob_score_ = self.oob_score(y[rows], made[rows])
        elif self._has_several():
            score = accuracy_score if is_classifier(self) else r2_score
            self.oob_score_ = score(y[rows], made[rows], sample_weight=weights[scored])
        else:
            self.oob_score_ = self._number("oob_score")

    @property
    def estimator(self) -> Any:
        """An unfitted tree with the forest's parameters."""
        tree = DecisionTreeClassifier() if is_classifier(self) else DecisionTreeRegressor()
        names = tree.get_params().keys() & self.get_params().keys() - {"class_weight"}
        return tree.set_params(**{name: getattr(self, name) for name in names})

    def _tree(self, index: int, unfitted: Any) -> Any:
        tree = clone(unfitted)
        if self._has_several():
            tree._adopt([own._tree(index, unfitted) for own in self.per_target_])
        else:
            vars(tree).update({name: vars(self)[name] for name in _LEARNT if name in vars(self)})
            tree.model_ = self.model_._member(index)
        return tree

    @cached_property
    def estimators_(self) -> list[Any]:
        """Copies of the trees, which predict in the forest's own ``classes_``."""
        unfitted = self.estimator
        return [self._tree(index, unfitted) for index in range(len(self))]

    def __len__(self) -> int:
        return int(self._each()[0]._fact("n_trees"))

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Any]:
        return iter(self.estimators_)

    def __getitem__(self, index: int) -> Any:
        return self.estimators_[index]

    def __getstate__(self) -> dict[str, Any]:
        return {name: own for name, own in super().__getstate__().items() if name != "estimators_"}

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each column's share of what the splits gained in training."""
        if not self._has_several():
            return super().feature_importances_
        gains = np.sum([tree.feature_importances_ for tree in self], axis=0)
        return np.asarray(gains / (gains.sum() or 1))

    def apply(self, X: Any) -> NDArray[np.intp]:
        """For each row and tree, the node that the row ends in."""
        table = self._each()[0]._table(X, fitting=False)
        return np.column_stack([tree.tree_.leaves_of(table) for tree in self])

    def decision_path(self, X: Any) -> tuple[Any, NDArray[np.intp]]:
        """The trees' own matrices side by side, and the column at which each starts."""
        paths = [tree.tree_.paths_to(own) for own, tree in zip(self.apply(X).T, self, strict=True)]
        starts = np.cumsum([0, *(own.shape[1] for own in paths)])
        return scipy.sparse.hstack(paths, "csr"), starts

    def to_sklearn(self) -> Any:
        """The same forest in scikit-learn's class, for tools such as shap."""
        import sklearn.ensemble

        twin = twin_of(self, sklearn.ensemble, "RandomForest")
        twin.estimators_ = [tree.to_sklearn() for tree in self]
        return twin


@estimator
class RandomForestClassifier(VotingTrees, _Forest):
    """scikit-learn's random forest, which also takes strings and missing values as they are.

    ``contributions`` gives exact Shapley values of the probabilities.
    """

    _: KW_ONLY
    criterion: str = "gini"
    max_features: float | str | None = "sqrt"
    class_weight: ClassWeight = None

    def _spec(self, training: Training) -> tuple[str, dict[str, object]]:
        method, parameters = super()._spec(training)
        if self.class_weight == "balanced_subsample":
            weights = "none" if self.bootstrap else "balanced"
            parameters |= {"class_weight": weights, "balance_samples": self.bootstrap}
        return method, parameters


@estimator
class RandomForestRegressor(_Forest, SeveralValues):
    """The same for numbers."""

    _: KW_ONLY
    criterion: str = "squared_error"
    max_features: float | str | None = 1.0
