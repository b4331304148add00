"""Exported code, compiled or run for real, against `predict`."""

import csv
import datetime
import json
import random
import subprocess

import pytest
from exported import (
    Job,
    check_c,
    check_c_details,
    check_details,
    check_onnx,
    check_postgres,
    check_sqlite,
)

JOBS = {
    "titanic": ("titanic.csv", "Survived"),
    "penguins": ("penguins.csv", "species"),
    "auto-mpg": ("auto-mpg.csv", "mpg"),
}
DEEP = "tree:prune=none"
CLASSIFIERS = [
    DEEP,
    "tree:multiway=true",
    "rules",
    "one_rule",
    "logistic",
    "linear_svm",
    "centroid",
    "bayes",
    "additive",
    "boost:max_iter=8",
    "forest:n_estimators=5",
]
FOR_SQL = [
    *((job, [model]) for job in ("titanic", "penguins") for model in CLASSIFIERS),
    *(
        ("auto-mpg", [model])
        for model in (
            DEEP,
            "model_tree",
            "model_tree:prune=none,min_samples_leaf=9",
            "linear",
            "linear:alpha=0.1,l1_ratio=1",
            "linear:loss=gamma",
            "additive",
            "additive:loss=poisson",
            "boost",
            "boost:loss=gamma,max_iter=9,max_leaf_nodes=256",
            "forest:n_estimators=9",
        )
    ),
    ("titanic", ["bayes_table", "--ignore", "Ticket,Cabin,Parch"]),
    ("titanic", ["bayes:numbers=bernoulli"]),
    ("titanic", ["logistic", "--no-pool"]),
    ("titanic", ["logistic", "--threshold", "0.2"]),
    ("titanic", ["bayes", "--calibrate", "--cost", "1:4"]),
    ("penguins", ["tree", "--calibrate", "--cost", "Chinstrap:30+Adelie:0.5"]),
    ("titanic", ["additive", "--threshold", "0.3"]),
    *(
        ("auto-mpg", [model, "--intervals"])
        for model in ("linear", "additive", "model_tree", "boost:max_iter=9")
    ),
    ("titanic", ["rules", "--step", "discretize:strategy=mdl"]),
    ("penguins", ["logistic:multiclass=ova"]),
    ("penguins", ["logistic:multiclass=ava", "--step", "pca:n_components=3"]),
    ("penguins", ["svm:kernel=linear,probability=true", "--step", "select:k=3"]),
    (
        "penguins",
        ["tree", "--step", "scale", "--step", "one_hot:min_frequency=60", "--step", "decorrelate"],
    ),
    (
        "auto-mpg",
        [
            "linear",
            "--step",
            "map:function=log,columns=weight,target=true",
            "--step",
            "poly:columns=model_year+cylinders",
        ],
    ),
    ("auto-mpg", [DEEP, "--step", "map:function=sqrt,target=true"]),
]
WITH_ARRAYS = [
    ("titanic", ["svm"]),
    ("titanic", ["svm", "--no-pool"]),
    ("titanic", ["mlp:hidden_layer_sizes=5,activation=logistic,max_iter=20"]),
    ("penguins", ["svm:kernel=poly,probability=true"]),
    ("penguins", ["centroid:kernel=rbf"]),
    ("penguins", ["mlp:hidden_layer_sizes=6+3,max_iter=30"]),
    ("penguins", ["kmeans:n_clusters=3", "--step", "scale"]),
    ("penguins", ["pca:n_components=3,whiten=true"]),
    ("auto-mpg", ["svm"]),
    ("auto-mpg", ["mlp:activation=tanh,max_iter=20"]),
    ("auto-mpg", ["mlp:activation=identity,hidden_layer_sizes=1+2,max_iter=20"]),
]


def label(case):
    return f"{case[0]} {' '.join(case[1])}"


def public_job(hyalo, public_tables, case):
    data, target = JOBS[case[0]]
    return Job(hyalo, str(public_tables / data), target, case[1])


@pytest.mark.parametrize("case", FOR_SQL, ids=label)
def test_every_target_predicts_the_same(hyalo, public_tables, postgres, case):
    job = public_job(hyalo, public_tables, case)
    check_c(job)
    check_sqlite(job)
    check_postgres(job, postgres)
    check_details(job, postgres)


@pytest.mark.parametrize("case", WITH_ARRAYS, ids=label)
def test_c_and_onnx_predict_the_same(hyalo, public_tables, case):
    job = public_job(hyalo, public_tables, case)
    check_c(job)
    check_onnx(job, job.flags())
    check_c_details(job, job.flags())
    assert case[1][0].split(":")[0] + " cannot be exported to SQL" in hyalo.error(
        2, "export", "model.json", "--to", "sql", "--table", "t"
    )


@pytest.mark.parametrize("model", ["linear", "additive", DEEP])
def test_calendar_parts(hyalo, postgres, model):
    start, step = datetime.datetime(1968, 11, 3), datetime.timedelta(minutes=1500)
    moments = [start + k * step for k in range(1300)]
    lines = (
        f"{at},{at.weekday() + at.month**2 / 9 + at.hour % 5 + at.day / 7}\n" for at in moments
    )
    (hyalo.folder / "dated.csv").write_text("at,y\n" + "".join(lines))
    job = Job(hyalo, "dated.csv", "y", [model, "--step", "calendar"])
    check_c(job)
    check_sqlite(job, "Layer0")
    check_postgres(job, postgres, "layer1")
    check_onnx(job, [])


NAMES = [
    'a"b',
    "it's \\",
    "*/ int x; /*",
    "-- select",
    "order",
    "double",
    "v12",
    "%s??/",
    "名前\x1b[2J",
    "NAN",
    "7 up",
    "a b",
    "a_b",
    "prediction",
    "_1",
]
LEVELS = [
    "it's",
    'say "no"',
    "back\\",
    "*/ /*",
    "'); DROP TABLE t; --",
    "??/",
    "two\nlines",
    "é\x1b猫",
    "$1 &amp; %d",
]


@pytest.fixture
def hostile(hyalo):
    chance = random.Random(0)
    with open(hyalo.folder / "hostile.csv", "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow([*NAMES, "*/ y"])
        for _ in range(400):
            own = chance.randrange(len(LEVELS))
            cells = [
                LEVELS[(own + (chance.random() < 0.4)) % len(LEVELS)]
                if j % 2
                else round(chance.gauss(own, 2), 2)
                for j in range(len(NAMES))
            ]
            writer.writerow([*cells, LEVELS[own]])
    return "hostile.csv"


@pytest.mark.parametrize("model", [DEEP, "rules", "logistic", "bayes"])
def test_names_and_labels_stay_data(hyalo, hostile, postgres, model):
    job = Job(hyalo, hostile, "last", [model])
    check_c(job)
    check_sqlite(job, 'my "table"; --')
    check_postgres(job, postgres, 'my "table"; --')
    check_details(job, postgres)
    assert (
        "\x1b" not in job.sql("t", "postgres") + hyalo("export", "model.json", "--to", "c").stdout
    )


def test_graphviz_reads_a_tree_with_its_own_words(hyalo, hostile):
    hyalo("fit", hostile, "-t", "last", "-m", DEEP, "-o", "model.json")
    source = hyalo("export", "model.json", "--to", "dot").stdout
    graph = json.loads(
        subprocess.run(
            ["dot", "-Tjson"], input=source.encode(), capture_output=True, check=True
        ).stdout
    )
    nodes = hyalo.json("show", "model.json")["nodes"]
    drawn = ["".join(part.get("text", "") for part in edge["_ldraw_"]) for edge in graph["edges"]]
    assert len(graph["objects"]) == len(nodes)
    assert sorted(drawn) == sorted(
        node["condition"].replace("\n", "\\n").replace("\x1b", "\\x1b") for node in nodes[1:]
    )


def test_sqlite_reads_thresholds_of_full_length_exactly(hyalo):
    chance = random.Random(0)
    rows = "".join(
        f"{chance.random() * 10 ** chance.randrange(-3, 9)!r},{chance.choice('ab')}\n"
        for _ in range(12000)
    )
    (hyalo.folder / "noise.csv").write_text("x,y\n" + rows)
    check_sqlite(Job(hyalo, "noise.csv", "y", [DEEP]))


@pytest.mark.parametrize("model", ["additive", "boost:max_iter=20", "forest:n_estimators=3", DEEP])
def test_large_tables_are_data_and_not_branches(hyalo, postgres, model):
    """PostgreSQL and C compilers are very slow to compile thousands of branches."""
    chance = random.Random(0)
    cells = [(chance.randrange(-150, 150), chance.randrange(40)) for _ in range(2000)]
    rows = "".join(f"{x / 8},Shop {k},{x**2 / 300 + k * 7 % 40}\n" for x, k in cells)
    (hyalo.folder / "shops.csv").write_text("x,shop,y\n" + rows)
    job = Job(hyalo, "shops.csv", "y", [model, "--no-pool"])
    job.use(job.rows[-100:] + [{"x": x / 16, "shop": f"SHOP {x % 40}"} for x in range(-310, 310)])
    check_postgres(job, postgres)
    assert job.sql("t", "postgres").count("WHEN") < 20
    check_c(job)
    assert hyalo("export", "model.json", "--to", "c").stdout.count("if (") < 20


@pytest.mark.parametrize("words", [[], ["--calibrate", "--cost", "a:3+b:1"]], ids=" ".join)
def test_a_large_tree_of_classes_with_gaps(hyalo, postgres, words):
    chance = random.Random(0)
    cells = (
        (chance.choice(["", *range(900)]), chance.choice(["", *"pqrstu"]), chance.choice("abc"))
        for _ in range(1500)
    )
    rows = "".join(f"{x},{level},{y}\n" for x, level, y in cells)
    (hyalo.folder / "noise.csv").write_text("x,level,y\n" + rows)
    job = Job(hyalo, "noise.csv", "y", [DEEP, *words])
    assert "own_node" in hyalo("export", "model.json", "--to", "c", "--name", "own").stdout
    check_c(job)
    check_postgres(job, postgres)
    check_details(job, postgres)


def test_dates_are_dates_in_sql(hyalo, postgres):
    rows = "".join(
        f"2024-03-{day:02} {hour:02}:30:00,{'ab'[(day * 24 + hour) // 40 % 2]}\n"
        for day in range(1, 12)
        for hour in range(24)
    )
    (hyalo.folder / "dates.csv").write_text("when,y\n" + rows)
    job = Job(hyalo, "dates.csv", "y", [DEEP])
    check_sqlite(job)
    check_postgres(job, postgres)


def test_what_cannot_be_exported_is_refused_by_name(hyalo):
    hyalo("fit", "fruit.csv", "-t", "kind", "-m", "knn", "-o", "knn.json")
    assert "the method knn cannot be exported to C" in hyalo.error(
        2, "export", "knn.json", "--to", "c"
    )
    assert "knn cannot be exported to dot" in hyalo.error(2, "export", "knn.json", "--to", "dot")
    hyalo("fit", "fruit.csv", "-t", "weight", "--text", "kind", "-m", "linear", "-o", "text.json")
    assert "the step words cannot be exported to SQL" in hyalo.error(
        2, "export", "text.json", "--to", "sql", "--table", "t"
    )
    assert "--table" in hyalo.error(2, "export", "fruit.json", "--to", "sql")
    assert "--to" in hyalo.error(2, "export", "fruit.json")
    assert "identifier" in hyalo.error(2, "export", "fruit.json", "--to", "c", "--name", "a b")


def test_onnx_reads_levels_as_the_model_does(hyalo):
    rows = "".join(
        f"{c},{k % 7 or -999},{k % 7 + 9 * len(c)}\n"
        for k in range(60)
        for c in ("Red", "Blue", "n/a")
    )
    (hyalo.folder / "paint.csv").write_text("colour,coats,y\n" + rows)
    job = Job(hyalo, "paint.csv", "y", [DEEP, "--na", "-999", "--number", "coats"])
    job.use(
        [
            {"colour": c, "coats": k}
            for c in ("  RED ", "blue", "NA", " ", "Green")
            for k in (2.0, -999.0)
        ]
    )
    check_onnx(job, [])
    assert len({row["prediction"] for row in job.expected()}) >= 4
    job.use([{"colour": None, "coats": None}])
    check_onnx(job, [])


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("model", ["additive", "boost", "mlp:max_iter=20", "linear"])
def test_reasons_are_those_that_explain_puts_first(hyalo, public_tables, job, model):
    data, target = str(public_tables / JOBS[job][0]), JOBS[job][1]
    model = "logistic" if model == "linear" and job != "auto-mpg" else model
    hyalo("fit", data, "-t", target, "-m", model, "-o", "model.json")
    explained = hyalo.json("explain", "model.json", data)["explanations"]
    rows = hyalo.rows("predict", "model.json", data, "--reasons", "3", "--raw")
    for row, case in zip(rows, explained, strict=True):
        support = {
            own["column"]: abs(own["amount"]) if job == "auto-mpg" else own["amount"]
            for own in case["reasons"]
        }
        best = sorted((amount for amount in support.values() if amount > 1e-8), reverse=True)[:3]
        given = [support[name] for k in "123" if (name := row[f"reason_{k}"])]
        assert given == pytest.approx(best)


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize(
    "words",
    [
        ["boost:max_iter=12"],
        ["boost:max_iter=5,max_leaf_nodes=64", "--step", "one_hot", "--step", "impute"],
        ["boost:max_iter=3,min_samples_leaf=1000"],
        ["forest:n_estimators=7"],
    ],
    ids=" ".join,
)
def test_every_target_ranks_the_shapley_values_of_trees(hyalo, public_tables, postgres, job, words):
    job = public_job(hyalo, public_tables, (job, words))
    check_c_details(job, ["--reasons", "6"])
    job.use(job.rows[::20] + job.rows[-55::2])
    check_details(job, postgres, ["--reasons", "6"])


@pytest.mark.parametrize("model", ["boost:max_iter=6", "forest:n_estimators=2"])
def test_shapley_values_of_awkward_columns(hyalo, postgres, model):
    """A date is several features, one column tells only by its gaps, and names are the query's."""
    chance = random.Random(0)
    lines = ["at,input,place,x,y"]
    for k in range(600):
        at = datetime.date(2020, 1, 1) + datetime.timedelta(k)
        gap, place, x = chance.random() < 0.3, chance.randrange(30), chance.randrange(40)
        y = at.weekday() * at.month / 9 + gap * (2 + x / 9) + place % 4 + chance.random()
        lines.append(f"{at},{'' if gap else 1.5},P{place},{x},{y}")
    (hyalo.folder / "awkward.csv").write_text("\n".join(lines))
    job = Job(hyalo, "awkward.csv", "y", [model, "--step", "calendar", "--no-pool"])
    at_thresholds = [row | {"x": k + 0.5} for k, row in enumerate(job.rows[:600:15])]
    job.use(at_thresholds + job.rows[600:])
    rows = job.expected("predict", "--reasons", "4")
    assert {row[f"reason_{k}"] for row in rows for k in "1234"} >= {*job.types}
    check_details(job, postgres, ["--reasons", "4"])


def test_slow_reasons_in_sql_have_a_note(hyalo, public_tables):
    def notes(trees):
        model = f"forest:n_estimators={trees}"
        hyalo("fit", public_tables / "auto-mpg.csv", "-t", "mpg", "-m", model, "-o", "model.json")
        return hyalo("export", "model.json", "--to", "sql", "--table", "t", "--reasons", "1").stderr

    assert "slow in a database" in notes(30)
    assert not notes(1)


def test_columns_that_a_model_lacks_are_refused(hyalo):
    def refusal(model, *flags):
        hyalo("fit", "fruit.csv", "-t", "kind", "-m", model, "-o", "model.json")
        return hyalo.error(2, "export", "model.json", "--to", "onnx", *flags)

    assert "no probabilities" in refusal("linear_svm", "--proba")
    assert "is for a regression" in refusal("tree", "--interval", "0.9")
    assert "no contributions" in refusal("rules", "--reasons", "2")
