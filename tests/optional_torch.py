"""Skips the tests that need torch. Only `make check` and `make test-core` load this as a plugin."""

import importlib
import importlib.util
import sys
from importlib.machinery import PathFinder

import pytest


class _FinderWithoutTorch(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return None if name == "torch" else super().find_spec(name, path, target)


def pytest_configure():
    sys.meta_path[sys.meta_path.index(PathFinder)] = _FinderWithoutTorch


def with_torch(cases):
    """The parameters that `cases(torch)` makes, or none without torch."""
    return cases(importlib.import_module("torch")) if importlib.util.find_spec("torch") else []


def _skipping_without_torch():
    try:
        return (yield)
    except ModuleNotFoundError as error:
        if error.name != "torch":
            raise
        pytest.skip("needs torch")


pytest_runtest_setup = pytest_runtest_call = pytest.hookimpl(wrapper=True)(_skipping_without_torch)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    if report.failed and "No module named 'torch'" in report.longreprtext:
        report.outcome, report.longrepr = "skipped", (str(collector.path), 0, "needs torch")
    return report
