"""Which tokens of a sample each intervention acts at.

The answer is called `acting`, and is an array as [position, intervention] over the tokens that are not
padding. It has 0 where nothing happens, and otherwise the number of the value that is used, from 1.
"""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from inif.analysis.chosen_tokens import labelled
from inif.analysis.model.interventions.kinds import Intervention, Patch
from inif.analysis.model.interventions.places import ChosenPlace, short_digest
from inif.analysis.model.padding import padding_mask
from inif.base.errors import naming
from inif.base.ranges import Ints, Mask, to_arrays, to_mask
from inif.converters.assembly import GENERATED
from inif.samples import tagging
from inif.samples.links import ORIGIN, former_id
from inif.samples.sample import Sample
from inif.search.names import Names, document_samples
from inif.search.spans import Label

_OPERATOR = re.compile(r"[<>=(]|\b(?:not|and|or|in) ")


def acting_in(samples: Sequence[Sample], interventions: Sequence[Intervention]) -> list[Ints]:
    """For each sample, where the interventions act."""
    if not interventions:
        return [np.zeros((0, 0), np.int32)] * len(samples)
    reals = [~padding_mask(sample) for sample in samples]
    actings = [np.zeros((np.count_nonzero(real), len(interventions)), np.int32) for real in reals]
    for number, intervention in enumerate(interventions):
        with naming(intervention.title):
            masks = masks_at(samples, intervention.at)
            for sample, real, mask, acting in zip(samples, reals, masks, actings, strict=True):
                acting[:, number] = _numbered(intervention, sample, real, mask[real])
    return actings


def check_reach(
    samples: Sequence[Sample], interventions: Sequence[Intervention], coming: Iterable[str] = ()
) -> None:
    """Refuse an `at` that matches nothing, here or elsewhere in the document of these samples.

    `coming` names the tags of tokens that are yet to be generated, which may be what was meant.
    """
    for intervention in interventions:
        at = intervention.at
        with naming(intervention.title):
            if not samples or _matches(samples, at):
                continue
            if any(_matches([other], at) for other in document_samples(samples)):  # type: ignore[list-item]
                continue
            raise ValueError(" ".join(["at matches no token.", *_check_names(samples, at, coming)]))


def _check_names(
    samples: Sequence[Sample], at: str | tuple[ChosenPlace, ...] | None, coming: Iterable[str]
) -> tuple[str, ...]:
    """Refuse a mistyped name, and say why any other one finds nothing."""
    if not isinstance(at, str):
        return () if at is None else (f"It is in other samples, such as {at[0].sample_id!r}.",)
    if is_expression(samples, at):
        return tagging.find(samples, where=at).notes
    names = Names(samples)
    names.check("tag or span", at, also=coming)
    names.check_spans(at, names.which)
    return names.notes


def acting_digest(acting: Ints) -> str:
    """Changes with the positions that are reached."""
    return short_digest(np.argwhere(acting).astype("<i8").tobytes())


def _matches(samples: Sequence[Sample], at: str | tuple[ChosenPlace, ...] | None) -> bool:
    masks = zip(samples, masks_at(samples, at), strict=True)
    return any((mask & ~padding_mask(sample)).any() for sample, mask in masks)


def is_expression(samples: Sequence[Sample], at: str) -> bool:
    names = Names(samples)
    return not names.in_samples("tag or span", at) and bool(
        _OPERATOR.search(at) or names.in_samples("extra", at)
    )


def masks_at(samples: Sequence[Sample], at: str | tuple[ChosenPlace, ...] | None) -> list[Mask]:
    """For each sample, the expanded positions that `at` means."""
    sized = [(sample, sample.position_map().expanded_length) for sample in samples]
    if at is None:
        return [np.ones(length, np.bool_) for _, length in sized]
    if not isinstance(at, str):
        by_id = {place.sample_id: place for place in at}
        return [_placed(sample, by_id, length) for sample, length in sized]
    if not is_expression(samples, at):
        return [labelled(sample, Label(at), length) for sample, length in sized]
    found = {id(sample): ranges for sample, ranges in tagging.find(samples, where=at).by_sample()}
    return [to_mask(*to_arrays(found.get(id(sample), [])), length) for sample, length in sized]


def _placed(sample: Sample, places: dict[str, ChosenPlace], length: int) -> Mask:
    """Hits also hold after a rename, and in the part of a branch that it has from their sample."""
    if place := places.get(sample.id) or places.get(former_id(sample.metadata) or sample.id):
        return place.mask(sample)
    origin, end = sample.metadata.get(ORIGIN), length
    while isinstance(origin, dict) and isinstance(origin.get("position"), int):
        end = min(end, origin["position"])
        if place := places.get(str(origin.get("sample"))):
            return place.mask(sample, end)
        origin = origin.get(ORIGIN)
    return np.zeros(length, np.bool_)


def _numbered(intervention: Intervention, sample: Sample, real: Mask, mask: Mask) -> Ints | Mask:
    """Only a patch from several tokens has several values."""
    if not isinstance(intervention, Patch) or intervention.is_uniform or not mask.any():
        return mask
    [source] = intervention.source
    if not source.keeps_positions:
        if (count := np.count_nonzero(mask)) != source.count:
            raise ValueError(
                f"its source has {source.count:,} tokens, and at matches {count:,} in sample {sample.id!r}"
            )
        return np.where(mask, mask.cumsum(), 0)
    generated = np.flatnonzero(labelled(sample, Label(GENERATED), len(real))[real])
    if source.count not in (len(mask), *generated[:1]):
        raise ValueError(
            f"sample {source.sample_id!r} has {source.count:,} tokens and {sample.id!r} has {len(mask):,}, "
            "so they do not line up; give hits as the source, and as many tokens as at="
        )
    numbers = np.arange(1, len(mask) + 1)
    return np.where(mask & (numbers <= source.count), numbers, 0)
