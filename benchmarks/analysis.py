"""The logit lens against a plain loop: `python -m benchmarks.analysis [--seed N] [--repeats N]`."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import torch

from benchmarks.core import print_heading, print_row
from benchmarks.options import parser_for
from benchmarks.workloads import TOKENIZER, Workload, make_document
from inif import InifDocument
from inif.analysis import add_logit_lens, load_model

TOP_K = 5
CASES = {
    "`add_logit_lens`, GPT-2, 512 tokens": (Workload(1, 512, logprob_share=0), 1.7),
    "the same for 8 samples of 256, half of each shared": (Workload(8, 256, shared=128, logprob_share=0), 3),
}


@torch.no_grad()
def plain_loop(model: Any, samples: list[list[int]]) -> None:
    """What one would write by hand. It stops at tensors, and writes no values on tokens."""
    for sample in samples:
        ids = torch.tensor([sample])
        states = model.transformer(ids, output_hidden_states=True).hidden_states[1:]
        targets = ids[0].roll(-1)[:, None]
        final = None
        for state in reversed(states):
            logprobs = model.lm_head(
                state[0] if final is None else model.transformer.ln_f(state[0])
            ).log_softmax(-1)
            final = (logprobs.exp(), logprobs) if final is None else final
            logprobs.topk(TOP_K)
            (logprobs.exp() * logprobs).sum(-1)
            (final[0] * (final[1] - logprobs)).sum(-1)
            (logprobs > logprobs.gather(1, targets)).sum(-1)


def seconds(action: Callable[..., object], *arguments: Any, **options: Any) -> float:
    start = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - start


def main() -> None:
    options = parser_for(__doc__).parse_args()
    model = load_model(TOKENIZER).model
    print(f"## Analysis\n\nSeed {options.seed}, median of {options.repeats}.")
    print_heading("logit lens", "plain loop")
    for row, (workload, target) in CASES.items():
        data = make_document(workload, options.seed)
        ids = [[token["id"] for token in sample["tokens"]] for sample in data["samples"]]
        ours, plain = [], []
        for _ in range(options.repeats):
            ours.append(
                seconds(add_logit_lens, InifDocument.from_dict(data), model, progress=lambda *_: None)
            )
            plain.append(seconds(plain_loop, model, ids))
        print_row(row, statistics.median(ours), statistics.median(plain), target)


if __name__ == "__main__":
    main()
