"""Effect curves recover what synthetic tables were made from, for any kind of model."""

import numpy as np
import pandas as pd
import pytest

import hyalo

pytestmark = pytest.mark.filterwarnings("ignore::hyalo.Note")


@pytest.mark.parametrize("model", ["boost", "forest:max_features=all", "svm", "mlp", "additive"])
def test_correlated_columns_get_their_own_effects(model):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"a": random.uniform(-2, 2, 3000), "shop": random.choice(["p", "q"], 3000)}
    )
    frame["b"] = frame.a + random.uniform(-1, 1, 3000)
    frame["y"] = frame.a**2 - frame.b + (frame.shop == "q") + random.normal(0, 0.2, 3000)
    fitted = hyalo.fit(frame, "y", model, effects=True)
    for report in fitted.report, fitted.score(frame, effects=True):
        effects = {effect["column"]: effect for effect in report["effects"]}
        for name, curve in ("a", np.square), ("b", np.negative):
            errors = effects[name]["predictions"] - curve(effects[name]["values"])
            assert errors.std() < 0.25
        assert "falls" in effects["a"]["effect"]
        assert "then rises" in effects["a"]["effect"]
        assert "highest for “q”" in effects["shop"]["effect"]
        assert np.ptp(effects["shop"]["predictions"]) == pytest.approx(1, abs=0.15)


def test_a_classifiers_are_chances_of_the_rare_class():
    random = np.random.default_rng(1)
    x = random.normal(size=4000)
    frame = pd.DataFrame({"x": x, "y": np.where(2 * x - 2 > random.logistic(size=4000), "a", "b")})
    (effect,) = hyalo.fit(frame, "y", "logistic", effects=True).report["effects"]
    assert effect["effect"].startswith("the chance of “a” rises")
    wanted = 1 / (1 + np.exp(2 - 2 * np.array(effect["values"])))
    assert effect["predictions"] == pytest.approx(wanted, abs=0.04)


def test_effects_on_counts_are_ratios():
    random = np.random.default_rng(2)
    a = random.uniform(0, 4, 4000)
    frame = pd.DataFrame({"a": a, "b": a + random.uniform(-0.5, 0.5, 4000)})
    frame["y"] = random.poisson(np.exp(2 * frame.b - 2 * frame.a))
    for effect in hyalo.fit(frame, "y", "linear:loss=poisson", effects=True).report["effects"]:
        slopes = np.diff(np.log(effect["predictions"])) / np.diff(effect["values"])
        assert slopes == pytest.approx(2 if effect["column"] == "b" else -2, abs=0.15)


def test_curves_are_not_measured_in_gaps():
    random = np.random.default_rng(3)
    x = random.uniform(0, 1, 500) + 10 * random.integers(0, 5, 500)
    frame = pd.DataFrame({"x": x, "y": x + random.normal(size=500)})
    (effect,) = hyalo.fit(frame, "y", "linear", effects=True).report["effects"]
    assert len(effect["values"]) > 8
    assert max(np.abs(x - value).min() for value in effect["values"]) < 0.3
