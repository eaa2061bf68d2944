import ipywidgets
import pytest

from inif_widget import Explorer
from tests.widget.browser import Browser
from tests.widget.documents import cities


@pytest.fixture(autouse=True)
def _close_widgets():
    yield
    ipywidgets.Widget.close_all()


@pytest.fixture
def doc():
    return cities()


@pytest.fixture
def explorer(doc):
    return Explorer(doc)


@pytest.fixture
def browser(explorer):
    return Browser(explorer)
