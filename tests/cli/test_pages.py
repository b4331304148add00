"""Reports in Chromium: quiet, offline, within the screen, legible and inert."""

import csv
import random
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
    assert page.evaluate(MISPLACED) == []
    page.evaluate("document.querySelectorAll('details').forEach((d) => (d.open = true))")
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
