"""The functions give the command's results."""

import html
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import hyalo

pytestmark = pytest.mark.filterwarnings("ignore::hyalo.Note")

READERS = pytest.mark.parametrize("read", [str, hyalo.read, pd.read_csv, pl.read_csv])


@READERS
def test_cv_and_describe(read, orchard, command):
    ours = hyalo.cv(
        read(orchard), "kind", ["tree", "tree:max_depth=1"], folds=4, seed=3, ignore=["farm"]
    )
    flags = [
        "--model",
        "tree",
        "--model",
        "tree:max_depth=1",
        "--folds",
        4,
        "--seed",
        3,
        "--ignore",
        "farm",
    ]
    theirs = command("cv", orchard, "--target", "kind", *flags, "--json")
    assert [result["folds"] for result in ours["results"]] == [
        result["folds"] for result in theirs["results"]
    ]
    assert ours["baseline"] == theirs["baseline"]
    assert hyalo.describe(read(orchard)) == command("describe", orchard, "--json")


@READERS
def test_titanic_gives_the_commands_model(read, public_data, command, tmp_path):
    titanic, path = public_data / "tables" / "titanic.csv", tmp_path / "model.json"
    command("fit", titanic, "--target", "Survived", "--model", "tree", "-o", path)
    model = hyalo.fit(read(titanic), target="Survived", model="tree")
    assert model.show() == command("show", path, "--json")
    assert model.score(read(titanic)) == command("score", path, titanic, "--json")
    assert model.explain(read(titanic), row=6) == command(
        "explain", path, titanic, "--row", 6, "--json"
    )
    expected = np.loadtxt(
        command("predict", path, titanic, "--proba").splitlines()[1:], delimiter=","
    )
    np.testing.assert_array_equal(hyalo.load(path).predict(read(titanic)), expected[:, 0])
    np.testing.assert_array_equal(model.predict_proba(read(titanic)), expected[:, 1:])


def test_a_frame_with_flags_prose_and_holes_serves_the_command(command, tmp_path):
    frame = pd.DataFrame(
        {
            "member": np.arange(40) % 2 == 0,
            "remark": [
                f"this is remark number {i // 2 * 2 if i < 6 else i} of many" for i in range(40)
            ],
            "nothing": np.nan,
            "y": ["even", "odd"] * 20,
        }
    )
    frame.to_csv(tmp_path / "frame.csv", index=False)
    from_frame, from_file = (
        hyalo.fit(frame, "y", "tree"),
        hyalo.fit(tmp_path / "frame.csv", "y", "tree"),
    )
    assert from_frame.columns == from_file.columns == ["member", "remark"]
    from_frame.save(tmp_path / "model.json")
    assert command("predict", tmp_path / "model.json", tmp_path / "frame.csv").split()[1:] == list(
        frame.y
    )
    assert list(from_file.predict(frame)) == list(frame.y)


def test_spaces_that_a_frame_keeps_and_the_reader_drops(command, tmp_path):
    frame = pd.DataFrame({" town": ["Ayr ", " Ely", "Rye"], "y": ["a", "b", "c"]})
    frame.to_csv(tmp_path / "frame.csv", index=False)
    hyalo.DecisionTreeClassifier().fit(frame[[" town"]], frame.y).save(tmp_path / "model.json")
    output = command("predict", tmp_path / "model.json", tmp_path / "frame.csv")
    assert output.split()[1:] == list(frame.y)


def test_out_of_fold_predictions(orchard):
    report = hyalo.cv(orchard, "kind", "tree", predictions=True)
    hits = report.predictions["prediction"] == report.predictions["actual"]
    assert hits.mean() == pytest.approx(report["results"][0]["accuracy"])


def test_printing_and_pickling():
    table = hyalo.Table(
        hyalo._convert.to_handle({"<b>": [1, 2, 3, 4], "y": ["<i>", "<i>", "b", "b"]})
    )
    model = hyalo.fit(table, "y", "tree")
    assert "<b> <= 2.5 -> <i>" in repr(model)
    for thing in (model, model.show(), table):
        assert "&lt;b&gt;" in thing._repr_html_()
        assert "<b>" not in thing._repr_html_()
        assert repr(pickle.loads(pickle.dumps(thing))) == repr(thing)


def test_notes_are_warnings_from_the_callers_line():
    with pytest.warns(hyalo.Note, match="left out 1 row with no value") as caught:
        hyalo.fit({"x": [1, 2, 3], "y": ["a", None, "b"]}, "y", "tree")
    assert caught[0].filename == __file__


def test_errors(orchard, tmp_path):
    with pytest.raises(ValueError, match="no column 'knid'; did you mean 'kind'"):
        hyalo.fit(orchard, "knid")
    with pytest.raises(ValueError, match="unknown option 'fold'; did you mean 'folds'"):
        hyalo.cv(orchard, "kind", fold=3)
    with pytest.raises(ValueError, match="not a hyalo model file"):
        hyalo.load(orchard)
    with pytest.raises(FileNotFoundError):
        hyalo.read(tmp_path / "absent.csv")
    with pytest.raises(MemoryError, match="memory budget"):
        hyalo.fit(orchard, "kind", max_memory="2K")
    with pytest.raises(OSError, match="cannot write"):
        hyalo.fit(orchard, "kind", "tree").save(tmp_path / "absent" / "model.json")


def test_a_report_is_a_page_that_a_notebook_frames(tmp_path):
    page = hyalo.report(hyalo.dataset("fruit"), "kind", "tree", output=tmp_path / "fruit.html")
    assert (tmp_path / "fruit.html").read_text(encoding="utf-8") == page.html
    assert page["chosen"] == "tree"
    assert page["headline"] in " ".join(repr(page).split())
    assert html.escape(page.html) in page._repr_html_()
    pickle.loads(pickle.dumps(page)).save(tmp_path / "again.html")
    assert (tmp_path / "again.html").read_text(encoding="utf-8") == page.html


def test_notebooks_get_figures_unless_they_are_turned_off(tmp_path):
    fruit = hyalo.dataset("fruit")
    model = hyalo.fit(fruit, "kind", "tree")
    model.save(tmp_path / "model.json")
    loaded = hyalo.load(tmp_path / "model.json")
    for result in (
        model,
        loaded,
        model.explain(fruit),
        hyalo.describe(fruit),
        hyalo.embed(fruit, target="kind"),
    ):
        assert "<svg" in result._repr_html_()
    model.show().plot(tmp_path / "tree.svg")
    assert (tmp_path / "tree.svg").read_text(encoding="utf-8") == loaded.show().svg
    assert "<svg" not in hyalo.describe(fruit, figures=False)._repr_html_()


def test_reasons_and_their_export():
    import onnxruntime

    table = hyalo.dataset("customers", rows=2000)
    model = hyalo.fit(table, "left", model="additive", threshold=0.1)
    rows = {"months": [2.0], "contract": ["monthly"], "fee": [40.0], "calls": [6.0]}
    assert model.predict_reasons(rows, 4).tolist() == [["calls", "months", "contract", None]]
    session = onnxruntime.InferenceSession(model.export("onnx", reasons=1))
    given = {
        name: np.array(cells, object if name == "contract" else float)
        for name, cells in rows.items()
    }
    assert [column.tolist() for column in session.run(None, given)] == [["yes"], ["calls"]]
    assert "reason_1" in model.export("sql", table="t", reasons=1)
