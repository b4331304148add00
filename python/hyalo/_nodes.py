"""A fitted tree in the forms that scikit-learn's tools read."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.utils import Bunch

from hyalo import _core
from hyalo._base import Estimator
from hyalo._model import Model

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

LEAF, UNDEFINED = -1, -2


@dataclass(frozen=True)
class Nodes:
    """An array for each property of the nodes. A split of a category has NaN for its threshold."""

    children_left: Indices
    children_right: Indices
    feature: Indices
    threshold: Floats
    impurity: Floats
    n_node_samples: Indices
    weighted_n_node_samples: Floats
    missing_go_to_left: NDArray[np.uint8]
    value: Floats  # nodes by targets by classes: their shares, or the mean
    n_features: int
    max_depth: int
    positions: Indices  # here, of each node of the model file
    n_classes: Indices  # of each target, or 1
    model: Model

    @property
    def n_outputs(self) -> int:
        return len(self.n_classes)

    @property
    def node_count(self) -> int:
        return len(self.feature)

    @property
    def n_leaves(self) -> int:
        return int(np.sum(self.children_left == LEAF))

    def importances(self) -> Floats:
        """Each feature's share of the fall in impurity."""
        costs, splits = self.weighted_n_node_samples * self.impurity, self.children_left != LEAF
        falls = (costs - costs[self.children_left] - costs[self.children_right])[splits]
        gains = np.bincount(self.feature[splits], falls.clip(0), self.n_features)
        return np.asarray(gains / (gains.sum() or 1))

    def leaves_of(self, table: _core.TableHandle) -> Indices:
        return self.positions[self.model._predict(table, leaf=True)._column(1).astype(np.intp)]

    def apply(self, X: Any) -> Indices:
        """The node that each row ends in."""
        return self.leaves_of(self.model._table(X, {}))

    def decision_path(self, X: Any) -> Any:
        """A sparse matrix with a 1 for each node that each row passes through."""
        return self.paths_to(self.apply(X))

    def paths_to(self, leaves: Indices) -> Any:
        """A sparse row for each of these nodes, with a 1 for it and each node above it."""
        splits = np.flatnonzero(self.children_left != LEAF)
        parents = np.full(self.node_count, LEAF)
        parents[self.children_left[splits]] = parents[self.children_right[splits]] = splits
        levels = [(np.arange(len(leaves)), leaves)]
        while len(levels[-1][0]):
            rows, nodes = levels[-1]
            levels.append((rows[nodes > 0], parents[nodes[nodes > 0]]))
        rows, nodes = np.concatenate(levels, axis=1)
        shape = len(leaves), self.node_count
        return scipy.sparse.csr_matrix((np.ones_like(rows), (rows, nodes)), shape=shape)


def _first_children(counts: Indices) -> Indices:
    """The model file's nodes are in breadth-first order."""
    return 1 + np.cumsum(counts) - counts


def _depth_first(counts: Indices) -> Indices:
    order, waiting = [], [0]
    firsts = np.where(counts > 0, _first_children(counts), 0).tolist()
    while waiting:
        order.append(node := waiting.pop())
        waiting += [firsts[node] + 1, firsts[node]] if firsts[node] else []
    return np.array(order)


def _values(tree: Any, nodes: int) -> Floats:
    values: Floats = tree._array("values").reshape(nodes, -1)
    if not hasattr(tree, "classes_"):
        return values
    shares = np.zeros((nodes, len(tree.classes_)))
    shares[:, tree._positions(tree.model_._labels)] = values / values.sum(axis=1, keepdims=True)
    return shares


def read_nodes(per_target: list[Any]) -> Nodes:
    tree = per_target[0]
    counts = tree._indices("children")
    if counts.max() > 2:
        raise AttributeError("a tree with multiway splits has no tree_; show() gives its nodes")
    order = _depth_first(counts)
    positions, splits = np.argsort(order), counts[order] > 0
    firsts = np.where(splits, _first_children(counts)[order], 0)
    missing = tree._indices("missing_branch")
    branch = np.where(missing < 0, tree._indices("default_branch"), missing)[order]
    thresholds = np.where(tree._indices("routes") > 0, np.nan, tree._array("threshold"))
    values = [_values(own, len(counts))[order] for own in per_target]
    widths = np.array([own.shape[1] for own in values])
    return Nodes(
        children_left=np.where(splits, positions[firsts], LEAF),
        children_right=np.where(splits, positions[firsts + splits], LEAF),
        feature=np.where(splits, tree._indices("feature")[order], UNDEFINED),
        threshold=np.where(splits, thresholds[order], UNDEFINED),
        impurity=np.mean([own._array("impurity") for own in per_target], axis=0)[order],
        n_node_samples=tree._indices("rows")[order],
        weighted_n_node_samples=tree._array("weight")[order],
        missing_go_to_left=(splits & (branch == 0)).astype(np.uint8),
        value=np.stack(
            [np.pad(own, ((0, 0), (0, widths.max() - own.shape[1]))) for own in values], 1
        ),
        n_features=tree.n_features_in_,
        max_depth=tree.get_depth(),
        positions=positions,
        n_classes=widths,
        model=tree.model_,
    )


def pruning_path(tree: Estimator) -> Bunch:
    counts, weights = tree._indices("children"), tree._array("weight")
    costs, splits = weights / weights[0] * tree._array("impurity"), counts > 0
    parents = np.arange(len(counts)).repeat(counts)
    gains = costs - np.bincount(parents, costs[1:], len(counts))
    alphas, steps = np.unique(
        np.append(0, tree._array("collapse_alphas")[splits]), return_inverse=True
    )
    rises = np.bincount(steps[1:], gains[splits], len(alphas))
    return Bunch(ccp_alphas=alphas, impurities=costs[~splits].sum() + np.maximum(rises, 0).cumsum())


def as_scikit_learns(tree: Any) -> Any:
    import sklearn.tree
    from sklearn.tree._tree import NODE_DTYPE, Tree

    own = tree.tree_
    if np.isnan(own.threshold).any():
        raise ValueError("scikit-learn's trees cannot split a category; code it as numbers first")
    nodes = np.zeros(own.node_count, NODE_DTYPE)
    other_names = {"left_child": "children_left", "right_child": "children_right"}
    for field in NODE_DTYPE.names:
        nodes[field] = getattr(own, other_names.get(field, field))
    twin = twin_of(tree, sklearn.tree, "DecisionTree")
    twin.tree_ = Tree(own.n_features, own.n_classes, own.n_outputs)
    state = {"max_depth": own.max_depth, "node_count": own.node_count, "nodes": nodes}
    twin.tree_.__setstate__(state | {"values": np.ascontiguousarray(own.value)})
    return twin


def twin_of(own: Any, module: Any, family: str) -> Any:
    """scikit-learn's class of that family, with the same parameters and columns but no nodes."""
    twin = getattr(module, family + ("Classifier" if hasattr(own, "classes_") else "Regressor"))()
    twin.set_params(**{name: getattr(own, name) for name in twin.get_params()})
    for name in [
        "n_features_in_",
        "feature_names_in_",
        "classes_",
        "n_classes_",
        "n_outputs_",
        "max_features_",
    ]:
        if hasattr(own, name):
            setattr(twin, name, getattr(own, name))
    return twin
