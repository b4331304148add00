"""Poisson, Gamma and Tweedie regression, against scikit-learn and the textbook's formulas."""

import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model, metrics
from sklearn.utils.estimator_checks import parametrize_with_checks

import hyalo

pytestmark = pytest.mark.filterwarnings("ignore::hyalo.Note")


def sample(power, rows=400):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, 3)) * [1, 5, 0.2] + [0, 100, 3]
    mean = np.exp((X - [0, 100, 3]) @ [0.5, -0.06, 1] + 0.4)
    y = random.gamma(3, mean / 3) if power >= 2 else random.poisson(mean).astype(float)
    return X, y, random.uniform(0.5, 2, rows)


def oracle(X, y, weights, power):
    """The coefficients, and their errors from the expected information."""
    peer = linear_model.TweedieRegressor(power=power, alpha=0, solver="newton-cholesky", tol=1e-12)
    mean = peer.fit(X, y, weights).predict(X)
    design = np.column_stack([np.ones(len(y)), X])
    information = design.T @ (design * (weights * mean ** (2 - power))[:, None])
    pearson = np.sum(weights * (y - mean) ** 2 / mean**power) / (len(y) - design.shape[1])
    variances = np.diag(np.linalg.inv(information)) * (1 if power == 1 else pearson)
    return [peer.intercept_, *peer.coef_], np.sqrt(variances)


def inferred(model, key):
    return [term[key] for term in model.show()["inference"]]


@pytest.mark.parametrize("power", [1, 1.5, 2, 3])
def test_coefficients_and_standard_errors(power):
    X, y, weights = sample(power)
    model = hyalo.TweedieRegressor(power=power, alpha=0, tol=1e-12).fit(X, y, weights)
    estimates, errors = oracle(X, y, weights, power)
    assert inferred(model, "estimate") == pytest.approx(estimates, rel=1e-5)
    assert inferred(model, "standard_error") == pytest.approx(errors, rel=1e-5)
    deviance = metrics.mean_tweedie_deviance(
        y, model.predict(X), sample_weight=weights, power=power
    )
    assert model.show()["deviance"] == pytest.approx(deviance * weights.sum())


@pytest.mark.parametrize("name", ["PoissonRegressor", "GammaRegressor"])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_the_default_penalty_is_scikit_learns(name, fit_intercept):
    X, y, weights = sample(2)
    own = getattr(hyalo, name)(fit_intercept=fit_intercept).fit(X, y, weights)
    peer = getattr(linear_model, name)(
        fit_intercept=fit_intercept, solver="newton-cholesky", tol=1e-12
    ).fit(X, y, weights)
    assert own.coef_ == pytest.approx(peer.coef_, rel=1e-5)
    assert own.score(X, y) == pytest.approx(peer.score(X, y), abs=1e-6)


@parametrize_with_checks([hyalo.PoissonRegressor(), hyalo.GammaRegressor()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("power", [1, 1.5, 2])
def test_an_exposure_is_an_offset(power):
    X, y, years = sample(power)
    frame = pd.DataFrame(X, columns=list("abc")).assign(y=y, years=years)
    model = hyalo.fit(frame, "y", f"linear:loss=tweedie,power={power}", exposure="years")
    mean = model.predict(frame)
    design = np.column_stack([np.ones(len(y)), X])
    assert mean == pytest.approx(years * np.exp(design @ inferred(model, "estimate")))
    assert design.T @ ((y - mean) * mean ** (1 - power)) == pytest.approx(0, abs=1e-4)
    scores = model.score(frame)
    assert scores["deviance"] == pytest.approx(metrics.mean_tweedie_deviance(y, mean, power=power))
    assert scores["baseline"]["deviance"] == pytest.approx(
        metrics.mean_tweedie_deviance(y, years * y.sum() / years.sum(), power=power)
    )


def test_claims_in_singapore(public_data):
    frame = pd.read_csv(public_data / "tables" / "singapore_auto.csv")
    columns = ["Female", "NCD", "AgeCat", "VAgeCat"]
    kept = frame[[*columns, "Clm_Count", "Exp_weights"]]
    model = hyalo.fit(kept, "Clm_Count", "linear", exposure="Exp_weights")
    years = frame.Exp_weights.to_numpy()
    estimates, errors = oracle(frame[columns].to_numpy(), frame.Clm_Count / years, years, 1)
    assert inferred(model, "estimate") == pytest.approx(estimates, rel=1e-6)
    assert inferred(model, "standard_error") == pytest.approx(errors, rel=1e-6)


def test_bad_input_names_its_cause():
    frame = pd.DataFrame({"x": range(30), "y": [0, 1, 5] * 10, "years": 1.5})
    for changed, spec, words in (
        (frame.assign(y=frame.y - 1), "linear:loss=poisson", "row 1.*negative"),
        (frame, "linear:loss=gamma", "row 1.*gamma"),
        (frame, "linear:loss=tweedie,power=0.5", "between 0 and 1"),
        (frame.assign(years=0.0), "linear", "not an exposure"),
        (frame, "logistic", "is for a regression"),
    ):
        with pytest.raises(ValueError, match=words):
            hyalo.fit(changed, "y", spec, exposure="years")
    model = hyalo.fit(frame, "y", "linear", exposure="years")
    with pytest.raises(ValueError, match="years"):
        model.predict(frame[["x"]])
    with pytest.raises(ValueError, match="not an exposure"):
        model.predict(frame.assign(years=np.nan))


@pytest.mark.parametrize("power", [1, 1.5])
@pytest.mark.parametrize(
    ("count", "alpha", "converges"), [(0, 0, False), (1, 0, True), (0, 1e-3, True)]
)
def test_a_group_of_zeros_has_no_finite_coefficient(recwarn, power, count, alpha, converges):
    X, y, _ = sample(power)
    group = np.arange(len(y)) < 30
    y[group] = [count] + [0] * 29
    hyalo.TweedieRegressor(power=power, alpha=alpha).fit(np.column_stack([X, group]), y)
    assert ["grow for ever" in str(own.message) for own in recwarn] == [True] * (not converges)
