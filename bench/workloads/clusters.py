"""Clusterings."""

import importlib
from functools import partial

import numpy as np

from harness import Answer, Trial, Workload
from inputs import WARM_UP_ROWS, estimator_class, fashion


def hierarchy(trial: Trial, linkage: str, rows: int, columns: int) -> Answer:
    X = np.random.default_rng(0).normal(size=(WARM_UP_ROWS if trial.warm_up else rows, columns))
    side = importlib.import_module(trial.side)
    with trial.timed():
        if trial.side == "hyalo":
            model = side.AgglomerativeClustering(linkage=linkage).fit(X)
        elif trial.side == "quitefastmst":
            heights = side.mst_euclid(X)[0]
        elif trial.side == "mlpack":
            heights = side.emst(input_=X)["output"][:, 2]
        else:
            link = side.linkage_vector if linkage in ("single", "ward") else side.linkage
            heights = link(X, linkage)[:, 2]
    heights = model.distances_ if trial.side == "hyalo" else heights
    return {"total": float(heights.sum()), "highest": float(heights.max())}


def kmeans(trial: Trial) -> Answer:
    X, _ = fashion(trial)
    model = estimator_class(trial, "cluster", "KMeans")(10, init=X[:10], algorithm="elkan")
    with trial.timed():
        model.fit(X)
    return {"inertia": float(model.inertia_), "iterations": model.n_iter_}


def row(name: str, linkage: str, shape: tuple[int, int], memory: str, **goals: float) -> Workload:
    work = f"{linkage} linkage, synthetic normal {shape[0]}×{shape[1]}"
    run = partial(hierarchy, linkage=linkage, rows=shape[0], columns=shape[1])
    return Workload(name, work, run, goals, {"total": 1e-9, "highest": 1e-9}, memory_goal=memory)


LOW, HIGH = (200_000, 3), (20_000, 50)

WORKLOADS = [
    row("single-low", "single", LOW, "linear", mlpack=8, quitefastmst=1),
    row("single-high", "single", HIGH, "linear", fastcluster=8),
    row("average", "average", HIGH, "1700", fastcluster=6),
    row("complete", "complete", HIGH, "1700", fastcluster=6),
    row("ward", "ward", LOW, "linear", fastcluster=10),
    Workload(
        "kmeans",
        "fashion, k=10, same start",
        kmeans,
        {"scikit-learn": 2},
        {"inertia": 1e-9, "iterations": 0},
    ),
]
