"""Files that are not held in memory. The peer is hyalo's own reader, which only reads."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np

from harness import COMMAND, Answer, Trial, Workload
from inputs import WARM_UP_ROWS, cached

COLUMNS = 20
ROWS_IN_A_GIGABYTE = 5_000_000


def write_regression(path: Path, rows: int) -> None:
    import polars

    random = np.random.default_rng(0)
    with path.open("wb") as file:
        for first in range(0, rows, 500_000):
            x = random.normal(size=(min(rows - first, 500_000), COLUMNS)).round(6)
            kind = random.integers(5, size=len(x))
            y = (x @ np.arange(1, COLUMNS + 1) + kind + random.normal(size=len(x))).round(6)
            columns = {f"x{j}": x[:, j] for j in range(COLUMNS)}
            columns |= {"kind": np.array(list("abcde"))[kind], "y": y}
            polars.DataFrame(columns).write_csv(file, include_header=not first)


def stream(trial: Trial, gigabytes: float) -> Answer:
    rows = 20 * WARM_UP_ROWS if trial.warm_up else int(gigabytes * ROWS_IN_A_GIGABYTE)
    path = cached(f"regression-{rows}.csv", lambda to: write_regression(to, rows))
    with path.open("rb") as file:  # so that neither side waits for the disk
        while file.read(1 << 24):
            pass
    if trial.side != "hyalo":
        import hyalo

        with trial.timed():
            table = hyalo.read(path)
        return {"rows": len(table)}
    words = ["fit", str(path), "--stream", "-t", "y", "-m", "linear", "-o", os.devnull, "--json"]
    # GNU time reports the command's own peak, which a child of this process would not.
    with trial.timed():
        done = subprocess.run(
            ["/usr/bin/time", "-f", "%M", COMMAND, *words], capture_output=True, check=True
        )
    trial.peak_bytes = 1024 * int(done.stderr.split()[-1])
    report = json.loads(done.stdout)
    if abs(report["coefficients"]["x6"] - 7) > 0.05:
        raise AssertionError("the fit has not found the slope that the rows were made with")
    return {"rows": report["rows"]}


def _row(gigabytes: float) -> Workload:
    return Workload(
        f"stream-{gigabytes:g}",
        f"`fit --stream` of `linear` on {gigabytes:g} GB of synthetic CSV, 22 columns",
        lambda trial: stream(trial, gigabytes),
        {"hyalo.read": 0.7},
        {"rows": 0},
        memory_goal="200",
    )


WORKLOADS = [_row(0.5), _row(1.5), _row(5)]
