"""Many short samples against release 530b9f6, and deduplication at its hardest.

python -m benchmarks.short_samples [--seed N] [--repeats N] [--samples N] [--tokens N]
"""

import json
import random
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.core import MAX_GROWTH, Figures, print_heading, print_row
from benchmarks.options import parser_for
from benchmarks.peer import SCRATCH, run_script
from benchmarks.short_samples_timer import DEDUPLICATE, EXPORT, LOAD, MEMORY, PEAK
from benchmarks.workloads import TOKENIZER, Workload, make_document, source_tokens

TIMER = Path(__file__).with_name("short_samples_timer.py")
RELEASE = "530b9f6"
TARGET = 2
DISTINCT_TOKENS = 5


def release_folder() -> Path:
    folder = SCRATCH / RELEASE
    if not (folder / "inif").exists():
        folder.mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output(["git", "archive", RELEASE, "inif"], cwd=SCRATCH.parent)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder


def repetitive_document(length: int, seed: int) -> dict[str, Any]:
    """Two samples of so few distinct tokens that nearly every short run is in both."""
    rng = random.Random(seed)
    pairs = rng.sample(sorted(set(source_tokens())), DISTINCT_TOKENS)
    tokens = [{"token": text, "id": token_id} for text, token_id in pairs]
    samples = [{"id": name, "tokens": rng.choices(tokens, k=length)} for name in "ab"]
    return {"metadata": {"model": {"name": TOKENIZER}}, "samples": samples}


def measure(job: str, document: dict[str, Any], sides: list[bool | Path], repeats: int) -> list[Figures]:
    """The medians of each side. They take turns, each run in a fresh process."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input.json")
        path.write_text(json.dumps(document))
        rounds = [[run_script(TIMER, job, path, peer=side) for side in sides] for _ in range(repeats)]
    return [
        {row: statistics.median(run[row] for run in runs) for row in runs[0]}
        for runs in zip(*rounds, strict=True)
    ]


def main() -> None:
    parser = parser_for(__doc__, repeats=1)
    parser.add_argument("--samples", type=int, default=200_000, help="how many short samples")
    parser.add_argument("--tokens", type=int, default=500_000, help="in each sample to deduplicate")
    options = parser.parse_args()
    print(f"## Short samples\n\nSeed {options.seed}, median of {options.repeats}, in processor time.")

    document = make_document(Workload(options.samples, 10), options.seed)
    ours, released = measure("load", document, [False, release_folder()], options.repeats)
    print_heading(f"{options.samples:,} samples of 10 tokens", RELEASE)
    for row in (MEMORY, LOAD, EXPORT, PEAK):
        print_row(row, ours[row], released[row], TARGET)

    [whole], [tenth] = (
        measure("deduplicate", repetitive_document(length, options.seed), [False], options.repeats)
        for length in (options.tokens, options.tokens // 10)
    )
    print_heading(f"Two samples of {options.tokens:,} tokens from five distinct ones", "a tenth of that")
    print_row(DEDUPLICATE, whole[DEDUPLICATE], tenth[DEDUPLICATE], MAX_GROWTH, at_most=True)


if __name__ == "__main__":
    main()
