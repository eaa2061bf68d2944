"""Values that were made while an intervention's `at` meant other tokens than it does."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from inif.analysis.model.interventions.kinds import Intervention
from inif.analysis.model.interventions.reach import acting_digest, masks_at
from inif.analysis.model.padding import padding_mask
from inif.base.model import counted
from inif.samples.provenance import maker_of, records_in
from inif.samples.sample import Sample


def named_places(interventions: Iterable[Intervention]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(it.at for it in interventions if isinstance(it.at, str)))


def reached_in(samples: Sequence[Sample], places: Sequence[str]) -> list[str]:
    """For each sample, a digest of the tokens that the names and expressions mean."""
    if not places:
        return [""] * len(samples)
    found = zip(samples, *(masks_at(samples, at) for at in places), strict=True)
    return [acting_digest(np.column_stack(masks)[~padding_mask(sample)]) for sample, *masks in found]


def outdated(samples: Iterable[Sample], key: str) -> list[Sample]:
    """The samples with such values in an extra."""
    groups: dict[tuple[str, ...], list[tuple[Sample, str]]] = defaultdict(list)
    for sample in samples:
        record = records_in(sample.metadata).get(key)
        if isinstance(record, dict) and "at" in record and (maker := maker_of(sample, key)):
            groups[maker.at].append((sample, maker.reached))
    found = []
    for places, group in groups.items():
        try:
            digests = reached_in([sample for sample, _ in group], places)
        except ValueError:  # An expression reads a name that has gone.
            digests = [""] * len(group)
        found += [sample for (sample, then), now in zip(group, digests, strict=True) if then != now]
    return found


def outdated_note(samples: Sequence[Sample], key: str) -> str:
    return (
        f"In {counted(len(samples), 'sample')}, such as {samples[0].id!r}, {key!r} was made while an "
        "intervention's at meant other tokens; compute it again or remove it there."
    )
