"""Each sample's own parts: its details, annotations and messages.

They are packed a batch at a time, so that neither Python nor the page ever holds all of them as objects.
"""

from collections.abc import Sequence
from operator import itemgetter

import msgspec
import numpy as np

from inif.base.records import Metadata
from inif.samples import provenance
from inif.samples.sample import Sample
from inif.view.annotations import Annotations
from inif.view.dropped import dropped_payload
from inif.view.inspector import details_payload
from inif.view.wire import Payload, packed

_BATCH = 1_000
_DETAILED = itemgetter(*Sample.model_fields.keys() - {"id", "tokens", "annotations", "spans", "scores"})
_encode = msgspec.msgpack.Encoder().encode


def pages_payload(samples: Sequence[Sample], metadata: Metadata | None) -> Payload:
    batches = (_batch(samples[at : at + _BATCH], metadata) for at in range(0, len(samples), _BATCH))
    return {"size": _BATCH, "batches": [np.frombuffer(packed(it), np.uint8) for it in batches]}


def _batch(samples: Sequence[Sample], metadata: Metadata | None) -> Payload:
    """Samples whose details differ only in the id share them. The page puts each one's id in."""
    places: dict[object, int] = {}
    details: list[Payload] = []
    picks, structures = [], {}
    for number, sample in enumerate(samples):
        fields = vars(sample)
        picks.append(place := places.setdefault(_details_key(fields) or number, len(details)))
        if place == len(details):
            details.append(details_payload(sample, metadata))
        if (
            fields["annotations"]
            or fields["texts"]
            or fields["spans"]
            or sample.tokens.columns(extras=False).ref_slots
        ):
            structures[number] = _structure(sample)
    return {"details": details, "picks": np.array(picks, np.uint16), "structures": structures}


def _details_key(fields: Payload) -> bytes | None:
    """None where they depend on the tokens too, or hold what is no plain value."""
    if fields["texts"] or provenance.RECORD in fields["metadata"]:
        return None
    try:
        return _encode([_DETAILED(fields), list(map(vars, fields["scores"]))])
    except (TypeError, ValueError, OverflowError, RecursionError):
        return None


def _structure(sample: Sample) -> Payload:
    annotations = Annotations(sample)
    dropped = {
        message.text: dropped_payload(sample.texts, message.text)
        for message in annotations.structure.messages
        if message.dropped
    }
    return {
        "annotations": annotations.payload(),
        "messages": annotations.messages_payload(),
        "dropped": dropped,
    }
