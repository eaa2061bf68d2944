"""Model runs on a GPU, against torch alone: `python -m benchmarks.gpu [--seed N] [--repeats N]`.

The model has Llama 3 8B's shape and random weights in bfloat16, which takes a GPU of about 48 GB. Our times
are those of the whole call on a loaded model, from a document to values on its tokens. The baselines start
from ids that are on the GPU already, keep nothing, and count at the quickest of several batch sizes.
"""

import random
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
import transformers
from transformers import AutoConfig, AutoModelForCausalLM

from benchmarks.core import print_heading
from benchmarks.options import parser_for
from benchmarks.workloads import TOKENIZER, source_tokens
from inif import InifDocument
from inif.analysis import add_logit_lens, add_logprobs, load_model
from inif.converters.text import from_token_ids

LLAMA_3_8B = {
    "vocab_size": 128_256,
    "hidden_size": 4096,
    "intermediate_size": 14_336,
    "num_hidden_layers": 32,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "max_position_embeddings": 131_072,
}
TOKENS = 16_384
TOP_K = 5


def plain_loop(model: Any, ids: torch.Tensor) -> None:
    """What one would write by hand: each layer's top tokens, entropy, KL and target rank, in float32."""
    targets, final = ids.roll(-1, 1)[..., None], None
    for logits in _logits_by_layer(model, ids):
        logprobs = logits.float().log_softmax(-1)
        probs = logprobs.exp()
        final = final or (probs, logprobs)
        logprobs.topk(TOP_K)
        (probs * logprobs).sum(-1)
        (final[0] * (final[1] - logprobs)).sum(-1)
        (logprobs > logprobs.gather(-1, targets)).sum(-1)


def products(model: Any, ids: torch.Tensor) -> None:
    """The forward pass, and the final norm and head on each layer's output. Nothing reads the logits."""
    for _ in _logits_by_layer(model, ids):
        pass


def forward(model: Any, ids: torch.Tensor) -> None:
    """The model's own call, which ends with its logits."""
    model(ids, use_cache=False)


def _logits_by_layer(model: Any, ids: torch.Tensor) -> Iterator[torch.Tensor]:
    *earlier, last = model.model(ids, output_hidden_states=True, use_cache=False).hidden_states[1:]
    yield model.lm_head(last)
    for states in earlier:
        yield model.lm_head(model.model.norm(states))


def seconds(action: Callable[[], object]) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    action()
    torch.cuda.synchronize()
    return time.perf_counter() - start


class Bench:
    def __init__(self, seed: int, repeats: int) -> None:
        torch.manual_seed(seed)
        with torch.device("cuda"):
            config = AutoConfig.for_model("llama", **LLAMA_3_8B)
            model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)  # type: ignore[no-untyped-call]
        self.model = load_model(model.eval(), TOKENIZER)
        self._rng, self._repeats = random.Random(seed), repeats
        self._text = [token_id for _, token_id in source_tokens()]

    def rows(self, length: int) -> list[list[int]]:
        starts = self._rng.sample(range(len(self._text) - length), TOKENS // length)
        return [self._text[start : start + length] for start in starts]

    def document(self, length: int) -> InifDocument:
        return from_token_ids(self.rows(length), self.model.tokenizer)

    def ours(self, verb: Callable[..., None], length: int) -> float:
        """The first run warms up, here and for the baselines."""
        runs = (partial(verb, self.document(length), self.model) for _ in range(self._repeats + 1))
        return statistics.median(list(map(seconds, runs))[1:])

    @torch.no_grad()
    def baseline(self, action: Callable[[Any, torch.Tensor], None], length: int, *batch_tokens: int) -> float:
        ids = torch.tensor(self.rows(length), device="cuda")

        def timed(rows: int) -> float:
            def run() -> None:
                for batch in torch.split(ids, rows):
                    action(self.model.model, batch)

            action(self.model.model, ids[:rows])
            return statistics.median(seconds(run) for _ in range(self._repeats))

        return min(map(timed, {max(1, tokens // length) for tokens in batch_tokens}))


def print_row(row: str, ours: float, baseline: float, target: float, *, at_most: bool) -> None:
    """With a digit more than the other tables have, since these targets lie close to 1."""
    ratio = ours / baseline if at_most else baseline / ours
    met = "yes" if (ratio <= target if at_most else ratio >= target) else "NO"
    goal = f"{'at most ' * at_most}{target:g}x"
    print(f"| {row} | {ours:.3f} s | {baseline:.3f} s | {ratio:.2f}x | {goal} | {met} |", flush=True)


def report(bench: Bench) -> None:
    print_heading("The lens, 16 samples of 1,024", "baseline")
    ours = bench.ours(add_logit_lens, 1024)
    print_row(
        "A plain loop over layers", ours, bench.baseline(plain_loop, 1024, 1024, 4096), 2, at_most=False
    )
    alone = bench.baseline(products, 1024, 4096, TOKENS)
    print_row("The forward pass and head products alone", ours, alone, 2, at_most=True)
    print_heading("Logprobs", "batched forward passes")
    for length in (1024, 16, TOKENS):
        ours, alone = bench.ours(add_logprobs, length), bench.baseline(forward, length, 4096, TOKENS)
        print_row(f"{TOKENS // length:,} of {length:,} tokens", ours, alone, 1.3, at_most=True)


def main() -> None:
    options = parser_for(__doc__).parse_args()
    if not torch.cuda.is_available():
        print("## GPU\n\nThere is no CUDA GPU here, so nothing was measured.")
        return
    machine = (
        f"{torch.cuda.get_device_name()}, torch {torch.__version__}, transformers {transformers.__version__}"
    )
    print(f"## GPU\n\n{machine}. Seed {options.seed}, median of {options.repeats}.")
    report(Bench(options.seed, options.repeats))


if __name__ == "__main__":
    main()
