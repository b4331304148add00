"""Linear models."""

from typing import Any

import numpy as np
from scipy.special import logsumexp

from harness import Answer, Trial, Workload
from inputs import Array, cached_arrays, estimator_class, fashion


def tall_regression(trial: Trial) -> tuple[Array, Array]:
    def make() -> tuple[Array, Array]:
        random = np.random.default_rng(0)
        X = random.normal(size=(1_000_000, 100))
        return X, X @ random.normal(size=100) + 5 * random.normal(size=len(X))

    return cached_arrays(trial, "regression", make)


def ols(trial: Trial) -> Answer:
    X, y = tall_regression(trial)
    model = estimator_class(trial, "linear_model", "LinearRegression")()
    with trial.timed():
        model.fit(X, y)
    return {"size": float(np.abs(model.coef_).sum())}


def ols_cv(trial: Trial) -> Answer:
    X, y = tall_regression(trial)
    if trial.side == "hyalo":
        import hyalo

        table = np.column_stack([X, y])
        with trial.timed():
            report = hyalo.cv(table, "last", "linear")
        return {"r2": report["results"][0]["r2"]}
    from sklearn.model_selection import cross_val_score

    model = estimator_class(trial, "linear_model", "LinearRegression")()
    with trial.timed():
        scores = cross_val_score(model, X, y, cv=10)
    return {"r2": float(scores.mean())}


def ridge_loo(trial: Trial) -> Answer:
    X, y = tall_regression(trial)
    model = estimator_class(trial, "linear_model", "RidgeCV")(np.logspace(-3, 6, 10))
    with trial.timed():
        model.fit(X, y)
    return {"alpha": float(model.alpha_), "error": -float(model.best_score_)}


def logistic(trial: Trial) -> Answer:
    """hyalo takes fewer iterations, and the harness checks that its loss is no higher."""
    X, y = fashion(trial)
    stop: dict[str, Any] = {"max_iter": 22 if trial.side == "hyalo" else 100}
    model = estimator_class(trial, "linear_model", "LogisticRegression")(**stop)
    with trial.timed():
        model.fit(X, y)
    scores = X @ model.coef_.T + model.intercept_
    loss = logsumexp(scores, axis=1) - scores[np.arange(len(y)), y]
    return {"objective": float(loss.sum() + (model.coef_**2).sum() / 2)}


def linear_svm(trial: Trial) -> Answer:
    X, y = fashion(trial, rows=20_000)
    X -= X.mean(axis=0)
    model = estimator_class(trial, "svm", "LinearSVC")()
    with trial.timed():
        model.fit(X, y)
    signs = np.where(y[:, None] == np.arange(10), 1, -1)
    shortfall = np.maximum(1 - signs * (X @ model.coef_.T + model.intercept_), 0)
    return {"objective": float((shortfall**2).sum() + (model.coef_**2).sum() / 2)}


WORKLOADS = [
    Workload(
        "ols",
        "least squares, synthetic 1M×100",
        ols,
        {"intelex": 2, "scikit-learn": 20},
        {"size": 1e-9},
        memory_goal="50",
    ),
    Workload("ols-cv", "the same, 10-fold", ols_cv, {"intelex": 15}, {"r2": 1e-4}),
    Workload(
        "ridge-loo",
        "the same, leave-one-out over 10 alphas",
        ridge_loo,
        {"scikit-learn": 12},
        {"alpha": 0, "error": 1e-9},
    ),
    Workload(
        "logistic",
        "fashion, to the loss that the peer reaches in 100 iterations",
        logistic,
        {"intelex": 2.5},
        {},
        {"objective": 0},
    ),
    Workload(
        "linear-svm",
        "fashion, 20000 rows, centred",
        linear_svm,
        {"scikit-learn": 6},
        {},
        {"objective": 0},
    ),
]
