"""Threads, signals, forks and imports."""

import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

import hyalo
from hyalo import _core

PRELUDE = """
import os, numpy as np, hyalo
random = np.random.default_rng(0)
data = {f"x{j}": random.normal(size=20000) for j in range(12)} | {"y": random.normal(size=20000)}
def fit(): return hyalo.fit(data, "y", "tree:prune=none,max_depth=4")
def count_threads(): return len(os.listdir("/proc/self/task"))
"""


def run_script(script, **environment):
    return subprocess.check_output(
        [sys.executable, "-c", script], text=True, timeout=120, env=os.environ | environment
    )


@pytest.fixture(scope="module")
def endless():
    """Work that would take many minutes, so that only being stopped ends it."""
    random = np.random.default_rng(0)
    data = {name: random.normal(size=30000) for name in "abcy"}
    return lambda **options: hyalo.cv(data, "y", "tree", folds="loo", **options)


@pytest.fixture
def interruptible():
    """A background job inherits an ignored SIGINT, and Python then sets no handler for it."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


def test_ctrl_c_from_a_thread_that_needs_the_gil(endless, interruptible):
    working = threading.Event()

    def interrupt():
        working.wait()
        os.kill(os.getpid(), signal.SIGINT)

    thread = threading.Thread(target=interrupt)
    thread.start()
    with pytest.raises(KeyboardInterrupt):
        endless(progress=lambda stage, fraction: working.set())
    thread.join()


def test_progress_and_its_exceptions(endless):
    seen = []

    def progress(stage, fraction):
        seen.append((stage, fraction, threading.current_thread()))
        if len(seen) == 2:
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        endless(progress=progress)
    assert [stage for stage, _, _ in seen] == ["cross-validating tree"] * 2
    assert 0 < seen[0][1] < seen[1][1] < 1
    assert seen[1][2] is threading.current_thread()


def test_a_fork_after_threads_can_use_them_again():
    script = (
        PRELUDE
        + """
before = repr(fit())
if (child := os.fork()) == 0:
    import signal; signal.alarm(60)
    os._exit(0 if repr(fit()) == before and count_threads() > 1 else 1)
print(os.waitpid(child, 0)[1], repr(fit()) == before)
"""
    )
    assert run_script(script, OMP_NUM_THREADS="3") == "0 True\n"


@pytest.mark.parametrize(
    ("variable", "block", "added"),
    [
        ("1", "hyalo.settings()", 0),
        ("3", "hyalo.settings()", 2),
        ("3", "threadpoolctl.threadpool_limits(1)", 0),
        ("1", "hyalo.settings(threads=4)", 3),
    ],
)
def test_thread_limits(variable, block, added):
    script = (
        PRELUDE
        + f"""
import threadpoolctl
with {block}:
    before = count_threads()
    fit()
    print(count_threads() - before)
"""
    )
    assert int(run_script(script, OMP_NUM_THREADS=variable)) == added


def test_importing_is_lazy():
    script = """import sys, hyalo
hyalo.cv(hyalo.dataset("fruit"), "kind", "tree")
print([name for name in ("numpy", "sklearn") if name in sys.modules])"""
    assert run_script(script) == "[]\n"


@pytest.mark.parametrize(
    "misuse",
    [
        lambda table: _core.add_numbers(table, None, np.zeros((2, 1))),
        lambda table: _core.add_numbers(table, ["a", "b"], np.zeros((3, 1))),
        lambda table: _core.add_numbers(table, None, np.zeros((3, 1), np.float32)),
        lambda table: _core.add_categories(table, "a", np.array([0, 1, 2], np.int32), ["x"]),
        lambda table: _core.add_sparse(
            table, None, 1, np.arange(4), np.zeros(1, np.int32), np.ones(1)
        ),
        lambda table: _core.copy_numbers(table, 0, 1),
        lambda table: _core.copy_categories(table, -1),
        lambda table: _core.render(table, "text"),
        lambda table: _core.new_table(-1),
    ],
)
def test_the_extension_checks_what_it_is_given(misuse):
    with pytest.raises(ValueError, match=r"\w"):
        misuse(_core.new_table(3))


@pytest.mark.parametrize("written", [1, 1000])
def test_a_kill_during_saving_leaves_the_old_file_whole(tmp_path, written):
    """Passing the limit on a file's size kills the process in the middle of its write."""
    path = tmp_path / "model.json"
    hyalo.fit(hyalo.dataset("fruit"), "kind", "bayes").save(path)
    before = path.read_bytes()
    script = f"""if True:
        import hyalo, resource, signal, sys
        model = hyalo.fit(hyalo.dataset("orchard"), "kind", "knn")
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, ({written}, {written}))
        model.save(sys.argv[1])"""
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == -signal.SIGXFSZ
    assert sorted(file.stat().st_size for file in tmp_path.iterdir()) == sorted(
        [written, len(before)]
    )
    assert path.read_bytes() == before
