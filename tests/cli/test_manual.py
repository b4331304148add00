"""The generated pages, the completions, and the commands of the tutorials."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.fixture
def manual(hyalo):
    return hyalo.command.with_name("manual")


@pytest.mark.parametrize("name", ["commands.md", "methods.md"])
def test_the_references_are_up_to_date(manual, name):
    assert (ROOT / "docs" / name).read_text() == (manual / name).read_text(), "make references"


def test_every_link_leads_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
            assert not anchor or anchor in [
                re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings
            ]


def test_the_man_page_sets_cleanly(manual):
    page = subprocess.run(
        ["groff", "-man", "-Tascii", "-ww", "-P-cbou", manual / "hyalo.1"],
        capture_output=True,
        text=True,
    )
    assert page.stderr == ""
    for words in "hyalo predict MODEL DATA", "--max-memory SIZE", "max_depth=none":
        assert words in page.stdout


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("hyalo pr", ["predict"]),
        ("hyalo fit data.csv --stre", ["--stream"]),
        ("hyalo show --stre", []),
        ("hyalo cv data.csv -m lin", ["linear", "linear_svm"]),
        ("hyalo export m.json --to s", ["sql"]),
        ("hyalo help kme", ["kmeans"]),
    ],
)
def test_bash_completes(manual, typed, offered):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _hyalo hyalo "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    found = subprocess.check_output(
        ["bash", "-c", script, manual / "hyalo.bash", *typed.split()], text=True
    )
    assert found.split() == offered


@pytest.mark.parametrize(
    ("typed", "completed"), [("fit --stre", "--stream"), ("cv --model one_r", "one_rule")]
)
def test_zsh_completes(manual, tmp_path, typed, completed):
    """In a real shell on a terminal, where the command only prints its arguments."""
    script = f"""zmodload zsh/zpty; zpty shell zsh -fi
        zpty -w shell 'fpath=({manual} $fpath); autoload compinit; compinit -u -D'
        zpty -w shell 'hyalo() {{ print "got:${{*}}:end" }}; print rea$((0))dy'
        zpty -r shell seen '*rea0dy*'
        zpty -w shell $'hyalo {typed}\\t'
        zpty -r shell seen '*got:{typed[:2]}*:end*'; print -r $seen"""
    found = subprocess.check_output(["zsh", "-fc", script], text=True, cwd=tmp_path, timeout=60)
    assert f"{completed}:end" in found


@pytest.mark.parametrize(
    "page", sorted((ROOT / "docs" / "tutorials").glob("*.md")), ids=lambda page: page.stem
)
def test_a_tutorial_runs_and_prints_what_it_shows(hyalo, page):
    """A text block holds lines that the commands before it print."""
    path = {"PATH": f"{hyalo.command.parent}{os.pathsep}{os.environ['PATH']}"}
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    assert {kind for kind, _ in blocks} == {"sh", "text"}
    for kind, block in blocks:
        if kind == "sh":
            done = subprocess.run(
                ["bash", "-euc", block],
                cwd=hyalo.folder,
                env=os.environ | path,
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0, done.stderr
        else:
            for line in block.splitlines():
                assert line in done.stdout + done.stderr
