"""Every kind of array and frame gives the same table."""

import datetime
import decimal
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

import hyalo
from hyalo._convert import to_handle

pytestmark = pytest.mark.filterwarnings("ignore::hyalo.Note")

VALUES = np.arange(24).reshape(8, 3) % 7


def columns_of(data):
    columns = hyalo.Table(to_handle(data)).to_dict()
    return {
        name: [None if cell != cell else cell for cell in values]
        for name, values in columns.items()
    }


def unaligned(array):
    return np.frombuffer(b"\0" + array.astype(float).tobytes(), float, offset=1).reshape(
        array.shape
    )


@pytest.mark.parametrize(
    "make",
    [
        *(
            lambda a, dtype=dtype: a.astype(dtype)
            for dtype in ("u1", "i2", "i8", "f2", "f4", ">f8", "g", "O", "U3")
        ),
        lambda a: np.asfortranarray(a, float),
        lambda a: a[::-1, ::-1].astype(float)[::-1, ::-1],
        lambda a: a.repeat(2, axis=0).repeat(3, axis=1).astype(float)[::2, ::3],
        unaligned,
        np.ndarray.tolist,
        pd.DataFrame,
    ],
)
def test_arrays_of_any_dtype_and_stride(make):
    assert list(columns_of(make(VALUES)).values()) == VALUES.T.tolist()


def test_masked_cells_are_missing():
    assert columns_of(np.ma.masked_equal([[1], [9]], 9)) == {"c1": [1, None]}


def test_float64_is_not_copied():
    X, y = np.random.default_rng(0).normal(size=(2000, 200)), np.arange(2000) % 2
    hyalo.DecisionTreeClassifier(max_depth=1).fit(X[:10], y[:10])
    tracemalloc.start()
    hyalo.DecisionTreeClassifier(max_depth=1).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 8


MIXED = {
    "number": [1.5, None, -3.0, 4.0],
    "whole": [1, 2, None, 4],
    "flag": [True, False, None, True],
    "word": ["a", None, "a string longer than twelve bytes, ü", "NA"],
    "day": [
        datetime.date(1970, 1, 2),
        None,
        datetime.date(2020, 2, 29),
        datetime.date(1969, 12, 31),
    ],
    "money": [decimal.Decimal("1.25"), None, decimal.Decimal("-0.10"), decimal.Decimal("7.00")],
}
EXPECTED = MIXED | {
    "day": [day and np.datetime64(day, "us") for day in MIXED["day"]],
    "money": [1.25, None, -0.1, 7],
}


def pandas_frame():
    return pd.DataFrame(MIXED).astype({"day": "datetime64[ns]"})


@pytest.mark.parametrize(
    "make",
    [
        pandas_frame,
        lambda: pandas_frame().astype({"word": object}),
        lambda: pandas_frame().astype({"word": "category"}),
        lambda: pandas_frame().convert_dtypes(),
        lambda: pandas_frame().convert_dtypes(dtype_backend="pyarrow"),
        lambda: pl.DataFrame(MIXED),
        lambda: pl.DataFrame(MIXED).cast(
            {"word": pl.Categorical, "number": pl.Float32, "day": pl.Datetime}
        ),
        lambda: pa.table(MIXED),
        lambda: pa.concat_tables(
            [pa.table(MIXED).slice(0, 1), pa.table(MIXED).slice(1, 0), pa.table(MIXED).slice(1)]
        ),
        lambda: pa.table(
            MIXED
            | {
                "word": pa.array(MIXED["word"]).dictionary_encode(),
                "number": pa.array(MIXED["number"]).cast(pa.float16()),
            }
        ),
        lambda: pa.record_batch(MIXED | {"word": pa.array(MIXED["word"], pa.large_string())}),
    ],
)
def test_frames_keep_strings_and_nulls(make):
    assert columns_of(make()) == EXPECTED


def test_pandas_without_pyarrow():
    script = """if True:
        import sys
        sys.modules["pyarrow"] = None
        import pandas, hyalo
        frame = pandas.DataFrame({"a": ["x", None, "z", "x"], "y": [0, 1, 2, 0]})
        print(hyalo.fit(frame, "y", "tree:prune=none", task="classification").predict(frame))
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[0 1 2 0]\n"


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_names_are_kept_and_checked(frame):
    columns = {"size": [1.0, 2, 3, 4], "kind": ["a", "b", "a", "b"]}
    tree = hyalo.DecisionTreeClassifier().fit(frame(columns), [0, 1, 0, 1])
    assert list(tree.feature_names_in_) == ["size", "kind"]
    assert list(tree.feature_importances_) == [0, 1]
    assert "kind = a" in str(tree.show())
    with pytest.raises(ValueError, match="feature names should match"):
        tree.predict(frame({"size": [1.0], "type": ["a"]}))
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        assert list(tree.predict([[1.0, "b"]])) == [1]


def test_sparse_duplicates_are_summed_and_the_input_is_left_alone():
    matrix = scipy.sparse.csr_array(([1.0, 2.0, 1.0], [1, 1, 0], [0, 2, 3]), shape=(2, 2))
    tree = hyalo.DecisionTreeRegressor().fit(matrix[:, [1]], [5, 0])
    assert tree.show()["nodes"][1]["at_most"] == 1.5
    hyalo.DecisionTreeRegressor().fit(matrix, [5, 0])
    assert matrix.nnz == 3


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pa.table({"a": [[1], [2]]}), "neither numbers nor strings"),
        (pa.table({"a": ["x\0y", "z"]}), "NUL"),
        (pd.DataFrame({"a": ["x\0y", "z"]}), "null"),
        (pd.DataFrame([[1, 2], [3, 4]], columns=["a", "a"]), "'a'"),
        (np.array([[1.0], [np.inf]]), "row 2, column 'c1': 'inf' is infinite"),
        (scipy.sparse.csr_array([[1.0], [np.nan]]), "row 2, column 1"),
        (np.zeros((2, 1, 1)), "dim"),
    ],
)
def test_bad_input_is_a_value_error(data, message):
    with pytest.raises(ValueError, match=message):
        hyalo.DecisionTreeClassifier().fit(data, [0, 1])


def test_a_corrupt_sparse_matrix_is_refused():
    matrix = scipy.sparse.csr_array(np.eye(2))
    assert matrix.has_canonical_format
    matrix.indices[1] = 10**6
    with pytest.raises(ValueError, match="sparse indices"):
        hyalo.DecisionTreeClassifier().fit(matrix, [0, 1])


@pytest.mark.parametrize(
    "labels", [[True, False], ["b:1", "a,+2"], [10, 9], ["10", "9"], [2.0, -1.0]]
)
def test_labels_come_back_as_they_were(labels):
    tree = hyalo.DecisionTreeClassifier(class_weight={labels[0]: 2}).fit([[0], [1]], labels)
    assert tree.predict([[0], [1]]).tolist() == labels
    assert tree.classes_[tree.predict_proba([[0], [1]]).argmax(axis=1)].tolist() == labels
