"""Documents to measure on: real text in GPT-2's tokens, drawn afresh from a seed.

They are plain JSON values without refs, texts or annotations, so the peer reads them too.
"""

import functools
import random
import sysconfig
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

from inif.converters.text import from_texts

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
    text: str = "prose"
    """One of `TEXTS`."""
    extras: int = 0
    """How many names of extras there are, of which each token has three."""


WORKLOADS = {
    "eval": Workload(500, 1_000, shared=200),
    "short": Workload(20_000, 50, shared=10),
    "100,000 tokens": Workload(1, 100_000),
    "long": Workload(1, 1_000_000),
    "lens": Workload(10, 1_000, shared=200, lens=True),
    "ten times": Workload(5_000, 1_000, shared=200),
}


def _prose() -> list[str]:
    """Python's reference manual and part of its library, which every machine has."""
    lines = "\n".join(topics.values()).splitlines() + _code()
    return [" ".join(line.split()) + "\n" for line in lines if line.isascii() and line.strip()]


def _code() -> list[str]:
    paths = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-d]*.py"))
    return [line for path in paths for line in path.read_text("utf-8").splitlines(keepends=True)]


def _ideographs() -> list[str]:
    """Made-up sentences, in which a few characters are common and most are rare."""
    characters = list(map(chr, range(0x4E00, 0x5A00)))
    weights = [1 / rank for rank in range(1, len(characters) + 1)]
    rng = random.Random(0)
    return ["".join(rng.choices(characters, weights, k=30)) + "。\n" for _ in range(2_000)]


TEXTS: dict[str, Callable[[], list[str]]] = {
    "prose": _prose,
    "code": _code,
    "CJK": _ideographs,
    "one token": lambda: [" the" * 1_000] * 10,
    "no newlines": lambda: [" " + line.strip() for line in _prose()],
}


@functools.cache
def source_tokens(text: str = "prose") -> list[tuple[str, int]]:
    document = from_texts(TEXTS[text](), TOKENIZER, deduplicate=False).to_dict()
    return [(token["token"], token["id"]) for sample in document["samples"] for token in sample["tokens"]]


def make_document(workload: Workload, seed: int) -> dict[str, Any]:
    rng = random.Random(seed)
    prefix = _passage(workload.text, workload.shared, rng)
    samples = []
    for number in range(workload.samples):
        pairs = prefix + _passage(workload.text, workload.tokens - workload.shared, rng)
        tokens: list[dict[str, Any]] = [{"token": text, "id": token_id} for text, token_id in pairs]
        for token in tokens[round(len(tokens) * (1 - workload.logprob_share)) :]:
            token["logprob"] = round(-rng.expovariate(0.4), 6)
        if workload.lens:
            for token in tokens:
                token["logit_lens"] = _lens(rng)
        for token in tokens if workload.extras else ():
            token |= {f"extra_{key}": rng.random() for key in rng.sample(range(workload.extras), 3)}
        score = {"scorer": "correct", "value": rng.random() < 0.6}
        samples.append({"id": f"sample_{number}", "tokens": tokens, "scores": [score]})
    return {"metadata": {"model": {"name": TOKENIZER}}, "samples": samples}


def _passage(text: str, length: int, rng: random.Random) -> list[tuple[str, int]]:
    source = source_tokens(text)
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
