"""A pytest plugin that runs scikit-learn's own tests on hyalo's classes, and counts what passes.

A class's public name is swapped for good, and that in its own module only while the tests are
imported, so scikit-learn's other estimators go on using their own.
A test counts if it fails, or if it makes or uses one of hyalo's estimators. The run succeeds if
every failure is of a kind in kinds.toml.
"""

import collections
import re
import sys
import tomllib
from pathlib import Path

import pytest
from sklearn.experimental import enable_iterative_imputer  # noqa: F401  so it keeps its own parts
from sklearn.utils import all_estimators

import hyalo
from hyalo._base import Estimator

SHARED = {
    theirs: getattr(hyalo, name) for name, theirs in all_estimators() if name in hyalo.__all__
}
KINDS = tomllib.loads(Path(__file__).with_name("kinds.toml").read_text())
used = False
failures = collections.defaultdict(list)
outcomes = collections.defaultdict(collections.Counter)


def noting_use(function):
    def noted(*arguments, **options):
        global used
        used = True
        return function(*arguments, **options)

    return noted


Estimator.__new__ = noting_use(lambda cls, *arguments, **options: object.__new__(cls))
Estimator._table = noting_use(Estimator._table)
Estimator._forget = noting_use(Estimator._forget)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    with pytest.MonkeyPatch.context() as patch:
        for theirs, ours in SHARED.items():
            patch.setattr(sys.modules[theirs.__module__], theirs.__name__, ours)
            package = ".".join(theirs.__module__.split(".")[:2])
            setattr(sys.modules[package], theirs.__name__, ours)
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call):
    global used
    report = yield
    report.used, used = used, used and call.when == "setup"
    return report


def kind_of(report):
    message = report.longrepr.reprcrash.message
    test = report.nodeid.partition("[")[0].rpartition("::test_")[2]
    for name, kind in KINDS.items():
        if test in kind.get("tests", ()) or any(
            re.search(pattern, message) for pattern in kind.get("messages", ())
        ):
            return name
    return None


def pytest_runtest_logreport(report):
    if report.failed:
        failures[kind_of(report)].append(report)
    if report.failed or (report.when == "call" and report.passed and report.used):
        outcomes[report.nodeid.partition("::")[0]][report.outcome] += 1


def pytest_terminal_summary(terminalreporter):
    total = sum(outcomes.values(), collections.Counter())
    for name, own in [*sorted(outcomes.items()), (f"all, for {len(SHARED)} classes", total)]:
        share = own["passed"] / max(own.total(), 1)
        terminalreporter.write_line(f"{share:6.1%} {own['passed']:5} of {own.total():5}  {name}")
    for name, kind in KINDS.items():
        terminalreporter.write_line(f"{len(failures[name]):5} fail, {name}: {kind['reason']}")
    for report in failures[None]:
        terminalreporter.write_line(f"of no kind: {report.nodeid}: {report.longrepr.reprcrash}")


def pytest_sessionfinish(session, exitstatus):
    if exitstatus == pytest.ExitCode.TESTS_FAILED and not failures[None]:
        session.exitstatus = pytest.ExitCode.OK
