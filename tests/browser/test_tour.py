"""The notebook that `make demo` opens, followed as its text tells a newcomer to."""

import json
from pathlib import Path

from playwright.sync_api import expect

from inif import InifDocument

TOUR = Path(__file__).parents[2] / "notebooks" / "tour.ipynb"


def test_the_tour_works_as_written(notebook):
    cells = json.loads(TOUR.read_text("utf-8"))["cells"]
    setup, shown, *rest = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    notebook.run(setup)
    view = notebook.show(shown)
    rome = notebook.value("w.sample.find('Rome')[0][1]")
    view.token(rome).click()
    view.press("2", "/")
    view.search(r"/\d+/")
    view.root.get_by_role("button", name="Tag all").click()
    view.enter("number")
    view.token(rome).click()
    view.press("e")
    view.page.keyboard.type("note")
    view.press("Tab")
    view.enter("right")
    view.settle()
    # A click in the explorer makes its cell the active one, so the reader's next Shift+Enter runs it again.
    notebook.run_again()
    view.settle()
    expect(view.underlines("place")).to_have_count(1)
    for source in rest:
        notebook.run(source)
    for text in ("'place': ' Rome'", "[(' Rome', 'right')]"):
        expect(notebook.page.locator(".jp-OutputArea", has_text=text)).to_have_count(1)
    saved = InifDocument.load(notebook.root / "tagged.inif.json")
    assert saved.find(within="place", where='note == "right"').texts == [" Rome"]
    assert "".join(saved.samples[0].find(within="number").texts) == "1889330"
    assert saved.find(within="echo").texts == [" Rome", " Rome"]
    assert "place" in notebook.value("w.to_script()")
    assert (notebook.root / "tagged.html").is_file()
