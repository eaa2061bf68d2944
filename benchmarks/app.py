"""`inif open` beside `inif info`: `python -m benchmarks.app [--seed N] [WORKLOAD ...]`.

The clock runs from the start of the command until a click on a token would work. The browser is running
already, as it usually is, but its cache is empty.
"""

import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser

from benchmarks.app_server import inif_open
from benchmarks.commands import seconds
from benchmarks.lab_server import chromium
from benchmarks.options import parser_for
from benchmarks.workloads import WORKLOADS, make_document
from inif import InifDocument

_NAME = "run.inif"
_IS_USABLE = """() => document.querySelector("[data-pos]")
  && document.querySelector('.inif-sync[data-state="synced"]')
  && !document.querySelector(".inif-selected-count").textContent.includes("loaded")"""


def seconds_to_usable(browser: Browser, folder: Path) -> float:
    with browser.new_context(viewport={"width": 1400, "height": 900}) as context:
        page = context.new_page()
        start = time.perf_counter()
        with inif_open(folder, _NAME) as server:
            page.goto(server.address, wait_until="commit")
            page.wait_for_function(_IS_USABLE)
            return time.perf_counter() - start


def main() -> None:
    options = parser_for(__doc__, ("100,000 tokens", "long", "eval"), repeats=5).parse_args()
    print(f"## inif open\n\nSeed {options.seed}, median of {options.repeats}, in seconds.\n")
    print("| workload | `inif info` | `inif open` to usable | ratio |\n|---|--:|--:|--:|")
    with chromium() as browser:
        for name in options.inputs:
            with tempfile.TemporaryDirectory() as folder:
                document = InifDocument.from_dict(make_document(WORKLOADS[name], options.seed))
                document.save(Path(folder, _NAME))
                pairs = [
                    (seconds(f"info {_NAME}", folder), seconds_to_usable(browser, Path(folder)))
                    for _ in range(options.repeats)
                ]
            info, usable = map(statistics.median, zip(*pairs, strict=True))
            print(f"| {name} | {info:.2f} | {usable:.2f} | {usable / info:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
