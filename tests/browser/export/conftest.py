from itertools import count

import pytest
from playwright.sync_api import expect

from benchmarks.lab import TIMEOUT_MS, View


@pytest.fixture
def page(browser):
    """With no network. A request for anything but the file, or any error, fails the test."""
    expect.set_options(timeout=TIMEOUT_MS / 2)
    faults = []
    permissions = ["clipboard-read", "clipboard-write"]
    size = {"width": 1300, "height": 900}
    with browser.new_context(offline=True, permissions=permissions, viewport=size) as context:
        page = context.new_page()
        page.on("request", lambda it: it.url.startswith(("file:", "blob:")) or faults.append(it.url))
        page.on("pageerror", lambda error: faults.append(error))
        # A request that the page's own policy has stopped shows only here.
        page.on("console", lambda message: "violates" in message.text and faults.append(message.text))
        yield page
    assert not faults


@pytest.fixture
def opened(page, tmp_path):
    """Opens a document's export, or some HTML, from a file. Gives the first explorer."""
    numbers = count()

    def opened(source, fragment="", **options):
        path = tmp_path / f"{next(numbers)}.html"
        path.write_text(source if isinstance(source, str) else source.render_html(**options), "utf-8")
        page.goto(path.as_uri() + fragment)
        view = View(page.locator(".inif-explorer").first)
        view.root.wait_for()
        return view

    return opened
