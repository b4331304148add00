"""Packed files, other formats and dates, from reading to prediction."""

import gzip
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.io.arff
import scipy.sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

import hyalo

pytestmark = pytest.mark.filterwarnings("ignore::hyalo.Note")


def test_gzip_whole_joined_cut_off_and_too_large(tmp_path):
    path = tmp_path / "a.gz"
    packed = gzip.compress(b"a,b\n1,2\n") + gzip.compress(b"3,4\n")
    path.write_bytes(packed)
    assert list(hyalo.read(path)["b"]) == [2, 4]
    bomb = gzip.compress(b"1" * 2**24) * 40
    for content, message in [
        (packed[:-5], "cut off"),
        (packed[:-6] + b"xxxxxx", "damaged"),
        (bomb, "more than the limit"),
    ]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=message):
            hyalo.read(path)


@pytest.mark.parametrize("name", ["iris", "labor", "weather.numeric", "cpu.with.vendor"])
def test_arff_agrees_with_scipy(public_data, name):
    path = public_data / f"formats/{name}.arff"
    expected, table = scipy.io.arff.loadarff(path)[0], hyalo.read(path)
    for own, theirs in zip(table.columns, expected.dtype.names, strict=True):
        if expected[theirs].dtype.kind == "S":
            assert [cell or "?" for cell in table[own]] == [v.decode() for v in expected[theirs]]
        else:
            np.testing.assert_array_equal(table[own], expected[theirs])


def test_libsvm_agrees_with_scikit_learn(public_data):
    x, y = load_svmlight_file(public_data / "formats/heart_scale")
    columns = list(hyalo.read(public_data / "formats/heart_scale").to_dict().values())
    np.testing.assert_array_equal(np.column_stack(columns), np.column_stack([y, x.toarray()]))
    model = hyalo.fit(public_data / "formats/agaricus.txt.train", model="tree")
    assert model.score(public_data / "formats/agaricus.txt.test")["accuracy"] == 1


@pytest.mark.parametrize("width", [6, 6000])
@pytest.mark.parametrize("form", ["libsvm", "arff"])
def test_a_sparse_test_file_need_not_reach_the_last_column(tmp_path, width, form):
    def save(name, x):
        y = (x[:, 1] > 0).astype(int)
        if form == "libsvm":
            dump_svmlight_file(scipy.sparse.csr_matrix(x), y, str(tmp_path / name))
            return y
        lines = ["@relation r", *(f"@attribute w{j} numeric" for j in range(width))]
        lines += ["@attribute y {0,1}", "@data"]
        for row in np.column_stack([x, y]):
            lines.append("{" + ",".join(f"{j} {row[j]:g}" for j in np.flatnonzero(row)) + "}")
        (tmp_path / name).write_text("\n".join(lines))
        return y

    x = np.zeros((40, width))
    x[::2, 1] = x[::3, 0] = x[::5, -1] = 1
    save("train", x)
    x[:, [0, -1]] = 0
    y = save("test", x)
    model = hyalo.fit(tmp_path / "train", model="logistic")
    assert [int(label) for label in model.predict(tmp_path / "test")] == list(y)


def test_a_model_takes_a_file_in_another_dialect(tmp_path):
    train, test = tmp_path / "train.csv", tmp_path / "test.csv"
    rows = [f"{1000 + i}.5,{'Red' if i % 2 else 'Blue'},{i % 2 * 100 + i}" for i in range(30)]
    train.write_text("\n".join(["net_size,colour,y", *rows]))
    test.write_text(
        "New rows\nseen;COLOUR;Net Size\n01/02/2024;red;1.001,5\n02/02/2024;BLUE.;1.002,5\n"
        "03/02/2024;Green;1.002,5\n"
    )
    with pytest.warns(hyalo.Note, match="1 row with a level not seen.*Green"):
        predicted = hyalo.fit(train, "y", "linear").predict(test)
    np.testing.assert_allclose(predicted[:2], [101, 2])


def test_the_census_test_file_scores_as_it_is(public_data):
    model = hyalo.fit(public_data / "tables/adult.data", "last", "tree:max_depth=8,prune=none")
    report = model.score(public_data / "tables/adult.test")
    assert report["rows"] == 16281
    assert report["accuracy"] > 0.85


def test_dates_print_as_dates_and_mean_the_same_from_every_source(tmp_path):
    days = [date(2024, 1, day) for day in range(1, 29)]
    y = ["late" if day.day > 14 else "early" for day in days]
    path = tmp_path / "days.csv"
    path.write_text(
        "day,y\n" + "".join(f"{d:%d.%m.%Y},{v}\n" for d, v in zip(days, y, strict=True))
    )
    model = hyalo.fit(path, "y", "tree")
    model.save(tmp_path / "model.json")
    model = hyalo.load(tmp_path / "model.json")
    assert "day <= 2024-01-14" in repr(model)
    assert model.explain(path, row=3)["explanations"][0]["reasons"][0]["value"] == "2024-01-03"
    assert hyalo.describe(path)["columns"][0]["max"] == "2024-01-28"
    assert (
        "(-inf, 2024-01-14" in hyalo.fit(path, "y", "discretize:n_bins=2").transform(path)["day"][0]
    )
    zoned = [datetime(2024, 1, day.day, tzinfo=UTC) for day in days]
    for data in [
        {"day": days},
        {"day": zoned},
        {"day": [str(day) for day in days]},
        pd.DataFrame({"day": pd.to_datetime(days)}),
        pd.DataFrame({"day": zoned}),
        pl.DataFrame({"day": days}),
        pl.DataFrame({"day": zoned}).cast(pl.Datetime("ns", "UTC")),
    ]:
        assert list(model.predict(data)) == y
    hyalo.read(path).write(path)
    assert path.read_text().startswith("day,y\n2024-01-01,early\n")
