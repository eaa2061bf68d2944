"""No edit is lost, applied twice or applied to the wrong tokens."""

from playwright.sync_api import expect

from benchmarks.lab import View

LOST = "Disconnected from Python. Run the cell again"
# Holds the kernel as time.sleep does, but for just as long as the test needs.
BUSY = """
import pathlib
flag = pathlib.Path("busy"); flag.touch()
while flag.exists():
    time.sleep(0.05)
"""


def make_busy(notebook, code=BUSY):
    notebook.start(code)
    while not (notebook.root / "busy").exists():
        notebook.page.wait_for_timeout(20)


def release(notebook):
    (notebook.root / "busy").unlink()
    notebook.finish()


def test_undoing_a_bulk_tag_keeps_earlier_tags_of_that_name(notebook):
    view = notebook.show("""
        doc = document_of(*(sample_of(n, "a cat, a cat and a cat") for n in range(100)))
        for sample in doc.samples[::10]:
            sample.annotate("pet", [(0, 2)])
        before = doc.model_copy(deep=True)
        w = Explorer(doc); w
    """)
    view.search("cat")
    expect(view.count).to_have_text("300 matches")
    view.root.get_by_label("Tag for all matches").fill("pet")
    view.button("Tag all").click()
    assert notebook.value("sum(len(it.annotation_ranges('pet')) for it in doc.samples)") == 300
    view.press("ControlOrMeta+z")
    assert notebook.value("doc == before")


def test_tagging_in_a_shared_prompt_changes_one_sample_and_undo_leaves_no_trace(notebook):
    view = notebook.show("doc = chats(); w = Explorer(doc); w")
    view.drag(2, 3)
    view.tag("topic")
    assert notebook.value("[it.token for it in w.sample.select_by_annotation('topic').tokens]") == [
        " geography",
        " questions",
    ]
    assert notebook.value("doc.samples[1] == chats().samples[1] and doc.sequences == chats().sequences")
    view.press("ControlOrMeta+z")
    assert notebook.value("flat(doc) == flat(chats())")


def test_two_widgets_and_two_views_stay_right_when_one_closes(notebook):
    first = notebook.show("doc = cities(); w = Explorer(doc, labels=['a', 'b'], height=240); w")
    twin = notebook.show("w")
    other = notebook.show("v = Explorer(doc, labels=['c'], height=240); v")
    first.token(1).click()
    first.press("1")
    other.token(3).click()
    other.press("1")
    for view in (first, twin, other):
        expect(view.root.locator(".inif-underline")).to_have_text(["a", "c"])

    first.token(0).click()
    notebook.command("notebook:clear-cell-output")
    expect(first.root).to_have_count(0)
    twin.token(5).click()
    twin.press("2")
    expect(other.underlines("b")).to_have_count(1)
    assert notebook.value("v.annotations") == {"a": [(1, 2)], "c": [(3, 4)], "b": [(5, 6)]}


def test_edits_during_a_busy_cell_are_pending_and_then_applied_once_in_order(notebook, view):
    notebook.execute("log = []; w.observe(lambda change: log.append(change.new['name']), 'last_edit')")
    make_busy(notebook)
    for position, name in [(1, "one"), (3, "two"), (5, "three")]:
        view.token(position).click()
        view.tag(name)
        expect(view.underlines(name)).to_have_count(1)
    expect(view.status).to_have_text("3 edits pending")
    expect(view.root.locator(".inif-unconfirmed")).to_have_count(3)
    release(notebook)
    assert notebook.value("log, w.selection") == (["one", "two", "three"], [(5, 6)])
    assert notebook.value("w.annotations") == {"one": [(1, 2)], "two": [(3, 4)], "three": [(5, 6)]}
    expect(view.status).to_contain_text("In sync with Python")


def test_edits_during_a_top_level_await_all_arrive(notebook, view):
    make_busy(notebook, "import asyncio" + BUSY.replace("time.sleep", "await asyncio.sleep"))
    for position in (1, 3, 5):
        view.token(position).click()
        view.press("1")
    release(notebook)
    view.settle()
    assert notebook.value("w.annotations") == {"city": [(1, 2), (3, 4), (5, 6)]}


def test_a_pending_edit_to_tokens_that_python_replaces_is_refused(notebook, view):
    make_busy(notebook, BUSY + "s.tokens = doc.samples[1].tokens[:]")
    view.token(1).click()
    view.press("1")
    release(notebook)
    expect(view.alert).to_contain_text("have changed in Python")
    expect(view.token(1)).to_have_text(" Louvre")
    expect(view.underlines("city")).to_have_count(0)
    assert notebook.value("s.annotations") == []


def test_a_pending_edit_to_a_sample_that_has_gone_is_refused(notebook, view):
    make_busy(notebook, BUSY + "del doc.samples[0]")
    view.token(1).click()
    view.press("1")
    release(notebook)
    expect(view.alert).to_contain_text("no longer in the document")
    assert notebook.value("[it.annotations for it in [s, *doc.samples]]") == [[], [], []]


def test_the_first_screen_paints_behind_a_busy_cell(notebook):
    make_busy(notebook, "display(Explorer(long_text(50_000)))" + BUSY)
    view = View(notebook.page.locator(".inif-explorer"))
    expect(view.token(5)).to_be_visible()
    expect(view.text).to_have_attribute("data-complete", "true")
    expect(view.status).to_have_text("Waiting for Python")
    release(notebook)
    view.settle()


def test_the_view_follows_python_through_loops_replacement_and_removal(notebook):
    view = notebook.show("""
        doc = document_of(long_text(6000).samples[0], sample_of("next", "The end"))
        s = doc.samples[0]; s.annotate("old", [(1, 5000)])
        w = Explorer(doc, color_by="score"); w
    """)
    notebook.run("""
        for position, token in enumerate(s.tokens):
            token.set_extra("score", position)
            if position % 20 == 0:
                w.selection = [(position, position + 1)]
    """)
    expect(view.root.locator('[data-extra="score"] .inif-value')).to_have_text("5980")
    expect(view.token(5980)).to_be_in_viewport()
    notebook.run("s.tokens = sample_of('x', 'Quite new words').tokens")
    expect(view.root.locator(".inif-token")).to_have_text(["Quite", " new", " words"])
    expect(view.underlines("old")).to_have_count(0)
    notebook.run("doc.samples.remove(s)")
    expect(view.root.locator(".inif-token")).to_have_text(["The", " end"])
    assert notebook.value("w.sample_id") == "next"
    notebook.run("doc.samples.clear()")
    expect(view.root).to_contain_text("This document has no samples.")


def test_a_change_made_by_another_widget_shows_by_itself(notebook, view):
    notebook.run("""
        import ipywidgets
        button = ipywidgets.Button(description="Tag cities")
        button.on_click(lambda _: doc.find("Paris").tag("city")); button
    """)
    notebook.page.get_by_role("button", name="Tag cities").click()
    expect(view.underlines("city")).to_have_count(2)


def test_a_reloaded_page_recovers_the_whole_sample(notebook):
    view = notebook.show("w = Explorer(long_text(20_000), labels=['a']); w")
    view.token(1).click()
    view.press("1")
    view.settle()
    notebook.command("docmanager:save")
    notebook.page.reload()
    notebook.wait_until_ready()
    expect(view.underlines("a")).to_have_count(1)
    expect(view.text).to_have_attribute("data-complete", "true")
    view.text.focus()
    view.press("ControlOrMeta+End", "1")
    assert notebook.value("w.annotations") == {"a": [(1, 2), (19_999, 20_000)]}


def test_a_kernel_that_was_shut_down_shows_as_disconnected(notebook, view):
    session = "jupyterapp.shell.currentWidget.sessionContext"
    notebook.page.mouse.move(0, 0)
    notebook.page.evaluate(f"{session}.shutdown()")
    try:
        expect(view.status).to_have_text(LOST)
    finally:
        notebook.page.evaluate(f"async () => {{ await {session}.changeKernel({{ name: 'python3' }}) }}")
        notebook.wait_until_ready()


def test_a_restarted_kernel_shows_as_disconnected(notebook, view):
    notebook.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    expect(view.status).to_have_text(LOST)
    view.token(1).click()
    view.press("1")
    expect(view.alert).to_contain_text("did not reach Python")
    expect(view.underlines("city")).to_have_count(0)
    notebook.wait_until_ready()


def test_saved_widget_state_without_its_kernel_says_so_and_takes_no_edit(notebook):
    setting = "@jupyter-widgets/jupyterlab-manager:saveWidgetState"
    notebook.command(setting)
    try:
        view = notebook.show("Explorer(cities(), labels=['city'])")
        notebook.command("docmanager:save")
        notebook.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        notebook.page.reload()
        notebook.wait_until_ready()
        expect(view.status).to_have_text(LOST)
        view.token(1).click()
        view.press("1")
        expect(view.alert).to_contain_text("Run the cell again")
        expect(view.underlines("city")).to_have_count(0)
    finally:
        notebook.command(setting)


def test_a_widget_that_takes_seconds_to_load_still_hears_python(notebook):
    # The bundle is imported from a blob, and this one first waits, as on a slow machine.
    notebook.page.evaluate("""() => {
      const { createObjectURL } = URL;
      URL.createObjectURL = (blob) => {
        URL.createObjectURL = createObjectURL;
        const wait = "await new Promise((done) => setTimeout(done, 2300));";
        return createObjectURL(new Blob([wait, blob], { type: blob.type }));
      };
    }""")
    view = notebook.show("w = Explorer(long_text(20_000), labels=['a']); w")
    expect(view.text).to_have_attribute("data-complete", "true")
    view.token(1).click()
    view.press("1")
    view.settle()
    assert notebook.value("w.annotations") == {"a": [(1, 2)]}
