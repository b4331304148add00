"""Reading a file, and starting the command."""

import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np

from harness import COMMAND, Answer, Trial, Workload
from inputs import WARM_UP_ROWS, cached, public_table


def write_synthetic_csv(path: Path, rows: int) -> None:
    import polars

    random = np.random.default_rng(0)
    columns: dict[str, Any] = {f"x{j}": random.normal(size=rows).round(6) for j in range(12)}
    for j, count in enumerate((3, 20, 300, 5000)):
        columns[f"k{j}"] = np.array([f"{'abcd'[j]}_{i}" for i in range(count)])[
            random.integers(count, size=rows)
        ]
    polars.DataFrame(columns).write_csv(path)


def csv(trial: Trial) -> Answer:
    rows = 20 * WARM_UP_ROWS if trial.warm_up else 1_500_000
    path = cached(f"table-{rows}.csv", lambda path: write_synthetic_csv(path, rows))
    table: Any
    if trial.side == "hyalo":
        import hyalo

        with trial.timed():
            table = hyalo.read(path)
    else:
        import polars

        with trial.timed():
            table = polars.read_csv(path)
    total = sum(float(np.abs(np.asarray(table[f"x{j}"])).sum()) for j in range(12))
    return {"rows": len(table), "sum": total, "levels": len(set(table["k3"]))}


def cold(trial: Trial) -> Answer:
    iris = public_table("iris.csv")
    script = f"""library(rpart); set.seed(0)
        fit <- rpart(species ~ ., read.csv({json.dumps(str(iris))}), xval = 10)
        cat(1 - min(fit$cptable[, "xerror"]) * 2 / 3)"""
    ours = [str(COMMAND), "cv", str(iris), "--target", "species", "--model", "tree", "--json"]
    with trial.timed():
        output = subprocess.check_output(
            ours if trial.side == "hyalo" else ["Rscript", "-e", script]
        )
    trial.peak_bytes = None
    result = json.loads(output)
    return {"accuracy": result["results"][0]["accuracy"] if trial.side == "hyalo" else result}


WORKLOADS = [
    Workload(
        "csv",
        "read 1.5M synthetic rows of 12 numbers and 4 categories, 199 MB",
        csv,
        {"polars": 1},
        {"rows": 0, "sum": 1e-12, "levels": 0},
        memory_goal="252",
        runs=9,
    ),
    Workload(
        "cold",
        "the whole process for a 10-fold tree on iris",
        cold,
        {"rpart": 30},
        {"accuracy": 0.05},
        runs=9,
    ),
]
