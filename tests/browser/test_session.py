"""Nothing is lost or misplaced in a random session of edits by mouse, by keys and in Python."""

import json
import random
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from benchmarks.lab import TIMEOUT_MS
from tests.browser.test_sync import BUSY, make_busy, release
from tests.widget.session.cells import SETUP, TAGS
from tests.widget.session.walk import SEEDS, Session

SCREEN = """(root) => {
  const all = (selector) => [...root.querySelectorAll(selector)];
  const tokens = all(".inif-scroller [data-pos]");
  const covered = (line) => {
    const { left, right } = line.getBoundingClientRect();
    return [...line.closest(".inif-row").querySelectorAll("[data-pos]")].filter((token) => {
      const box = token.getBoundingClientRect();
      return left < box.left + box.width / 2 && box.left + box.width / 2 < right;
    });
  };
  const positions = (some) => some.map((token) => Number(token.dataset.pos));
  const marks = (kind) => {
    const found = {};
    for (const line of all(`.inif-underline-${kind}`)) {
      (found[line.title.split(" ")[0]] ??= []).push(...positions(covered(line)));
    }
    for (const list of Object.values(found)) list.sort((a, b) => a - b);
    return found;
  };
  return {
    samples: all(".inif-sample-id").filter((it) => it.checkVisibility()).map((it) => it.textContent),
    tokens: tokens.map((it) => (it.querySelector('[data-sign="↵"]') ? "\\n" : it.textContent)),
    tags: marks("tag"),
    spans: marks("span"),
    colored: positions(tokens.filter((it) => it.style.backgroundColor)),
  };
}"""


class Driver:
    """Tags on the screen are read from where their lines are drawn."""

    def __init__(self, notebook, seed):
        self.notebook = notebook
        self.rng = random.Random(seed)
        self.path = notebook.root / f"session-{seed}.inif.json"
        self.busy = False
        self.resize(narrow=False)
        options = f"labels={TAGS}, color_by='score', save_to={self.path.name!r}, height=1500"
        self.view = notebook.show(f"{SETUP}w = Explorer(doc, {options}); w")
        self.cells = notebook.sources()

    def resize(self, narrow):
        """JupyterLab leaves the explorer about 360 of these pixels."""
        self.narrow = narrow
        self.notebook.page.set_viewport_size({"width": 470 if narrow else 1700, "height": 2400})

    @contextmanager
    def panel(self, name):
        """A side panel, which a narrow explorer has folded away."""
        toggle = self.view.button(name)
        if self.narrow:
            # The notice of a refused edit would cover part of the panel.
            if self.view.alert.count():
                self.view.button("Dismiss").click()
            toggle.click()
        yield
        if self.narrow and toggle.get_attribute("aria-pressed") == "true":
            toggle.click()

    def either(self):
        return self.rng.random() < 0.5

    def python(self, code):
        self.notebook.execute(code)

    def start(self, code):
        self.view.settle()
        make_busy(self.notebook, code + BUSY)
        # As a user would. Some JupyterLabs take the focus back to the running cell until another is clicked.
        self.view.status.click()
        self.busy = True

    def finish(self):
        release(self.notebook)
        self.busy = False
        self.notebook.page.evaluate(
            "() => { const it = jupyterapp.shell.currentWidget.content.model.sharedModel;"
            "it.deleteCell(it.cells.length - 1) }"
        )

    def reload(self):
        self.view.settle()
        self.notebook.command("docmanager:save")
        self.notebook.page.reload()
        self.notebook.wait_until_ready()

    def save(self):
        self.view.button("Save").click()
        self.view.settle()

    def keys(self, *keys):
        self.view.text.focus()
        self.view.press(*keys)

    def undo(self):
        self.keys("ControlOrMeta+z")

    def redo(self):
        self.keys(self.rng.choice(["ControlOrMeta+Shift+z", "ControlOrMeta+y"]))

    def show(self, index, sample_id):
        with self.panel("Samples and tags"):
            shown = self.view.root.locator('.inif-sample[aria-selected="true"]')
            steps = index + 1 - int(shown.get_attribute("aria-posinset"))
            if self.either():
                self.view.root.locator(".inif-sample").nth(index).click()
                steps = 0
        self.keys(*"j" * steps, *"k" * -steps)
        assert self.state()[1] == sample_id

    def select(self, ranges):
        view, (start, end) = self.view, ranges[0]
        # The bar over a selection would cover tokens.
        self.keys("Escape", "Escape")
        luck, extension = self.rng.random(), ["Shift+ArrowRight"] * (end - start - 1)
        if luck < 0.3:
            self.keys("ControlOrMeta+Home", *["ArrowRight"] * start)
            if self.either():
                view.press(*extension)
            else:
                view.token(end - 1).click(modifiers=["Shift"])
        elif luck < 0.45:
            view.token(start).click()
            view.press(*extension)
        else:
            view.drag(*((start, end - 1) if self.either() else (end - 1, start)))
        for position, _ in ranges[1:]:
            view.press("Space")
            view.token(position).click(modifiers=["ControlOrMeta"])

    def inspect(self, at):
        """The inspector shows the last token of a drag."""
        self.keys("Escape", "Escape")
        self.view.drag(max(0, at - 3), at)
        self.view.settle()

    def type_in_box(self, ranges, opener, text):
        view, page = self.view, self.notebook.page
        self.keys("Escape", "Escape")
        mid_drag = ranges and self.rng.random() < 0.3
        if mid_drag:
            view.token(ranges[0][0]).hover()
            page.mouse.down()
        elif ranges:
            self.select(ranges)
        view.press(opener)
        if mid_drag:
            page.mouse.up()
        page.keyboard.type(text)
        view.press("Backspace")
        if not ranges and opener in "tes":
            view.enter("")
            view.enter(text)
        view.press("Escape")

    def tag(self, ranges, name):
        digit = str(TAGS.index(name) + 1)
        # An armed label sends nothing for tokens that have it, which an undo behind it would show.
        if len(ranges) == 1 and not self.busy and self.rng.random() < 0.25:
            self.keys("Escape", "Escape", digit)
            self.view.drag(ranges[0][0], ranges[0][1] - 1)
            self.view.press("Escape", "Escape")
            return
        self.select(ranges)
        if self.either():
            self.view.press(digit)
        else:
            self.view.tag(name)

    def untag(self, ranges, _):
        self.select(ranges)
        self.view.press("Backspace")

    def set_extra(self, ranges, key, value):
        self.select(ranges)
        self.view.press("e")
        self.view.enter(key)
        self.view.enter(value if isinstance(value, str) else json.dumps(value))

    def remove_extra(self, _, key):
        with self.panel("Inspector"):
            self.view.button(f"Remove {key}").click()

    def add_span(self, ranges, name):
        self.select(ranges)
        self.view.press("s")
        self.view.enter(name)

    def delete_span(self, name):
        with self.panel("Samples and tags"):
            self.view.button(f"Delete span {name}").click()

    def search(self, word, count, unticked):
        self.view.search("")
        self.view.search(word)
        expect(self.view.count).to_contain_text(f"{count} matches")
        # The last search's ticks are kept, if it was for the same word.
        self.view.root.get_by_label("Include all matches").check()
        if unticked is not None:
            self.view.root.get_by_label(f"Include match {unticked + 1}", exact=True).uncheck()
        if self.either():
            for scope in ("This sample", "All samples"):
                self.view.choose("Search in", scope)
        self.view.settle()

    def tag_all(self, name):
        if self.either():
            self.keys("a")
            self.view.enter(name)
        else:
            self.view.root.get_by_label("Tag for all matches").fill(name)
            self.view.root.get_by_role("button", name="Tag all").click()

    def tag_all_unseen(self, pattern, name):
        self.keys("/")
        self.notebook.page.keyboard.type(pattern)
        self.view.press("Escape", "a")
        self.view.enter(name)

    def rename(self, name, to, everywhere):
        with self.panel("Samples and tags"):
            self.view.button(f"Edit {name}").click()
            if everywhere:
                self.view.choose("Apply to", "In all samples")
            if to:
                self.view.root.get_by_label("New name").fill(to)
            self.view.button("Rename" if to else "Delete").click()

    def state(self):
        self.view.settle()
        assert self.notebook.sources() == self.cells
        text, *rest = self.notebook.value("json.dumps(doc.to_dict()), w.sample_id, w.annotations")
        return json.loads(text), *rest

    def expect(self, screen):
        if self.narrow:
            screen = screen | {"samples": []}
        deadline = time.monotonic() + TIMEOUT_MS / 4000
        while (drawn := self.view.root.evaluate(SCREEN)) != screen and time.monotonic() < deadline:
            self.notebook.page.wait_for_timeout(20)
        assert drawn == screen


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_session_agrees_with_a_plain_document(notebook, seed):
    size = notebook.page.viewport_size
    driver = Driver(notebook, seed)
    try:
        Session(driver, seed).run(steps=40, reload_every=100)
    finally:
        (notebook.root / "busy").unlink(missing_ok=True)
        notebook.page.set_viewport_size(size)
