"""Kernel, neighbour and neural models."""

from functools import partial

import numpy as np

from harness import Answer, Trial, Workload
from inputs import WARM_UP_ROWS, estimator_class, fashion, letter


def svm_small(trial: Trial) -> Answer:
    X, y = letter()
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    rows = WARM_UP_ROWS if trial.warm_up else 16_000
    model = estimator_class(trial, "svm", "SVC")(C=10)
    with trial.timed():
        predicted = model.fit(X[:rows], y[:rows]).predict(X[16_000:])
    return {"accuracy": float(np.mean(predicted == y[16_000:])), "support": len(model.support_)}


def svm_wide(trial: Trial, timing: str) -> Answer:
    (X, y), (test, truth) = fashion(trial, rows=10_000), fashion(trial, "t10k")
    model = estimator_class(trial, "svm", "SVC")(C=10)
    untimed = Trial(trial.side, trial.warm_up)
    with (trial if timing == "fit" else untimed).timed():
        model.fit(X, y)
    with (trial if timing == "predict" else untimed).timed():
        predicted = model.predict(test)
    return {"accuracy": float(np.mean(predicted == truth)), "support": len(model.support_)}


def knn(trial: Trial) -> Answer:
    (X, y), (test, truth) = fashion(trial), fashion(trial, "t10k")
    model = estimator_class(trial, "neighbors", "KNeighborsClassifier")(5)
    with trial.timed():
        predicted = model.fit(X, y).predict(test)
    return {"accuracy": float(np.mean(predicted == truth))}


def mlp(trial: Trial) -> Answer:
    (X, y), (test, truth) = fashion(trial), fashion(trial, "t10k")
    model = estimator_class(trial, "neural_network", "MLPClassifier")(max_iter=10, random_state=0)
    with trial.timed():
        model.fit(X, y)
    return {"accuracy": float(np.mean(model.predict(test) == truth)), "loss": float(model.loss_)}


SAME_MACHINE = {"accuracy": 2e-3, "support": 0.02}

WORKLOADS = [
    Workload(
        "svm-small",
        "RBF, C=10, standardised letter; fit 16000, predict 4000",
        svm_small,
        {"scikit-learn": 4, "intelex": 3},
        SAME_MACHINE,
    ),
    Workload(
        "svm-wide-fit",
        "RBF, C=10, fashion; fit 10000",
        partial(svm_wide, timing="fit"),
        {"intelex": 2},
        SAME_MACHINE,
        runs=2,
    ),
    Workload(
        "svm-wide-predict",
        "the same; predict 10000",
        partial(svm_wide, timing="predict"),
        {"intelex": 2},
        SAME_MACHINE,
        runs=2,
    ),
    Workload(
        "knn",
        "exact, k=5, 10000 queries on fashion",
        knn,
        {"scikit-learn": 1.7},
        {"accuracy": 2e-4},
    ),
    Workload(
        "mlp",
        "fashion, 100 hidden units, 10 epochs",
        mlp,
        {"scikit-learn": 2},
        {"accuracy": 0.015, "loss": 0.05},
    ),
]
