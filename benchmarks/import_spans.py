"""100,000 quotes against a load: `python -m benchmarks.import_spans [--seed N] [INPUT ...]`."""

import json
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from typing import Any

from benchmarks.options import parser_for
from benchmarks.workloads import Workload, make_document
from inif import InifDocument

MAX_RATIO = 10
QUOTE_TOKENS = 15
INPUTS = {
    "traces": Workload(1_000, 1_500),
    "short samples": Workload(20_000, 75),
    "one sample": Workload(1, 1_500_000),
}


def quotes_in(sample: dict[str, Any]) -> list[dict[str, str]]:
    """Passages of about a sentence's length that tile the sample, as a careless judge would copy them."""
    strings = [token["token"] for token in sample["tokens"]]
    texts = ("".join(strings[a:b]) for a, b in pairwise(range(0, len(strings) + 1, QUOTE_TOKENS)))
    return [
        {"sample_id": sample["id"], "name": f"label_{number % 5}", "quote": " ".join(text.lower().split())}
        for number, text in enumerate(texts)
    ]


def main() -> None:
    options = parser_for(__doc__, INPUTS, repeats=1).parse_args()
    print(f"## Importing quotes\n\nSeed {options.seed}, processor time, best of {options.repeats}.\n")
    print(f"| input | load | import_spans | ratio (at most {MAX_RATIO}) | added | unmatched | ambiguous |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name in options.inputs:
        fields = make_document(INPUTS[name], options.seed)
        rows = [row for sample in fields["samples"] for row in quotes_in(sample)]
        loads, imports = [], []
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "input.json")).write_text(json.dumps(fields))
            del fields
            for _ in range(options.repeats):
                start = time.process_time()
                document = InifDocument.load(path)
                loaded = time.process_time()
                report = document.import_spans(rows, by="judge")
                loads.append(loaded - start)
                imports.append(time.process_time() - loaded)
        counts = f"{report.added:,} | {len(report.unmatched):,} | {len(report.ambiguous):,}"
        load, took = min(loads), min(imports)
        print(f"| {name} | {load:.2f} s | {took:.2f} s | {took / load:.1f}x | {counts} |", flush=True)


if __name__ == "__main__":
    main()
