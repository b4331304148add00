"""Bad data ends with status 1 and bad usage with 2, each with one clear message."""

import json

import pytest


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "bad.csv is empty"),
        (b"x,y\n", "no rows"),
        (b"x,y\n1,a\n2,b,c\n", "bad.csv, line 3: 3 values, but the table has 2 columns"),
        (b'x,y\n1,a\n2,"b\n3,c\n', "bad.csv, line 3: a quote opens a value and is not closed"),
        (b"x,y\n1,a\n2,\xe9\n", "bad.csv, line 3: this is not UTF-8"),
        (b"x,y\n1,a\n2\0,b\n", "bad.csv, line 3: this is not UTF-8 text, or holds a NUL"),
        ("x,y\n1,a\n".encode("utf-16"), "--encoding utf-16"),
        (b"x,y\n1,a\ninf,b\n3,a\n", "bad.csv, line 3, column 'x': 'inf' is infinite"),
    ],
)
def test_bad_data(hyalo, tmp_path, content, message):
    (tmp_path / "bad.csv").write_bytes(content)
    before = (tmp_path / "fruit.json").read_bytes()
    assert message in hyalo.error(1, "fit", "bad.csv", "--target", "y", "-o", "fruit.json")
    assert (tmp_path / "fruit.json").read_bytes() == before


def test_the_suggested_encoding_flag_works(hyalo, tmp_path):
    (tmp_path / "wide.csv").write_bytes("é,y\n1,a\n".encode("utf-16"))
    assert hyalo.json("describe", "wide.csv", "--encoding", "utf-16")["columns"][0]["name"] == "é"


def test_a_file_that_cannot_be_read(hyalo):
    assert "cannot read none.csv: No such file" in hyalo.error(1, "describe", "none.csv")
    assert "Is a directory" in hyalo.error(1, "describe", ".")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("descibe fruit.csv", "unknown verb 'descibe'; did you mean 'describe'?"),
        ("cv fruit.csv --target knid", "no column 'knid'; did you mean 'kind'?"),
        ("cv fruit.csv -t kind --ignore color", "did you mean 'colour'?"),
        ("cv fruit.csv -t kind -m tre", "did you mean 'tree'?"),
        ("cv fruit.csv -t kind -m tree:max_dpeth=2", "did you mean 'max_depth'?"),
        ("cv fruit.csv -t kind -m tree:max_depth=deep", "max_depth takes a whole number"),
        ("cv fruit.csv --tagret kind", "unknown flag '--tagret'; did you mean '--target'?"),
        ("cv fruit.csv --targ kind", "did you mean '--target'?"),
        ("cv fruit.csv -z", "unknown flag '-z'"),
        ("cv fruit.csv --target", "--target needs a value"),
        ("cv fruit.csv", "--target"),
        ("cv fruit.csv -t kind --folds 1", "--folds takes"),
        ("cv fruit.csv -t kind --json=yes", "--json takes no value"),
        ("describe fruit.csv --proba", "describe does not take --proba"),
        ("describe fruit.csv --threads 0", "--threads takes a whole number from 1"),
        ("describe", "an argument is missing; the usage is: hyalo describe DATA"),
        ("show a b", "too many arguments"),
        ("fit fruit.csv -t kind", "with -o"),
        ("fit fruit.csv -t kind -o ./fruit.csv", "would replace an input file"),
        ("fit fruit.csv -t kind -o a --predictions a", "name the same file"),
        ("fit fruit.csv -t kind -o - --predictions -", "name the same file"),
        ("predict fruit.json fruit.csv --keep wieght", "did you mean 'weight'?"),
        ("explain fruit.json fruit.csv --row 11", "10"),
        ("dataset friut", "did you mean 'fruit'?"),
        ("help trees", "did you mean 'tree'?"),
    ],
)
def test_bad_usage(hyalo, line, message):
    assert message in hyalo.error(2, *line.split())


def test_new_rows_that_do_not_suit_the_model(hyalo):
    words = ["predict", "fruit.json", "-"]
    assert "'colour'" in hyalo.error(1, *words, input="weight,color\n1,2\n")
    message = hyalo.error(1, *words, input="weight,colour\n1,2\nheavy,3\n")
    assert "standard input, line 3, column 'weight': 'heavy' is not a number" in message


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.99])
def test_a_cut_off_model(hyalo, tmp_path, share):
    text = (tmp_path / "fruit.json").read_text()
    (tmp_path / "cut.json").write_text(text[: int(share * len(text))])
    assert "cut.json" in hyalo.error(1, "predict", "cut.json", "fruit.csv")


@pytest.mark.parametrize(
    "edit",
    [
        lambda model: model.update(version=999),
        lambda model: model.pop("schema"),
        lambda model: model["schema"]["columns"].pop(),
        lambda model: model["schema"]["target"]["labels"].pop(),
    ],
    ids=["version", "schema", "column", "label"],
)
def test_an_edited_model(hyalo, tmp_path, edit):
    model = json.loads((tmp_path / "fruit.json").read_text())
    edit(model)
    (tmp_path / "edited.json").write_text(json.dumps(model))
    assert "edited.json" in hyalo.error(1, "show", "edited.json")


def test_work_beyond_the_memory_budget(hyalo):
    assert "--max-memory" in hyalo.error(1, "dataset", "blobs", "-n", "1e6", "--max-memory", "1M")


def test_messages_hold_no_control_characters(hyalo):
    assert "\\x1b[2J" in hyalo.error(2, "cv", "fruit.csv", "--target", "\x1b[2J")
    assert "\x1b" not in hyalo.error(1, "dataset", "fruit", "-o", "\x1b/out.csv")
