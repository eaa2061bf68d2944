"""Makes the pictures in docs/images by working the explorer in JupyterLab: python -m scripts.screenshots"""

from pathlib import Path

from playwright.sync_api import expect

from benchmarks.lab import Notebook, View
from benchmarks.lab_server import chromium, jupyter_lab

IMAGES = Path(__file__).parent.parent / "docs" / "images"
CELL = r"""
import inif
from inif_widget import Explorer

doc = inif.example()
doc.find(regex=r"Rome|Italy|Paris|France").tag("place")
doc.find(regex=r"\d+").tag("number")
doc.samples[0].find("The Colosseum is in the city of Rome").tag("exemplar")
labels = ["landmark", "place", "number", "exemplar"]
w = Explorer(doc, labels=labels, color_by="logprob", save_to="tagged.inif.json", height=700)
w
"""


def shoot(view: View, name: str) -> None:
    view.page.mouse.move(0, 0)
    view.settle()
    expect(view.root.locator(".inif-notice")).to_have_count(0)
    view.root.screenshot(path=IMAGES / f"{name}.png", animations="disabled")


def main() -> None:
    with jupyter_lab() as server, chromium() as browser:
        notebook = Notebook(server, browser, scale=1.5)
        notebook.page.set_viewport_size({"width": 1400, "height": 1200})
        view = notebook.show(CELL)
        [(start, end)] = notebook.value("[hit[1:] for hit in w.sample.find('is in Paris')]")
        view.drag(start, end - 1)
        shoot(view, "explorer")

        notebook.set_theme("Dark")
        view.search('logprob < -6 and role == "user"', "Where")
        view.press("Enter", "n", "x", "n")
        view.root.get_by_label("Tag for all matches").fill("unsure")
        view.text.focus()
        shoot(view, "explorer-matches")


if __name__ == "__main__":
    main()
