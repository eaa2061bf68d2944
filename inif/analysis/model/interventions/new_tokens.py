"""What `at` means for a token as it is generated: what it means in the sample that ends with that token."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from inif.analysis.model.interventions.kinds import Intervention
from inif.analysis.model.interventions.reach import check_reach, is_expression, masks_at
from inif.base.errors import naming
from inif.base.ranges import Ints
from inif.samples.sample import Sample

LOOKS_AHEAD = "at depends on later tokens, which are not there while the model generates"


class Growth(NamedTuple):
    """How new tokens become part of a sample."""

    origin: Sample
    grown: Callable[[list[int]], Sample]
    """The sample as it is with these new ids."""
    tags: frozenset[str]
    """The tags that every new token gets, unless it ends the turn."""
    changing_tags: frozenset[str] = frozenset()
    """Those that depend on the tokens."""


def check_early(growths: Sequence[Growth], interventions: Sequence[Intervention]) -> None:
    """Before any work, refuse a name or hits that can match nothing. An expression may match a new token."""
    origins = list({id(growth.origin): growth.origin for growth in growths}.values())
    coming = {name for growth in growths for name in growth.tags | growth.changing_tags}
    for intervention in interventions:
        at = intervention.at
        if not isinstance(at, str) or not (at in coming or is_expression(origins, at)):
            check_reach(origins, [intervention], coming)


def acting_on_new(
    rows: list[list[int]], before: Ints, interventions: Sequence[Intervention], growth: Growth
) -> Ints:
    """Extend `before`, which is [row, new token, intervention], by the last token of each row."""
    latest = np.zeros((len(rows), 1, len(interventions)), np.int32)
    drafts: list[Sample] = []
    for number, intervention in enumerate(interventions):
        at = intervention.at
        if not isinstance(at, str):
            latest[..., number] = at is None and intervention.is_uniform
            continue
        with naming(intervention.title):
            if at in growth.changing_tags or (at not in growth.tags and is_expression([growth.origin], at)):
                drafts = drafts or list(map(growth.grown, rows))
                reached = np.stack([mask[-len(rows[0]) :] for mask in masks_at(drafts, at)])
                if (reached[:, :-1] != before[..., number]).any():
                    raise ValueError(LOOKS_AHEAD)
                latest[:, 0, number] = reached[:, -1]
            else:
                latest[..., number] = at in growth.tags
            if latest[..., number].any() and not intervention.is_uniform:
                raise ValueError(
                    "only a patch from a single token can act at tokens that are being generated"
                )
    return np.concatenate([before, latest], axis=1)
