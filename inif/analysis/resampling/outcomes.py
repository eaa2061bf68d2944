"""`resample`: many continuations from each hit, and what each hit does to their outcome."""

import math
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any

import numpy as np
from msgspec.structs import replace

from inif.analysis.model.interventions.outdated import reached_in
from inif.analysis.model.interventions.places import short_digest
from inif.analysis.model.ownership import check_name, claim, neighbours, refusal, warn_of_outdated
from inif.analysis.model.runs import load_model
from inif.analysis.resampling.branching import Sampling, branches
from inif.analysis.resampling.functions import outline
from inif.analysis.stats.tables import RowTable
from inif.base.errors import warn
from inif.base.model import counted
from inif.base.progress import Progress
from inif.base.records import SampleScore
from inif.samples.hits import Hits
from inif.samples.links import ORIGIN
from inif.samples.provenance import Maker, by_maker, maker_of
from inif.samples.sample import Sample
from inif.tokens.extra_column import Column

EFFECT = "effect"
_SCORER = "outcome"


class Branches(list[Sample]):
    """What `resample` returns: a list of new samples, `n` for each hit in the order of the hits.

    Attributes:
        effects: With `score`, a table with a row for each hit. It has `sample_id`, `start`, `end` and `text`,
            the mean outcomes `before` and `after` the hit, their difference as `effect`, and its standard
            `error`. That is None if the outcomes vary on neither side.
    """

    def __init__(self, samples: Iterable[Sample] = (), effects: Iterable[dict[str, Any]] = ()) -> None:
        super().__init__(samples)
        self.effects: RowTable[dict[str, Any]] = RowTable(effects)

    def __repr__(self) -> str:
        heading = f"<{counted(len(self), 'new sample')}{f', from {self[0].id!r} on' if self else ''}>"
        return f"{heading}\n{self.effects!r}" if self.effects else heading


def resample(
    hits: Hits[Sample],
    model: Any,
    n: int = 20,
    temperature: float = 0.7,
    seed: int = 0,
    *,
    max_new_tokens: int | None = None,
    score: Callable[[Sample], float] | None = None,
    name: str = EFFECT,
    tokenizer: Any = None,
    progress: Progress | None = None,
) -> Branches:
    """Let the model write a sample anew from the start of each hit, several times.

    A new sample has the old one's tokens, tags, spans and roles up to the hit, and says in
    `metadata["origin"]` where it comes from. Its new tokens are tagged `generated`.

    Args:
        hits: Where to start, such as `doc.sentences(within="generated")`. Hits with one start count once.
        model: A Hugging Face causal model, its name, or what `load_model` returned.
        n: How many continuations each hit gets.
        temperature: What the logits are divided by. All tokens can be drawn; 0 takes the top one.
        seed: With a sample's id and a hit's position, it decides the draws. No other randomness is touched.
        max_new_tokens: The most new tokens. By default twice as many as the sample has from there on, and at
            least 64. The end of the turn, or of the model's context, stops a continuation sooner.
        score: Gives a new sample's outcome as a number or a bool. The model then also continues from the end
            of each hit, and the hit's tokens get its effect: the mean outcome with it, less that without.
        name: The extra for the effects. Another model, `score` or `temperature` needs its own.
        tokenizer: The model's tokenizer, if the model was not loaded by name.
        progress: Called with `(done, total)` tokens in place of the progress bar. It may raise to stop.

    Returns:
        The new samples, which belong to no document yet. With `score`, each has the score `outcome`.

    Raises:
        ValueError: There is no hit, or one starts its sample. Or, with `score`, hits overlap, an outcome is
            no finite number, or the extra holds other values. Nothing is written then.

    Example:
        >>> from inif.analysis import from_prompt, resample
        >>> sample = from_prompt("It rained. We stayed in.", "distilbert/distilgpt2")
        >>> new = resample(sample.find("We"), "distilbert/distilgpt2", n=3, max_new_tokens=4)
        >>> len(new), new[0].metadata["origin"]["position"]
        (3, 4)
    """
    if not isinstance(hits, Hits):
        raise ValueError(f"expected hits, such as doc.sentences(...) gives, not a {type(hits).__name__}")
    if not len(hits):
        raise ValueError(" ".join(["there is no hit to resample from.", *hits.notes]))
    sampling = Sampling(n, temperature, seed, max_new_tokens).checked()
    samples, places = [sample for sample, _ in hits.checked_by_sample()], list(hits)
    model = load_model(model, tokenizer)
    cuts = [(sample, start) for sample, start, _ in places]
    starts = list(dict.fromkeys((id(sample), start) for sample, start in cuts))
    if score is not None:
        method = short_digest(repr([outline(score), sampling.temperature]).encode())
        maker, others = replace(model.maker(EFFECT), score=method), neighbours(list(hits.samples), name)
        _check_scoring(hits, others, score, name, maker)
        cuts += [(sample, end) for sample, _, end in places]
    made, outcomes, unfinished = {}, {}, 0
    for stem, own in branches(cuts, model, sampling, progress):
        made[key := (id(stem.origin), stem.position)] = own
        if score is not None:
            outcomes[key] = np.array([_scored(sample, score) for sample in own])
            unfinished += sum(bool(stem.role) and it.metadata[ORIGIN]["stopped"] == "length" for it in own)
    result = Branches(sample for key in starts for sample in made[key])
    if score is None:
        return result
    if unfinished:
        warn(f"the scores include {counted(unfinished, 'unfinished turn')}; raise max_new_tokens")
    for sample, reached in zip(samples, reached_in(samples, maker.at), strict=True):
        claim(sample, name, maker, reached)
    for (sample, start, end), text in zip(places, hits.texts, strict=True):
        row = _effect(outcomes[id(sample), start], outcomes[id(sample), end])
        result.effects.append({"sample_id": sample.id, "start": start, "end": end, "text": text} | row)
        positions = np.arange(start, end)
        sample.write_extra(name, positions, Column.pack(positions, [row[EFFECT]] * len(positions)))
    warn_of_outdated(samples, others, name)
    return result


def _check_scoring(hits: Hits[Sample], samples: list[Sample], score: Any, name: str, maker: Maker) -> None:
    if not callable(score):
        raise ValueError(f"score must be a function of a sample, not a {type(score).__name__}")
    joined = hits.joined()
    if (joined.ends - joined.starts).sum() < (hits.ends - hits.starts).sum():
        raise ValueError("some hits overlap, and a token can show only one effect")
    check_name(name, EFFECT)
    for label, [first, *_] in by_maker(samples, name).items():
        theirs = maker_of(first, name)
        if not theirs or theirs.kind != EFFECT or not replace(theirs, score=maker.score).is_same_model(maker):
            raise refusal(name, f"values from {label}", maker)
        if theirs.score != maker.score:
            raise ValueError(
                f"{name!r} already holds the effects of another score function or temperature, or of this "
                f"function while a variable that it reads had another value; pass another name, as in "
                f"name='{name}_2', or first call remove_extras({name!r}) on each sample"
            )


def _scored(sample: Sample, score: Callable[[Sample], float]) -> float:
    outcome: Any = score(sample)
    outcome = outcome.item() if getattr(outcome, "shape", None) == () else outcome
    if not isinstance(outcome, Real) or not math.isfinite(outcome):
        raise ValueError(f"score must give a finite number or a bool, and gave {outcome!r} for {sample.id!r}")
    sample.scores.append(SampleScore(scorer=_SCORER, value=outcome))
    return float(outcome)


def _effect(before: Any, after: Any) -> dict[str, Any]:
    # An error of 0 would claim a certainty that a few equal outcomes cannot give.
    varies = np.ptp(before) or np.ptp(after)
    error = math.sqrt((before.var(ddof=1) + after.var(ddof=1)) / len(before)) if varies else None
    means = {"before": float(before.mean()), "after": float(after.mean())}
    return means | {EFFECT: means["after"] - means["before"], "error": error}
