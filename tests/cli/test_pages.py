"""Reports in Chromium: quiet, offline, within the screen, legible and inert."""

import csv
import datetime
import json
import random
import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

HOSTILE = [
    "</script><img src=x onerror=window.hacked=1>",
    "]]>",
    '"><svg onload=window.hacked=1>',
    "</title></text><script>window.hacked=1</script>",
    "&lt;b&gt; <!-- ' onmouseover='window.hacked=1",
]

# Pairs of labels that overlap, and labels that leave their figure.
MISPLACED = """() => [...document.querySelectorAll("svg")].flatMap((svg) => {
  const frame = svg.getBoundingClientRect(), faults = [];
  const texts = [...svg.querySelectorAll("text")].map((text) => {
    const box = text.getBoundingClientRect(), upright = text.hasAttribute("transform");
    // A line of text is taller than its letters.
    const dx = upright ? box.width / 5 : 0.5, dy = upright ? 0.5 : box.height / 5;
    return { name: text.textContent, left: box.left + dx, right: box.right - dx,
             top: box.top + dy, bottom: box.bottom - dy };
  });
  texts.forEach((a, i) => {
    const across = a.left < frame.left || a.right > frame.right;
    if (across || a.top < frame.top || a.bottom > frame.bottom)
      faults.push(`clipped: ${a.name}`);
    for (const b of texts.slice(0, i))
      if (a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)
        faults.push(`${a.name} overlaps ${b.name}`);
  });
  return faults;
})"""
# What a screen reader would have no words for, and headings that skip a level.
UNNAMED = """() => [
  ...[...document.querySelectorAll("svg")].filter(
    (svg) => !svg.ariaLabel || !svg.querySelector("desc")),
  ...[...document.querySelectorAll("input, select")].filter(
    (own) => !own.ariaLabel && !own.labels.length),
  ...[...document.querySelectorAll("h1, h2, h3")].filter(
    (heading, i, all) => heading.tagName[1] - (all[i - 1]?.tagName[1] ?? 0) > 1),
].map((element) => element.outerHTML.slice(0, 80))"""
SIDEWAYS = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=shutil.which("chromium") or "chromium"
        )
        yield chromium
        chromium.close()


@pytest.fixture
def visit(browser, hyalo):
    """Opens a file, and afterwards checks that it asked for nothing and complained of nothing."""
    page = browser.new_page(viewport={"width": 1000, "height": 800})
    events = []
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(str(error)))
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))

    def open_file(name):
        address = (hyalo.folder / name).as_uri()
        page.on("request", lambda request: request.url == address or events.append(request.url))
        page.goto(address)
        return page

    yield open_file
    page.close()
    assert events == []


def checked_report(hyalo, visit, *words):
    hyalo("report", *words, "-o", "report.html")
    assert (hyalo.folder / "report.html").stat().st_size < 2_000_000
    page = visit("report.html")
    assert page.locator("figure").count() >= 4
    # The folded parts are for whoever runs the analysis, and may name flags.
    assert not re.search(r"--[a-z]|log_loss|n_clusters|`\w+`", page.inner_text("main"))
    assert page.evaluate(UNNAMED) == []
    page.evaluate("document.querySelectorAll('details').forEach((d) => (d.open = true))")
    assert page.evaluate(MISPLACED) == []
    for width, media in (320, "screen"), (700, "screen"), (700, "print"), (1000, "screen"):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media=media)
        assert page.evaluate(SIDEWAYS) == 0, (width, media)
    return page


def write_table(hyalo, names, labels, rows):
    """Three numbers, a category and a target, of which the numbers tell something."""
    chance = random.Random(0)
    with open(hyalo.folder / "table.csv", "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(names)
        for row in range(rows):
            own = row % len(labels)
            numbers = [round(chance.gauss(own * size, size / 3), 3) for size in (1, -1e4, 0.1)]
            writer.writerow([*numbers, chance.choice(labels), labels[own]])
    return "table.csv"


@pytest.mark.parametrize(
    "words",
    [
        ["penguins.csv", "-t", "species"],
        ["titanic.csv", "-t", "Survived"],
        ["diamonds.csv", "-t", "price", "-m", "linear", "-m", "tree:max_depth=7,prune=none"],
        ["../text/SMSSpamCollection", "-t", "1", "-m", "bayes", "-m", "logistic"],
        ["USArrests.csv"],
        ["penguins_raw.csv"],
        ["letter-recognition.data", "-t", "1", "-m", "bayes", "--holdout", "0.2"],
    ],
    ids=lambda words: words[0],
)
def test_public_tables(hyalo, visit, public_tables, words):
    checked_report(hyalo, visit, str(public_tables / words[0]), *words[1:])


@pytest.mark.parametrize("words", [["-m", "tree"], ["-m", "logistic"], ["-m", "bayes"], None])
def test_hostile_labels_are_shown_and_do_nothing(hyalo, visit, words):
    table = write_table(hyalo, HOSTILE, HOSTILE, 100)
    page = checked_report(
        hyalo, visit, table, *(["-t", "last", *words] if words else ["--color", "last"])
    )
    for mark in page.locator(".points").all():
        mark.locator("> *").first.dispatch_event("pointerover")
    assert page.evaluate("window.hacked") is None
    assert page.locator("script").count() == 1
    assert page.locator("img, b, [onerror], [onload], [onmouseover]").count() == 0
    assert set(HOSTILE) <= set(page.locator("td").all_text_contents())
    assert "]]>" in page.locator("svg text").all_text_contents()


def test_hostile_labels_in_a_picture(hyalo, visit):
    hyalo("describe", write_table(hyalo, HOSTILE, HOSTILE, 100), "-t", "last", "--plot", "plot.svg")
    page = visit("plot.svg")
    assert (
        page.evaluate("document.querySelectorAll('script, img, parsererror, [onload]').length") == 0
    )
    assert "]]>" in page.evaluate(
        "[...document.querySelectorAll('text')].map((t) => t.textContent)"
    )


@pytest.mark.parametrize(
    ("word", "model"),
    [
        ("WWW a very long name&" * 60, "tree"),
        ("WWW a very long name&" * 60, "logistic"),
        ("長い名前の列", "tree"),
        ("Длинное имя Щ اسم طويل नाम 🍎", "bayes"),
    ],
    ids=["long-tree", "long-logistic", "japanese", "mixed"],
)
def test_many_classes_with_awkward_names(hyalo, visit, word, model):
    names = [f"{word} {word} {k}" for k in range(31)]
    checked_report(
        hyalo,
        visit,
        write_table(hyalo, names[26:], names[:26], 2000),
        "-t",
        "last",
        "-m",
        model,
        "--folds",
        "2",
    )


def test_values_show_on_hover_and_subtrees_fold(hyalo, visit):
    page = checked_report(hyalo, visit, "fruit.csv", "-t", "kind", "-m", "tree")
    page.locator(".points[data-group='green apple'] > *").first.hover()
    assert page.locator("#tip").inner_text() == "row 4: 163, 0.17 (green apple)"
    leaf = page.locator(".branches div", has_text="colour <= 0.435").last
    assert leaf.is_visible()
    page.locator(".branches summary", has_text="weight > 136").click()
    assert not leaf.is_visible()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert leaf.is_visible()


def write_sales(hyalo, days=1100):
    """Synthetic daily sales, and whether each day's were high, which is rare."""
    chance, lines = random.Random(0), ["day,price,shop,units,rush"]
    for k in range(days):
        day, price, shop = (
            datetime.date(2021, 1, 1) + datetime.timedelta(k),
            round(chance.uniform(2, 9), 2),
            chance.choice("ABC"),
        )
        units = round(
            90 - 7 * price + 9 * (shop == "B") + 12 * (day.weekday() > 4) + chance.gauss(0, 5), 1
        )
        lines.append(f"{day},{price},{shop},{units},{'yes' if units > 84 else 'no'}")
    (hyalo.folder / "sales.csv").write_text("\n".join(lines))
    return "sales.csv"


def test_the_first_screen_has_the_answers_and_the_data_is_folded(hyalo, visit):
    hyalo("report", write_sales(hyalo), "-t", "rush", "--ignore", "units", "-o", "report.html")
    page = visit("report.html")
    assert page.locator("nav").bounding_box()["y"] < 700
    opening = page.inner_text(".opening")
    assert "tested as a forecast" in opening
    assert "“price”: the chance of “yes” falls" in opening
    assert "Imbalance" in opening
    assert page.locator("nav a").all_inner_texts() == [
        "What drives it", "What if", "Acting on it", "Over time", "The models compared",
        "Subgroups", "Its worst mistakes", "Technical details", "The data", "Reproducing it",
    ]  # fmt: skip
    assert not page.locator("pre").is_visible()
    page.locator("nav a").last.click()
    assert page.locator("pre").is_visible()


def test_the_table_of_thresholds_counts_held_out_rows(hyalo, visit):
    words = write_sales(hyalo), "-t", "rush", "--ignore", "units", "--independent", "-m", "logistic"
    hyalo("report", *words, "-o", "report.html", "--predictions", "held.csv")
    with open(hyalo.folder / "held.csv", newline="") as file:
        held = sorted(csv.DictReader(file), key=lambda row: -float(row["p_yes"]))
    hits = [row["actual"] == "yes" for row in held]
    lines = (
        visit("report.html").locator("table:has-text('rows acted on') tbody tr").all_inner_texts()
    )
    assert len(lines) > 4
    for line in lines:
        threshold, taken, right, found = (float(cell[:-1]) / 100 for cell in line.split()[:4])
        count = round(taken * len(held))
        assert threshold == pytest.approx(float(held[count - 1]["p_yes"]), abs=0.01)
        assert right == pytest.approx(sum(hits[:count]) / count, abs=0.01)
        assert found == pytest.approx(sum(hits[:count]) / sum(hits), abs=0.01)


def test_thresholds_near_certainty_can_be_told_apart(hyalo, visit):
    rows = "".join(
        f"{k},{'yes' if k > 300 else 'no'}\n" for k in random.Random(0).choices(range(500), k=900)
    )
    (hyalo.folder / "sure.csv").write_text("x,y\n" + rows)
    hyalo("report", "sure.csv", "-t", "y", "-m", "logistic:C=10", "-o", "report.html")
    lines = visit("report.html").locator("table:has-text('rows acted on') tbody tr")
    thresholds = [float(line.split("%")[0]) for line in lines.all_inner_texts()]
    assert thresholds[1] > 99.9
    assert thresholds == sorted(set(thresholds), reverse=True)


def test_the_what_if_panel_starts_from_a_row_that_could_exist(hyalo, visit):
    chance = random.Random(0)
    kinds = ["van,diesel"] * 4 + ["car,petrol"] * 3 + ["bike,petrol"] * 3
    rows = "".join(
        f"{kind},{chance.random()},{len(kind) + 9 * ('van' in kind) + chance.random()}\n"
        for kind in chance.choices(kinds, k=600)
    )
    (hyalo.folder / "fleet.csv").write_text("kind,fuel,x,cost\n" + rows)
    hyalo(
        "report", "fleet.csv", "-t", "cost", "-m", "additive", "--importance", "-o", "report.html"
    )
    page = visit("report.html")
    chosen = page.locator(".control select").evaluate_all(
        "(all) => all.map((own) => own.selectedOptions[0].text)"
    )
    assert set(chosen) in [set(kind.split(",")) for kind in kinds]
    assert page.locator("summary:has-text('Importance to')").count() == 1


@pytest.mark.parametrize(
    ("target", "other", "model"),
    [
        ("units", "rush", "additive"),
        ("units", "rush", "linear"),
        ("rush", "units", "additive"),
        ("rush", "units", "logistic"),
        ("shop", "rush", "logistic"),
    ],
)
def test_the_what_if_panel_equals_predict(hyalo, visit, target, other, model):
    words = write_sales(hyalo), "-t", target, "--ignore", other, "-m", model
    hyalo("report", *words, "-o", "report.html")
    flags = ["--interval", "0.9"] if target == "units" else ["--proba"]
    hyalo(
        "fit", *words, *["--intervals"] * (target == "units"), "--folds", "10", "-o", "model.json"
    )
    page = visit("report.html")
    names = page.locator(".control label").all_inner_texts()
    for changes in (
        {},
        {"price": "2.25", "day": "2022-07-09", "shop": "B"},
        {"price": ""},
        {"price": "400"},
    ):
        for name in changes.keys() & names:
            control = page.locator(".what-if").get_by_label(name, exact=True)
            control.select_option(label=changes[name]) if name == "shop" else control.fill(
                changes[name]
            )
        row = page.locator(".control > [id]").evaluate_all(
            "(all) => all.map((own) => own.selectedOptions?.[0].text ?? own.value)"
        )
        (hyalo.folder / "row.csv").write_text(f"{','.join(names)}\n{','.join(row)}\n")
        (wanted,) = hyalo.rows("predict", "model.json", "row.csv", *flags, "--contributions")
        prediction, *rest = json.loads(page.locator("output").get_attribute("data-columns"))
        assert prediction == (
            pytest.approx(float(wanted["prediction"]), rel=1e-12)
            if target == "units"
            else wanted["prediction"]
        )
        assert rest == pytest.approx(
            [float(cell) for cell in list(wanted.values())[1 : 1 + len(rest)]], rel=1e-10, abs=1e-15
        )
        assert len(rest) >= 2
        suffix = f"_to_{prediction}" if target == "shop" else ""
        shown = page.locator(".result tr", has=page.get_by_text("price", exact=True))
        amount = float(shown.get_attribute("data-amount")) if shown.count() else 0
        assert amount == pytest.approx(float(wanted[f"from_price{suffix}"]), abs=1e-9)
