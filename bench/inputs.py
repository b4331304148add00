"""The data that workloads share. What takes long to make is kept in build/bench."""

import gzip
import importlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness import ROOT, Trial

Array = NDArray[Any]
WARM_UP_ROWS = 1000


def estimator_class(trial: Trial, module: str, name: str) -> Any:
    """The side's own class of a scikit-learn name."""
    where = {
        "hyalo": "hyalo",
        "scikit-learn": f"sklearn.{module}",
        "intelex": f"sklearnex.{module}",
    }
    return getattr(importlib.import_module(where[trial.side]), name)


def public_table(name: str) -> Path:
    if "HYALO_TEST_DATA" not in os.environ:
        sys.exit(f"set HYALO_TEST_DATA to the folder that holds tables/{name}")
    return Path(os.environ["HYALO_TEST_DATA"], "tables", name)


def cached(name: str, write: Callable[[Path], object]) -> Path:
    path = ROOT / "build" / "bench" / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name("partial-" + name)
        write(partial)
        partial.rename(path)
    return path


def cached_arrays(
    trial: Trial, name: str, make: Callable[[], tuple[Array, Array]]
) -> tuple[Array, Array]:
    def write(path: Path) -> None:
        X, y = make()
        np.save(path, np.column_stack([X, y]))

    both = np.load(cached(name + ".npy", write), mmap_mode="r")[
        : WARM_UP_ROWS if trial.warm_up else None
    ]
    return np.array(both[:, :-1]), np.array(both[:, -1])


def fashion(trial: Trial, part: str = "train", rows: int | None = None) -> tuple[Array, Array]:
    """Fashion-MNIST (Xiao, Rasul and Vollgraf, Zalando), from Debian's package, divided by 255."""
    rows = WARM_UP_ROWS if trial.warm_up else rows

    def read(kind: str, header: int, width: int) -> Array:
        with gzip.open(f"/usr/share/datasets/fashion-mnist/{part}-{kind}-ubyte.gz") as file:
            content = file.read(header + rows * width if rows else -1)
        return np.frombuffer(content, np.uint8, offset=header).reshape(-1, width)

    return read("images-idx3", 16, 784) / 255, read("labels-idx1", 8, 1)[:, 0].astype(np.int64)


def letter() -> tuple[Array, Array]:
    cells = np.loadtxt(public_table("letter-recognition.data"), str, delimiter=",")
    return cells[:, 1:].astype(np.float64), np.unique(cells[:, 0], return_inverse=True)[1]
