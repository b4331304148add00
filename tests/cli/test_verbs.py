"""Each verb's ordinary use, and the JSON keys that scripts rely on."""

import csv
import io
import json
import re
import shlex

import pytest

VERBS = ["describe", "cv", "fit", "score", "show", "explain", "predict", "dataset", "help"]
CLASS_METRICS = {"accuracy", "balanced_accuracy", "f1", "auc", "log_loss", "confusion"}
NUMBER_METRICS = {"r2", "rmse", "mae", "sse"}
TASKS = [("kind", "classification", CLASS_METRICS), ("colour", "regression", NUMBER_METRICS)]


def test_describe(hyalo):
    report = hyalo.json("describe", "-", input="a;b;c\n1;x;\nNA;y;\n")
    assert report["rows"] == 2
    columns = [(c["name"], c["type"], c["missing"]) for c in report["columns"]]
    assert columns == [("a", "number", 1), ("b", "category", 0), ("c", "empty", 2)]
    assert hyalo("describe", "fruit.csv").stdout.startswith("fruit.csv: 10 rows, 3 columns.")


def test_standard_input_may_be_a_file(hyalo, tmp_path):
    with open(tmp_path / "fruit.csv") as file:
        assert hyalo.json("describe", "-", stdin=file, input=None)["rows"] == 10


@pytest.mark.parametrize(("target", "task", "metrics"), TASKS)
def test_cv(hyalo, target, task, metrics):
    hyalo("dataset", "orchard", "-n", "200", "-o", "orchard.csv")
    models = ["--model", "tree:max_depth=1", "--model", "tree"]
    report = hyalo.json("cv", "orchard.csv", "--target", target, *models, "--folds", "4")
    assert (report["task"], report["rows"]) == (task, 200)
    assert metrics - {"confusion"} <= report["baseline"].keys()
    assert {result["model"] for result in report["results"]} == {"tree", "tree:max_depth=1"}
    for result in report["results"]:
        assert metrics <= result.keys()
        assert len(result["folds"]) == 4
    key = "accuracy" if task == "classification" else "r2"
    assert report["results"][0][key] >= report["results"][1][key] > report["baseline"][key]


def test_cv_gives_the_same_at_any_thread_count_and_simd_level(hyalo, monkeypatch):
    def untimed(*words, **options):
        report = hyalo.json(*words, **options)
        for result in report["results"]:
            assert result.pop("fit_seconds") > 0
        return report

    data = hyalo("dataset", "orchard").stdout
    words = ["cv", "-", "--target", "kind", "--folds", "3", "--threads"]
    first = untimed(*words, "1", input=data)
    assert untimed(*words, "7", input=data) == first
    monkeypatch.setenv("HYALO_SIMD", "portable")
    assert untimed(*words, "2", input=data) == first


def test_predictions_on_standard_output_send_the_report_to_standard_error(hyalo):
    result = hyalo("cv", "fruit.csv", "--target", "kind", "--folds", "loo", "--predictions", "-")
    rows = list(csv.DictReader(io.StringIO(result.stdout)))
    assert [row["row"] for row in rows] == [str(number) for number in range(1, 11)]
    assert "baseline" in result.stderr


def test_a_model_may_pass_through_a_pipe(hyalo):
    model = hyalo("fit", "fruit.csv", "--target", "kind", "-o", "-").stdout
    assert json.loads(model)["format"] == "hyalo-model"
    assert hyalo.json("score", "-", "fruit.csv", input=model)["accuracy"] == 1


@pytest.mark.parametrize(("target", "task", "metrics"), TASKS)
def test_fit_and_score(hyalo, target, task, metrics):
    fitted = hyalo.json("fit", "fruit.csv", "-t", target, "-m", "tree:prune=none", "-o", "m.json")
    assert fitted["method"] == "tree"
    report = hyalo.json("score", "m.json", "fruit.csv")
    assert (report["task"], report["rows"]) == (task, 10)
    assert metrics <= report.keys()
    assert report.get("accuracy", report.get("r2")) == 1


def test_show(hyalo):
    report = hyalo.json("show", "fruit.json")
    assert (report["method"], report["n_leaves"]) == ("tree", 3)
    assert report["parameters"]["prune"] == "cv"
    assert "weight <= 136 -> banana" in hyalo("show", "fruit.json").stdout
    assert "colour <=" not in hyalo("show", "fruit.json", "--depth", "1").stdout


def test_explain(hyalo):
    text = hyalo("explain", "fruit.json", "fruit.csv", "--row", "4").stdout
    for words in ["Row 4: green apple", "weight > 136  (it is 163)", "colour <= 0.435"]:
        assert words in text
    assert len(hyalo.json("explain", "fruit.json", "fruit.csv")["explanations"]) == 10


def test_rows_without_a_target_are_counted_aloud(hyalo):
    text = "x,y\n1,a\n2,a\n3,\n4,b\n5,NA\n6,b\n"
    assert re.search(r"note: .*\b2 rows", hyalo.learn(text).stderr)
    assert hyalo.json("show", "model.json")["rows"] == 4
    assert hyalo.learn(text, "--quiet").stderr == ""


def test_dataset(hyalo):
    assert len(hyalo.rows("dataset", "blobs", "-n", "7")) == 7
    assert "swiss-roll" in hyalo("dataset").stdout


def test_help_and_version(hyalo):
    assert re.fullmatch(r"hyalo \d+\.\d+\.\d+\n", hyalo("--version").stdout)
    overview = hyalo("help").stdout
    assert overview == hyalo().stdout == hyalo("--help").stdout
    assert all(f"\n  {verb} " in overview for verb in VERBS)
    assert hyalo("cv", "--help").stdout == hyalo("help", "cv").stdout
    assert "max_depth" in hyalo("help", "tree").stdout


def test_the_example_in_each_help_runs(hyalo):
    hyalo("dataset", "orchard", "-o", "orchard.csv")
    # The others use the files that these two write.
    for verb in sorted(VERBS, key=lambda verb: verb not in ("dataset", "fit")):
        example = re.search(r"^Example: +hyalo (.*)", hyalo("help", verb).stdout, re.M)[1]
        assert example.startswith(verb)
        assert hyalo(*shlex.split(example)).stdout or " -o " in example


def test_the_pipeline_in_the_overview_runs(hyalo):
    first, second = (shlex.split(s) for s in hyalo("help").stdout.splitlines()[-1].split("|"))
    assert "baseline" in hyalo(*second[1:], input=hyalo(*first[1:]).stdout).stdout
