"""A workbench as the packets that the front end draws from."""

from collections.abc import Iterable, Sequence

from inif.editor.workbench import Workbench
from inif.search.vocabulary import FUNCTIONS, NAMES, TEXT_METHODS
from inif.view.annotations import NO_ANNOTATIONS
from inif.view.inspector import details_payload
from inif.view.wire import Packet, Payload, encode

_KEYWORDS = ("and", "or", "not", "in", "True", "False", "None")


def options_packet(bench: Workbench, height: int, labels: Sequence[str], predicates: Iterable[str]) -> Packet:
    calls = [*FUNCTIONS, *(f"token.{method}" for method in TEXT_METHODS)]
    return encode(
        {
            "height": height,
            "readOnly": bench.read_only,
            "labels": labels,
            "predicates": list(predicates),
            "whereNames": [*NAMES, *(f"{name}(" for name in calls), *bench.results.where_names(), *_KEYWORDS],
            "store": bench.results.payload(),
            "model": bench.model and bench.model.name,
            "canPrompt": bench.source.document is not None,
            "saveName": bench.source.path and bench.source.path.name,
        }
    )


def packets_of(bench: Workbench) -> dict[str, Packet]:
    shown, document, cursor = bench.shown, bench.source.document, bench.cursor
    return {
        "samples": bench.roster.table(),
        "catalog": bench.roster.catalog(),
        "tokens": shown.tokens() if shown else encode(None),
        "messages": encode(shown.annotations.messages_payload() if shown else []),
        "annotations": encode(shown.annotations.payload() if shown else NO_ANNOTATIONS),
        "heat": shown.heat(bench.color_by, bench.colored_slice) if shown else encode(None),
        "coloring": encode(
            bench.color_by
            and {"key": bench.color_by, "name": bench.color_by, "layer": None, "slice": None, "note": None}
        ),
        "lens": shown.lens() if shown else encode(None),
        "details": encode(shown and details_payload(shown.sample, document.metadata if document else None)),
        "inspected": shown.inspected(cursor) if shown and cursor is not None else encode(None),
        "hits": bench.search.packet(bench.entry),
        "history": encode(bench.history.payload()),
    }


def view_payload(bench: Workbench) -> Payload:
    return {
        "sample": bench.shown.entry.key if bench.shown else None,
        "selection": bench.selection,
        "cursor": bench.cursor,
        "colorBy": bench.color_by,
        "query": bench.search.query.model_dump(),
        "ticks": bench.search.ticks and bench.search.ticks.model_dump(),
        "sharedScale": bench.shared_scale,
        "hidden": bench.hidden,
        "revision": bench.revision,
    }
