"""The explorer on inputs that nobody tuned it to: `python -m benchmarks.explorer_unusual [NAME ...]`.

Times are processor time, of the kernel and the page's main thread together, so other load matters little.
"""

import json
from collections.abc import Callable

from playwright.sync_api import expect

from benchmarks.explorer import MAX_ELEMENTS, Bench
from benchmarks.lab import Notebook
from benchmarks.lab_server import chromium, jupyter_lab
from benchmarks.options import parser_for
from benchmarks.workloads import TEXTS, Workload, make_document

SIZES = (20_000, 200_000)
_FRAMES = 30
_MANY_TAGS = """
for sample in doc.samples:
    ranges = [(start, start + 5) for start in range(20, len(sample.tokens) - 5, 100)]
    for number in range(200):
        sample.annotate(f"tag{number}", ranges)"""
_LOOP = "\nfor sample in doc.samples: list(sample.tokens)"
INPUTS = {
    **{text: (text, 0, "") for text in TEXTS},
    "100 extras": ("prose", 100, ""),
    "200 tags": ("prose", 0, _MANY_TAGS),
    "unpacked": ("prose", 0, _LOOP),
}
"""The text, the number of extras, and the code that prepares the document."""
STEPS = ("open", "scroll, a frame", "select", "tag", "undo", "search", "switch sample", "export")


class Unusual(Bench):
    def __init__(self, notebook: Notebook) -> None:
        super().__init__(notebook, 1)
        self._tools = notebook.page.context.new_cdp_session(notebook.page)
        self._tools.send("Performance.enable")

    def _clock(self) -> float:
        metrics = self._tools.send("Performance.getMetrics")["metrics"]
        page = next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")
        return float(page + self.notebook.value("__import__('time').process_time()"))

    def _cost(self, action: Callable[[], object]) -> float:
        start = self._clock()
        action()
        self.probe("settled")
        milliseconds = 1000 * (self._clock() - start)
        count = self.notebook.page.evaluate("document.getElementsByTagName('*').length")
        self.elements = max(self.elements, count)
        return milliseconds

    def measure(self, prepare: str, wanted: str) -> list[float]:
        """The cost of each of `STEPS`, on the file `unusual.json`."""
        notebook, view = self.notebook, self.view
        self.elements = 0
        self.load("unusual", prepare)
        idle = min(self._cost(lambda: None) for _ in range(3))

        def scroll() -> None:
            self.elements = max(self.elements, self.probe("scroll", _FRAMES)["elements"])

        costs = [self._cost(lambda: self.probe("open")) - idle, (self._cost(scroll) - idle) / _FRAMES]
        view.text.focus()
        view.press("Control+Home")
        for keys in ("Shift+ArrowDown", "1", "Control+z"):
            costs.append(self._cost(lambda keys=keys: view.press(keys)) - idle)  # type: ignore[misc]
        costs.append(self._cost(lambda: self.probe("search", wanted)) - idle)
        costs.append(self._cost(lambda: view.press("j")) - idle)
        expect(view.root.locator('.inif-sample[aria-selected="true"]')).to_contain_text("sample_1")
        return [*costs, self._cost(lambda: notebook.execute("doc.render_html();")) - idle]


def main() -> None:
    options = parser_for(__doc__, INPUTS, repeats=0).parse_args()
    with jupyter_lab() as server, chromium() as browser:
        bench = Unusual(Notebook(server, browser))
        print(f"## Explorer, unusual inputs\n\nSeed {options.seed}. Two samples of each size; times in ms.\n")
        print(f"| input | tokens | {' | '.join(STEPS)} | elements |\n|---|{'--:|' * (len(STEPS) + 2)}")
        # The first run pays for imports, and is not printed.
        for name, size in [("prose", 1_000), *((name, size) for name in options.inputs for size in SIZES)]:
            text, extras, prepare = INPUTS[name]
            document = make_document(Workload(2, size, text=text, extras=extras), options.seed)
            (server.root / "unusual.json").write_text(json.dumps(document))
            costs = bench.measure(prepare, "。" if text == "CJK" else "the")
            elements = f"{bench.elements:,}{'' if bench.elements < MAX_ELEMENTS else ', TOO MANY'}"
            cells = [name, f"{size:,}", *(f"{max(cost, 0):,.0f}" for cost in costs), elements]
            if size in SIZES:
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
