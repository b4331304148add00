"""Run the named workloads, or all, and rewrite the table in docs/performance.md."""

import datetime
import importlib.metadata
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from everyday import run_everyday
from harness import COMMAND, ROOT, THREADS, Workload, processor
from suite import run_suite
from table import write_table
from workloads import WORKLOADS

RESULTS = ROOT / "bench" / "results.json"
WHOLE_TABLES: dict[str, Callable[[], None]] = {"suite": run_suite, "everyday": run_everyday}
# A side gets no further run once its runs have taken this long in all.
PATIENCE_SECONDS = 10


def measure(workload: Workload, side: str) -> dict[str, Any]:
    limits = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS")
    output = subprocess.check_output(
        [sys.executable, ROOT / "bench" / "measure.py", workload.name, side],
        env=os.environ | dict.fromkeys(limits, str(THREADS)),
    )
    result: dict[str, Any] = json.loads(output.splitlines()[-1])
    print(
        f"{workload.name:12} {side:14} {result['seconds']:8.3f} s  {result['answer']}", flush=True
    )
    return result


def check_answers(
    workload: Workload, peer: str, ours: dict[str, float], theirs: dict[str, float]
) -> None:
    for key, allowed in {**workload.agree, **workload.no_higher}.items():
        excess = ours[key] - theirs[key]
        if not (excess if key in workload.no_higher else abs(excess)) <= allowed * abs(theirs[key]):
            sys.exit(
                f"{workload.name}: {key} is {ours[key]} for hyalo and {theirs[key]} for {peer}"
            )


def run(workload: Workload) -> dict[str, Any]:
    runs: dict[str, list[dict[str, Any]]] = {side: [] for side in ("hyalo", *workload.goals)}
    for _ in range(workload.runs):
        for side, done in runs.items():
            if sum(result["seconds"] for result in done) < PATIENCE_SECONDS:
                done.append(measure(workload, side))
    for peer in workload.goals:
        check_answers(workload, peer, runs["hyalo"][0]["answer"], runs[peer][0]["answer"])
    return {
        side: done[0]
        | {"seconds": statistics.median(r["seconds"] for r in done), "runs": len(done)}
        for side, done in runs.items()
    }


def compare_with_goals(workload: Workload, sides: dict[str, Any]) -> None:
    for peer, goal in workload.goals.items():
        ratio = sides[peer]["seconds"] / sides["hyalo"]["seconds"]
        print(f"{workload.name:12} {ratio:.3g}× {peer}, for a goal of {goal:.3g}×")
    if workload.memory_goal:
        megabytes = sides["hyalo"]["peak_bytes"] / 1e6
        print(f"{workload.name:12} {megabytes:.0f} MB, for a goal of {workload.memory_goal}")


def environment() -> dict[str, Any]:
    packages: tuple[str, ...] = ("scikit-learn", "scikit-learn-intelex", "polars", "numpy")
    packages += ("fastcluster", "mlpack", "quitefastmst", "wittgenstein", "linear-tree", "lightgbm")
    packages += ("xgboost-cpu", "ydf", "GPy", "openTSNE", "fast_hdbscan")
    rpart = ["Rscript", "-e", 'cat(format(packageVersion("rpart")))']
    return {
        "date": str(datetime.date.today()),
        "processor": processor(),
        "versions": {
            "hyalo": subprocess.check_output([COMMAND, "--version"], text=True).split()[1],
            **{package: importlib.metadata.version(package) for package in packages},
            "rpart": subprocess.check_output(rpart, text=True),
        },
    }


def main(names: list[str]) -> None:
    choices = [*WORKLOADS, *WHOLE_TABLES]
    if unknown := set(names) - set(choices):
        sys.exit(f"no workload {', '.join(unknown)}; the choices are {', '.join(choices)}")
    results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    for name in names or choices:
        if name in WHOLE_TABLES:
            WHOLE_TABLES[name]()
            continue
        results[name] = {"sides": run(WORKLOADS[name])} | environment()
        RESULTS.write_text(json.dumps(results, indent=1) + "\n")
        write_table(results)
        compare_with_goals(WORKLOADS[name], results[name]["sides"])


if __name__ == "__main__":
    main(" ".join(sys.argv[1:]).replace(",", " ").split())
