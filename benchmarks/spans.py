"""Sentences and spans on a million tokens: `python -m benchmarks.spans [--seed N]`."""

import copy
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from benchmarks.options import parser_for
from benchmarks.workloads import Workload, make_document
from inif import Hits, InifDocument, merge
from inif.analysis import compare

T = TypeVar("T")

SPANS = 100_000
SPAN_TOKENS = 10


def timed(row: str, action: Callable[[], T]) -> T:
    start = time.process_time()
    result = action()
    print(f"| {row} | {time.process_time() - start:.3f} |")
    return result


def main() -> None:
    seed = parser_for(__doc__, repeats=0).parse_args().seed
    doc = InifDocument.from_dict(
        make_document(Workload(100, SPANS * SPAN_TOKENS // 100, logprob_share=0), seed)
    )
    other = copy.deepcopy(doc)
    firsts = doc.find(where=f"position % {SPAN_TOKENS} == 0")
    hits = Hits(firsts.samples, firsts.numbers, firsts.starts, firsts.starts + SPAN_TOKENS)
    print(f"## Spans\n\nSeed {seed}.\n\n| On a million tokens | Processor seconds |\n|---|---|")
    sentences = timed("`sentences()`", other.sentences)
    sentences.add_spans("sentence", by="second")
    timed(f"`add_spans`, {len(hits):,} hits", lambda: hits.add_spans("step", by="first"))
    timed("one span more", lambda: hits[:1].add_spans("step", by="third"))
    timed("`find(within=, by=)`", lambda: doc.find(within="step", by="first"))
    timed("`compare` of `tag.count`", lambda: compare(doc, 'tag.count("step")', by="first"))
    with tempfile.TemporaryDirectory() as folder:
        timed("saving", lambda: doc.save(Path(folder, "spans.inif")))
        timed("loading", lambda: InifDocument.load(Path(folder, "spans.inif")))
    timed(f"`merge` with {len(sentences):,} more", lambda: merge([doc, other]))


if __name__ == "__main__":
    main()
