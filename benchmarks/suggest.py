"""Suggestions against reading in order and scikit-learn: `python -m benchmarks.suggest [--seed N]`."""

import math
import random
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from benchmarks.analysis import seconds
from benchmarks.core import print_heading, print_row
from benchmarks.options import parser_for
from benchmarks.workloads import Workload, make_document
from inif import InifDocument
from inif.analysis import load_model, suggest
from inif.converters.text import from_texts
from inif.samples.hits import Hits

MODEL = "distilbert/distilgpt2"
ENTITIES = Path(__file__).parents[2] / "shared" / "data" / "labels" / "wnut17-dev.conll"
EXAMPLES, SHARE, STARTS = 10, 0.8, 5
PAGE = 20
"""How many suggestions the scripted reviewer decides before it asks for new ones."""
DECISIONS = 200

Entity = tuple[int, int, int]
"""The number of its sample, and its range of tokens."""


def labelled_corpus(
    path: Path, tokenizer: Any, limit: int | None = None
) -> tuple[InifDocument, dict[str, list[Entity]]]:
    """A sample for each sentence of a CoNLL file, and by kind its entities."""
    blocks = path.read_text("utf-8").replace("\t\n", "\n").strip().split("\n\n")[:limit]
    rows = [[line.split("\t") for line in block.strip().split("\n")] for block in blocks]
    doc = from_texts([" ".join(word for word, _ in words) for words in rows], tokenizer)
    entities: dict[str, list[Entity]] = {}
    for number, (sample, words) in enumerate(zip(doc.samples, rows, strict=True)):
        edges = np.cumsum([0, *(len(word) + 1 for word, _ in words)])
        starts, ends = sample.characters().to_tokens(edges[:-1], edges[1:] - 1)
        for (_, label), start, end in zip(words, starts.tolist(), ends.tolist(), strict=True):
            if label.startswith("B-"):
                entities.setdefault(label[2:], []).append((number, start, end))
            elif label.startswith("I-"):
                entities[label[2:]][-1] = (*entities[label[2:]][-1][:2], end)
    return doc, entities


def words_read(doc: InifDocument, model: Any, entities: list[Entity], rng: random.Random) -> tuple[int, int]:
    """How many words it takes to find most entities: with suggestions, and in order.

    Where a suggested word is part of an entity, the reviewer reads and labels all the words of that.
    """
    for sample in doc.samples:
        sample.spans.clear()
    words = doc.units("word")

    def words_of(entity: Entity) -> Any:
        return np.flatnonzero(
            (words.numbers == entity[0]) & (words.starts < entity[2]) & (words.ends > entity[1])
        )

    def places(hits: Hits[Any]) -> Iterator[tuple[int, int]]:
        return zip(hits.numbers.tolist(), hits.starts.tolist(), strict=True)

    owners = {place: entity for entity in entities for place in places(words[words_of(entity)])}
    found, needed, read = set(rng.sample(entities, EXAMPLES)), math.ceil(SHARE * len(entities)), 0
    in_order = int(words_of([it for it in entities if it not in found][needed - EXAMPLES - 1])[-1]) + 1
    for entity in found:
        words[words_of(entity)].add_spans("entity")
    while len(found) < needed:
        guesses = suggest(doc, "entity", model=model, unit="word", limit=PAGE, progress=lambda *_: None)
        for number, place in enumerate(places(guesses)):
            if len(found) == needed:
                break
            if (owner := owners.get(place)) is None:
                guesses[[number]].reject()
                read += 1
            elif owner not in found:
                found.add(owner)
                read += words[words_of(owner)].add_spans("entity")
    return read, in_order


def print_words_read(model: Any, seed: int) -> None:
    if not ENTITIES.is_file():
        print("\nThe words reviewed are not measured, because the WNUT 2017 development set is absent.")
        return
    doc, entities = labelled_corpus(ENTITIES, model.tokenizer)
    print("\n| words reviewed to find 80% of | ours | in order | ratio | of five starts | target | met |")
    print("|---|--:|--:|--:|--:|--:|---|")
    for kind, target in ("person", 15), ("location", None), ("product", None):
        runs = [words_read(doc, model, entities[kind], random.Random(seed + it)) for it in range(STARTS)]
        runs.sort(key=lambda run: run[1] / run[0])
        ratios, (ours, in_order) = [run[1] / run[0] for run in runs], runs[STARTS // 2]
        goal = f"{target}x | {'yes' if in_order / ours >= target else 'NO'}" if target else " | "
        spread = f"{ratios[0]:.1f}x to {ratios[-1]:.1f}x"
        print(
            f"| {kind}s | {ours:,} | {in_order:,} | {in_order / ours:.1f}x | {spread} | {goal} |", flush=True
        )


def print_decision(model: Any, seed: int, repeats: int) -> None:
    """Four passages come 25 times each, which spares the model and changes the work of neither probe."""
    data = make_document(Workload(4, 1000, logprob_share=0), seed)
    passages = data["samples"]
    data["samples"] = [{**it, "id": f"{it['id']}-{copy}"} for copy in range(25) for it in passages]
    doc = InifDocument.from_dict(data)
    tokens = doc.units("token")
    is_wanted = np.array([text.strip().istitle() for text in tokens.texts])
    decided = np.random.default_rng(seed).choice(len(tokens), DECISIONS + repeats, replace=False)

    def decide(units: Any) -> None:
        tokens[units[is_wanted[units]]].add_spans("capitalised")
        tokens[units[~is_wanted[units]]].add_spans("capitalised", status="rejected")

    def ours() -> int:
        return suggest(doc, "capitalised", model=model, unit="token", progress=lambda *_: None).layer

    decide(decided[:DECISIONS])
    ids = torch.tensor([[token["id"] for token in it["tokens"]] for it in passages])
    with torch.no_grad():
        layer = model.model.transformer(ids, output_hidden_states=True).hidden_states[ours() + 1].numpy()
    states = layer[tokens.numbers % len(passages), tokens.starts]

    def plain(units: Any) -> None:
        LogisticRegression(max_iter=1000).fit(states[units], is_wanted[units]).decision_function(states)

    times = []
    for count in range(DECISIONS + 1, len(decided) + 1):
        decide(decided[count - 1 : count])
        times.append((seconds(ours), seconds(plain, decided[:count])))
    print_heading("suggest", "scikit-learn")
    row = f"new suggestions after {DECISIONS} decisions, 100,000 tokens"
    print_row(row, statistics.median(it[0] for it in times), statistics.median(it[1] for it in times), 2)


def main() -> None:
    options = parser_for(__doc__, repeats=9).parse_args()
    model = load_model(MODEL)
    print(f"## Tagging by example\n\nSeed {options.seed}, {MODEL}.")
    print_words_read(model, options.seed)
    print_decision(model, options.seed, options.repeats)


if __name__ == "__main__":
    main()
