"""Nothing is lost or misplaced in a random session of edits by mouse, by keys and in Python."""

import json
import random
import time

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
    samples: all(".inif-sample-id").map((it) => it.textContent),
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
        notebook.page.set_viewport_size({"width": 1700, "height": 1400})
        options = f"labels={TAGS}, color_by='score', save_to={self.path.name!r}, height=1000"
        self.view = notebook.show(f"{SETUP}w = Explorer(doc, {options}); w")

    def either(self):
        return self.rng.random() < 0.5

    def python(self, code):
        self.notebook.execute(code)

    def start(self, code):
        self.view.settle()
        make_busy(self.notebook, code + BUSY)
        # As a user would. Some JupyterLabs take the focus back to the running cell until another is clicked.
        self.view.status.click()

    def finish(self):
        release(self.notebook)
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
        rows = self.view.root.locator(".inif-sample")
        if self.either():
            rows.nth(index).click()
        else:
            steps = (
                index
                + 1
                - int(
                    self.view.root.locator('.inif-sample[aria-selected="true"]').get_attribute(
                        "aria-posinset"
                    )
                )
            )
            self.keys(*"j" * steps, *"k" * -steps)
        assert self.state()[1] == sample_id

    def select(self, ranges):
        view, (start, end) = self.view, ranges[0]
        # The bar over a selection would cover tokens.
        self.keys("Escape", "Escape")
        if self.rng.random() < 0.25:
            self.keys(
                "ControlOrMeta+Home", *["ArrowRight"] * start, *["Shift+ArrowRight"] * (end - start - 1)
            )
        else:
            view.drag(*((start, end - 1) if self.either() else (end - 1, start)))
        for position, _ in ranges[1:]:
            view.press("Space")
            view.token(position).click(modifiers=["ControlOrMeta"])

    def inspect(self, at):
        self.select([(at, at + 1)])
        self.view.settle()

    def tag(self, ranges, name):
        self.select(ranges)
        if self.either():
            self.view.press(str(TAGS.index(name) + 1))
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
        self.view.button(f"Remove {key}").click()

    def add_span(self, ranges, name):
        self.select(ranges)
        self.view.press("s")
        self.view.enter(name)

    def delete_span(self, name):
        self.view.button(f"Delete span {name}").click()

    def search(self, word, count, unticked):
        self.view.search("")
        self.view.search(word)
        expect(self.view.count).to_contain_text(f"{count} matches")
        # The last search's ticks are kept, if it was for the same word.
        self.view.root.get_by_label("Include all matches").check()
        if unticked is not None:
            self.view.root.get_by_label(f"Include match {unticked + 1}", exact=True).uncheck()

    def tag_all(self, name):
        self.view.root.get_by_label("Tag for all matches").fill(name)
        self.view.root.get_by_role("button", name="Tag all").click()

    def rename(self, name, to, everywhere):
        root = self.view.root
        self.view.button(f"Edit {name}").click()
        if everywhere:
            self.view.choose("Apply to", "In all samples")
        if to:
            root.get_by_label("New name").fill(to)
        self.view.button("Rename" if to else "Delete").click()

    def state(self):
        self.view.settle()
        text, *rest = self.notebook.value("json.dumps(doc.to_dict()), w.sample_id, w.annotations")
        return json.loads(text), *rest

    def expect(self, screen):
        deadline = time.monotonic() + TIMEOUT_MS / 4000
        while (drawn := self.view.root.evaluate(SCREEN)) != screen and time.monotonic() < deadline:
            self.notebook.page.wait_for_timeout(20)
        assert drawn == screen


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_session_agrees_with_a_plain_document(notebook, seed):
    size = notebook.page.viewport_size
    driver = Driver(notebook, seed)
    try:
        Session(driver, seed).run(steps=30, reload_every=100)
    finally:
        (notebook.root / "busy").unlink(missing_ok=True)
        notebook.page.set_viewport_size(size)
