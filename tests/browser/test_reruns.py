"""Running a widget's cell again leaves nothing of the old widget behind, unless that is still wanted."""

from playwright.sync_api import expect

from benchmarks.lab import View

SETTINGS = "@jupyter-widgets/jupyterlab-manager:saveWidgetState"
COUNTED = """
import gc, weakref
from ipywidgets.widgets.widget import _instances

documents = []

def counted(document):
    documents.append(weakref.ref(document.samples[0]))
    return document
"""


def saved_size(notebook):
    notebook.command("docmanager:save")
    return notebook.path.stat().st_size


def test_twenty_runs_bloat_neither_the_notebook_nor_the_kernel(notebook):
    notebook.execute(COUNTED)
    notebook.command(SETTINGS)
    try:
        view = notebook.show("w = Explorer(counted(long_text(5_000))); display(w)")
        once, widgets = saved_size(notebook), notebook.value("len(_instances)")
        assert "widget-state" in notebook.path.read_text()
        for _ in range(20):
            notebook.run_again()
        view.settle()
        assert saved_size(notebook) < 1.1 * once
    finally:
        notebook.command(SETTINGS)
    assert notebook.value("len(_instances)") == widgets
    assert notebook.value("len(documents), sum(it() is not None for it in documents)") == (21, 1)
    view.drag(0, 1)
    view.tag("first")
    assert notebook.value("w.annotations") == {"first": [(0, 2)]}


def test_a_replaced_explorer_keeps_its_edits_and_can_be_shown_again(notebook):
    view = notebook.show("Explorer(long_text(5_000))")
    view.drag(1, 2)
    view.tag("kept")
    view.settle()
    number = notebook.value("max(Out)")
    notebook.run_again()
    assert notebook.value(f"Out[{number}].comm is None")

    again = notebook.show(f"old = Out[{number}]; old")
    expect(again.underlines("kept")).to_be_visible()
    expect(again.text).to_have_attribute("data-complete", "true")
    again.button("Undo").click()
    assert notebook.value("old.annotations") == {}


def test_an_explorer_that_is_on_show_elsewhere_stays_open(notebook):
    notebook.execute("import ipywidgets; made = []")
    notebook.run("made += [Explorer(cities(), height=240), Explorer(cities(), height=240)]")
    maker = notebook.page.evaluate("jupyterapp.shell.currentWidget.content.activeCellIndex")
    notebook.show("display(made[0], ipywidgets.VBox([made[1]]))")
    notebook.page.evaluate("it => { jupyterapp.shell.currentWidget.content.activeCellIndex = it }", maker)
    notebook.run_again()
    for number in (0, 1):
        view = View(notebook.page.locator(".inif-explorer").nth(number))
        view.token(2).click()
        assert notebook.value(f"made[{number}].selection") == [(2, 3)]
