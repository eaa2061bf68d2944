"""A notebook that is read without the kernel that ran it still shows the tokens and their tags."""

import shutil

import nbformat
import pytest
from nbclient import NotebookClient
from nbconvert import HTMLExporter
from playwright.sync_api import expect

from benchmarks.lab import View
from inif.editor.preview import HINT

TAGGED = "The Eiffel Tower[landmark] is found in Paris[city]."


def visible_outputs(page):
    return page.locator(".jp-OutputArea-output:visible")


def is_in_cell(notebook, text):
    outputs = "jupyterapp.shell.currentWidget.content.model.sharedModel.toJSON().cells"
    notebook.page.wait_for_function(f"text => JSON.stringify({outputs}).includes(text)", arg=text)


def test_it_shows_the_tags_made_in_the_widget_whatever_has_become_of_the_kernel(notebook):
    page = notebook.page
    view = notebook.show("doc = cities(); Explorer(doc)")
    expect(visible_outputs(page)).to_have_count(1)
    notebook.run("_ = doc.tag_by_regex('Paris', 'city')")
    is_in_cell(notebook, "[city]")

    # After a reload, the page no longer knows the output that Python updates.
    notebook.command("docmanager:save")
    page.reload()
    notebook.wait_until_ready()
    view = View(page.locator(".inif-explorer"))
    view.settle()
    view.drag(1, 2)
    view.tag("landmark")
    is_in_cell(notebook, "[landmark]")
    expect(visible_outputs(page)).to_have_count(1)
    notebook.command("docmanager:save")

    shutil.copy(notebook.path, notebook.root / "trusted.ipynb")
    changed = nbformat.read(notebook.path, 4)
    changed.cells[-1].source += " "
    nbformat.write(changed, notebook.root / "foreign.ipynb")
    page.evaluate("jupyterapp.shell.currentWidget.dispose()")
    try:
        for name, starts in [("trusted", False), ("trusted", True), ("foreign", False)]:
            preference = {"shouldStart": starts, "canStart": starts}
            notebook.command("docmanager:open", path=f"{name}.ipynb", kernelPreference=preference)
            if name == "trusted":
                absent = "model not found" if starts else "Loading widget"
                expect(page.get_by_text(absent)).to_be_attached()
                expect(page.get_by_text(absent)).to_be_hidden()
            expect(visible_outputs(page).first).to_contain_text(TAGGED)
            expect(visible_outputs(page).first).to_contain_text(HINT)
            page.evaluate("""async () => {
              const panel = jupyterapp.shell.currentWidget;
              await panel.sessionContext.shutdown();
              panel.dispose();
            }""")
    finally:
        notebook.command("docmanager:open", path=notebook.path.name)
        notebook.wait_until_ready()


@pytest.fixture(scope="module")
def executed():
    sources = [
        "import ipywidgets; from inif_widget import Explorer; from tests.widget.documents import *",
        "doc = cities(); Explorer(doc)",
        "ipywidgets.HBox([Explorer(doc, sample_id='louvre')])",
        "doc.tag_by_regex('Paris', 'city'); doc.find(' Eiffel Tower').tag('landmark'); doc.show()",
    ]
    return NotebookClient(
        nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    ).execute()


@pytest.mark.parametrize("sanitize", [False, True])
def test_nbconvert_shows_them_offline_after_running_the_notebook(browser, executed, sanitize):
    assert "widgets" in executed.metadata
    html, _ = HTMLExporter(sanitize_html=sanitize).from_notebook_node(executed)
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.set_content(html)
        shown = [it for it in visible_outputs(page).all_inner_texts() if it.strip()]
        exported = page.locator(".inif-export")
        expect(
            exported.get_by_text(TAGGED) if sanitize else exported.locator(".inif-explorer")
        ).to_be_visible()
    assert len("".join(shown)) < 600
    assert shown[0].startswith(f"eiffel: 17 tokens, of 3 samples. {HINT}\n{TAGGED}")
    assert "The Louvre is in Paris[city] and" in shown[1]
