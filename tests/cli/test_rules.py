"""Rules: learning them, printing them, and checking written ones against brute force."""

import csv
import itertools
import random
import re

import pytest


def check(hyalo, text, *words):
    (hyalo.folder / "own.rules").write_bytes(text.encode())
    return hyalo.json("rules", "own.rules", *words)


def predictions(hyalo, model, data):
    return [row["prediction"] for row in hyalo.rows("predict", model, data, "--raw")]


@pytest.mark.parametrize("seed", ["0", "1", "2"])
def test_mushrooms_are_exact_in_a_dozen_rules(hyalo, public_tables, seed):
    data = str(public_tables / "mushrooms.csv")
    assert (
        hyalo.json("fit", data, "-t", "1", "-m", "rules", "--seed", seed, "-o", "m.json")["n_rules"]
        <= 12
    )
    assert hyalo.json("score", "m.json", data)["accuracy"] == 1


def test_adult_is_within_a_point_of_the_published_error(hyalo, public_tables):
    hyalo("fit", str(public_tables / "adult.data"), "-t", "last", "-m", "rules", "-o", "m.json")
    assert 1 - hyalo.json("score", "m.json", str(public_tables / "adult.test"))["accuracy"] < 0.1594


def test_support_and_confidence_are_those_of_the_rule_that_fired(hyalo, public_tables):
    data = str(public_tables / "titanic.csv")
    rules = hyalo.json("fit", data, "-t", "Survived", "-m", "rules:min_support=25", "-o", "m.json")[
        "rules"
    ]
    fired = hyalo.json("explain", "m.json", data)["explanations"]
    with open(data, newline="") as file:
        truth = [row["Survived"] for row in csv.DictReader(file)]
    for number, rule in enumerate(rules, 1):
        right = [
            own == rule["prediction"]
            for case, own in zip(fired, truth, strict=True)
            if case["rule"] == number
        ]
        assert rule["support"] == len(right) >= 25
        assert rule["confidence"] == pytest.approx(sum(right) / len(right))
    assert all(case["rule_text"] == rules[case["rule"] - 1]["text"] for case in fired)


def test_one_rule_on_mushrooms_is_odor(hyalo, public_tables):
    shown = hyalo.json(
        "fit", str(public_tables / "mushrooms.csv"), "-t", "1", "-m", "one_rule", "-o", "m.json"
    )
    assert [entry["column"] for entry in shown["ranking"][:2]] == ["odor", "spore_print_color"]
    assert shown["ranking"][0]["accuracy"] == pytest.approx(1 - 120 / 8124)
    assert len(shown["ranking"]) == 22


@pytest.mark.parametrize(
    ("table", "target", "model"),
    [
        ("titanic", "Survived", "tree:prune=none"),
        ("titanic", "Survived", "rules"),
        ("titanic", "Embarked", "tree:multiway=true,prune=none"),
        ("penguins_raw", "Island", "one_rule"),
        ("penguins_raw", "Sex", "tree:prune=none"),
        ("auto-mpg", "mpg", "tree:max_depth=5,prune=none"),
        ("penguins", "body_mass_g", "model_tree:prune=none"),
    ],
)
def test_printed_rules_read_back_and_predict_the_same(hyalo, public_tables, table, target, model):
    data = str(public_tables / f"{table}.csv")
    shown = hyalo.json("fit", data, "-t", target, "-m", model, "-o", "m.json")
    found = check(hyalo, hyalo("show", "m.json", "--rules").stdout, data, "-o", "again.json")
    if "tree" in model:
        assert (found["consistent"], found["complete"]) == (True, True)
        assert found["n_rules"] <= shown["n_leaves"]

    chance = random.Random(0)
    with open(data, newline="") as file, open(hyalo.folder / "odd.csv", "w", newline="") as out:
        reader = csv.DictReader(file)
        writer = csv.DictWriter(out, reader.fieldnames)
        writer.writeheader()
        rows, levels = (
            list(reader),
            {own["name"] for own in shown["inputs"] if own["type"] == "category"},
        )
        writer.writerows(rows)
        for _ in range(500):
            writer.writerow(
                {
                    name: chance.choice(
                        ["", "new" if name in levels else "", *[chance.choice(rows)[name]] * 6]
                    )
                    for name in rows[0]
                }
            )
    before, after = (predictions(hyalo, own, "odd.csv") for own in ("m.json", "again.json"))
    if shown["task"] == "regression":
        before, after = pytest.approx([float(own) for own in before]), [float(own) for own in after]
    assert after == before


def test_a_trees_rules_lose_the_tests_that_do_not_matter(hyalo):
    rows = "".join(f"{a},{b},{'yes' if 'p' in (a, b) else 'no'}\n" for a in "pqq" for b in "pqq")
    hyalo.learn("a,b,y\n" + rows)
    rules = hyalo.json("show", "model.json", "--rules")["rules"]
    assert sorted(len(rule["conditions"]) for rule in rules if rule["prediction"] == "yes") == [
        1,
        1,
    ]


def test_awkward_names_survive_printing(hyalo):
    names = [
        "if",
        "a and b",
        "1.5",
        "x<y",
        "it's",
        "é #1",
        "back\\slash",
        "two\nlines",
        "not",
        "- 3",
    ]
    with open(hyalo.folder / "odd.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [names, *([names[(i + j * (i % 3)) % 10] for j in range(10)] for i in range(90))]
        )
    hyalo("fit", "odd.csv", "--header", "-t", "last", "-m", "tree:prune=none", "-o", "m.json")
    check(hyalo, hyalo("show", "m.json", "--rules").stdout, "-o", "again.json")
    assert predictions(hyalo, "again.json", "odd.csv") == predictions(hyalo, "m.json", "odd.csv")


CLEAN = """if weight <= 136 then kind = banana
if weight > 136 and colour >= 0.5 then kind = "red apple"
otherwise green apple
"""


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("if ", "IF ").replace("then", "Then").replace("otherwise", "ELSE").rstrip(),
        CLEAN.replace('"red apple"', "“red apple”")
        .replace("<=", "≤")
        .replace(" >= ", "\u00a0≥\u00a0"),
        "# mine\n\n1. if weight<=136, then banana # yellow\n"
        "2) if 136 < weight\n  and 0.5<=colour\n  then kind==red   apple\nelse 'green apple'",
    ],
)
def test_rules_as_people_type_them(hyalo, text):
    check(hyalo, CLEAN, "-o", "clean.json")
    check(hyalo, text, "-o", "typed.json")
    assert (hyalo.folder / "typed.json").read_text() == (hyalo.folder / "clean.json").read_text()
    assert hyalo.json("score", "typed.json", "fruit.csv")["accuracy"] == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("if a > 1 then x\nif é >> 2 then y", "line 2, column 7: expected a number or date"),
        ("if a > 1 or b > 2 then x", "line 1, column 13: only 'missing' may follow 'or'"),
        ("if a > big then x", "line 1, column 8: 'big' is not a number"),
        ("if a in {p, q then x", "line 1, column 21: expected ',' or '}', but the file ends"),
        ('if a = "p then x', "line 1, column 8: this quote is not closed"),
        ("if a > 1 then\nif a < 1 then y", "line 2, column 1: expected what the rule predicts"),
        ("if a > 1 then >50K", "line 1, column 15: .* goes in quotes"),
        ("otherwise x\nif a > 1 then y", "line 2, column 1: no rule may follow"),
        (
            "if a > 1 then p = x\nif a < 1 then q = y",
            "line 2, column 15: earlier rules predict 'p'",
        ),
        ("a > 1 then x", "line 1, column 1: a rule starts with"),
        ("# nothing", "has no rules"),
    ],
)
def test_syntax_errors_name_line_and_column(hyalo, text, message):
    assert re.search(message, hyalo.error(1, "rules", "-", input=text))


GRID = {"x": [k / 2 for k in range(-1, 8)], "y": [k / 2 for k in range(-1, 8)], "c": list("pqr")}


def random_condition(chance):
    name, bound = chance.choice("xyc"), chance.randrange(4)
    if name == "c":
        levels, negated = chance.sample("pqr", chance.randint(1, 2)), chance.random() < 0.5
        return (
            f"c {'not ' * negated}in {{{', '.join(levels)}}}",
            lambda row: (row["c"] in levels) != negated,
        )
    sign = chance.choice(["<", "<=", ">", ">="])
    return (
        f"{name} {sign} {bound}",
        lambda row: (
            row[name] == bound
            if row[name] == bound and "=" in sign
            else row[name] != bound and (row[name] < bound) == ("<" in sign)
        ),
    )


@pytest.mark.parametrize("seed", range(40))
def test_conflicts_and_gaps_are_those_of_brute_force(hyalo, seed):
    chance = random.Random(seed)
    rules = [
        ([random_condition(chance) for _ in range(chance.randint(1, 3))], chance.choice("ab"))
        for _ in range(chance.randint(2, 9))
    ]
    rows = [dict(zip(GRID, values, strict=True)) for values in itertools.product(*GRID.values())]
    (hyalo.folder / "grid.csv").write_text(
        "x,y,c\n" + "".join("{x},{y},{c}\n".format(**row) for row in rows)
    )
    text = "".join(
        f"if {' and '.join(own for own, _ in tests)} then {said}\n" for tests, said in rules
    )
    found = check(hyalo, text, "grid.csv", "-o", "m.json")

    def firing(row):
        return [i for i, (tests, _) in enumerate(rules) if all(holds(row) for _, holds in tests)]

    fired = [firing(row) for row in rows]
    pairs = [
        (a + 1, b + 1)
        for own in fired
        for a, b in itertools.combinations(own, 2)
        if rules[a][1] != rules[b][1]
    ]
    assert {tuple(own["rules"]): own["rows"] for own in found["conflicts"]} == {
        pair: pairs.count(pair) for pair in pairs
    }
    assert all(
        {own["rules"][0] - 1, own["rules"][1] - 1} <= {*firing(own["example"])}
        for own in found["conflicts"]
    )
    assert found["rows_in_conflict"] == sum(len({rules[i][1] for i in own}) > 1 for own in fired)
    assert found["rows_uncovered"] == fired.count([]) == sum(gap["rows"] for gap in found["gaps"])
    assert found["complete"] == all(fired)
    assert all(not firing(gap["example"]) for gap in found["gaps"])
    for own, prediction in zip(fired, predictions(hyalo, "m.json", "grid.csv"), strict=True):
        assert not own or prediction == rules[own[0]][1]


def test_the_search_for_gaps_says_when_it_stops(hyalo):
    """Twelve pigeons do not fit in eleven holes, which takes any such search ages to see."""
    pairs = itertools.combinations(range(12), 2)
    lines = [
        f"if p{a} = h{hole} and p{b} = h{hole} then no" for a, b in pairs for hole in range(11)
    ]
    lines += [
        f"if p{a} not in {{{', '.join(f'h{hole}' for hole in range(11))}}} then no"
        for a in range(12)
    ]
    found = check(hyalo, "\n".join(lines))
    assert (found["complete"], found["search_stopped"], found["gaps"]) == (None, True, [])


def test_a_level_that_no_row_has_gets_a_suggestion(hyalo):
    result = hyalo(
        "rules",
        "-",
        "fruit.csv",
        input="if kind = bananna then yellow\nif weight > 5 and weight < 3 then x",
    )
    assert "did you mean 'banana'" in result.stderr
    assert "the rule on line 2 can never apply" in result.stderr


PEOPLE = "age,income,city,joined,y\n25,30000,Paris,2024-01-05,low\n40,60000,Rome,2023-05-01,high\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("if age > 30 then high else low", ["low", "high"]),
        ("if age > 30 then high.\notherwise low;", ["low", "high"]),
        ("if age = 40.0 then high\notherwise low", ["low", "high"]),
        ("if age > 35 then a\nelse if age > 20 then b\nelse c", ["b", "a"]),
        ("if age > 30 then b = 0.1 * income + 5\notherwise b = age * 2 - age", ["25", "6005"]),
        ("if age > 0 then b = 1 * days(joined) - 19000", ["727", "478"]),
    ],
)
def test_other_ways_to_write_a_rule(hyalo, text, expected):
    (hyalo.folder / "people.csv").write_text(PEOPLE)
    assert check(hyalo, text, "people.csv")["rows_in_conflict"] == 0
    assert check(hyalo, text, "-o", "m.json")["consistent"]
    assert predictions(hyalo, "m.json", "people.csv") == expected
    check(hyalo, hyalo("show", "m.json", "--rules").stdout, "-o", "again.json")
    assert predictions(hyalo, "again.json", "people.csv") == expected


def test_the_data_settles_spellings_and_types(hyalo):
    (hyalo.folder / "people.csv").write_text(PEOPLE)
    check(hyalo, "if city = PARIS and age = 25.0 then a else b", "people.csv", "-o", "m.json")
    sql = hyalo("export", "m.json", "--to", "sql", "--table", "t").stdout
    assert ("'Paris'" in sql, "'25" in sql) == (True, False)
    for text, message in (
        ("if joined > 2023 then a", "holds dates"),
        ("if age > 1 then income / 10", "no division"),
    ):
        assert message in hyalo.error(1, "rules", "-", "people.csv", input=text)
