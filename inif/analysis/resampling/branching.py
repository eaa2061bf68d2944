"""Continuing samples from chosen tokens."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from operator import index
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from inif.analysis.model.interventions.new_tokens import check_early
from inif.analysis.model.interventions.places import short_digest
from inif.analysis.model.interventions.reach import check_reach
from inif.analysis.model.runs import load_model
from inif.analysis.model.sample_jobs import check_readable
from inif.analysis.model.words import token_id
from inif.analysis.resampling.stems import Stem
from inif.base.progress import Progress, advancing
from inif.samples.sample import Sample

if TYPE_CHECKING:
    from inif.analysis.model.language_model import LanguageModel

_LEAST_DEFAULT_TOKENS = 64


class Sampling(NamedTuple):
    n: int
    temperature: float
    seed: int
    max_new_tokens: int | None
    first: int | None = None

    def checked(self) -> "Sampling":
        """With plain numbers, which a sample's metadata can hold."""
        limit = None if self.max_new_tokens is None else index(self.max_new_tokens)
        for name, value, least in (("n", self.n, 1), ("seed", self.seed, 0), ("max_new_tokens", limit, 1)):
            if value is not None and index(value) < least:
                raise ValueError(f"{name} must be at least {least}, not {value}")
        if not 0 <= self.temperature < math.inf:
            raise ValueError(f"temperature must be 0 or more, not {self.temperature}")
        return Sampling(index(self.n), float(self.temperature), index(self.seed), limit, self.first)


def branch(
    sample: Sample,
    position: int,
    model: Any,
    *,
    token: int | str | None = None,
    max_new_tokens: int | None = None,
    temperature: float = 0,
    seed: int = 0,
    sample_id: str | None = None,
    tokenizer: Any = None,
    progress: Progress | None = None,
) -> Sample:
    """Make a sample that has another token at a position, and let the model go on from there.

    Args:
        sample: The sample to leave. It is not changed.
        position: The expanded position of the first new token. The sample's length continues it.
        model: A Hugging Face causal model, its name, or what `load_model` returned.
        token: The first new token, as an id or as the text of one token. By default the model chooses.
        max_new_tokens: The most new tokens, counting `token`. By default twice as many as the sample has
            from there on, and at least 64. The end of the turn, or of the model's context, stops it sooner.
        temperature: 0 takes the top token each time. Anything more samples.
        seed: Decides the draws.
        sample_id: The new sample's id. By default it is made from the old one.
        tokenizer: The model's tokenizer, if the model was not loaded by name.
        progress: Called with `(done, total)` tokens in place of the progress bar. It may raise to stop.

    Returns:
        A sample that belongs to no document yet, as those of `resample`.

    Raises:
        ValueError: No token comes before the position, or `token` is not one token of the model.

    Example:
        >>> from inif.analysis import branch, from_prompt
        >>> sample = from_prompt("He lives in New York", "distilbert/distilgpt2")
        >>> branch(sample, 3, "distilbert/distilgpt2", token=" Los", max_new_tokens=2).texts[0].value
        'He lives in Los Angeles'
    """
    if not isinstance(sample, Sample):
        raise ValueError(f"expected a sample, not a {type(sample).__name__}")
    if not 0 <= index(position) <= (length := sample.position_map().expanded_length):
        raise ValueError(f"position must be from 1 to {length:,}, not {position}")
    sampling = Sampling(1, temperature, seed, max_new_tokens).checked()
    model = load_model(model, tokenizer)
    if token is not None:
        word = token if isinstance(token, str) else index(token)
        sampling = sampling._replace(first=token_id(model, word, "give the first of those"))
    [(_, [made])] = branches([(sample, index(position))], model, sampling, progress)
    if sample_id is not None:
        made.id = sample_id
    return made


def branches(
    cuts: Iterable[tuple[Sample, int]], model: "LanguageModel", sampling: Sampling, progress: Progress | None
) -> Iterator[tuple[Stem, list[Sample]]]:
    """The new samples from each distinct cut, a sample at a time and from its start to its end."""
    from inif.analysis.model.generation import Continuer, Draws, Start

    groups = _stems(cuts, model)
    stems = [stem for group in groups for stem in group]
    counts = {stem: _room(stem, model, sampling.max_new_tokens) for stem in stems}
    check_early([stem.growth for stem in stems], model.interventions)
    made_by = _made_by(model, sampling)
    # Branches of other models, seeds, temperatures or lengths get other ids, so that all fit in one document.
    batch, reached = short_digest(repr([made_by, sampling.first, sampling.max_new_tokens]).encode())[:4], []
    with advancing(sampling.n * sum(counts.values()), "branches", progress) as advance:
        for group in groups:
            starts = [Start(it.length, counts[it], it.growth, _streams(it, sampling)) for it in group]
            draws = Draws(group[0].stops, sampling.temperature, sampling.first)
            coming = Continuer(group[0].origin, model, advance).continued(starts, draws)
            for stem in group:
                with model.inferring():
                    rows = list(islice(coming, sampling.n))
                made = [stem.grown(new, f"{stem.name}-{batch}-{at}", made_by) for at, new in enumerate(rows)]
                reached += made * bool(model.interventions)
                yield stem, made
    check_reach([*(group[0].origin for group in groups), *reached], model.interventions)


def _streams(stem: Stem, sampling: Sampling) -> list[np.random.Generator]:
    entropy = [sampling.seed, int(short_digest(stem.name.encode()), 16)]
    return [np.random.default_rng([*entropy, number]) for number in range(sampling.n)]


def _stems(cuts: Iterable[tuple[Sample, int]], model: "LanguageModel") -> list[list[Stem]]:
    from inif.analysis.model.generation import stop_ids

    samples, positions = {}, defaultdict(set)
    for sample, position in cuts:
        samples[id(sample)] = sample
        positions[id(sample)].add(position)
    is_chat = {key: any(tag.is_role for tag in sample.annotations) for key, sample in samples.items()}
    stops = {kind: stop_ids(model, in_chat=kind) for kind in set(is_chat.values())}
    groups = [
        [Stem(sample, position, model, stops[is_chat[key]]) for position in sorted(positions[key])]
        for key, sample in samples.items()
    ]
    for first, *_ in groups:
        if not first.length:
            raise ValueError(
                f"sample {first.origin.id!r} has no token before position {first.position} to continue from; "
                'choose later tokens, as with within="generated"'
            )
    lasts = (group[-1] for group in groups)
    check_readable([(stem.origin, np.ones(stem.position, np.bool_)) for stem in lasts], model.plain)
    return groups


def _room(stem: Stem, model: "LanguageModel", asked: int | None) -> int:
    rest = stem.origin.position_map().expanded_length - stem.position
    count = asked or max(_LEAST_DEFAULT_TOKENS, 2 * rest)
    if (limit := model.context_length) is None:
        return count
    if stem.length >= limit:
        raise ValueError(
            f"sample {stem.origin.id!r} fills the {limit:,} tokens of context that {model.name} has"
        )
    return min(count, limit - stem.length)


def _made_by(model: "LanguageModel", sampling: Sampling) -> dict[str, Any]:
    drawn = {"temperature": sampling.temperature, "seed": sampling.seed} if sampling.temperature else {}
    changed = {"interventions": list(map(repr, model.interventions))} if model.interventions else {}
    return {"model": model.name, **changed, **drawn}
