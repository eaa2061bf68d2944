"""Prompts as a model reads them: without padding, and with the places of its interventions."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from inif.analysis.chosen_tokens import samples_of
from inif.analysis.model.interventions.outdated import named_places, reached_in
from inif.analysis.model.interventions.reach import acting_in
from inif.analysis.model.padding import padding_mask
from inif.analysis.model.sample_jobs import check_readable
from inif.base.ranges import Ints
from inif.converters.text import from_texts
from inif.document import InifDocument
from inif.samples.hits import Hits
from inif.samples.sample import Sample
from inif.tokens.table import TABLE

if TYPE_CHECKING:
    from inif.analysis.model.language_model import LanguageModel

Prompts = InifDocument | Sample | str | Iterable[Sample] | Iterable[str]


class Passage(NamedTuple):
    sample: Sample
    positions: Ints
    """The expanded position of each token that is not padding."""
    ids: Ints
    tokens: list[str]
    acting: Ints
    reached: str
    """What the record of an extra keeps of that."""


def samples_in(prompts: Prompts, model: "LanguageModel", stem: str) -> list[Sample]:
    """Texts become samples whose ids start with `stem`."""
    if isinstance(prompts, Hits):
        raise ValueError("the last token of each whole sample is measured, so give samples and not hits")
    is_one = isinstance(prompts, InifDocument | Sample | str) or not isinstance(prompts, Iterable)
    listed: list[Any] = [prompts] if is_one else list(prompts)
    if listed and all(isinstance(prompt, str) for prompt in listed):
        ids = [f"{stem}_{number}" for number in range(len(listed))]
        return samples_of(from_texts(listed, model.tokenizer, ids, deduplicate=False))
    if not (samples := samples_of(prompts if is_one else listed)):
        raise ValueError("there are no samples")
    return samples


def passages_of(samples: list[Sample], model: "LanguageModel") -> list[Passage]:
    """Refuses what the model cannot read."""
    chosen = [(sample, ~padding_mask(sample)) for sample in samples]
    for sample, real in chosen:
        if not real.any():
            raise ValueError(f"sample {sample.id!r} has no tokens")
    check_readable(chosen, model)
    passages = []
    actings = acting_in(samples, model.interventions)
    digests = reached_in(samples, named_places(model.interventions))
    for (sample, real), acting, reached in zip(chosen, actings, digests, strict=True):
        codes = sample.expanded_columns(extras=False).codes[real]
        tokens, acting = list(TABLE.strings(codes)), acting.reshape(len(codes), len(model.interventions))
        passages.append(Passage(sample, np.flatnonzero(real), TABLE.ids(codes), tokens, acting, reached))
    return passages
