"""The `inif` command, start-up included: `python -m benchmarks.commands [--seed N] [WORKLOAD ...]`."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.options import parser_for
from benchmarks.workloads import TOKENIZER, WORKLOADS, make_document

COMMANDS = {
    "--help": "--help",
    "info": "info input.json",
    "validate": "validate input.json",
    "view": "view input.json -o page.html -f",
    "convert txt": f"convert txt texts.jsonl -m {TOKENIZER} -o output.inif.json -f",
}


def seconds(command: str, folder: str) -> float:
    start = time.perf_counter()
    program = Path(sys.executable).with_name("inif")
    subprocess.run([program, *command.split()], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    options = parser_for(__doc__, WORKLOADS).parse_args()
    print(f"## Commands\n\nSeed {options.seed}, median of {options.repeats}, in seconds.\n")
    print(f"| workload | {' | '.join(COMMANDS)} |\n|---|{'--:|' * len(COMMANDS)}")
    for name in options.inputs:
        document = make_document(WORKLOADS[name], options.seed)
        texts = ("".join(token["token"] for token in sample["tokens"]) for sample in document["samples"])
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "input.json").write_text(json.dumps(document))
            Path(folder, "texts.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in texts))
            times = (
                statistics.median(seconds(command, folder) for _ in range(options.repeats))
                for command in COMMANDS.values()
            )
            print(f"| {name} | {' | '.join(f'{value:.2f}' for value in times)} |", flush=True)


if __name__ == "__main__":
    main()
