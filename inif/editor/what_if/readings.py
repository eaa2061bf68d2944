"""What the model says with and without a sample's interventions."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from inif import Hits, Sample
from inif.analysis import add_logit_lens
from inif.analysis.model.interventions.reach import acting_in, masks_at
from inif.analysis.model.next_token import next_logprobs
from inif.analysis.model.padding import padding_mask
from inif.analysis.model.sample_jobs import check_readable
from inif.analysis.patching.answers import token_id
from inif.base.ranges import Range
from inif.converters.assembly import GENERATED
from inif.editor.edits.model_runs import end_of_prompt
from inif.editor.protocol.what_if import WhatIfSetting
from inif.editor.what_if.bench import Bench, identity
from inif.editor.what_if.settings import PatchedPair, address_of, pair_of
from inif.view.lens import tile_payload, with_lens_named
from inif.view.wire import Payload

if TYPE_CHECKING:
    from inif.analysis.model.intervened import LoadedModel

T = TypeVar("T")

_LISTED = 4
"""Of the likeliest tokens before, and as many after."""
_NEAR_TOKENS = 64
SCRATCH = "_what_if"
"""The extra under which a copy of the sample gets a result."""


def last_read(sample: Sample) -> int:
    """The position of the last token that is no padding."""
    if not len(real := np.flatnonzero(~padding_mask(sample))):
        raise ValueError(f"sample {sample.id!r} has no tokens")
    return int(real[-1])


def last_changed(sample: Sample, settings: list[WhatIfSetting], given: Sequence[Any]) -> list[int]:
    """The last position of each intervention that acts at some tokens only."""
    ends = [it.ranges[-1][1] - 1 for it in settings if it.ranges]
    for at in filter(None, (address_of(it, given) for it in settings)):
        ends += np.flatnonzero(masks_at([sample], at)[0])[-1:].tolist()
    return ends


def usual_position(sample: Sample, settings: list[WhatIfSetting], given: Sequence[Any]) -> int:
    """Where an answer is predicted, unless that is far from the tokens that are changed."""
    last = last_read(sample)
    if pair_of(sample):
        return last
    prompt_end = min(end_of_prompt(sample)[0], last)
    if not (ends := last_changed(sample, settings, given)):
        return last if prompt_end < 0 else prompt_end
    changed = min(max(ends), last)
    # After a reply that its template has closed, nothing more is predicted.
    is_open = any(start <= last < end for start, end in sample.annotation_ranges(GENERATED, expanded=True))
    end = prompt_end if prompt_end >= changed else last if is_open else changed
    return end if end - changed <= _NEAR_TOKENS else changed


def check(bench: Bench, settings: list[WhatIfSetting]) -> None:
    """Raises what reading the sample under these settings would."""
    sample, model = bench.scene.sample, bench.intervened(settings)
    position = usual_position(sample, settings, bench.given.interventions)
    check_readable([(sample, np.ones(position + 1, np.bool_))], model)
    acting_in([sample], model.interventions)


def odds(bench: Bench, settings: list[WhatIfSetting], position: int, pair: PatchedPair | None) -> Payload:
    sample, model = bench.scene.sample, bench.plain
    read = partial(next_logprobs, sample, position, advance=bench.tick)
    before, after = _both(bench, settings, "odds", position, read)
    asked = [token_id(model, it) for it in (pair.answer, pair.against) if it is not None] if pair else []
    likeliest = (np.argpartition(it, -_LISTED)[-_LISTED:].tolist() for it in (before, after))
    ids = sorted({*asked}.union(*likeliest), key=lambda it: (-after[it], it))
    chances = [
        {
            "id": it,
            "token": model.label(it),
            "before": float(np.exp(before[it])),
            "after": float(np.exp(after[it])),
        }
        for it in ids
    ]
    scores = [float(it[asked[0]] - it[asked[1:]].sum()) for it in (before, after) if asked]
    return {"position": position, "chances": chances, "metric": shift(pair, *scores) if pair else None}


def shift(pair: PatchedPair, before: float, after: float) -> Payload:
    name = "log-probability" if pair.against is None else "logit difference"
    return {"name": name, "before": before, "after": after}


def lenses(bench: Bench, settings: list[WhatIfSetting], window: Range) -> Payload:
    layers = list(range(bench.plain.layer_count))

    def read(model: "LoadedModel") -> Payload:
        twin = bench.scene.sample.expanded()
        add_logit_lens(Hits.of_ranges(twin, [window]), model, top_k=1, name=SCRATCH, progress=bench.tick)
        return tile_payload(with_lens_named(twin.expanded_columns(), SCRATCH), window[0], layers)

    before, after = _both(bench, settings, "lens", window, read)
    return {"start": window[0], "end": window[1], "layers": layers, "before": before, "after": after}


def _both(
    bench: Bench, settings: list[WhatIfSetting], kind: str, what: Hashable, read: Callable[[Any], T]
) -> tuple[T, T]:
    sample, model = bench.scene.sample, bench.intervened(settings)
    [acting] = acting_in([sample], model.interventions)
    key, changes = (what, identity(sample)), (*map(bench.key, settings), acting.tobytes())
    before = bench.results.get(kind, key, lambda: read(bench.plain))
    return before, bench.results.get(kind, (key, changes), lambda: read(model)) if settings else before
