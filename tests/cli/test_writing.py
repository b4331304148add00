"""Full disks and Ctrl-C, neither of which may damage a file."""

import os
import resource
import signal

import pytest

FIT = ["fit", "fruit.csv", "--target", "kind", "-o"]
PREDICT = ["predict", "fruit.json", "fruit.csv", "--proba", "-o"]
CV = ["cv", "fruit.csv", "--target", "kind", "--predictions"]
needs_full_device = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="no /dev/full")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@needs_full_device
@pytest.mark.parametrize("words", [FIT, PREDICT, CV])
def test_a_full_device(hyalo, words):
    assert "cannot write /dev/full: No space left" in hyalo.error(1, *words, "/dev/full")


@needs_full_device
@pytest.mark.parametrize("words", [["show", "fruit.json"], ["dataset", "fruit"], ["help"]])
def test_full_standard_output(hyalo, words):
    with open("/dev/full", "w") as full:
        assert "cannot write standard output: No space left" in hyalo.error(1, *words, stdout=full)


@pytest.mark.parametrize("words", [FIT, PREDICT, CV])
@pytest.mark.parametrize("name", ["old", "new"])
def test_a_size_limit_leaves_the_folder_as_it_was(hyalo, tmp_path, words, name):
    def limit_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    (tmp_path / "old").write_text("precious")
    before = contents(tmp_path)
    message = hyalo.error(1, *words, name, preexec_fn=limit_size)
    assert f"cannot write {name}: File too large" in message
    assert contents(tmp_path) == before


def test_a_missing_folder_is_reported_before_any_work(hyalo):
    assert "cannot write no/m.json" in hyalo.error(1, "fit", "absent.csv", "-o", "no/m.json")


def test_naming_standard_output_appends_to_its_file(hyalo, tmp_path):
    log = tmp_path / "log"
    log.write_text("earlier\n")
    with open(log, "a") as file:
        hyalo("dataset", "fruit", "-o", "/dev/stdout", stdout=file)
    assert log.read_text() == "earlier\n" + (tmp_path / "fruit.csv").read_text()


def interrupt(process):
    process.send_signal(signal.SIGINT)
    try:
        return process.wait(timeout=60)
    finally:
        process.kill()


def test_ctrl_c_while_reading(hyalo):
    with hyalo.start("describe", "-") as process:
        process.stdin.write(b"1,2\n" * 100_000)  # more than a pipe holds, so it is being read
        process.stdin.flush()
        assert interrupt(process) == 130


def test_ctrl_c_while_learning(hyalo, tmp_path):
    (tmp_path / "big.csv").write_text(hyalo("dataset", "orchard", "-n", "20000").stdout + "1\n")
    before = contents(tmp_path)
    with hyalo.start("fit", "big.csv", "-t", "kind", "--folds", "loo", "-o", "fruit.json") as run:
        assert b"short row" in run.stderr.readline()
        assert interrupt(run) == 130
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "line", ["dataset blobs -n 50000", "fit blobs.csv -t x -m tree:prune=none -o -"]
)
def test_ctrl_c_while_nobody_reads_the_output(hyalo, line):
    hyalo("dataset", "blobs", "-n", "10000", "-o", "blobs.csv")
    with hyalo.start(*line.split()) as process:
        assert process.stdout.read(1)
        assert interrupt(process) == 130


def test_ctrl_c_while_writing_a_file(hyalo, tmp_path):
    before = contents(tmp_path)
    with hyalo.start("dataset", "swiss-roll", "-n", "3e6", "-o", "fruit.csv") as process:
        while len(os.listdir(tmp_path)) == len(before):
            assert process.poll() is None
        assert interrupt(process) == 130
    assert contents(tmp_path) == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_while_waiting_for_more_rows_leaves_no_file(hyalo, tmp_path, number):
    before = contents(tmp_path)
    with hyalo.start(
        "predict", "fruit.json", "-", "--max-memory", "2M", "-o", "out.csv"
    ) as process:
        process.stdin.write(b"weight,colour\n" + b"150,0.5\n" * 40000)
        process.stdin.flush()
        while len(os.listdir(tmp_path)) == len(before):
            assert process.poll() is None
        process.send_signal(number)
        assert process.wait(timeout=60) == 128 + number
    assert contents(tmp_path) == before
