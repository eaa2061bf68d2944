"""All that an export knows of a document. Tokens and extras are laid end to end, sample after sample."""

from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np

from inif.base.collected import Unit
from inif.base.ranges import Ints, offsets_of
from inif.base.records import Metadata
from inif.samples import provenance
from inif.samples.sample import Sample
from inif.samples.units import units
from inif.search.stored import Store
from inif.tokens.columns import Columns
from inif.tokens.extra_column import Column
from inif.view.catalog import Name, catalog_payload, names_in
from inif.view.export.extras import floats_payload, objects_payload
from inif.view.export.heat_maps import heat_map_payload
from inif.view.export.layer_arrays import arrays_payload
from inif.view.export.lenses import Lenses
from inif.view.export.sample_pages import pages_payload
from inif.view.lens import lens_names
from inif.view.sample_list import row_of, table_payload
from inif.view.spans import codebook_payload, readable_codebook
from inif.view.spelling import Spelling
from inif.view.tokens import vocabulary_payload
from inif.view.wire import Payload


def document_payload(
    samples: Sequence[Sample], metadata: Metadata | None, spelling: Spelling, store: Store | None
) -> Payload:
    parts = [sample.expanded_columns() for sample in samples]
    if store is not None and store.lenses:
        parts = [_with_lenses(part, store, store.row_of(it)) for it, part in zip(samples, parts, strict=True)]
    columns = Columns.join(parts)
    holders: dict[Name, dict[int, int]] = {}
    for key, (sample, part) in enumerate(zip(samples, parts, strict=True)):
        for name, count in names_in(sample, part).items():
            holders.setdefault(name, {})[key] = count

    offsets = offsets_of(map(len, parts))
    lenses = _lenses(samples, columns.extras, offsets)
    scalars = {key for kind, key in holders if kind == "scalar"}
    extras, heat_maps = _values(columns.extras, lenses, offsets, scalars)
    codebook = readable_codebook(metadata)
    return {
        "samples": table_payload([row_of(key, sample, spelling.of) for key, sample in enumerate(samples)]),
        "catalog": catalog_payload(holders),
        "offsets": offsets.astype(np.int32),
        "tokens": vocabulary_payload(columns.codes, spelling.of),
        "pages": pages_payload(samples, metadata),
        "arrays": arrays_payload(parts, columns.extras, lenses),
        "extras": extras,
        "heatMaps": list(heat_maps.values()),
        "lenses": {key: spelling.in_lens(it.payload()) for key, it in lenses.items()},
        "codebook": codebook_payload(codebook),
        "sentenceSteps": unit_steps(samples, offsets) if codebook else None,
    }


def unit_steps(
    samples: Sequence[Sample], offsets: Ints, unit: Unit = "sentence", within: str | None = None
) -> Ints:
    """From each edge of a unit to the next, since small numbers compress well."""
    found = units(samples, unit, within)
    edges = np.column_stack([found.starts, found.ends]) + offsets[found.numbers, None]
    return np.diff(edges.ravel(), prepend=0).astype(np.int32)


def _with_lenses(columns: Columns, store: Store, row: int | None) -> Columns:
    """As in the explorer, a stored lens takes the place of a token's own of that name."""
    if row is None:
        return columns
    stored = {name: it.column(row, 0, len(columns)) for name, it in store.lenses.items()}
    return columns.overlaid({name: column for name, column in stored.items() if len(column)})


def _lenses(samples: Sequence[Sample], columns: Mapping[str, Column], offsets: Ints) -> dict[str, Lenses]:
    recorded = (sample for sample in samples if provenance.RECORD in sample.metadata)
    keys = lens_names(columns, set(chain.from_iterable(map(provenance.lens_keys, recorded))))
    return {key: Lenses(key, columns[key], offsets, [it.target for it in samples]) for key in keys}


def _values(
    columns: Mapping[str, Column], lenses: Mapping[str, Lenses], offsets: Ints, scalars: set[str]
) -> tuple[list[Payload], dict[str, Payload]]:
    """The extras for the inspector, and every heat map that the menu offers."""
    heat_maps = {heat["key"]: heat for it in lenses.values() for heat in it.heat_maps()}
    extras = []
    for key, column in columns.items():
        if column.values.dtype != object:
            heat_maps[key] = floats_payload(key, column, offsets)
            extras.append({"key": key})
            continue
        extras.append(objects_payload(key, lenses[key].undrawn if key in lenses else column))
        if key in scalars:
            heat_maps[key] = heat_map_payload(key, column, offsets)
    return extras, heat_maps
