"""Every verb on unusual inputs: `python -m benchmarks.verbs [--seed N] [--repeats N] [--all] [INPUT ...]`."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.core import MAX_GROWTH
from benchmarks.options import parser_for
from benchmarks.peer import run_script
from benchmarks.workloads import Workload, make_document

TIMER = Path(__file__).with_name("verbs_timer.py")
USUAL = Workload(20, 1_000, shared=200)
INPUTS = {
    "prose": (USUAL, "none"),
    "short samples": (Workload(400, 50, shared=10), "none"),
    "one sample": (Workload(1, 20_000), "none"),
    "lens": (Workload(1, 1_000, lens=True), "none"),
    "code": (replace(USUAL, text="code"), "none"),
    "CJK": (replace(USUAL, text="CJK"), "none"),
    "runs of one token": (replace(USUAL, text="one token"), "none"),
    "no newlines": (replace(USUAL, text="no newlines"), "none"),
    "200 tags on the same tokens": (USUAL, "tags"),
    "100 different extras": (replace(USUAL, extras=100), "none"),
    "unpacked by a loop": (USUAL, "unpacked"),
}


def ten_times(workload: Workload) -> Workload:
    if workload.samples == 1:
        return replace(workload, tokens=10 * workload.tokens)
    return replace(workload, samples=10 * workload.samples)


def times(workload: Workload, preparation: str, seed: int, repeats: int, *, peer: bool) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input.json")
        path.write_text(json.dumps(make_document(workload, seed)))
        seconds: dict[str, float] = run_script(TIMER, path, preparation, str(repeats), folder, peer=peer)
        return seconds


def main() -> None:
    parser = parser_for(__doc__, INPUTS, repeats=2)
    parser.add_argument("--all", action="store_true", help="print every verb's figures")
    options = parser.parse_args()
    print(f"## Every verb\n\nSeed {options.seed}, best of {options.repeats}.\n")
    slow = "slower than the peer (the ratio with loading)"
    print(f"| input | median ratio | {slow} | over {MAX_GROWTH}x the time at 10x the size |")
    print("|---|--:|---|---|")
    for name in options.inputs:
        workload, preparation = INPUTS[name]
        ours, large, peer = (
            times(size, preparation, options.seed, options.repeats, peer=is_peer)
            for size, is_peer in [(workload, False), (ten_times(workload), False), (workload, True)]
        )
        ratios = {verb: seconds / ours[verb] for verb, seconds in peer.items()}
        growth = {verb: large[verb] / seconds for verb, seconds in ours.items()}
        # The peer makes its token objects while loading, and we do when they are first asked for.
        loaded = {verb: (peer["load"] + peer[verb]) / (ours["load"] + ours[verb]) for verb in peer}
        slower = ", ".join(
            f"{verb} {ratio:.2g}x ({loaded[verb]:.1f}x)" for verb, ratio in ratios.items() if ratio < 1
        )
        growing = ", ".join(f"{verb} {ratio:.0f}x" for verb, ratio in growth.items() if ratio > MAX_GROWTH)
        median = sorted(ratios.values())[len(ratios) // 2]
        print(f"| {name} | {median:.1f}x | {slower or 'none'} | {growing or 'none'} |", flush=True)
        for verb, seconds in ours.items() if options.all else ():
            against = f"{ratios[verb]:.2f}x" if verb in ratios else ""
            print(f"| - {verb}: {1000 * seconds:,.2f} ms | {against} | | {growth[verb]:.1f}x |")


if __name__ == "__main__":
    main()
