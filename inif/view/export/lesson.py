"""What a page holds beside its document: notes, graphs, charts and agreement, all worked out beforehand.

These come from `inif.analysis`, which lies above this layer, so they are known by what they can do.
"""

from collections.abc import Mapping, Sequence
from itertools import permutations
from typing import Any

import numpy as np

from inif.samples.fields import as_sample_id
from inif.samples.sample import Sample
from inif.search.names import listed
from inif.search.stored import Store
from inif.view.comparison import comparison_payload, differences_payload, group_names
from inif.view.export.options import Lesson
from inif.view.graph import graph_payload, is_prompt_of
from inif.view.stored import model_name
from inif.view.wire import Payload

_THRESHOLDS = range(10, 101, 10)
"""In percent, as the page's slider has them."""
_PAIRED_GROUPS = 8


def lesson_payload(samples: Sequence[Sample], store: Store | None, lesson: Lesson) -> Payload:
    return {
        "notes": _notes(samples, _mapping(lesson.get("notes"), "notes must map the ids of samples to text")),
        "model": model_name(store),
        "storedLenses": list(store.lenses) if store is not None else [],
        "isStored": np.array(
            [store.row_of(it) is not None for it in samples] if store is not None else [], np.uint8
        ),
        "graphs": _graphs(samples, store, lesson.get("graph")),
        "charts": _charts(_mapping(lesson.get("charts"), "charts must map titles to results of compare")),
        "agreement": _agreement(samples, lesson.get("agreement")),
    }


def _mapping(given: object, rule: str) -> Mapping[Any, Any]:
    if not isinstance(given, Mapping | None):
        raise ValueError(f"{rule}, and this is a {type(given).__name__}")
    return given or {}


def _notes(samples: Sequence[Sample], given: Mapping[Any, Any]) -> dict[int, str]:
    notes = {as_sample_id(sample_id): note for sample_id, note in given.items()}
    ids = dict.fromkeys(sample.id for sample in samples)
    for sample_id, note in notes.items():
        if sample_id not in ids:
            raise ValueError(f"there is a note for {sample_id!r}, and the samples are {listed(ids)}")
        if not isinstance(note, str):
            raise ValueError(f"the note for {sample_id!r} must be text, not a {type(note).__name__}")
    return {key: notes[sample.id] for key, sample in enumerate(samples) if sample.id in notes}


def _graphs(samples: Sequence[Sample], store: Store | None, lone: Any) -> dict[int, Payload]:
    """By sample, and then by threshold."""
    if lone is not None and not hasattr(lone, "prune"):
        raise ValueError(f"graph must be an AttributionGraph, not a {type(lone).__name__}")
    graphs, is_placed = {}, lone is None
    for key, sample in enumerate(samples if lone is not None or store is not None else ()):
        codes = sample.expanded_columns(extras=False).codes
        if lone is not None and is_prompt_of(lone, codes):
            graph, positions, is_placed = lone, np.arange(len(codes)), True
        elif store is not None and (row := store.row_of(sample)) is not None:
            graph, positions = store.graph_in(row), store.positions(row)
        else:
            continue
        if graph is not None:
            graphs[key] = {str(it): graph_payload(graph, positions, codes, it / 100) for it in _THRESHOLDS}
    if not is_placed:
        raise ValueError("no sample begins with the graph's prompt; export graph.to_document() with it")
    return graphs


def _charts(charts: Mapping[Any, Any]) -> list[Payload]:
    payloads = []
    for title, rows in charts.items():
        if not hasattr(rows, "sample_sets"):
            raise ValueError(f"the chart {title!r} must be a result of compare, not a {type(rows).__name__}")
        if not rows:
            raise ValueError(f"the chart {title!r} has no rows, as none of its tokens has a number")
        pairs = permutations(group_names(rows)[:_PAIRED_GROUPS], 2)
        tests = [{"pair": pair, **differences_payload(rows, pair)} for pair in pairs]
        payloads.append({"title": str(title), "groups": comparison_payload(rows), "tests": tests})
    return payloads


def _agreement(samples: Sequence[Sample], agreement: Any) -> Payload | None:
    if agreement is None:
        return None
    if not hasattr(agreement, "tab"):
        raise ValueError(f"agreement must be a result of agreement(), not a {type(agreement).__name__}")
    tab = agreement.tab(afresh=True)
    places = {id(sample): key for key, sample in enumerate(samples)}
    if not all(id(sample) in places for sample in tab.disputes.samples):
        raise ValueError("that agreement was measured on other samples; measure the document that you export")
    figures = tab.figures([places[id(sample)] for sample in tab.disputes.samples])
    return {
        "scope": {"unit": tab.unit, "within": tab.within},
        "disputes": {"measurement": figures | {"id": 0}, "stale": False, **tab.rulings()},
        "ends": tab.disputes.ends.astype(np.int32),
        "confusions": [tab.confusion(pair["first"], pair["second"]) for pair in figures["pairs"]],
    }
