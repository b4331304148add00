"""Every released model file opens whole, and gives what it gave."""

import io
import json
import os
from pathlib import Path

import pandas as pd
import pytest

import hyalo as package

HERE = Path(__file__).parent
MODELS = sorted((HERE / "models").glob("*/*.json"))
NUMBERS = "--ignore Remark,Kind,Shop,Day,Price"

# For those methods whose defaults on Kind would not do, or would leave out a part of the file.
RECIPES = {
    "tree": "-t Kind --ignore Remark -m tree:max_depth=2/3",
    "linear": "-t Price --ignore Remark -m linear",
    "model_tree": "-t Price --ignore Remark -m model_tree"
    ":min_samples_leaf=12,prune=none,max_leaf_nodes=2",
    "bayes": "-t Kind -m bayes",
    "bayes_table": "-t Kind --ignore Remark,Price,Day -m bayes_table --step discretize",
    "logistic": "-t Kind --ignore Remark,Shop,Day,Price -m logistic",
    "svm": "-t Kind --ignore Remark -m svm:probability=true",
    "mlp": "-t Kind --ignore Remark -m mlp:hidden_layer_sizes=4+3,max_iter=20",
    "words": "--ignore Kind,Shop,Day,Price,Size,Mass"
    " -m words:ngrams=2,tfidf=true,negation=true,min_df=9",
    "pool": "--ignore Remark -m pool:max_levels=2,min_rows=16",
    "map": f"{NUMBERS} -m map:function=log",
    "select": "-t Kind --ignore Remark -m select:k=2",
    "hclust": f"{NUMBERS} -m hclust:n_clusters=3",
    "kmeans": f"{NUMBERS} -m kmeans:n_clusters=3",
    "cca": f"{NUMBERS} -m cca:with=Mass,n_components=1",
    **{
        name: f"{NUMBERS} -m {name}"
        for name in ("pca", "kernel_pca", "mds", "isomap", "lle", "poly")
    },
}


def outputs(hyalo, model):
    document = json.loads(model.read_text())
    kinds = {each["method"]: each["kind"] for each in hyalo.json("help")["methods"]}
    kind = kinds.get(document["model"]["method"], "written rules")
    words = ["transform"] if kind in ("step", "embedding") else ["predict"]
    if "classification" in kind and document["schema"]["target"]["task"] == "classification":
        words.append("--scores" if model.stem in ("centroid", "linear_svm") else "--proba")
    return hyalo(*words, model, HERE / "new.csv").stdout


def assert_holds(found, original):
    """A later release may add keys."""
    if isinstance(original, dict):
        for key in original.keys() - {"checksum", "written_by", "version"}:
            assert_holds(found[key], original[key])
    elif isinstance(original, list):
        for pair in zip(found, original, strict=True):
            assert_holds(*pair)
    else:
        assert found == original


@pytest.mark.parametrize("model", MODELS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_released_model_opens_whole(hyalo, model):
    found, wanted = (
        pd.read_csv(io.StringIO(outputs(hyalo, model))),
        pd.read_csv(model.with_suffix(".csv")),
    )
    pd.testing.assert_frame_equal(found, wanted, rtol=1e-9, atol=1e-12)
    package.load(model).save(hyalo.folder / "again.json")
    assert_holds(
        json.loads((hyalo.folder / "again.json").read_text()), json.loads(model.read_text())
    )
    assert "Model: " in hyalo("show", model, "--plot", "model.svg").stdout


def test_every_method_has_a_model(hyalo):
    methods = {method["method"] for method in hyalo.json("help")["methods"]}
    lacking = methods - {model.stem for model in MODELS}
    for method in lacking.copy() if os.environ.get("HYALO_RECORD") else []:
        model = HERE / "models" / package.__version__ / f"{method}.json"
        model.parent.mkdir(exist_ok=True)
        recipe = RECIPES.get(method, f"-t Kind --ignore Remark -m {method}")
        hyalo("fit", HERE / "train.csv", *recipe.split(), "-o", model)
        model.with_suffix(".csv").write_text(outputs(hyalo, model))
        lacking.remove(method)
    assert not lacking, "see README.md"
