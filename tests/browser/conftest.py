import pytest

from benchmarks.lab import Notebook
from benchmarks.lab_server import chromium, jupyter_lab

IMPORTS = """
import time

import inif
from inif_widget import Explorer
from tests.widget.documents import *
"""


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def server():
    with jupyter_lab() as server:
        yield server


@pytest.fixture(scope="package")
def lab(server, browser):
    return Notebook(server, browser)


@pytest.fixture
def notebook(lab):
    """An empty notebook with a live kernel. A script error in the explorer fails the test."""
    errors = []

    def note(error):
        # The bundle runs from a blob, which tells its errors from JupyterLab's own.
        if "blob:" in (error.stack or ""):
            errors.append(error)

    # Left where the last test had it, the mouse would hover over whatever is drawn there next.
    lab.page.mouse.move(0, 0)
    lab.clear()
    lab.execute(IMPORTS)
    lab.page.on("pageerror", note)
    yield lab
    lab.page.remove_listener("pageerror", note)
    assert not errors


@pytest.fixture
def view(notebook):
    """An explorer `w` on `doc = cities()`, whose first sample is `s`."""
    return notebook.show("doc = cities(); s = doc.samples[0]\nw = Explorer(doc, labels=['city', 'verb']); w")
