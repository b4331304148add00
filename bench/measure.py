"""Measure one side of one workload in this process, and print the result as JSON."""

import json
import sys
import warnings

from threadpoolctl import threadpool_info

from harness import Trial
from workloads import WORKLOADS


def main(name: str, side: str) -> None:
    warnings.simplefilter("ignore")
    workload = WORKLOADS[name]
    workload.run(Trial(side, warm_up=True))
    trial = Trial(side, warm_up=False)
    answer = workload.run(trial)
    blas = {
        f"{pool['internal_api']} {pool['version']} {pool.get('architecture') or ''}".strip()
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    measured = {"seconds": trial.seconds, "peak_bytes": trial.peak_bytes}
    print(json.dumps(measured | {"answer": answer, "blas": sorted(blas)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
