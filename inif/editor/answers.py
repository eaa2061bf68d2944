"""Answers to the browser's questions. None of them changes anything."""

import math
from typing import Any

from inif.editor import messages
from inif.editor.script import keywords, literal, script_of
from inif.editor.workbench import Workbench
from inif.tokens.columns import Columns
from inif.view.dropped import dropped_payload
from inif.view.lens import TILE_POSITIONS, prediction_payload, tile_payload
from inif.view.listing import score_groups
from inif.view.pairing import pairing_payload
from inif.view.stored import inspected_payload, latents_payload, sources_payload
from inif.view.tokens import stamp_of, tokens_payload
from inif.view.wire import Payload


def answer(bench: Workbench, question: messages.Question) -> Any:
    match question:
        case messages.Rows():
            return bench.search.rows(question.search, question.start, question.stop)
        case messages.CountTicked():
            return int(bench.search.ticked(question.target)[1].sum())
        case messages.Containing():
            return bench.search.containing(question.text)
        case messages.ScoreGroups():
            return score_groups((entry.key, entry.sample) for entry in bench.roster.entries)
        case messages.Dropped():
            return dropped_payload(bench.roster.get(question.sample).sample.texts, question.text)
        case messages.LensOutline() | messages.LensTile() | messages.Prediction():
            return _lens(bench, question)
        case messages.Sources() | messages.Latents() | messages.Stored():
            return _stored(bench, question)
        case messages.Graph():
            sample, codes = bench.roster.get(question.sample).sample, _columns(bench, question.sample).codes
            return bench.results.graph(sample, codes, question.threshold)
        case messages.Pairing():
            left, right = (_columns(bench, key).codes for key in (question.sample, question.other))
            other = tokens_payload(question.other, stamp_of(question.other, right), right, len(right))
            return pairing_payload(left, right, question.width, question.most) | {"other": other}
        case messages.Groups():
            return _groups(bench, question)
        case messages.Script():
            return script_of(bench.history.done)


def _columns(bench: Workbench, key: int) -> Columns:
    entry = bench.roster.get(key)
    return (
        bench.shown.columns if bench.shown and bench.shown.entry is entry else entry.sample.expanded_columns()
    )


def _lens(bench: Workbench, question: messages.LensQuestion) -> Payload | None:
    results, columns = bench.results, _columns(bench, question.sample)
    row = results.matching_row(bench.roster.get(question.sample).sample)
    match question:
        case messages.LensOutline():
            return results.outline(columns, row)
        case messages.LensTile():
            columns = results.with_lens(columns, row, question.start, TILE_POSITIONS)
            return tile_payload(columns, question.start, question.layers)
        case messages.Prediction():
            return prediction_payload(
                results.with_lens(columns, row, question.position, 1), question.position
            )


def _stored(bench: Workbench, question: messages.SliceQuestion) -> Any:
    results = bench.results
    row, chosen = results.row_of(bench.roster.get(question.sample).sample), results.slice_of(question.key)
    match question:
        case messages.Stored() if results.store is not None and row is not None:
            return inspected_payload(results.store, results.hidden, row, question.position, chosen)
        case messages.Latents() if chosen and row is not None:
            return latents_payload(chosen, row)
        case messages.Sources() if chosen and chosen.needs_a_token and row is not None:
            return sources_payload(chosen, row, question.position, len(_columns(bench, question.sample)))
    return None if isinstance(question, messages.Sources) else []


def _groups(bench: Workbench, question: messages.Groups) -> Payload:
    # Imported late, as it would add a tenth of a second to every first explorer.
    from inif.analysis import compare

    options = question.model_dump(exclude={"kind", "value"})
    rows = compare(bench.source.root, question.value, **options, store=bench.results.store)
    store = ", store=w.store" * (bench.results.store is not None)
    source = "w.sample" if bench.source.document is None else "w.document"
    return {
        "rows": [{name: _finite(value) for name, value in row.items()} for row in rows],
        "code": f"compare({source}, {literal(question.value)}{keywords(options)}{store})",
    }


def _finite(value: object) -> object:
    return None if isinstance(value, float) and not math.isfinite(value) else value
