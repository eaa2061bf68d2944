import nbformat
from playwright.sync_api import expect

from inif_widget import Explorer
from tests.widget.documents import cities


def test_an_untrusted_notebook_shows_the_previews_of_a_widget_and_of_an_export(notebook):
    doc = cities()
    doc.tag_by_regex("Paris", "city")
    explorer = Explorer(doc)
    bundles = [explorer._repr_mimebundle_()[0], {"text/html": doc.show().data}]
    explorer.close()
    cells = [
        nbformat.v4.new_code_cell("w", outputs=[nbformat.v4.new_output("display_data", it)]) for it in bundles
    ]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), notebook.root / "untrusted.ipynb")
    notebook.command("docmanager:open", path="untrusted.ipynb", kernelPreference={"shouldStart": False})
    try:
        outputs = notebook.page.locator(".jp-OutputArea-output")
        expect(outputs).to_contain_text(["is found in Paris[city]."] * 2)
        expect(outputs.locator("script, .inif-explorer")).to_have_count(0)
    finally:
        notebook.page.evaluate("jupyterapp.shell.currentWidget.dispose()")
        notebook.command("docmanager:open", path=notebook.path.name)
        notebook.wait_until_ready()
