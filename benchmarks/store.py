"""The store against the stock route of datasets: `python -m benchmarks.store [--seed N] [--repeats N]`.

Both sides write the same arrays, made beforehand, with the same features. Both then open their own
folder, take each row as tensors, and sum every value, so that neither gains by leaving pages unread.
"""

import secrets
import statistics
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.analysis import seconds
from benchmarks.core import print_heading, print_row
from benchmarks.options import parser_for
from benchmarks.workloads import Workload, make_document
from inif import InifDocument, Sample
from inif.analysis import AnalysisStore, ColCfg, schema_to_features, write_store
from inif.base.optional import require

datasets = require("datasets", extra="store")

Rows = list[tuple[Sample, dict[str, Any]]]
WRITE_TARGET = 3
READ_TARGET = 4


def per_token(dtype: str, **sizes: int) -> ColCfg:
    return ColCfg.of({"datasets_dtype": dtype, "axes": ["token", *sizes]}).sized(sizes)


CASES = {
    "GPT-2's hidden states, 40 samples of 200": (
        Workload(40, 200, logprob_share=0),
        {"hidden_states": per_token("float32", layer=12, width=768)},
    ),
    "attention of 4 layers, 20 samples of 200": (
        Workload(20, 200, logprob_share=0),
        {
            "attention": ColCfg("float32", axes=("layer", "head", "token", "source")).sized(
                {"layer": 4, "head": 12}
            )
        },
    ),
    "logprobs and a lens, 200 samples of 1,000": (
        Workload(200, 1_000, logprob_share=0),
        {
            "logprob": per_token("float32"),
            "top_ids": per_token("int32", layer=12, rank=5),
            "top_logprobs": per_token("float32", layer=12, rank=5),
            "entropy": per_token("float32", layer=12),
        },
    ),
    "one layer's states, 2,000 samples of 50": (
        Workload(2_000, 50, logprob_share=0),
        {"logprob": per_token("float32"), "state": per_token("float32", width=768)},
    ),
}


def make_rows(workload: Workload, schema: dict[str, ColCfg], seed: int) -> Rows:
    rng = np.random.default_rng(seed)

    def values(column: ColCfg) -> Any:
        shape = [size or workload.tokens for size in column.shape]
        return (rng.random(shape, np.float32) * 50_000).astype(column.dtype)

    samples = InifDocument.from_dict(make_document(workload, seed)).samples
    return [(sample, {name: values(column) for name, column in schema.items()}) for sample in samples]


def write_stock(folder: Path, schema: dict[str, ColCfg], rows: Rows) -> None:
    def generate() -> Iterator[dict[str, Any]]:
        return ({"sample_id": sample.id} | values for sample, values in rows)

    features = datasets.Features({"sample_id": datasets.Value("string"), **schema_to_features(schema)})
    # The fingerprint spares it from pickling the arrays.
    dataset = datasets.Dataset.from_generator(
        generate, features, f"{folder}.cache", fingerprint=secrets.token_hex(8)
    )
    dataset.save_to_disk(folder)


def read(opened: Callable[[Path], Any], folder: Path, names: Iterable[str]) -> None:
    rows = opened(folder)
    for number in range(len(rows)):
        row = rows[number]
        for name in names:
            row[name].sum(dtype=row[name].dtype)


def open_stock(folder: Path) -> Any:
    return datasets.load_from_disk(folder).with_format("torch")


def measure(schema: dict[str, ColCfg], rows: Rows) -> list[float]:
    with tempfile.TemporaryDirectory() as scratch:
        ours, stock = Path(scratch, "ours"), Path(scratch, "stock")
        return [
            seconds(write_store, ours, schema, rows),
            seconds(write_stock, stock, schema, rows),
            seconds(read, AnalysisStore, ours, schema),
            seconds(read, open_stock, stock, schema),
        ]


def main() -> None:
    options = parser_for(__doc__).parse_args()
    datasets.disable_progress_bars()
    print(f"## Store\n\nSeed {options.seed}, median of {options.repeats}.")
    for title, (workload, schema) in CASES.items():
        rows = make_rows(workload, schema, options.seed)
        measure(schema, rows[:1])
        runs = [measure(schema, rows) for _ in range(options.repeats)]
        times = list(map(statistics.median, zip(*runs, strict=True)))
        print_heading(title, "datasets")
        print_row("write", times[0], times[1], WRITE_TARGET)
        print_row("read", times[2], times[3], READ_TARGET)


if __name__ == "__main__":
    main()
