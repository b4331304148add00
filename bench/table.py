"""The generated parts of docs/performance.md."""

import re
import textwrap
from typing import Any

from harness import ROOT
from workloads import WORKLOADS


def _seconds(side: dict[str, Any]) -> str:
    return f"{side['seconds']:.3g}" + ("†" if side["runs"] == 1 else "")


def _megabytes(side: dict[str, Any]) -> str:
    return "" if side["peak_bytes"] is None else f"{side['peak_bytes'] / 1e6:.0f}"


def replace_part(name: str, lines: list[str]) -> None:
    page = ROOT / "docs" / "performance.md"
    between_marks = re.compile(rf"(?<=<!-- {name} -->).*(?=<!-- end of {name} -->)", re.DOTALL)
    page.write_text(between_marks.sub(lambda _: "\n".join(["", *lines, ""]), page.read_text()))


def write_table(results: dict[str, Any]) -> None:
    lines = [
        "| Row | Work | hyalo, s | Peer | Peer, s | Ratio | hyalo, MB | Peer, MB |",
        "|---|---|--:|---|--:|--:|--:|--:|",
    ]
    for name, workload in WORKLOADS.items():
        if name not in results:
            continue
        sides = results[name]["sides"]
        ours = sides["hyalo"]
        own = [name, workload.work, _seconds(ours), _megabytes(ours)]
        for peer in workload.goals:
            ratio = sides[peer]["seconds"] / ours["seconds"]
            cells = [
                *own[:3],
                peer,
                _seconds(sides[peer]),
                f"**{ratio:.3g}×**" + (", slower" if ratio < 1 else ""),
                own[3],
                _megabytes(sides[peer]),
            ]
            lines.append(f"| {' | '.join(cells)} |")
            own = [""] * 4

    rows = results.values()
    versions = {
        f"{package} {version}"
        for row in rows
        for package, version in row["versions"].items()
        if package == "numpy" or package.removeprefix("scikit-learn-") in row["sides"]
    }
    blas = {kernel for row in rows for side in row["sides"].values() for kernel in side["blas"]}
    processors = {row["processor"] for row in rows}
    setting = (
        f"Measured on {', '.join(sorted({row['date'] for row in rows}))} on"
        f" {', '.join(sorted(processors))}, with {', '.join(sorted(versions))}."
        f" BLAS libraries and kernels loaded: {', '.join(sorted(blas))}. † marks a single run."
    )
    replace_part("results", [*lines, "", textwrap.fill(setting, 100)])
