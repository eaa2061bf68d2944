"""A lens of 30 layers in memory, in files and in a store: `python -m benchmarks.lens [--seed N]`.

The lens is a real model's of a few hundred tokens, repeated. The store takes 4 GB of disk for a while.
"""

import gc
import mmap
import random
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.options import parser_for
from benchmarks.workloads import WORKLOADS, Workload, make_document, source_tokens
from inif import InifDocument
from inif.analysis import AnalysisStore, load_model, run, write_store
from inif.analysis.store.lens import lens_cells
from inif.converters.text import from_texts
from inif.lens.lens import KEY
from inif.lens.predictions import Predictions
from inif.tokens.extra_column import Column

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PASSAGES, PASSAGE_TOKENS = 4, 64
SAMPLE_TOKENS = 1_000
LOOP_TOKENS_A_SECOND = 3_200
"""Of the loop that wrote each token's JSON."""
LAYER = 8


def seconds(action: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        action()
        times.append(time.process_time() - start)
    return min(times)


def kept_bytes(action: Callable[[], object]) -> int:
    gc.collect()
    tracemalloc.start()
    kept = action()
    size, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del kept
    return size


def resident_after_opening(path: Path, store: Path) -> int:
    """The whole of a fresh process, with the pages of the files that it has touched."""
    code = (
        "import sys, inif.analysis; doc = inif.InifDocument.load(sys.argv[1]); "
        "(store := inif.analysis.AnalysisStore(sys.argv[2])).check(doc); "
        "print(open('/proc/self/statm').read())"
    )
    return int(subprocess.check_output([sys.executable, "-c", code, path, store]).split()[1]) * mmap.PAGESIZE


def row(measure: str, ours: str, target: str = "") -> None:
    print(f"| {measure} | {ours} | {target} |", flush=True)


def real_store(folder: Path, seed: int) -> AnalysisStore:
    model, source, rng = load_model(MODEL), source_tokens(), random.Random(seed)
    starts = [rng.randrange(len(source) - PASSAGE_TOKENS) for _ in range(PASSAGES)]
    texts = ["".join(text for text, _ in source[start : start + PASSAGE_TOKENS]) for start in starts]
    return run(
        from_texts(texts, model.tokenizer), "lens", model, folder / "real.store", progress=lambda *_: None
    )


def predictions_of(store: AnalysisStore) -> Predictions:
    """What a model run hands over for the store's tokens, repeated to fill one sample."""
    rows = range(len(store))

    def array(name: str) -> NDArray[Any]:
        return np.concatenate([store.array(f"lens_{name}", it) for it in rows])

    starts, _, probs = store.lenses[KEY].lens(rows, [0] * len(store)).trajectories
    places = np.minimum(starts[:-1, None] + np.arange(np.diff(starts).max()), len(probs) - 1)
    candidates = np.ascontiguousarray(np.log(probs[places]).astype(np.float32).swapaxes(1, 2))
    statistics = map(array, ("entropy", "kl", "target_rank", "target_logprob"))
    arrays: list[Any] = [array("top_ids"), array("top_logprobs"), candidates, *statistics]
    repeated: list[Any] = [it[np.arange(SAMPLE_TOKENS) % len(it)] for it in arrays]
    row("Distinct candidates for a token", f"{np.diff(starts).mean():.1f}")
    return Predictions(*repeated)._replace(are_distinct=True)


def in_memory(real: AnalysisStore, folder: Path, seed: int) -> Column:
    predictions, lens = predictions_of(real), real.lenses[KEY]
    ids = np.unique(predictions.top_ids).tolist()
    labels = dict(zip(ids, lens.strings(ids, range(len(real))), strict=True))

    def column() -> Column:
        values = predictions.packed(lens.layers, labels.__getitem__)
        return Column(np.arange(len(values)), np.fromiter(values, object))

    speed = SAMPLE_TOKENS / seconds(column, 10)
    row("Arrays into a column", f"{speed:,.0f} tokens a second, {speed / LOOP_TOKENS_A_SECOND:.0f}x", "50x")
    row("In memory, from a model", f"{kept_bytes(column) / SAMPLE_TOKENS:,.0f} bytes a token", "under 4 KB")
    doc = InifDocument.from_dict(make_document(Workload(4, SAMPLE_TOKENS, logprob_share=0), seed))
    for sample in doc.samples:
        sample.write_extra(KEY, np.arange(SAMPLE_TOKENS), column())
    count, path = 4 * SAMPLE_TOKENS, folder / "lens.inif.json"
    row("Saving it as JSON", f"{seconds(lambda: doc.save(path), 1) / count * 1e6:.0f} µs a token")
    row("Loading that", f"{seconds(lambda: InifDocument.load(path)) / count * 1e6:.0f} µs a token")
    row(
        "In memory, from that file",
        f"{kept_bytes(lambda: InifDocument.load(path)) / count:,.0f} bytes a token",
    )
    return column()


def in_a_store(real: AnalysisStore, column: Column, folder: Path, samples: int, seed: int) -> None:
    doc = InifDocument.from_dict(make_document(Workload(samples, SAMPLE_TOKENS, logprob_share=0), seed))
    doc.save(path := folder / "run.inif")
    cells, count = lens_cells(column.values.tolist(), KEY), samples * SAMPLE_TOKENS
    write_store(stored := folder / "large.store", real.schema, ((sample, cells) for sample in doc.samples))
    size = sum(file.stat().st_size for file in stored.iterdir())
    row("In a store", f"{size / count:,.0f} bytes a token", "under 4 KB")

    def opened() -> tuple[InifDocument, AnalysisStore]:
        doc, store = InifDocument.load(path), AnalysisStore(stored)
        store.check(doc)
        return doc, store

    doc, store = opened()
    resident = resident_after_opening(path, stored)
    row(f"Opening {count:,} tokens with that store", f"{resident / 1e6:.0f} MB", "under 500 MB")
    row(
        "Its time, against the document alone",
        f"{seconds(opened) / seconds(lambda: InifDocument.load(path)):.2f}x",
        "1.5x",
    )

    def numpy(name: str, holds: Callable[[Any], Any]) -> object:
        return [holds(store.array(name, it)[:, LAYER]).nonzero() for it in range(len(store))]

    top = int(cells["lens_top_ids"][0, LAYER, 0])
    [word] = store.lenses[KEY].strings([top], [0])
    limit = float(np.quantile(cells["lens_entropy"][:, LAYER], 0.95))
    for where, name, holds in [
        (f"lens.entropy({LAYER}) > {limit:.3}", "lens_entropy", lambda it: it > limit),
        (f"lens.top({LAYER}) == {word!r}", "lens_top_ids", lambda it: it[:, 0] == top),
    ]:
        ours = seconds(lambda: doc.find(where=where, store=store), 5)  # noqa: B023
        theirs = seconds(lambda: numpy(name, holds), 5)  # noqa: B023
        row(
            f"`{where.split(' ')[0]}` in `where`, against numpy",
            f"{ours * 1e3:.0f} ms, {ours / theirs:.1f}x",
            "3x",
        )


def saving_again(folder: Path, seed: int) -> None:
    """The archive holds the evaluation workload ten times over."""
    doc = InifDocument.from_dict(make_document(WORKLOADS["eval"], seed))
    doc.samples = [
        it.model_copy(update={"id": f"{it.id}.{n}"}, deep=True) for n in range(10) for it in doc.samples
    ]
    anew = seconds(lambda: doc.save(folder / "large.inif"), 1)
    doc = InifDocument.load(folder / "large.inif")

    def tag_and_save() -> None:
        doc.samples[random.randrange(len(doc.samples))].annotate("note", [(3, 5)])
        doc.save(folder / "large.inif")

    again = seconds(tag_and_save)
    row(
        "Save after one tag, 5 million tokens",
        f"{again * 1e3:.0f} ms, {anew / again:.1f}x of writing anew",
        "10x",
    )


def main() -> None:
    parser = parser_for(__doc__, repeats=0)
    parser.add_argument("--samples", type=int, default=1_000, help="of 1,000 tokens, in the store")
    options = parser.parse_args()
    print(f"## A lens of 30 layers\n\nSeed {options.seed}. Times are the processor's.\n")
    print("| measure | ours | target |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        real = real_store(folder := Path(name), options.seed)
        in_a_store(real, in_memory(real, folder, options.seed), folder, options.samples, options.seed)
        saving_again(folder, options.seed)


if __name__ == "__main__":
    main()
