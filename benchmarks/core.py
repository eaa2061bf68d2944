"""The core library against the peer: `python -m benchmarks.core [--seed N] [--repeats N] [WORKLOAD ...]`."""

import json
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks.core_timer import TIME_LIMIT
from benchmarks.options import parser_for
from benchmarks.peer import run_script
from benchmarks.workloads import WORKLOADS, Workload, make_document

TIMER = Path(__file__).with_name("core_timer.py")
MEMORY, LOOP, DEDUPLICATE = "memory after loading", "load, then a Python loop", "deduplicate_sequences"
EVAL_TARGETS = {
    MEMORY: 20,
    "load JSON": 5,
    "save JSON": 10,
    "tag_by_regex, rare": 10,
    "tag_by_regex, frequent": 5,
    "tag_by_text_regex": 4,
    "deep copy": 30,
    "subset": 30,
    "expand_sequences": 30,
    LOOP: 1.5,
}
OTHER_TARGETS = dict.fromkeys(EVAL_TARGETS, 2.0) | {LOOP: 1}
TARGETS = {
    "eval": EVAL_TARGETS,
    "100,000 tokens": OTHER_TARGETS
    | {MEMORY: 20, "load JSON": 5, "tag_by_regex, rare": 10, "tag_by_regex, frequent": 10},
}
MAX_GROWTH = 12
# The peer's deduplication is cubic, and exhausts memory on anything larger.
SMALL = Workload(12, 200, shared=40)

Figures = dict[str, float]


def measure(
    workload: Workload, groups: list[str], *, seed: int, repeats: int, peer: bool
) -> tuple[Figures, Figures]:
    """Our medians and the peer's. The two take turns, so that a busy machine slows both."""
    runs: dict[bool, dict[str, list[float]]] = {False: defaultdict(list), True: defaultdict(list)}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input.json")
        path.write_text(json.dumps(make_document(workload, seed)))
        for repeat in range(repeats):
            for is_peer in (False, True)[: 1 + peer]:
                with tempfile.TemporaryDirectory() as scratch:
                    for group in groups:
                        # The peer has no archive of our kind, and its copies take most of a minute.
                        if not (is_peer and (group == "archive" or (group == "copies" and repeat))):
                            for row, value in run_script(TIMER, group, path, scratch, peer=is_peer).items():
                                runs[is_peer][row].append(value)
    ours, theirs = (
        {row: statistics.median(values) for row, values in side.items()} for side in runs.values()
    )
    return ours, theirs


def shown(row: str, value: float) -> str:
    if row == MEMORY or row.startswith("size"):
        return f"{value / 2**20:,.1f} MiB"
    return f"over {TIME_LIMIT} s" if TIME_LIMIT <= value < TIME_LIMIT + 1 else f"{value * 1000:,.1f} ms"


def print_heading(title: str, baseline: str) -> None:
    print(
        f"\n### {title}\n\n| measure | ours | {baseline} | ratio | target | met |\n|---|--:|--:|--:|--:|---|"
    )


def print_row(row: str, ours: float, baseline: float, target: float, *, at_most: bool = False) -> None:
    ratio = ours / baseline if at_most else baseline / ours
    met = ratio <= target if at_most else ratio >= target
    goal = f"{'at most ' if at_most else ''}{target:g}x"
    cells = [row, shown(row, ours), shown(row, baseline), f"{ratio:,.1f}x", goal, "yes" if met else "NO"]
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    options = parser_for(__doc__, WORKLOADS).parse_args()
    settings = {"seed": options.seed, "repeats": options.repeats}
    groups = ["everyday", "archive", "loop", "copies"]
    print(f"## Core\n\nSeed {options.seed}, median of {options.repeats}.")
    for name in options.inputs:
        ours, peers = measure(WORKLOADS[name], groups, peer=name != "ten times", **settings)
        if name == "ten times":
            usual, _ = measure(WORKLOADS["eval"], groups, peer=False, **settings)
            print_heading(name, "ours on eval")
            for row, value in ours.items():
                print_row(row, value, usual[row], MAX_GROWTH, at_most=True)
            continue
        print_heading(name, "baseline")
        for row, target in TARGETS.get(name, OTHER_TARGETS).items():
            print_row(row, ours[row], peers[row], target)
        print_row("load archive, against our JSON", ours["load archive"], ours["load JSON"], 2, at_most=True)
        print_row("save archive, against our JSON", ours["save archive"], ours["save JSON"], 5, at_most=True)
        if name == "eval":
            ours, peers = measure(SMALL, ["deduplication"], peer=True, **settings)
            print_row(f"{DEDUPLICATE}, 12 samples of 200", ours[DEDUPLICATE], peers[DEDUPLICATE], 50)


if __name__ == "__main__":
    main()
