"""The export against the peer's: `python -m benchmarks.export [--seed N] [--repeats N] [WORKLOAD ...]`."""

import json
import statistics
import tempfile
from pathlib import Path

from benchmarks.core import MAX_GROWTH, Figures, print_heading, print_row
from benchmarks.options import parser_for
from benchmarks.peer import run_script
from benchmarks.workloads import WORKLOADS, Workload, make_document

TIMER = Path(__file__).with_name("export_timer.py")
TIME, SIZE = "render_html", "size of the page"
EVAL_TARGETS = {TIME: 10, SIZE: 20}
OTHER_TARGETS = dict.fromkeys(EVAL_TARGETS, 2)


def measure(workload: Workload, *, seed: int, repeats: int, peer: bool) -> list[Figures]:
    """Our medians and then the peer's. The two take turns, each run in a fresh process."""
    sides = (False, True)[: 1 + peer]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input.json")
        path.write_text(json.dumps(make_document(workload, seed)))
        rounds = [[run_script(TIMER, path, peer=side) for side in sides] for _ in range(repeats)]
    return [
        dict(zip((TIME, SIZE), map(statistics.median, zip(*runs, strict=True)), strict=True))
        for runs in zip(*rounds, strict=True)
    ]


def main() -> None:
    options = parser_for(__doc__, WORKLOADS).parse_args()
    settings = {"seed": options.seed, "repeats": options.repeats}
    print(f"## HTML export\n\nSeed {options.seed}, median of {options.repeats}.")
    for name in options.inputs:
        if name == "ten times":
            ours, usual = (measure(WORKLOADS[it], peer=False, **settings)[0] for it in (name, "eval"))
            print_heading(name, "ours on eval")
            for row, value in ours.items():
                print_row(row, value, usual[row], MAX_GROWTH, at_most=True)
            continue
        ours, peers = measure(WORKLOADS[name], peer=True, **settings)
        print_heading(name, "baseline")
        for row, target in (EVAL_TARGETS if name == "eval" else OTHER_TARGETS).items():
            print_row(row, ours[row], peers[row], target)


if __name__ == "__main__":
    main()
