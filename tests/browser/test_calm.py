"""A newcomer's first screen stays calm, however many features there are."""

import pytest

import inif

VISIBLE_CONTROLS = """(root) =>
  [...root.querySelectorAll("button, input, select, textarea, a[href], summary, [role=tab], [role=button]")]
    .filter((it) => it.checkVisibility({ opacityProperty: true, visibilityProperty: true }))
    .map((it) => it.ariaLabel ?? it.innerText)"""
PLAIN = """
samples = [inif.Sample(id=name, tokens=[{"token": "a", "id": 1}, {"token": " b", "id": 2}]) for name in "xy"]
Explorer(inif.InifDocument(metadata=inif.example().metadata, samples=samples))"""


def controls(root, last_drawn):
    root.get_by_role("combobox", name=last_drawn, exact=True).wait_for()
    # A reader's mouse rests on the explorer before they have done anything.
    root.locator(".inif-scroller").hover(position={"x": 2, "y": 2})
    return root.evaluate(VISIBLE_CONTROLS)


@pytest.mark.parametrize(
    ("code", "last_drawn", "most"),
    [("Explorer(inif.example())", "Plot", 26), (PLAIN, "Search in", 17)],
    ids=["example", "plain"],
)
def test_an_explorer_opens_with_few_controls(notebook, code, last_drawn, most):
    shown = controls(notebook.show(code).root, last_drawn)
    assert "Find" in shown
    assert len(shown) <= most, ", ".join(shown)


def test_an_export_opens_with_few_controls_and_offers_figures_once_it_is_used(browser, tmp_path):
    inif.example().save_html(path := tmp_path / "example.html")
    with browser.new_page(viewport={"width": 1400, "height": 1000}) as page:
        page.goto(path.as_uri())
        root = page.locator(".inif-explorer")
        assert len(shown := controls(root, "Plot")) <= 19, ", ".join(shown)
        root.locator('[data-pos="4"]').click()
        assert "Save figure" in root.evaluate(VISIBLE_CONTROLS)
