"""The main job in the other notebooks that the docs name."""

from playwright.sync_api import expect

from benchmarks.lab import TIMEOUT_MS, Notebook, View
from benchmarks.lab_server import marimo_editor

MARIMO = """
import marimo

app = marimo.App(width="full")


@app.cell
def _():
    import marimo as mo

    from inif_widget import Explorer
    from tests.widget.documents import cities, long_text

    doc = cities()
    doc.samples.append(long_text(5_000).samples[0])
    w = Explorer(doc)
    ui = mo.ui.anywidget(w)
    ui
    return doc, mo, ui, w


@app.cell
def _(ui):
    ui.document.find("Madrid").tag("rerun")
    ui.refresh()
    print("Rerun with", ui.document.find(within="landmark").texts)
    return


@app.cell
def _(mo):
    read = mo.ui.run_button(label="Read")
    read
    return (read,)


@app.cell
def _(doc, read, w):
    read.value and print("Python has", doc.find(within="landmark").texts, w.sample_id)
    doc.show()
    return
"""


def drag_and_tag(view):
    view.drag(1, 2)
    view.tag("landmark")
    view.settle()
    expect(view.underlines("landmark")).to_be_visible()


def test_notebook_7(server, browser):
    notebook = Notebook(server, browser, app="notebook")
    assert notebook.page.evaluate("jupyterapp.name") == "Jupyter Notebook"
    view = notebook.show("""
        from inif_widget import Explorer
        from tests.widget.documents import cities
        doc = cities()
        Explorer(doc)
    """)
    cells = notebook.sources()
    drag_and_tag(view)
    view.press("d", "d", "a", "m", "x")
    assert notebook.value("doc.find(within='landmark').texts") == [" Eiffel", " Tower"]
    assert notebook.sources() == cells
    notebook.execute("doc.tag_by_regex('Paris', 'city')")
    expect(view.underlines("city")).to_have_count(2)
    view.press("Shift+Enter")
    expect(view.underlines("city")).to_have_count(0)

    notebook.run("doc.show()")
    cells = notebook.sources()
    View(notebook.page.locator(".inif-export .inif-explorer")).token(1).click()
    view.press("d", "d")
    assert notebook.sources() == cells
    notebook.command("kernelmenu:shutdown")
    notebook.page.context.close()


def test_marimo(browser):
    with (
        marimo_editor(MARIMO) as url,
        browser.new_context(viewport={"width": 1400, "height": 1400}) as context,
    ):
        expect.set_options(timeout=TIMEOUT_MS / 2)
        page = context.new_page()
        page.goto(url)
        for code in ("run_button", "Rerun with", "read.value"):
            page.locator(".cm-line", has_text=code).click()
            page.keyboard.press("ControlOrMeta+Enter")
        view = View(page.locator(".inif-explorer"))
        view.settle()
        drag_and_tag(view)
        expect(page.get_by_text("Rerun with [' Eiffel', ' Tower']")).to_be_visible()
        view.root.get_by_role("option", name="long").click()
        expect(view.root.locator(".inif-selected-count")).to_have_text("5,000 tokens")
        page.get_by_role("button", name="Read", exact=True).click()
        expect(page.get_by_text("Python has [' Eiffel', ' Tower'] long")).to_be_visible()
        exported = View(page.locator(".marimo-cell iframe").content_frame.locator(".inif-explorer"))
        expect(exported.underlines("landmark")).to_be_visible()
        fits = "all => all.every(it => it.scrollHeight <= it.clientHeight)"
        assert page.locator(".output-area").evaluate_all(fits)
