"""Times a review in JupyterLab, among few spans and among many: python -m benchmarks.review"""

import time
from statistics import median

from benchmarks.lab import Notebook, View
from benchmarks.lab_server import chromium, jupyter_lab
from benchmarks.options import parser_for

INPUTS = {"100 spans": (2, 50), "100,000 spans": (2_000, 50), "100,000 spans, long samples": (50, 2_000)}
"""How many samples there are, and how many sentences in each. A judge has labelled them all."""
KEYS = 20
COLUMNS = ["`Explorer(...)`", "label drawn", "label journalled", "next sample"]
COLUMNS += ["Agreement opens", "settlement journalled", "label journalled beside it"]

_ROWS, _QUEUE = ".inif-units", ".inif-deciding > .inif-list"

_DOCUMENT = """
import time
from inif import InifDocument, Metadata, ModelInfo, Sample
from inif_widget import Explorer

words = [" Then", " we", " add", " the", " next", " two", " terms", "."]
tokens = [dict(token=word, id=number) for number, word in enumerate(words)] * {1}
samples = [Sample(id=str(number), tokens=tokens) for number in range({0})]
doc = InifDocument(metadata=Metadata(model=ModelInfo(name="made up")), samples=samples)
doc.sentences().add_spans("plan", by="judge")
started = time.process_time()
w = Explorer(doc, by="reviewer", codebook=["plan", "check"], save_to="review-{0}.inif")
opened = time.process_time() - started
"""
_PRESS = """async (root, [list, key]) => {
  const task = () => new Promise((resolve) => setTimeout(resolve));
  await new Promise(requestAnimationFrame);
  const started = performance.now();
  root.querySelector(list).dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  await task();
  root.querySelector('[aria-current="true"]').getBoundingClientRect();
  const drawn = performance.now() - started;
  while (root.querySelector(".inif-sync").dataset.idle !== "true") await task();
  return [drawn, performance.now() - started];
}"""


def press_labels(view: View, selector: str) -> tuple[float, float]:
    """The median times until a number key's edit is drawn, and until Python has confirmed it."""
    times = [view.root.evaluate(_PRESS, [selector, "12"[number % 2]]) for number in range(KEYS)]
    return median(it[0] for it in times), median(it[1] for it in times)


def measure_queue(notebook: Notebook, view: View) -> list[float]:
    """The reviewer finishes every sample, which puts each sentence that they left unlabelled in dispute."""
    notebook.run("for sample in doc.samples: sample.finish('reviewer')")
    view.settle()
    view.tab("Agreement").click()
    started = time.perf_counter()
    view.button("Show everyone’s labels").click()
    view.root.locator(".inif-dispute .inif-excerpt").first.wait_for()
    opened = 1000 * (time.perf_counter() - started)
    view.root.locator(f'{_QUEUE}[aria-busy="false"]').wait_for()
    _, settled = press_labels(view, _QUEUE)
    if notebook.value("sum('settles' in it.metadata for s in doc.samples for it in s.spans)") != KEYS:
        raise RuntimeError("not every key made a settlement")
    return [opened, settled, press_labels(view, _ROWS)[1]]


def measure(notebook: Notebook, name: str) -> str:
    notebook.clear()
    notebook.execute(_DOCUMENT.format(*INPUTS[name]))
    view = notebook.show("w")
    view.text.focus()
    drawn, confirmed = press_labels(view, _ROWS)
    if notebook.value("len(doc.find_spans(by='reviewer'))") != KEYS:
        raise RuntimeError("not every key made a label")
    _, switched = view.root.evaluate(_PRESS, [_ROWS, "d"])
    figures = [1000 * notebook.value("opened"), drawn, confirmed, switched, *measure_queue(notebook, view)]
    return f"| {name} | {' | '.join(f'{it:.0f} ms' for it in figures)} |"


def main() -> None:
    names = parser_for(__doc__, INPUTS, repeats=0).parse_args().inputs
    print(f"| input | {' | '.join(COLUMNS)} |\n|---|{'---|' * len(COLUMNS)}")
    with jupyter_lab() as server, chromium() as browser:
        notebook = Notebook(server, browser)
        for name in names:
            print(measure(notebook, name), flush=True)


if __name__ == "__main__":
    main()
