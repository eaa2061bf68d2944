"""Unsaved work in JupyterLab: what comes back, what Save asks, and stopping a long job."""

import pytest
from playwright.sync_api import expect


@pytest.fixture
def folder(notebook, tmp_path):
    notebook.execute(f"import os; os.chdir({str(tmp_path)!r}); cities().save('run.inif')")
    yield tmp_path
    notebook.execute(f"os.chdir({str(notebook.root)!r})")


def test_a_cell_that_is_run_again_restores_its_edits_and_offers_to_discard_them(notebook, folder):
    view = notebook.show("doc = inif.InifDocument.load('run.inif'); Explorer(doc, save_to='run.inif')")
    view.drag(1, 2)
    view.tag("landmark")
    expect(view.status).to_have_text("In sync with Python · 1 edit not saved to file")
    notebook.run_again()
    expect(view.root).to_contain_text("Restored 1 edit that had not been saved to run.inif.")
    expect(view.underlines("landmark")).to_have_count(1)
    view.button("Discard").click()
    expect(view.underlines("landmark")).to_have_count(0)
    assert notebook.value("doc == cities(), os.listdir()") == (True, ["run.inif"])
    notebook.execute("doc.samples[1].metadata['note'] = 1")
    expect(view.status).to_contain_text("changes from Python not saved to file")
    notebook.execute("doc.save('run.inif')")
    expect(view.status).to_have_text("In sync with Python · saved to run.inif")


def test_save_asks_before_it_replaces_the_work_of_another_day(notebook, folder):
    notebook.execute("chats().save('tagged.inif')")
    view = notebook.show("Explorer('run.inif', save_to='tagged.inif')")
    view.button("Save").click()
    expect(view.root).to_contain_text("tagged.inif exists already")
    view.button("Save as tagged-2.inif").click()
    expect(view.status).to_contain_text("saved to tagged-2.inif")
    loaded = "[inif.InifDocument.load(it) for it in ('tagged.inif', 'tagged-2.inif')]"
    assert notebook.value(f"{loaded} == [chats(), cities()]")


@pytest.mark.parametrize("how", ["button", "interrupt"])
def test_a_long_job_holds_up_no_cell_and_can_be_stopped(notebook, how):
    view = notebook.show("w = Explorer(long_text(5_000), predicates={'slow': lambda _: time.sleep(0.1)}); w")
    notebook.execute("w.query = 'predicate:slow'")
    expect(view.root.get_by_role("progressbar", name="Searching")).to_be_visible()
    assert notebook.value("1 + 1") == 2
    if how == "button":
        view.button("Stop").click()
    else:
        notebook.command("notebook:interrupt-kernel")
    expect(view.root).to_contain_text("The search was stopped.")
    expect(view.root.get_by_role("progressbar")).to_have_count(0)
