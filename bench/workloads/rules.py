"""Rule lists and model trees."""

from typing import Any

import numpy as np

from harness import THREADS, Answer, Trial, Workload
from inputs import WARM_UP_ROWS, public_table


def rules(trial: Trial) -> Answer:
    import pandas

    names = [f"c{j}" for j in range(15)]
    training, test = (
        pandas.read_csv(public_table(name), names=names, skipinitialspace=True, comment="|")
        for name in ("adult.data", "adult.test")
    )
    training = training[: WARM_UP_ROWS if trial.warm_up else None]
    rich, truth = (table.pop("c14").str.startswith(">").astype(int) for table in (training, test))
    model: Any
    if trial.side == "hyalo":
        import hyalo

        model = hyalo.RuleClassifier()
    else:
        import wittgenstein

        model = wittgenstein.RIPPER(random_state=0)
    with trial.timed():
        model.fit(training, rich, **({} if trial.side == "hyalo" else {"pos_class": 1}))
    return {"error": float(np.mean(np.asarray(model.predict(test), int) != truth))}


def linear_tree() -> Any:
    """It checks its input by a method that scikit-learn has since renamed."""
    from sklearn.base import BaseEstimator
    from sklearn.linear_model import LinearRegression
    from sklearn.utils.validation import validate_data

    def validate(model: Any, *data: Any, force_all_finite: bool = True, **options: Any) -> Any:
        return validate_data(model, *data, ensure_all_finite=force_all_finite, **options)

    BaseEstimator._validate_data = validate
    from lineartree import LinearTreeRegressor

    return LinearTreeRegressor(LinearRegression(), n_jobs=THREADS)


def model_tree(trial: Trial) -> Answer:
    import pandas

    table = pandas.read_csv(public_table("california_housing.csv")).sample(frac=1, random_state=0)
    value = table.pop("median_house_value").to_numpy()
    rows = WARM_UP_ROWS if trial.warm_up else 4 * len(table) // 5
    if trial.side == "hyalo":
        import hyalo

        model = hyalo.ModelTreeRegressor()
    else:
        model = linear_tree()
        table = pandas.get_dummies(table, drop_first=True, dtype=float)
        table = table.fillna(table[:rows].mean()).to_numpy()
    with trial.timed():
        model.fit(table[:rows], value[:rows])
    return {"rmse": float(np.sqrt(np.mean((model.predict(table[rows:]) - value[rows:]) ** 2)))}


WORKLOADS = [
    Workload(
        "rules",
        "a rule list for adult, with no more test errors",
        rules,
        {"wittgenstein": 10},
        {},
        no_higher={"error": 0},
    ),
    Workload(
        "model-tree",
        "four fifths of California housing, with no higher error on the rest",
        model_tree,
        {"linear-tree": 10},
        {},
        no_higher={"rmse": 0},
    ),
]
