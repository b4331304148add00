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


def write_wide_csv(path: Path, columns: int) -> None:
    values = np.random.default_rng(0).normal(size=(200, columns))
    names = ",".join(f"x{j}" for j in range(columns))
    np.savetxt(path, values, "%.6f", ",", header=names, comments="")


def read_and_sum(trial: Trial, path: Path) -> Answer:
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
    return {"rows": len(table), "sum": total, "levels": len(set(table[table.columns[-1]]))}


def csv(trial: Trial, rows: int = 1_500_000) -> Answer:
    rows = 20 * WARM_UP_ROWS if trial.warm_up else rows
    return read_and_sum(
        trial, cached(f"table-{rows}.csv", lambda to: write_synthetic_csv(to, rows))
    )


def csv_wide(trial: Trial) -> Answer:
    width = 1000 if trial.warm_up else 100_000
    return read_and_sum(trial, cached(f"wide-{width}.csv", lambda to: write_wide_csv(to, width)))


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
        {"polars": 2},
        {"rows": 0, "sum": 1e-12, "levels": 0},
        memory_goal="252",
        runs=9,
    ),
    Workload(
        "csv-long",
        "the same with 15M rows, 2 GB",
        lambda trial: csv(trial, 15_000_000),
        {"polars": 1},
        {"rows": 0, "sum": 1e-12, "levels": 0},
    ),
    Workload(
        "csv-wide",
        "read 200 synthetic rows of 100,000 numbers, 190 MB",
        csv_wide,
        {"polars": 1},
        {"rows": 0, "sum": 1e-12, "levels": 0},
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
