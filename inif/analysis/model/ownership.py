"""Keeping two models' values from mixing under one name.

A record says which model made an extra. Where it cannot settle that, the model has to reproduce the values
that are there: those without a record, those of a provider, and those made under hooks, which can change.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count, islice
from typing import TYPE_CHECKING, Any, cast

import msgspec
import numpy as np

from inif.analysis.model.interventions.outdated import outdated, outdated_note
from inif.analysis.model.padding import without_padding
from inif.analysis.model.sample_jobs import SampleJobs, check_readable
from inif.base.errors import warn
from inif.lens import lens
from inif.lens.columns import lenses_in
from inif.samples.provenance import UNRECORDED, Maker, by_maker, maker_of, record, recorded, records_in
from inif.samples.sample import Sample
from inif.search.names import document_samples
from inif.tokens.extra_column import Column

if TYPE_CHECKING:
    from inif.analysis.model.language_model import LanguageModel

LOGPROB = "logprob"
_COMPARED_TOKENS = 64
_ASKED_SAMPLES = 50
# The typical difference in nats that rounding explains. One token may differ by ten times as much.
_ROUNDING = {"float32": 0.02, "float64": 0.02}
_HALF_ROUNDING = 0.125
# Stands for minus infinity, from which nothing can be subtracted.
_IMPOSSIBLE = -1e4


def check_name(name: str, kind: str, taken: Iterable[str] = ()) -> None:
    """Refuse a name that `where` could not read, or that other programs take for something else."""
    if not isinstance(name, str) or not name.isidentifier():
        raise ValueError(f"name must be letters, digits and underscores, such as '{kind}_2', not {name!r}")
    if name != kind and name in (LOGPROB, lens.KEY, "lens", "id", "token", *taken):
        raise ValueError(f"{name!r} means something else, so choose another name, such as '{kind}_2'")


def claim(sample: Sample, name: str, maker: Maker, reached: str) -> None:
    """Record whose values are about to be written. Those made when `at` meant other tokens are outdated."""
    maker = msgspec.structs.replace(maker, reached=reached)
    if maker.outdates(recorded(sample, name)):
        sample.remove_extras(name)
    record(sample, name, maker)


def warn_of_outdated(written: list[Sample], others: list[Sample], name: str) -> None:
    """A run leaves the samples in which it has no token to write, such as one that has lost its tag."""
    writing = set(map(id, written))
    if left := outdated((it for it in others if id(it) not in writing), name):
        warn(outdated_note(left, name))


def free_name(samples: Iterable[Sample], model: "LanguageModel", kind: str) -> str:
    """The name under which a model may add `logprob` or `logit_lens`: that one, or one after the model."""
    samples, maker = list(samples), model.maker(kind)
    names = (_suggestion(maker, number) for number in count())
    return next(name for name in names if other_owner([], samples, name, model, maker, lambda: None) is None)


def refusal(name: str, owner: str, maker: Maker) -> ValueError:
    suggestion = _suggestion(maker, 1 + (name == _suggestion(maker, 1)))
    return ValueError(
        f"{name!r} already holds {owner}; give those of {maker.label} another name, as in "
        f"name={suggestion!r} or --name {suggestion}, or first call remove_extras({name!r}) on each sample"
    )


def _suggestion(maker: Maker, number: int) -> str:
    model = re.sub(r"[^a-z0-9]+", "_", re.split(r"[/\\]", maker.model.rstrip("/\\"))[-1].lower()).strip("_")
    return "_".join([f"{maker.lens}_lens" if maker.lens else maker.kind, model, str(number)][: number + 1])


def neighbours(samples: list[Sample], name: str) -> list[Sample]:
    """The samples and, if the name is new to them, one of their document that can say whose it is.

    Each run has checked the same, so one speaks for all, and a loop of runs over samples stays linear.
    """
    if by_maker(samples, name):
        return samples
    members = cast("Iterator[Sample]", document_samples(samples))
    # Values without a record are slow to look for, so only the first samples are asked for those.
    likely = chain(islice(members, _ASKED_SAMPLES), (it for it in members if name in records_in(it.metadata)))
    return [*samples, *islice((it for it in likely if name in it.expanded_columns().extras), 1)]


def other_owner(
    written: list[Sample],
    others: list[Sample],
    name: str,
    model: "LanguageModel",
    maker: Maker,
    tick: Callable[[], object],
) -> str | None:
    """Words for another model's values under this name, in the samples to be written or in the others."""
    writing = set(map(id, written))
    for label, members in by_maker([*written, *(it for it in others if id(it) not in writing)], name).items():
        theirs = maker_of(members[0], name)
        if theirs and theirs.weights:
            if theirs.kind != maker.kind:
                return f"values of another kind ({theirs.kind})"
            if not theirs.is_same_model(maker):
                difference = ", with other weights, precision, settings or hooks" * (label == maker.label)
                if theirs.lens and maker.lens and theirs.lens_digest != maker.lens_digest:
                    difference = " that has other maps"
                if theirs.interventions and theirs.interventions != maker.interventions:
                    difference = f" ({', '.join(theirs.interventions)})"
                return f"the values of {label}{difference}"
            if not maker.hooks:
                continue
        elif maker.lens:
            # Only the last layer can be reproduced, and that is the same through every lens.
            return f"values from {label}, which may be those of another lens"
        witnesses = [sample for sample in members if id(sample) in writing]
        # Under a name of the user's choice, each sample may have its own hook, as in activation patching.
        if not maker.hooks or name == _suggestion(maker, 0):
            witnesses += members[len(witnesses) :][:1]
        if not _reproduces(witnesses, name, model, maker, tick):
            source = f"from {label}" if label == UNRECORDED else f"of {label}"
            return f"values {source}, which this model does not reproduce"
    return None


def _reproduces(
    samples: list[Sample], name: str, model: "LanguageModel", maker: Maker, tick: Callable[[], object]
) -> bool:
    from inif.analysis.model.lens_statistics import Statistics

    # A hook or an intervention may change only a few late tokens, so then all are compared.
    limit = None if maker.hooks or maker.interventions else _COMPARED_TOKENS
    stored = {id(sample): _logprobs(sample, name, maker.kind, limit) for sample in samples}
    if not all(map(len, stored.values())):
        return False
    lengths = [sample.position_map().expanded_length for sample in samples]
    masks = [column.index_by_position(n) >= 0 for column, n in zip(stored.values(), lengths, strict=True)]
    chosen = without_padding(list(zip(samples, masks, strict=True)))
    try:
        check_readable(chosen, model)
    except ValueError:
        return False
    statistics = Statistics(model)

    def read(activations: Any, targets: Any) -> Any:
        if maker.kind == LOGPROB:
            return statistics.logprobs(activations, targets).tolist()
        return (
            statistics.lens(activations, None, targets.clamp(min=0)[:, None], 1).top_logprobs.ravel().tolist()
        )

    rounding = _ROUNDING.get(maker.precision, _HALF_ROUNDING)
    jobs = SampleJobs(chosen, shift=int(maker.kind == LOGPROB))
    with model.inferring():
        for sample, ours in jobs.run(model, [], read, lambda _: tick()):
            theirs = stored[id(sample)].take(ours.positions).values
            differences = np.abs(np.maximum(ours.values, _IMPOSSIBLE) - np.maximum(theirs, _IMPOSSIBLE))
            if not (differences.mean() <= rounding and differences.max() <= 10 * rounding):
                return False
    return True


def _logprobs(sample: Sample, name: str, kind: str, limit: int | None) -> Column:
    """The first stored values as log-probabilities. Of a lens, that of the last layer's top token."""
    column = sample.expanded_columns().extras[name]
    column = Column(column.positions[:limit], column.values[:limit])
    if kind == LOGPROB:
        return column.numbers()
    probs = np.zeros(len(column))
    for part in (it for it in lenses_in(column) if it.layers):
        probs[column.locate(part.positions)[1]] = part.only(part.layers[-1]).prob[:, 0]
    return Column(column.positions[probs > 0], np.log(probs[probs > 0]))
