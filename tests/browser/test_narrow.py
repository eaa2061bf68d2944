"""Every control can be reached and read in a narrow or a low widget."""

import pytest
from playwright.sync_api import expect

import inif
from benchmarks.lab import View

# A control counts as reached if scrolling up and down alone brings it under the pointer.
UNUSABLE = """(root) => {
  const frame = root.getBoundingClientRect();
  const parts = "button, input, select, textarea, .inif-status > output, .inif-grid, .inif-list, .inif-text";
  const isCovered = (it) => root.querySelector("[data-panel]") && it.closest(".inif-stage, .inif-drawer");
  return [...root.querySelectorAll(parts)]
    .filter((it) => it.checkVisibility() && !it.closest("[inert], .inif-window") && !isCovered(it))
    .flatMap((it) => {
      const name = it.ariaLabel || it.textContent || it.className;
      let box = it.getBoundingClientRect();
      if (box.left < frame.left || box.right > frame.right) return `${name} is outside`;
      if (it.matches("select, .inif-input") && box.width < 56) return `${name} is too narrow`;
      if (it.matches("div")) return box.height < 64 ? `${name} is too low` : [];
      if (it.matches("button, output") && it.scrollWidth > it.clientWidth + 1) return `${name} is cut`;
      it.scrollIntoView({ block: "nearest" });
      box = it.getBoundingClientRect();
      const top = it.getRootNode().elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
      const isPassing = top?.closest(".inif-row-actions, .inif-suggestions");
      return it.contains(top) || it.disabled || isPassing ? [] : `${name} is covered`;
    });
}"""


def check(view):
    assert view.root.evaluate(UNUSABLE) == []


@pytest.mark.parametrize("width", [360, 600])
def test_a_narrow_widget(notebook, width):
    view = notebook.show(f"""
        Explorer(inif.example(), color_by="logprob", model=SMALL_MODEL, save_to="narrow-{width}.inif")
    """)
    view.root.evaluate(f"root => root.style.width = '{width}px'")
    expect(view.root.locator("[data-state=filled]").first).to_be_visible()
    check(view)
    view.drag(1, 3)
    check(view)
    view.tag("name")
    view.search("city")
    check(view)
    view.button("Extra…").click()
    check(view)
    view.tab("History").click()
    check(view)
    for panel in ("Inspector", "Samples and tags"):
        view.button(panel).click()
        check(view)
    view.button("Filter and sort").click()
    check(view)


def test_the_scale_of_a_lens_stays_on_one_line(notebook):
    view = notebook.show("Explorer(inif.example())")
    scale = view.root.locator(".inif-tabs .inif-legend")
    for width in (600, 870, 900):
        view.root.evaluate(f"root => root.style.width = '{width}px'")
        expect(scale).to_be_visible()
        assert scale.bounding_box()["height"] < 24
        assert scale.evaluate("it => it.scrollWidth <= it.clientWidth")


def test_filters_leave_samples_in_view_at_the_default_height(notebook):
    view = notebook.show("Explorer(inif.example(), labels=list('abcdefg'))")
    view.button("Filter and sort").click()
    check(view)


def test_a_phone_picks_a_sample_and_tokens_by_touch(browser, tmp_path):
    path = tmp_path / "page.html"
    inif.example().save_html(path, color_by="logprob")
    with browser.new_context(viewport={"width": 360, "height": 640}, is_mobile=True, has_touch=True) as phone:
        page = phone.new_page()
        page.goto(path.as_uri())
        view = View(page.locator(".inif-explorer"))
        check(view)
        view.button("Samples and tags").tap()
        check(view)
        view.root.get_by_role("listbox").get_by_role("option").nth(1).tap()
        view.token(2).tap()
        expect(view.root.locator(".inif-selected-count")).to_contain_text("[2, 3)")
        view.token(5).tap()
        expect(view.root.locator(".inif-selected-count")).to_contain_text("[2, 6)")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
