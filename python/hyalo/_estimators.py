"""Every estimator class, gathered for the package's lazy import."""

from hyalo._tree import DecisionTreeClassifier, DecisionTreeRegressor

__all__ = ["DecisionTreeClassifier", "DecisionTreeRegressor"]
