"""Renaming, moving and deleting samples, by mouse and by key."""

from playwright.sync_api import expect


def test_samples_are_renamed_moved_and_deleted(notebook, view):
    ids = view.root.locator(".inif-sample-id")
    ids.nth(1).dblclick()
    view.enter("prado")
    expect(view.root.get_by_role("dialog")).to_contain_text("Another sample has that id")
    view.enter("2")
    expect(ids).to_have_text(["eiffel", "prado2", "prado"])
    view.press("Alt+ArrowUp")
    expect(ids).to_have_text(["prado2", "eiffel", "prado"])
    view.press("Alt+ArrowDown")
    expect(ids).to_have_text(["eiffel", "prado2", "prado"])
    ids.nth(2).drag_to(ids.nth(0))
    expect(ids).to_have_text(["prado", "eiffel", "prado2"])
    ids.nth(1).click()
    view.press("Alt+ArrowDown")
    expect(ids).to_have_text(["prado", "prado2", "eiffel"])
    view.press("F2")
    view.enter("tower")
    view.drag(1, 2)
    view.root.get_by_role("listbox", name="Samples").press("Delete")
    view.settle()
    expect(ids).to_have_count(3)
    view.press("Escape", "Delete")
    expect(ids).to_have_text(["prado", "prado2"])
    ids.nth(0).click(button="right")
    view.button("Delete").click()
    view.settle()
    assert notebook.value("[it.id for it in doc.samples]") == ["prado2"]
    view.press("Control+z", "Control+z")
    expect(ids).to_have_text(["prado", "prado2", "tower"])
