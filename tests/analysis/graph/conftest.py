import importlib

import pytest

from benchmarks.peer import installed_alone


@pytest.fixture(scope="module")
def tracer():
    """circuit-tracer's `graph` module, which needs nothing but torch."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(installed_alone("circuit-tracer==0.5.0", "circuit-tracer"))
        yield importlib.import_module("circuit_tracer.graph")
