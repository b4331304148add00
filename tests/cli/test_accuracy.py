"""The default tree on public data, with no option but the target."""

import pytest


@pytest.mark.parametrize(
    ("name", "target", "metric", "goal"),
    [
        ("penguins.csv", "species", "accuracy", 0.95),
        ("titanic.csv", "Survived", "accuracy", 0.80),
        ("house-votes-84.data", "Class", "accuracy", 0.94),
        ("letter-recognition.data", "1", "accuracy", 0.87),
        ("diamonds.csv", "price", "r2", 0.97),
        ("auto-mpg.csv", "mpg", "r2", 0.78),
    ],
)
def test_cross_validated_score(hyalo, public_tables, name, target, metric, goal):
    report = hyalo.json("cv", public_tables / name, "--target", target, "--model", "tree")
    assert round(report["results"][0][metric], 2) >= goal


def test_error_on_adult_is_at_most_that_published_for_c45(hyalo, public_tables):
    lines = (public_tables / "adult.test").read_text().splitlines()[1:]
    test = "\n".join(line.removesuffix(".") for line in lines)
    hyalo("fit", public_tables / "adult.data", "-t", "last", "-m", "tree", "-o", "adult.json")
    report = hyalo.json("score", "adult.json", "-", input=test)
    assert report["rows"] == 16281
    assert 1 - report["accuracy"] <= 0.1554
