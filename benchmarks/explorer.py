"""The explorer in real JupyterLab: `python -m benchmarks.explorer [--seed N] [--repeats N]`."""

import json
from pathlib import Path
from statistics import median
from typing import Any

from playwright.sync_api import Browser

from benchmarks.explorer_journal import journalled_edit_milliseconds
from benchmarks.explorer_lens import LAYERS, TOP_K
from benchmarks.lab import Notebook, View
from benchmarks.lab_server import chromium, jupyter_lab
from benchmarks.options import parser_for
from benchmarks.peer import run_script
from benchmarks.workloads import WORKLOADS, Workload, make_document

DOCUMENTS = {
    "small": Workload(1, 1_000),
    "large": Workload(1, 100_000),
    "long": WORKLOADS["long"],
    "many": Workload(10_000, 50, shared=10),
    "lens": Workload(1, 2_000),
    "corpus": WORKLOADS["eval"],
}
SEARCHES = {
    "exception": '"exception"',
    r"/\bthe \w+/": r'regex=r"\bthe \w+"',
    "where logprob < -8": 'where="logprob < -8"',
}
MAX_ELEMENTS = 5_000
_PEER_SECONDS = 300
_PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"

SET_UP = """
import gc, time, timeit, anywidget, inif
from benchmarks.explorer_lens import add_made_up_lens
from inif_widget import Explorer

class Echo(anywidget.AnyWidget):
    _esm = '''export default { initialize({ model }) {
        let answered;
        model.on("msg:custom", () => answered());
        window.echo = () => new Promise((resolve) => { answered = resolve; model.send({}); });
    } }'''

def milliseconds(action):
    # From rest, as every interaction is timed.
    rest = "gc.enable(); time.sleep(0.12)"
    return 1000 * sorted(timeit.repeat(action, rest, number=1, repeat=9, globals=globals()))[4]
"""
ECHO = "echo = Echo(); echo.on_msg(lambda *_: echo.send({}))"
LENS = "\nadd_made_up_lens(doc.samples[0])"
OVERLAYS = r"""
doc.tag_by_regex(r"^ [A-Z]", "capital")
doc.tag_by_text_regex(r"\bthe \w+", "phrase")
doc.tag_by_text_regex(r"(?m)^The .*", "line")
doc.samples[0].set_extras("logprob", doc.samples[0].get_extras("logprob").filled(-1.0))
"""


def print_row(measure: str, ours: str, baseline: str, ratio: str, target: str, met: bool) -> None:
    print(f"| {measure} | {ours} | {baseline} | {ratio} | {target} | {'yes' if met else 'NO'} |", flush=True)


def print_limit(measure: str, ours: float, baseline: float, of: str, limit: float) -> None:
    ratio = ours / baseline
    cells = f"{ours:,.1f} ms", f"{baseline:,.1f} ms, {of}", f"{ratio:.2f}x", f"at most {limit:g}x"
    print_row(measure, *cells, ratio <= limit)


class Bench:
    def __init__(self, notebook: Notebook, repeats: int) -> None:
        self.notebook = notebook
        self.repeats = repeats
        self.view = View(notebook.page.locator(".inif-explorer"))
        self.elements = 0
        self.frame = 0.0
        notebook.execute(SET_UP)
        notebook.page.evaluate(Path(__file__).with_name("explorer_probes.js").read_text().rstrip("; \n"))

    def probe(self, name: str, argument: Any = None) -> Any:
        return self.notebook.page.evaluate(f"(argument) => probes.{name}(argument)", argument)

    def load(self, name: str, prepare: str = "") -> None:
        """Load a document afresh, and add the cell that will show it."""
        self.notebook.clear()
        self.notebook.execute(f"doc = inif.InifDocument.load('{name}.json'){prepare}\ngc.collect()")
        self.notebook.add_cell("Explorer(doc, labels=['picked'], color_by='logprob')")

    def open(self, name: str, prepare: str = "") -> float:
        """Loading is not timed, here or for the peer."""
        self.load(name, prepare)
        milliseconds: float = self.probe("open")
        self.view.settle()
        self.elements = max(self.elements, self.notebook.page.locator("*").count())
        return milliseconds

    def round_trip(self) -> float:
        """Of an empty message, with no explorer open that could slow it."""
        self.notebook.clear()
        self.notebook.page.evaluate("delete window.echo")
        self.notebook.execute(ECHO)
        self.notebook.page.wait_for_function("'echo' in window")
        return float(median(self.probe("roundTrip") for _ in range(30)))

    def opening(self, browser: Browser) -> None:
        names = ["small", "large", "long", "many"]
        self.open("small")
        rounds = [[self.open(name) for name in names] for _ in range(2 * self.repeats)]
        small, large, long, many = map(median, zip(*rounds, strict=True))
        peer = median(self.peer_page(browser) for _ in range(min(3, self.repeats)))
        cells = f"{large:,.0f} ms", f"{peer:,.0f} ms, the peer's page", f"{peer / large:.1f}x", "20x sooner"
        print_row("Cell run to usable, 100,000 tokens", *cells, peer >= 20 * large)
        print_limit("The same", large, small, "1,000 tokens", 1.5)
        print_limit("The same, long", long, small, "1,000 tokens", 4)
        print_limit("The same, 10,000 samples", many, small, "1,000 tokens", 4)

    def peer_page(self, browser: Browser) -> float:
        root, script = self.notebook.root, Path(__file__).with_name("explorer_peer.py")
        rendering = run_script(script, root / "large.json", root / "peer.html", peer=True)
        with browser.new_page(viewport=self.notebook.page.viewport_size) as page:
            page.goto((root / "peer.html").as_uri(), timeout=1000 * _PEER_SECONDS)
            return float(rendering + page.evaluate(_PAINTED))

    def moving(self) -> None:
        self.open("long", OVERLAYS)
        self.frame = median(self.probe("idle")["times"])
        self.print_frames("Scrolling on long with overlays", self.probe("scroll"))
        self.print_frames("Dragging on long with overlays", self.probe("drag"))

    def print_frames(self, measure: str, result: dict[str, Any]) -> None:
        self.elements = max(self.elements, result["elements"])
        # Frame times are whole multiples of the display's, give or take rounding.
        share = sum(time < 2.1 * self.frame for time in result["times"]) / len(result["times"])
        ours = f"{share:.1%} of frames, {result['blank']} blank"
        cells = ours, f"within two frames of {self.frame:.1f} ms", "", "95%, none blank"
        print_row(measure, *cells, share >= 0.95 and not result["blank"])

    def lens(self) -> None:
        """A frame counts as blank if any cell in view has yet to arrive."""
        rounds = [[self.open("lens", prepare) for prepare in ("", LENS)] for _ in range(self.repeats)]
        without, with_lens = map(median, zip(*rounds, strict=True))
        name = f"a lens of 2,000 positions by {LAYERS} layers by top {TOP_K}"
        print_limit(f"Cell run to usable with {name}", with_lens, without, "without it", 1.5)
        self.view.choose("Layers", f"Layers: all {LAYERS}")
        self.frame = median(self.probe("idle")["times"])
        self.probe("quiet")
        self.print_frames(
            "Scrolling that lens both ways while it is fetched", self.probe("scrollLens", False)
        )
        self.probe("quiet")
        self.print_frames("The same with jumps, once it is fetched", self.probe("scrollLens", True))

    def counting(self) -> None:
        cells = f"{self.elements:,}", "", "", f"under {MAX_ELEMENTS:,}"
        print_row("Most elements in the page, JupyterLab's included", *cells, self.elements < MAX_ELEMENTS)

    def editing(self, name: str, label: str, prepare: str = "") -> None:
        round_trip = self.round_trip()
        self.open(name, prepare)
        self.view.token(0).click()
        edits = []
        for _ in range(20):
            self.view.press("ArrowRight", "ArrowRight")
            self.view.settle()
            edits.append(self.probe("edit"))
        drawn = sum(edit["drawn"] for edit in edits)
        print_row(
            f"An edit on {label}, drawn",
            f"{drawn} of {len(edits)}",
            "",
            "",
            "next frame",
            drawn == len(edits),
        )
        # Otherwise they would come back with each later opening of this file.
        self.notebook.execute("Explorer(doc).discard()")
        confirmed = median(edit["confirmed"] for edit in edits)
        print_limit(f"An edit on {label}, confirmed", confirmed, round_trip, "an empty round trip", 3)

    def searching(self) -> None:
        round_trip = self.round_trip()
        self.open("corpus")
        for typed, arguments in SEARCHES.items():
            find = self.notebook.value(f"milliseconds(lambda: doc.find({arguments}))")
            budget = "twice `doc.find` and a round trip"
            for before, panel in {"": "opening the panel", "class": "with the panel open"}.items():
                times = []
                for _ in range(4 * self.repeats):
                    self.view.search(before)
                    times.append(self.probe("search", typed))
                measure = f"Search of eval for `{typed}`, {panel}"
                print_limit(measure, median(times), 2 * find + round_trip, budget, 1)

    def noticing(self) -> None:
        self.open("corpus")
        load = self.notebook.value("milliseconds(lambda: inif.InifDocument.load('corpus.json'))")
        self.notebook.execute("""
            def change_and_notice():
                doc.samples[0].annotate(f"tag{len(doc.samples[0].annotations)}", [(1, 5)])
                get_ipython().events.trigger("post_execute")
        """)
        notice = self.notebook.value("milliseconds(change_and_notice)")
        print_limit("Noticing a change when a cell ends, on eval", notice, load, "loading it", 0.1)


def main() -> None:
    options = parser_for(__doc__, repeats=5).parse_args()
    with jupyter_lab() as server, chromium() as browser:
        for name, workload in DOCUMENTS.items():
            (server.root / f"{name}.json").write_text(json.dumps(make_document(workload, options.seed)))
        bench = Bench(Notebook(server, browser), options.repeats)
        print(
            f"## Explorer\n\nSeed {options.seed}, median of {options.repeats}, Chromium {browser.version}.\n"
        )
        print("| measure | ours | baseline | ratio | target | met |\n|---|--:|--:|--:|--:|---|")
        bench.opening(browser)
        bench.moving()
        bench.lens()
        bench.counting()
        bench.editing("corpus", "eval")
        bench.editing("long", "long with overlays", OVERLAYS)
        bench.searching()
        bench.noticing()
    small, large = journalled_edit_milliseconds(options.seed)
    print_limit("An edit with its journal in Python, 50 million tokens", large, small, "1,000 tokens", 1.5)


if __name__ == "__main__":
    main()
