"""All that an export knows of a document. Tokens and extras are laid end to end, sample after sample."""

from collections.abc import Sequence

import numpy as np

from inif import lens
from inif.ranges import offsets_of
from inif.records import Metadata
from inif.sample import Sample
from inif.tokens.columns import Columns
from inif.view.catalog import Name, catalog_payload, names_in
from inif.view.dropped import dropped_payload
from inif.view.export.extras import column_payload
from inif.view.export.lenses import lenses_payload
from inif.view.export.spelling import Spelling
from inif.view.facts import details_payload
from inif.view.heat import heat_source
from inif.view.listing import row_of, table_payload
from inif.view.marks import Marks
from inif.view.tokens import vocabulary_payload
from inif.view.wire import Payload


def document_payload(
    samples: Sequence[Sample], metadata: Metadata, spelling: Spelling, color_by: str | None
) -> Payload:
    parts = [sample.expanded_columns() for sample in samples]
    columns = Columns.join(parts)
    if color_by is not None and heat_source(color_by, columns.extras) not in columns.extras:
        known = ", ".join(map(repr, columns.extras)) or "none"
        raise ValueError(f"there is no extra {color_by!r} to colour by; the document has {known}")

    holders: dict[Name, dict[int, int]] = {}
    for key, (sample, part) in enumerate(zip(samples, parts, strict=True)):
        for name, count in names_in(sample, part).items():
            holders.setdefault(name, {})[key] = count

    offsets = offsets_of(map(len, parts)).astype(np.int32)
    extras, lenses = dict(columns.extras), None
    if lens.KEY in extras:
        # Values of a shape that we do not know stay, as any other extra.
        lenses, extras[lens.KEY] = lenses_payload(columns, offsets)
    return {
        "samples": table_payload([row_of(key, sample, spelling.of) for key, sample in enumerate(samples)]),
        "catalog": catalog_payload(holders),
        "offsets": offsets,
        "tokens": vocabulary_payload(columns.codes, spelling.of),
        "extras": [
            column_payload(key, column, with_heat=("scalar", key) in holders or key == color_by)
            for key, column in extras.items()
            if len(column)
        ],
        "lenses": lenses,
        "pages": [_page(sample, metadata) for sample in samples],
        "colorBy": color_by,
    }


def _page(sample: Sample, metadata: Metadata) -> Payload:
    page = {"details": details_payload(sample, metadata)}
    if not (
        sample.annotations or sample.texts or sample.spans or sample.tokens.columns(extras=False).ref_slots
    ):
        return page
    marks = Marks(sample)
    dropped = {
        message.text: dropped_payload(sample.texts, message.text)
        for message in marks.structure.messages
        if message.dropped
    }
    return page | {"marks": marks.payload(), "messages": marks.messages_payload(), "dropped": dropped}
