"""Drives one notebook in JupyterLab or Notebook 7: runs cells, reads Python, and works an explorer."""

import ast
import json
import textwrap
from typing import Any, Literal

from playwright.sync_api import Browser, Locator, expect

from benchmarks.lab_server import Server

TIMEOUT_MS = 60_000
_START_MS = 180_000
_NAME = "explorer.ipynb"
EMPTY = {
    "cells": [],
    "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
    "nbformat": 4,
    "nbformat_minor": 5,
}
READY = """() => {
  const kernel = window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel;
  return kernel?.connectionStatus === "connected" && kernel.status === "idle"
    && !document.getElementById("jupyterlab-splash");
}"""
_ADD_CELL = """(source) => {
  const notebook = jupyterapp.shell.currentWidget.content;
  notebook.model.sharedModel.addCell({ cell_type: "code", source, metadata: { trusted: true } });
  notebook.deselectAll();
  notebook.activeCellIndex = notebook.widgets.length - 1;
}"""
_START_CELL = """() => {
  const cell = jupyterapp.shell.currentWidget.content.activeCell;
  window.running = jupyterapp.commands.execute("notebook:run-cell").then(() =>
    cell.model.outputs.toJSON().filter((it) => it.output_type === "error" || it.name === "stderr"));
}"""
_EXECUTE = """async ([code, expression]) => {
  const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
  const request = { code, store_history: false, user_expressions: { it: expression } };
  return (await kernel.requestExecute(request).done).content;
}"""
_CLEAR = """() => {
  const { sharedModel } = jupyterapp.shell.currentWidget.content.model;
  // Left with no cell, JupyterLab would add one at some later moment.
  sharedModel.addCell({ cell_type: "code", source: "" });
  sharedModel.deleteCellRange(0, sharedModel.cells.length - 1);
}"""


class View:
    """One explorer on the page."""

    def __init__(self, root: Locator) -> None:
        self.root = root
        self.page = root.page
        self.text = root.locator(".inif-scroller")
        self.find = root.get_by_role("searchbox", name="Find")
        self.status = root.locator(".inif-sync")
        self.count = root.locator(".inif-count")
        self.alert = root.get_by_role("alert")

    def token(self, position: int) -> Locator:
        return self.root.locator(f'[data-pos="{position}"]')

    def button(self, name: str) -> Locator:
        return self.root.get_by_role("button", name=name, exact=True)

    def cell(self, position: int, layer: int | str) -> Locator:
        """Of the lens. The rows at its top and bottom are "token" and "next"."""
        return self.root.locator(f'[data-layer="{layer}"] [data-column="{position}"]')

    def tab(self, name: str) -> Locator:
        return self.root.get_by_role("tab", name=name)

    def choose(self, menu: str, option: str) -> None:
        self.root.get_by_role("combobox", name=menu, exact=True).select_option(label=option)

    def underlines(self, name: str) -> Locator:
        return self.root.locator(f".inif-underline[title^={json.dumps(name + ' [', ensure_ascii=False)}]")

    def drag(self, first: int, last: int) -> None:
        self.token(first).hover()
        self.page.mouse.down()
        self.token(last).hover()
        self.page.mouse.up()

    def press(self, *keys: str) -> None:
        for key in keys:
            self.page.keyboard.press(key)

    def enter(self, text: str) -> None:
        self.page.keyboard.type(text)
        self.press("Enter")

    def tag(self, name: str) -> None:
        """Tag the selection by keyboard."""
        self.press("t")
        self.enter(name)

    def search(self, text: str, mode: str | None = None) -> None:
        if mode:
            self.button(mode).click()
        self.find.fill(text)
        self.settle()

    def settle(self) -> None:
        """Wait until Python has answered everything."""
        expect(self.root.locator('.inif-sync[data-state="synced"][data-idle="true"]')).to_be_attached()


class Notebook:
    def __init__(
        self, server: Server, browser: Browser, *, scale: float = 1, app: Literal["lab", "notebook"] = "lab"
    ) -> None:
        expect.set_options(timeout=TIMEOUT_MS / 2)
        self.root = server.root
        self.path = self.root / (_NAME if app == "lab" else f"{app}.ipynb")
        self.path.write_text(json.dumps(EMPTY))
        context = browser.new_context(
            viewport={"width": 1400, "height": 1000},
            device_scale_factor=scale,
            permissions=["clipboard-read", "clipboard-write"],
        )
        self.page = context.new_page()
        self.page.set_default_timeout(TIMEOUT_MS)
        self.page.on("dialog", lambda dialog: dialog.accept())
        route = "lab/tree" if app == "lab" else "notebooks"
        self.page.goto(f"{server.url}/{route}/{self.path.name}?token={server.token}")
        self.wait_until_ready()
        self.page.evaluate("jupyterapp.shell.collapseLeft()")
        self.clear()

    def wait_until_ready(self) -> None:
        self.page.wait_for_function(READY, timeout=_START_MS)

    def command(self, name: str, **arguments: Any) -> None:
        self.page.evaluate(
            "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }", [name, arguments]
        )

    def add_cell(self, code: str) -> None:
        self.page.evaluate(_ADD_CELL, textwrap.dedent(code).strip())

    def start(self, code: str) -> None:
        """Run a new cell without waiting for it."""
        self.add_cell(code)
        self.page.evaluate(_START_CELL)

    def finish(self) -> None:
        if complaints := self.page.evaluate("window.running"):
            raise RuntimeError(f"the cell failed: {complaints}")

    def run(self, code: str) -> None:
        self.start(code)
        self.finish()

    def run_again(self) -> None:
        """Run the last cell once more."""
        self.page.evaluate(_START_CELL)
        self.finish()

    def show(self, code: str) -> View:
        """Run a cell that displays an explorer."""
        cell = self.page.locator(".jp-Cell").nth(len(self.sources()))
        self.run(code)
        view = View(cell.locator(".inif-explorer").first)
        view.root.scroll_into_view_if_needed()
        view.settle()
        return view

    def execute(self, code: str = "", expression: str = "None") -> Any:
        """Run code outside any cell, and return the value of an expression, which must be a literal."""
        reply = self.page.evaluate(_EXECUTE, [textwrap.dedent(code), f"repr(({expression}))"])
        result = reply["user_expressions"]["it"] if reply["status"] == "ok" else reply
        if result["status"] != "ok":
            raise RuntimeError(f"{result.get('ename')}: {result.get('evalue')}")
        return ast.literal_eval(ast.literal_eval(result["data"]["text/plain"]))

    def value(self, expression: str) -> Any:
        return self.execute(expression=expression)

    def sources(self) -> list[tuple[str, str]]:
        """The type and source of each cell."""
        cells = self.page.evaluate("jupyterapp.shell.currentWidget.content.model.toJSON().cells")
        return [(cell["cell_type"], cell["source"]) for cell in cells]

    def clear(self) -> None:
        """Empty the notebook and close every widget."""
        self.page.evaluate(_CLEAR)
        self.execute("import ipywidgets; ipywidgets.Widget.close_all()")

    def set_theme(self, theme: Literal["Light", "Dark"]) -> None:
        self.command("apputils:change-theme", theme=f"JupyterLab {theme}")
        expect(self.page.locator("body")).to_have_attribute("data-jp-theme-name", f"JupyterLab {theme}")
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)
