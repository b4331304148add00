"""What --plot draws, read back from the SVG."""

import json
import re
import shlex
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest

SVG = "{http://www.w3.org/2000/svg}"


class Figure:
    """One figure of a sheet, whose pixels can be turned back into values by its own ticks."""

    def __init__(self, element):
        self.element = element
        self.texts = [text.text for text in element.iter(f"{SVG}text")]

    def find(self, name, kind):
        return [found for found in self.element.iter(SVG + name) if found.get("class") == kind]

    def _line(self, anchor, key, shift):
        ticks = [
            (float(text.get(key)) - shift, float(text.text))
            for text in self.element.iter(f"{SVG}text")
            if text.get("text-anchor") == anchor and text.get("font-size") == "11"
        ]
        return np.poly1d(np.polyfit(*zip(*ticks, strict=True), 1))

    def values(self, pixels):
        x, y = np.array(pixels, float).reshape(-1, 2).T
        return self._line("middle", "x", 0)(x), self._line("end", "y", 0.35 * 11)(y)

    def lines(self):
        paths = self.find("path", "line")
        return [self.values(re.findall(r"-?[\d.]+", path.get("d"))) for path in paths]


def figures(hyalo, *words):
    hyalo(*words, "--plot", "plot.svg")
    sheet = ElementTree.parse(hyalo.folder / "plot.svg").getroot()
    return {inner.get("aria-label"): Figure(inner) for inner in sheet.findall(f"{SVG}svg")}


def shown(hyalo, data, *words):
    hyalo("fit", data, "-o", "model.json", *words)
    return figures(hyalo, "show", "model.json")


@pytest.fixture
def orchard(hyalo):
    hyalo("dataset", "orchard", "-n", "300", "-o", "orchard.csv")
    return "orchard.csv"


def test_the_tree_has_its_boxes_on_the_fruit_table(hyalo):
    drawn = figures(hyalo, "show", "fruit.json")
    [(weight, colour)] = drawn["What tree predicts for kind"].lines()
    upright, level = abs(weight - 136) < 0.5, abs(colour - 0.435) < 0.008
    assert (upright | level).all()
    assert np.ptp(colour[upright]) > 0.8
    assert weight[level].min() > 135
    assert weight[level].max() > 170
    assert {"weight <= 136", "colour > 0.435", "red apple"} <= {*drawn["The tree for kind"].texts}


def test_the_line_between_apples_and_bananas(hyalo):
    hyalo("dataset", "fruit-binary", "-o", "two.csv")
    drawn = shown(hyalo, "two.csv", "-t", "kind", "-m", "centroid", "--no-scale")
    [(weight, colour)] = drawn["What centroid predicts for kind"].lines()
    assert (41.4 * weight + 0.31 * colour) / 41.4 == pytest.approx(5684.33749 / 41.4, abs=0.05)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("table", ["fruit", "fruit-binary"])
def test_the_rings_are_the_support_vectors(hyalo, table, kernel):
    hyalo("dataset", table, "-o", "data.csv")
    drawn = shown(hyalo, "data.csv", "-t", "kind", "-m", f"svm:kernel={kernel},C=100", "--sketch")
    [rings] = drawn["What svm predicts for kind"].find("g", "rings")
    assert len(rings) == hyalo.json("show", "model.json")["n_support"]


def test_the_margin_is_where_the_score_is_one(hyalo):
    hyalo("dataset", "fruit-binary", "-o", "two.csv")
    drawn = shown(hyalo, "two.csv", "-t", "kind", "-m", "svm:kernel=linear,C=100")
    model = hyalo.json("show", "model.json")
    slopes = model["coefficients"]["banana"]
    for (weight, colour), size in zip(
        drawn["What svm predicts for kind"].lines(), (0, 1), strict=True
    ):
        scores = (
            model["intercept"]["banana"] + slopes["weight"] * weight + slopes["colour"] * colour
        )
        assert abs(scores) == pytest.approx(size, abs=0.01)


def test_only_the_fit_draws_its_rows_and_a_curve_survives_a_logarithm(hyalo):
    words = "fruit.csv", "-t", "kind", "-m", "tree"
    fitting = figures(hyalo, "fit", *words, "-o", "model.json")["What tree predicts for kind"]
    showing = shown(hyalo, *words)["What tree predicts for kind"]
    assert [b"row 1:" in ElementTree.tostring(f.element) for f in (fitting, showing)] == [1, 0]
    assert "sketch" not in json.loads((hyalo.folder / "model.json").read_text())
    (hyalo.folder / "log.csv").write_text(
        "x,y\n" + "".join(f"{x * x},{x / 7}\n" for x in range(1, 30))
    )
    drawn = shown(hyalo, "log.csv", "-t", "y", "-m", "linear", "--step", "map:function=log")
    assert "What linear predicts for y" in drawn


def test_the_roc_curve_has_the_reported_area(hyalo, public_tables):
    words = "cv", str(public_tables / "titanic.csv"), "-t", "Survived", "-m", "logistic"
    drawn = figures(hyalo, *words)
    (x, y), _ = drawn["ROC curve of logistic, for 1"].lines()
    assert np.trapezoid(y, x) == pytest.approx(hyalo.json(*words)["results"][0]["auc"], abs=0.002)
    assert {"The models compared", "Confusion of logistic", "Calibration of logistic"} <= {*drawn}


def test_the_steps_of_a_tree_lead_to_its_probability(hyalo, orchard):
    hyalo("fit", orchard, "-t", "kind", "-m", "tree", "-o", "model.json")
    for case in hyalo.json("explain", "model.json", orchard)["explanations"]:
        total = case["start"] + sum(reason["change"] for reason in case["reasons"])
        assert total == pytest.approx(case["probability"])


@pytest.mark.parametrize("model", ["tree", "bayes", "logistic", "linear_svm", "svm", "knn", "mlp"])
def test_every_model_draws_its_reasons(hyalo, orchard, model):
    hyalo("fit", orchard, "-t", "kind", "-m", model, "-o", "model.json")
    assert len(figures(hyalo, "explain", "model.json", orchard, "--row", "2")) == 2


def test_coefficients_have_their_intervals(hyalo):
    drawn = shown(hyalo, "fruit.csv", "-t", "weight", "-m", "linear")
    tips = [tip.text for tip in drawn["The coefficients for weight"].element.iter(f"{SVG}title")]
    term = next(
        row for row in hyalo.json("show", "model.json")["inference"] if row["term"] == "colour"
    )
    numbers = next(re.findall(r"-?[\d.]+", tip) for tip in tips if tip.startswith("colour"))
    assert [float(n) for n in numbers] == pytest.approx(
        [term["estimate"], term["low"], term["high"]], rel=0.01
    )


def test_histograms_count_every_row(hyalo, orchard):
    drawn = figures(hyalo, "describe", orchard, "--color", "kind")
    for column in hyalo.json("describe", orchard)["columns"]:
        if column["type"] == "number" and column["name"] in drawn:
            tips = [tip.text for tip in drawn[column["name"]].element.iter(f"{SVG}title")]
            assert (
                sum(int(re.search(r": (\d+)", tip)[1]) for tip in tips) == 300 - column["missing"]
            )
    assert {"kind", "weight", "How the numbers go together"} <= {*drawn}


def test_a_target_is_drawn_as_the_rate_of_its_rare_class(hyalo):
    rows = "".join(
        f"{k % 3},{'yes' if k // 3 % 50 < 1 + 2 * (k % 3) else 'no'}\n" for k in range(1500)
    )
    (hyalo.folder / "rare.csv").write_text("calls,left\n" + rows)
    figure = figures(hyalo, "describe", "rare.csv", "-t", "left")["calls"]
    assert "share of yes" in figure.texts
    assert {"0, 0.02", "1, 0.06", "2, 0.1"} <= {
        tip.text for tip in figure.element.iter(f"{SVG}title")
    }


def test_a_dendrogram_names_few_rows_and_condenses_many(hyalo, public_tables):
    states = str(public_tables / "USArrests.csv")
    drawn = figures(hyalo, "cluster", states, "--label", "rownames", "--save", "tree.json")
    assert {"Alabama", "Wyoming", "the cut"} <= {*drawn["The hierarchy of clusters"].texts}
    assert (
        "row 50" in figures(hyalo, "cut", "tree.json", "-k", "4")["The hierarchy of clusters"].texts
    )
    hyalo("dataset", "blobs", "-n", "900", "-o", "blobs.csv")
    texts = figures(hyalo, "cluster", "blobs.csv", "-t", "blob")["The hierarchy of clusters"].texts
    assert (
        sum(
            int(text.split()[0]) if text.endswith(" rows") else text.startswith("row ")
            for text in texts
        )
        == 900
    )


def test_a_million_points_give_a_small_file(hyalo):
    hyalo("dataset", "blobs", "-n", "1000000", "-o", "blobs.csv")
    drawn = figures(
        hyalo, "embed", "blobs.csv", "--ignore", "blob", "--color", "blob", "-o", "/dev/null"
    )
    assert (
        "A random 1,500 of the 1,000,000 rows are drawn."
        in drawn["The rows as pca maps them"].texts
    )
    assert "blob:" in drawn["The rows as pca maps them"].texts
    assert (hyalo.folder / "plot.svg").stat().st_size < 250_000


def test_colour_does_not_change_the_fit(hyalo):
    coloured = hyalo("embed", "fruit.csv", "--color", "kind", "--plot", "plot.svg")
    assert coloured.stdout == hyalo("embed", "fruit.csv").stdout
    assert "also shapes it" in coloured.stderr


def test_a_model_with_nothing_to_draw_says_so(hyalo, orchard):
    [card] = shown(hyalo, orchard, "-t", "kind", "-m", "knn").values()
    assert card.texts[0] == "There is nothing to draw"


def test_a_picture_never_replaces_another_file(hyalo):
    assert "replace an input" in hyalo.error(2, "show", "fruit.json", "--plot", "fruit.json")
    assert "same file" in hyalo.error(2, "embed", "fruit.csv", "-o", "a.svg", "--plot", "a.svg")
    assert "same file" in hyalo.error(2, "embed", "fruit.csv", "--plot", "-")
    assert ".svg" in hyalo.error(2, "show", "fruit.json", "--plot", "tree.png")
    assert "replace an input" in hyalo.error(2, "report", "fruit.csv", "-o", "fruit.csv")
    assert "-o" in hyalo.error(2, "report", "fruit.csv")
    assert hyalo("show", "fruit.json", "--plot", "-").stdout.startswith("<svg")


@pytest.mark.parametrize("target", [[], ["--target", "it's \x1b$(kind)", "--folds", "3"]])
def test_the_commands_of_a_report_run_and_repeat_it(hyalo, target):
    rows = (hyalo.folder / "fruit.csv").read_text().replace(",", ";").replace(".", ",")
    (hyalo.folder / "my data.csv").write_text(
        "A title\n" + rows.replace("kind", "it's \x1b$(kind)")
    )
    path = str(hyalo.folder / "my data.csv")
    words = "report", path, "--skip", "1", "--header", "--seed", "5", *target, "-o", "first.html"
    assert hyalo(*words).stdout == ""
    found = hyalo.json(*words)
    assert str(hyalo.folder) not in (hyalo.folder / "first.html").read_text()
    prelude = f'hyalo() {{ {shlex.quote(str(hyalo.command))} "$@"; }}; '
    for line in found["commands"]:
        subprocess.run(
            ["bash", "-c", prelude + line], cwd=hyalo.folder, check=True, capture_output=True
        )
    again = subprocess.check_output(
        ["bash", "-c", f"{prelude}{found['commands'][0]} --json"], cwd=hyalo.folder
    )
    assert json.loads(again)["findings"] == found["findings"]
