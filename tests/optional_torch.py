"""Skips the tests that need torch. Only `make check` and `make test-core` load this as a plugin."""

import importlib
import importlib.util
import sys

import pytest


def pytest_configure():
    sys.modules["torch"] = None  # Importing it then fails as if it were not installed.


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
