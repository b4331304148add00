"""The accuracy suite: every contender's loss and time on each table, and its table in the docs.

hyalo is measured each time. The peers take most of an hour, so what suite.json has of them is kept.
"""

import datetime
import importlib.metadata
import json
import math
import statistics
import warnings
from typing import Any

from harness import ROOT, processor
from suite_contenders import EBM_PATIENCE, MAX_EBM_SECONDS, OURS, PEERS, Result
from suite_tables import listed_tables, split_table
from table import replace_part

RESULTS = ROOT / "bench" / "suite.json"
# The defaults were chosen on other seeds.
SEED = 0
PACKAGES = ("catboost", "lightgbm", "interpret-core", "scikit-learn")

Tables = dict[str, dict[str, Result]]


def measure(contenders: list[str], results: dict[str, Any]) -> None:
    warnings.simplefilter("ignore")
    entries = listed_tables()
    for name in contenders:
        contend = (OURS | PEERS)[name]
        wanted = [e for e in entries if name in OURS or name not in results.get(e["file"], {})]
        if wanted:
            contend(split_table(entries[0], SEED))  # loads its libraries
        for entry in wanted:
            result = contend(split_table(entry, SEED))
            results.setdefault(entry["file"], {})[name] = result
            print(f"{entry['file']:26} {name:14} {result}", flush=True)
            save(results)


def save(tables: Tables) -> None:
    versions = {package: importlib.metadata.version(package) for package in PACKAGES}
    setting = {"date": str(datetime.date.today()), "processor": processor(), "versions": versions}
    RESULTS.write_text(json.dumps(setting | {"tables": tables}, indent=1) + "\n")


def over_best(row: dict[str, Result], name: str) -> float:
    return float(row[name]["loss"] / min(row[peer]["loss"] or math.inf for peer in PEERS))


def write_tables(saved: dict[str, Any]) -> None:
    tables: Tables = saved["tables"]
    rows, names = tables.values(), [*OURS, *PEERS]

    def total(name: str) -> float:
        return float(sum(row[name]["seconds"] for row in rows))

    def mean_over_best(name: str) -> float:
        return statistics.geometric_mean(over_best(row, name) for row in rows if row[name]["loss"])

    def line(*cells: str) -> str:
        return f"| {' | '.join(cells)} |"

    def figure(row: dict[str, Result], name: str) -> str:
        if not row[name]["loss"]:
            return "stopped"
        return f"{over_best(row, name):.3f}" + ("‡" if "bags" in row[name] else "")

    lines = [
        line("Table", "`fit` chose", *(f"`{n}`" if n in OURS else n for n in names)),
        "|---|---|" + "--:|" * len(names),
        *(
            line(file, row["fit"]["method"], *(figure(row, n) for n in names))
            for file, row in tables.items()
        ),
        line("**Geometric mean**", "", *(f"**{mean_over_best(n):.3f}**" for n in names)),
        line("Seconds in all", "", *(f"{total(n):.4g}" for n in names)),
        "",
        "| Model | Against | Speed | Loss |",
        "|---|---|--:|--:|",
    ]
    whole = [row for row in rows if "bags" not in row["EBM"]]
    comparisons = [
        ("additive", "EBM", f" on the {len(whole)} tables without ‡", whole),
        ("additive", "EBM", " where it finished", [r for r in rows if r["EBM"]["loss"]]),
        ("additive", "LightGBM", "", [*rows]),
        ("boost", "CatBoost", "", [*rows]),
    ]
    for name, peer, where, among in comparisons:
        speed = statistics.geometric_mean(r[peer]["seconds"] / r[name]["seconds"] for r in among)
        loss = statistics.geometric_mean(r[name]["loss"] / r[peer]["loss"] for r in among)
        cells = (f"**{speed:.4g}×**", f"{loss:.3f}")
        lines.append(line(name, f"{peer}{where}, in geometric mean", *cells))
    speed, loss = total("CatBoost") / total("fit"), mean_over_best("fit")
    cells = (f"**{speed:.3g}×**", f"{loss:.3f}")
    lines.append(line("`fit`", "CatBoost's total time; the best peer's loss", *cells))
    versions = ", ".join(f"{package} {version}" for package, version in saved["versions"].items())
    setting = f"Measured on {saved['date']} on {saved['processor']}, with {versions}."
    setting += (
        f"\n‡ EBM would take over {MAX_EBM_SECONDS} s, so it has 2 of its 14 bags."
        " That is a seventh of its time, and a little more loss."
        f" Where even those took {EBM_PATIENCE} s it was stopped, and has no part in the best loss."
    )
    replace_part("suite", [*lines, "", setting])


def run_suite() -> None:
    tables: Tables = json.loads(RESULTS.read_text())["tables"] if RESULTS.exists() else {}
    measure([*PEERS, *OURS], tables)
    write_tables(json.loads(RESULTS.read_text()))
