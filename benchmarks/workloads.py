"""Documents to measure on: real text in GPT-2's tokens, drawn afresh from a seed.

They are plain JSON values without refs, texts or annotations, so the peer reads them too.
"""

import functools
import random
import sysconfig
from dataclasses import dataclass
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

TOKENIZER = "openai-community/gpt2"
LENS_LAYERS = 12
LENS_TOP_K = 5


@dataclass(frozen=True)
class Workload:
    samples: int
    tokens: int
    shared: int = 0
    logprob_share: float = 0.3
    lens: bool = False


WORKLOADS = {
    "eval": Workload(500, 1_000, shared=200),
    "short": Workload(20_000, 50, shared=10),
    "long": Workload(1, 1_000_000),
    "lens": Workload(10, 1_000, shared=200, lens=True),
    "ten times": Workload(5_000, 1_000, shared=200),
}


@functools.cache
def source_tokens() -> list[tuple[str, int]]:
    """Python's reference manual and part of its library: prose and code that every machine has."""
    from transformers import AutoTokenizer

    library = Path(sysconfig.get_path("stdlib"))
    modules = [path.read_text("utf-8") for path in sorted(library.glob("[a-d]*.py"))]
    text = "\n".join([*topics.values(), *modules])
    lines = [" ".join(line.split()) + "\n" for line in text.splitlines() if line.isascii() and line.strip()]
    tokenizer: Any = AutoTokenizer.from_pretrained(TOKENIZER)
    ids = [token_id for line in tokenizer(lines)["input_ids"] for token_id in line]
    pieces = {token_id: tokenizer.decode([token_id]) for token_id in set(ids)}
    return [(pieces[token_id], token_id) for token_id in ids]


def make_document(workload: Workload, seed: int) -> dict[str, Any]:
    rng = random.Random(seed)
    prefix = _passage(workload.shared, rng)
    samples = []
    for number in range(workload.samples):
        pairs = prefix + _passage(workload.tokens - workload.shared, rng)
        tokens: list[dict[str, Any]] = [{"token": text, "id": token_id} for text, token_id in pairs]
        for token in tokens[round(len(tokens) * (1 - workload.logprob_share)) :]:
            token["logprob"] = round(-rng.expovariate(0.4), 6)
        if workload.lens:
            for token in tokens:
                token["logit_lens"] = _lens(rng)
        score = {"scorer": "correct", "value": rng.random() < 0.6}
        samples.append({"id": f"sample_{number}", "tokens": tokens, "scores": [score]})
    return {"metadata": {"model": {"name": TOKENIZER}}, "samples": samples}


def _passage(length: int, rng: random.Random) -> list[tuple[str, int]]:
    source = source_tokens()
    pairs: list[tuple[str, int]] = []
    while len(pairs) < length:
        start = rng.randrange(len(source))
        pairs += source[start : start + min(2_000, length - len(pairs))]
    return pairs


def _lens(rng: random.Random) -> dict[str, Any]:
    def candidates() -> list[dict[str, Any]]:
        picks = rng.choices(source_tokens(), k=LENS_TOP_K)
        return [
            {"token": text, "id": token_id, "prob": round(rng.random() / 5, 5)} for text, token_id in picks
        ]

    return {f"layer_{layer}": {"top_k": candidates()} for layer in range(LENS_LAYERS)}
