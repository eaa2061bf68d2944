"""What interventions cost, and resampling against `generate`: `python -m benchmarks.interventions`."""

import statistics
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from benchmarks.analysis import seconds
from benchmarks.core import print_heading, print_row
from benchmarks.options import parser_for
from benchmarks.workloads import TOKENIZER, Workload, make_document
from inif import Hits, InifDocument
from inif.analysis import Ablate, Steer, add_logprobs, load_model, resample

PREFIX, BRANCHES, NEW_TOKENS = 100, 20, 8
QUIET: dict[str, Any] = {"progress": lambda *_: None}


def main() -> None:
    options = parser_for(__doc__).parse_args()
    model = load_model(TOKENIZER)
    data = make_document(Workload(8, 128, shared=64, logprob_share=0), options.seed)
    vector = np.random.default_rng(options.seed).normal(size=model.width)
    steered = model.with_interventions(Steer(vector, layer=6, at="generated"), Ablate(layer=9, head=9))

    def fresh() -> InifDocument:
        doc = InifDocument.from_dict(data)
        doc.find(where="position >= 80").tag("generated")
        return doc

    def medians(*actions: Callable[[InifDocument], object]) -> list[float]:
        rounds = [[seconds(action, fresh()) for action in actions] for _ in range(options.repeats)]
        return list(map(statistics.median, zip(*rounds, strict=True)))

    def resampled(doc: InifDocument, given: Any = model) -> None:
        hits = Hits.of_ranges(doc.samples[0], [(PREFIX, PREFIX + 1)])
        resample(hits, given, BRANCHES, max_new_tokens=NEW_TOKENS, **QUIET)

    def generated(doc: InifDocument) -> None:
        ids = torch.tensor([[token.id for token in doc.samples[0].get_expanded_tokens()[:PREFIX]]])
        sampling = {"do_sample": True, "temperature": 0.7, "top_k": 0, "num_return_sequences": BRANCHES}
        model.model.generate(
            ids, attention_mask=ids >= 0, max_new_tokens=NEW_TOKENS, pad_token_id=0, **sampling
        )

    print(f"## Interventions\n\nSeed {options.seed}, median of {options.repeats}.")
    print_heading("GPT-2, steered at a tag and with a head ablated", "plain model")
    ours, plain = medians(
        lambda doc: add_logprobs(doc, steered, **QUIET), lambda doc: add_logprobs(doc, model, **QUIET)
    )
    print_row("`add_logprobs`, 8 samples of 128 tokens, half of each shared", ours, plain, 1.15, at_most=True)
    row = f"`resample`, {BRANCHES} times {NEW_TOKENS} tokens after {PREFIX}"
    ours, plain, theirs = medians(lambda doc: resampled(doc, steered), resampled, generated)
    print_row(row, ours, plain, 1.15, at_most=True)
    print_heading("resampling, GPT-2", "`generate`")
    print_row(row, plain, theirs, 2)


if __name__ == "__main__":
    main()
