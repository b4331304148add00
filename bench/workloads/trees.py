"""Growing and pruning trees."""

import json
import subprocess
from typing import Any

import numpy as np

from harness import Answer, Trial, Workload
from inputs import Array, cached_arrays, fashion, letter, public_table


def full_tree(trial: Trial, X: Array, y: Array, bins: int) -> Answer:
    model: Any
    if trial.side == "hyalo":
        import hyalo

        model = hyalo.DecisionTreeClassifier()
    elif trial.side == "scikit-learn":
        from sklearn.tree import DecisionTreeClassifier

        model = DecisionTreeClassifier(random_state=0)
    else:
        from sklearnex.ensemble import RandomForestClassifier

        model = RandomForestClassifier(
            1, bootstrap=False, max_features=None, max_bins=bins, min_bin_size=1, random_state=0
        )
    with trial.timed():
        model.fit(X, y)
    tree = model.estimators_[0] if trial.side == "intelex" else model
    return {
        "training accuracy": float(np.mean(model.predict(X) == y)),
        "leaves": int(tree.get_n_leaves()),
    }


def wide(trial: Trial) -> Answer:
    return full_tree(trial, *fashion(trial), bins=256)


def tall(trial: Trial) -> Answer:
    from sklearn.datasets import make_classification

    X, y = cached_arrays(trial, "tall", lambda: make_classification(500_000, 28, random_state=0))
    return full_tree(trial, X, y.astype(np.int64), bins=len(X))


def prune(trial: Trial) -> Answer:
    if trial.side == "hyalo":
        import hyalo

        X, y = letter()
        model = hyalo.DecisionTreeClassifier(prune="cv")
        with trial.timed():
            model.fit(X, y)
        return {"error": min(point["loss"] for point in model.show(depth=0)["pruning"]["curve"])}
    path = json.dumps(str(public_table("letter-recognition.data")))
    script = f"""library(rpart); set.seed(0)
        rows <- read.csv({path}, header = FALSE, stringsAsFactors = TRUE)
        if ({str(trial.warm_up).upper()}) rows <- rows[1:500, ]
        seconds <- system.time({{
            fit <- rpart(V1 ~ ., rows, xval = 10, cp = 0, minsplit = 2, minbucket = 1,
                         maxcompete = 0, maxsurrogate = 0)
            best <- fit$cptable[which.min(fit$cptable[, "xerror"]), ]
            pruned <- prune(fit, best["CP"])
        }})["elapsed"]
        cat(seconds, best["xerror"] * fit$frame$dev[1] / nrow(rows))"""
    trial.seconds, error = map(float, subprocess.check_output(["Rscript", "-e", script]).split())
    return {"error": error}


# Ties are broken differently, and intelex is not exact when it bins.
SAME_TREE = {"training accuracy": 0.01, "leaves": 0.02}

WORKLOADS = [
    Workload(
        "tree-wide",
        "a full exact tree on fashion, 60000×784",
        wide,
        {"scikit-learn": 20, "intelex": 7},
        SAME_TREE,
    ),
    Workload(
        "tree-tall",
        "a full exact tree on `make_classification(500000, 28)`",
        tall,
        {"scikit-learn": 40, "intelex": 14},
        SAME_TREE,
        memory_goal="224",
    ),
    Workload(
        "tree-prune", "a tree on letter, pruned by 10-fold", prune, {"rpart": 5}, {"error": 0.05}
    ),
]
