"""Fixtures that run the command as a user would, in a folder of the test's own."""

import csv
import glob
import io
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
COMMAND = Path(os.environ.get("HYALO_COMMAND") or ROOT / "build" / "hyalo").resolve()
PATIENCE = 300  # seconds; only so that a hang ends


class Hyalo:
    command = COMMAND

    def __init__(self, folder):
        self.folder = folder

    def start(self, *words, **options):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen([COMMAND, *words], cwd=self.folder, **(pipes | options))

    def __call__(self, *words, status=0, input="", **options):
        with self.start(*words, encoding="utf-8", **options) as process:
            try:
                out, err = process.communicate(input, timeout=PATIENCE)
            finally:
                process.kill()
        assert process.returncode == status, err
        return subprocess.CompletedProcess(words, status, out, err)

    def json(self, *words, **options):
        return json.loads(self(*words, "--json", **options).stdout)

    def rows(self, *words, **options):
        return list(csv.DictReader(io.StringIO(self(*words, **options).stdout)))

    def error(self, status, *words, **options):
        """The one line that a failure prints, apart from notes."""
        result = self(*words, status=status, **options)
        lines = [line for line in result.stderr.splitlines() if not line.startswith("note: ")]
        assert len(lines) == 1, result.stderr
        assert lines[0].startswith("hyalo: ")
        assert not result.stdout
        return lines[0]

    def learn(self, text, *words):
        """Fits an unpruned tree to the last column, as model.json."""
        model = ["--model", "tree:prune=none", "-o", "model.json"]
        return self("fit", "-", "--target", "last", *model, *words, input=text)


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    run = Hyalo(tmp_path_factory.mktemp("examples"))
    run("dataset", "fruit", "-o", "fruit.csv")
    run("fit", "fruit.csv", "--target", "kind", "--model", "tree", "-o", "fruit.json")
    return run.folder


@pytest.fixture
def hyalo(tmp_path, examples):
    """Runs in tmp_path, which starts with fruit.csv and a tree for it, fruit.json."""
    shutil.copytree(examples, tmp_path, dirs_exist_ok=True)
    return Hyalo(tmp_path)


@pytest.fixture(scope="session")
def public_tables():
    folder = os.environ.get("HYALO_TEST_DATA")
    if not folder:
        pytest.skip("HYALO_TEST_DATA does not name the folder of public data")
    return Path(folder).resolve() / "tables"


@pytest.fixture(scope="session")
def postgres():
    """Runs a script on the test's own server, which listens only on a socket in its folder."""
    programs = (
        Path(shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb")))
        .resolve()
        .parent
    )
    folder = tempfile.mkdtemp()
    user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
    if user:
        shutil.chown(folder, user)

    def run(program, *words, script=None):
        clean = {"PGCLIENTENCODING": "UTF8", "PATH": os.environ["PATH"]}
        done = subprocess.run(
            [programs / program, *words],
            input=script,
            user=user,
            cwd=folder,
            env=clean,
            capture_output=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    run(
        "initdb", "-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"
    )
    run(
        "pg_ctl",
        "-D",
        "data",
        "-l",
        "log",
        "-w",
        "-o",
        f"-c listen_addresses= -k {folder}",
        "start",
    )
    yield lambda script: run(
        "psql",
        "-h",
        folder,
        "-U",
        "test",
        "-X",
        "-q",
        "-t",
        "--csv",
        "-v",
        "ON_ERROR_STOP=1",
        "postgres",
        script=script.encode(),
    )
    run("pg_ctl", "-D", "data", "-m", "immediate", "stop")
    shutil.rmtree(folder)
