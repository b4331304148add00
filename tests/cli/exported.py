"""Runs a model's exports, in a compiler, databases and onnxruntime, beside `predict`."""

import csv
import datetime
import io
import math
import random
import re
import sqlite3
import subprocess

import numpy as np
import onnx
import onnxruntime
import pytest

STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-Werror"]


class Job:
    """A model, and rows of its inputs: floats or strings, with None for missing."""

    def __init__(self, hyalo, data, target, words):
        self.hyalo, self.words = hyalo, words
        if words[0].startswith("kmeans"):
            hyalo("cluster", data, "-t", target, "-m", *words, "--save", "model.json")
        else:
            hyalo("fit", data, "-t", target, "-m", *words, "-o", "model.json")
        self.shown = hyalo.json("show", "model.json")
        self.types = {column["name"]: column["type"] for column in self.shown["inputs"]}
        with open(hyalo.folder / data, newline="", encoding="utf-8") as file:
            self.rows = [
                {name: self.cell(name, row[name]) for name in self.types}
                for row in csv.DictReader(file)
            ]
        self.add_odd_rows()
        self.use(self.rows)

    def use(self, rows):
        self.rows = rows
        with open(self.hyalo.folder / "rows.csv", "w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, [*self.types, "row_number"])
            writer.writeheader()
            writer.writerows(row | {"row_number": i} for i, row in enumerate(self.rows))

    def cell(self, name, text):
        return (
            None
            if text in ("", "NA", "?")
            else float(text)
            if self.types[name] == "number"
            else text
        )

    def add_odd_rows(self):
        """Missing values, unseen levels, and values at and just either side of each threshold."""
        chance = random.Random(0)
        changes = [(name, None) for name in self.types]
        changes += [(name, "never seen") for name, kind in self.types.items() if kind == "category"]
        changes *= 5
        parts = self.shown.get("nodes", []) + [
            c for r in self.shown.get("rules", []) for c in r["conditions"]
        ]
        for part in parts:
            for number in re.findall(
                r"<= ([\d.]+)|> ([\d.]+)", part.get("condition", part.get("text", ""))
            ):
                value = float("".join(number))
                if self.types.get(part["column"]) == "number" and value > 0:
                    changes += [
                        (part["column"], own)
                        for own in (
                            math.nextafter(value, 0),
                            value,
                            value,
                            math.nextafter(value, math.inf),
                        )
                    ]
        self.rows += [chance.choice(self.rows) | {name: value} for name, value in changes]

    def expected(self, verb="predict", *words):
        return self.hyalo.rows(verb, "model.json", "rows.csv", "--raw", "--header", *words)

    def check(self, predictions):
        wanted = [row["prediction"] for row in self.expected()]
        if self.shown["task"] == "regression" and self.shown["method"] != "kmeans":
            assert [float(own) for own in predictions] == pytest.approx(
                [float(own) for own in wanted], rel=1e-9
            )
        else:
            assert list(predictions) == wanted

    def flags(self):
        """Those for all the model's columns, but for the slow reasons of boost and forest."""
        method = self.shown["method"]
        ranks = method in ("svm", "linear_svm", "centroid") and "probability" not in self.words[0]
        sums = ("additive", "linear", "logistic", "linear_svm", "bayes", "tree", "model_tree")
        return [
            *["--proba"]
            * (
                self.shown["task"] == "classification"
                and not ranks
                and method not in ("pca", "kmeans")
            ),
            *["--interval", "0.8"] * ("--intervals" in self.words),
            *["--reasons", "3"] * (method in (*sums, "mlp")),
        ]

    def check_columns(self, columns, flags):
        """``columns`` has the values of each column of ``predict``, by name."""
        wanted = self.expected("transform" if self.shown["method"] == "pca" else "predict", *flags)
        assert list(columns) == list(wanted[0])
        for name, values in columns.items():
            own = [row[name] for row in wanted]
            if name.startswith("reason_") or (
                name == "prediction"
                and isinstance(values[0], str)
                and self.shown["task"] == "classification"
            ):
                assert [value or "" for value in values] == own, name
            else:
                assert [*map(float, values)] == pytest.approx(
                    [*map(float, own)], rel=1e-9, abs=1e-10
                ), name

    def sql(self, table, dialect, flags=()):
        words = "--to", "sql", "--table", table, "--dialect", dialect, "--keep", "row_number"
        self.hyalo("export", "model.json", *words, *flags, "-o", "model.sql")
        return (self.hyalo.folder / "model.sql").read_bytes().decode()

    def definition(self, table):
        kinds = {"number": "DOUBLE PRECISION", "category": "TEXT", "date": "TIMESTAMP"}
        columns = "".join(f"{quoted(name)} {kinds[kind]}, " for name, kind in self.types.items())
        return f"CREATE TEMPORARY TABLE {quoted(table)} ({columns}row_number INTEGER)"


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def days(date):
    start = datetime.datetime(1970, 1, 1)
    return (datetime.datetime.fromisoformat(date) - start) / datetime.timedelta(days=1)


def c_literal(value, kind):
    if kind == "date" and value:
        value = days(value)
    if kind == "category":
        return (
            "0"
            if value is None
            else '"' + "".join(f"\\{byte:03o}" for byte in value.encode()) + '"'
        )
    return "NAN" if value is None else value.hex()


def run_c(job, header, once, for_each_row):
    rows = ",\n".join(
        "{" + ", ".join(c_literal(row[name], kind) for name, kind in job.types.items()) + "}"
        for row in job.rows
    )
    (job.hyalo.folder / "own.h").write_text(header, encoding="utf-8")
    (job.hyalo.folder / "main.c").write_text(f"""#include <stdio.h>
        #include "own.h"
        static const own_row rows[] = {{{rows}}};
        int main(void) {{
            double outputs[own_outputs] = {{0}};
            (void)outputs;
            {once}
            for (const own_row *row = rows; row < rows + {len(job.rows)}; row++) {{
                {for_each_row}
            }}
        }}\n""")
    subprocess.run(["cc", *STRICT, "main.c", "-lm", "-o", "main"], cwd=job.hyalo.folder, check=True)
    return subprocess.run([job.hyalo.folder / "main"], capture_output=True, check=True)


def check_c(job):
    header = job.hyalo("export", "model.json", "--to", "c", "--name", "own").stdout
    call = (
        "own_transform(row, outputs);"
        if "own_transform" in header
        else 'printf("%.17g", own_predict(row));'
        if "double own_predict" in header
        else 'printf("%d", own_predict(row, outputs));'
    )
    show_labels = (
        "for (int k = 0; k < own_outputs; k++) { fputs(own_label(k), stderr); fputc(0, stderr); }"
        if "own_label" in header
        else ""
    )
    each = f"""{call}
        for (int k = 0; k < own_outputs; k++)
            printf(" %.17g", outputs[k]);
        puts("");"""
    run = run_c(job, header, show_labels, each)
    lines, labels = (
        [line.split() for line in run.stdout.decode().splitlines()],
        run.stderr.decode().split("\0"),
    )
    if "own_transform" in header:
        wanted, got = job.expected("transform"), lines
    else:
        job.check([labels[int(line[0])] if show_labels else line[0] for line in lines])
        if "double own_predict" in header:
            return
        wanted, got = (
            job.expected("predict", "--proba" if "probability of each" in header else "--scores"),
            [line[1:] for line in lines],
        )
    numbers = [
        float(value) for row in wanted for name, value in row.items() if name != "prediction"
    ]
    assert [float(value) for line in got for value in line] == pytest.approx(
        numbers, rel=1e-8, abs=1e-9
    )


def check_c_details(job, flags):
    if flags in ([], ["--proba"]):
        return
    wanted = job.expected("predict", *flags)
    names = [name for name in wanted[0] if re.match("lower|upper|reason_", name)]
    header = job.hyalo("export", "model.json", "--to", "c", "--name", "own", *flags).stdout
    prints = "".join(
        f'printf("%s%c", d.{name} ? d.{name} : "", 0);'
        if "_" in name
        else f'printf("%.17g%c", d.{name}, 0);'
        for name in names
    )
    outputs = "" if "double own_predict" in header else "outputs, "
    run = run_c(job, header, "own_details d;", f"own_predict(row, {outputs}&d); {prints}")
    cells = run.stdout.decode().split("\0")[:-1]
    columns = {name: [row[name] for row in wanted] for name in wanted[0]}
    job.check_columns(
        columns | {name: cells[j :: len(names)] for j, name in enumerate(names)}, flags
    )


def check_selection(job, names, rows, flags):
    rows = sorted(rows, key=lambda row: int(row[0]))
    job.check_columns({name: [row[j] for row in rows] for j, name in enumerate(names) if j}, flags)


def check_sqlite(job, table="rows", flags=()):
    database = sqlite3.connect(":memory:")
    database.execute(job.definition(table))
    marks = ", ".join("?" * (len(job.types) + 1))
    database.executemany(
        f"INSERT INTO {quoted(table)} VALUES ({marks})",
        [[*row.values(), i] for i, row in enumerate(job.rows)],
    )
    found = database.execute(job.sql(table, "sqlite", flags))
    check_selection(job, [column[0] for column in found.description], found, flags)
    database.close()


def check_postgres(job, postgres, table="rows", flags=()):
    rows = (job.hyalo.folder / "rows.csv").read_bytes().decode()
    copy = f"COPY {quoted(table)} FROM STDIN (FORMAT csv, HEADER);\n{rows}\\.\r\n"
    query = f"COPY ({job.sql(table, 'postgres', flags)}) TO STDOUT (FORMAT csv, HEADER);"
    found = postgres(f"{job.definition(table)};\n{copy}{query}")
    names, *selected = csv.reader(io.StringIO(found, newline=""))
    check_selection(job, names, selected, flags)


def check_onnx(job, flags):
    job.hyalo("export", "model.json", "--to", "onnx", *flags, "-o", "model.onnx")
    path = job.hyalo.folder / "model.onnx"
    onnx.checker.check_model(path, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    feed = {}
    for given, (name, kind) in zip(session.get_inputs(), job.types.items(), strict=True):
        assert given.name == ("input_prediction" if name == "prediction" else name)
        cells = [row[name] for row in job.rows]
        feed[given.name] = (
            np.array([cell or "" for cell in cells], object)
            if kind == "category"
            else np.array(
                [days(cell) if cell and kind == "date" else cell for cell in cells], float
            )
        )
    names = [output.name for output in session.get_outputs()]
    job.check_columns(dict(zip(names, session.run(None, feed), strict=True)), flags)
    no_rows = {name: cells[:0] for name, cells in feed.items()}
    assert {column.shape for column in session.run(None, no_rows)} == {(0,)}


def check_details(job, postgres, flags=None):
    flags = flags or job.flags()
    check_onnx(job, flags)
    if flags:
        check_sqlite(job, flags=flags)
        check_postgres(job, postgres, flags=flags)
        check_c_details(job, flags)
