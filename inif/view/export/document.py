"""All that an export knows of a document. Tokens and extras are laid end to end, sample after sample."""

from collections.abc import Mapping, Sequence

import numpy as np

from inif.base.model import brief
from inif.base.ranges import Ints, offsets_of
from inif.base.records import Metadata
from inif.lens import reading as lens
from inif.samples import provenance
from inif.samples.sample import Sample
from inif.tokens.columns import Columns
from inif.tokens.extra_column import Column
from inif.view.annotations import Annotations
from inif.view.catalog import Name, catalog_payload, names_in
from inif.view.dropped import dropped_payload
from inif.view.export.extras import floats_payload, objects_payload
from inif.view.export.heat_maps import heat_map_payload
from inif.view.export.lenses import Lenses
from inif.view.inspector import details_payload
from inif.view.listing import row_of, table_payload
from inif.view.spelling import Spelling
from inif.view.tokens import vocabulary_payload
from inif.view.wire import Payload


def document_payload(
    samples: Sequence[Sample], metadata: Metadata, spelling: Spelling, color_by: str | None
) -> Payload:
    parts = [sample.expanded_columns() for sample in samples]
    columns = Columns.join(parts)
    holders: dict[Name, dict[int, int]] = {}
    for key, (sample, part) in enumerate(zip(samples, parts, strict=True)):
        for name, count in names_in(sample, part).items():
            holders.setdefault(name, {})[key] = count

    coloured = {key for kind, key in holders if kind == "scalar"}
    offsets = offsets_of(map(len, parts))
    return {
        "samples": table_payload([row_of(key, sample, spelling.of) for key, sample in enumerate(samples)]),
        "catalog": catalog_payload(holders),
        "offsets": offsets.astype(np.int32),
        "tokens": vocabulary_payload(columns.codes, spelling.of),
        "pages": [_page(sample, metadata) for sample in samples],
        **_values(samples, columns.extras, offsets, coloured, spelling, color_by),
    }


def _values(
    samples: Sequence[Sample],
    columns: Mapping[str, Column],
    offsets: Ints,
    coloured: set[str],
    spelling: Spelling,
    color_by: str | None,
) -> Payload:
    named = (
        key
        for sample in samples
        if provenance.RECORD in sample.metadata
        for key in provenance.lens_keys(sample)
    )
    lenses = {
        key: Lenses(key, columns[key], offsets) for key in dict.fromkeys([lens.KEY, *named]) if key in columns
    }
    heat_maps = {heat["key"]: heat for it in lenses.values() for heat in it.heat_maps()}
    extras = []
    for key, column in columns.items():
        if column.values.dtype != object:
            heat_maps[key] = floats_payload(key, column, offsets)
            extras.append({"key": key})
            continue
        extras.append(objects_payload(key, lenses[key].undrawn if key in lenses else column))
        if key in coloured or key == color_by:
            heat_maps[key] = heat_map_payload(key, column, offsets)
    if color_by is not None and color_by not in columns:
        color_by = color_by.replace(" ", "").replace("()", f"({lens.LAST})")
    if color_by is not None and color_by not in heat_maps:
        known = [key for key in columns if key != lens.KEY] + [it for it in heat_maps if it.endswith("(-1)")]
        raise ValueError(f"there is no {color_by!r} to colour by; the document has {brief.repr(known)}")
    return {
        "extras": extras,
        "heatMaps": list(heat_maps.values()),
        "lenses": {key: spelling.in_lens(it.payload()) for key, it in lenses.items()},
        "colorBy": color_by,
    }


def _page(sample: Sample, metadata: Metadata) -> Payload:
    page = {"details": details_payload(sample, metadata)}
    if not (
        sample.annotations or sample.texts or sample.spans or sample.tokens.columns(extras=False).ref_slots
    ):
        return page
    annotations = Annotations(sample)
    dropped = {
        message.text: dropped_payload(sample.texts, message.text)
        for message in annotations.structure.messages
        if message.dropped
    }
    return page | {
        "annotations": annotations.payload(),
        "messages": annotations.messages_payload(),
        "dropped": dropped,
    }
