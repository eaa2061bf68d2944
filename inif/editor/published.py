"""A view as the packets that the page draws from. protocol/parts.py has their types."""

import msgspec

from inif.editor.client_view import ClientView
from inif.search.functions import FUNCTIONS, NAMES, TEXT_METHODS
from inif.view.annotations import NO_ANNOTATIONS
from inif.view.inspector import details_payload
from inif.view.sample_list import row_of, table_payload
from inif.view.spans import codebook_payload
from inif.view.wire import Packet, Payload, encode

_KEYWORDS = ("and", "or", "not", "in", "True", "False", "None")


class PublishedParts:
    def __init__(self, view: ClientView) -> None:
        self._view = view
        self._options: tuple[object, Packet] | None = None
        self._table: tuple[int, Packet] | None = None

    def packets(self) -> dict[str, Packet]:
        view, editor = self._view, self._view.editor
        shown, document, nothing = view.shown, view.index.document, encode(None)
        coloring, heat = view.coloring.packets(view.entry)
        messages, annotations = (
            shown.messages_and_annotations() if shown else (encode([]), encode(NO_ANNOTATIONS))
        )
        return {
            "options": self._options_packet(),
            "samples": self._table_packet(),
            "catalog": view.index.catalog(),
            "tokens": shown.tokens() if shown else nothing,
            "messages": messages,
            "annotations": annotations,
            "heat": heat,
            "coloring": coloring,
            "lens": shown.lens() if shown else nothing,
            "details": encode(
                shown and details_payload(shown.sample, document.metadata if document else None)
            ),
            "inspected": shown.inspected(view.cursor) if shown and view.cursor is not None else nothing,
            "hits": view.search.packet(view.entry),
            "history": encode(editor.history.payload(view.index, len(editor.unsaved.applied))),
            "codebook": encode(codebook_payload(view.codebook)),
            "review": view.review.packet(shown) if view.review else nothing,
            "sentences": shown.sentences() if shown else nothing,
            "experiment": encode(
                view.experiments.payload(shown.sample) if view.experiments and shown else None
            ),
            "saving": encode(view.save_button.payload(read_only=view.options.read_only)),
        }

    def view(self) -> Payload:
        view, ticks = self._view, self._view.search.ticks.ticks
        return {
            "sample": view.entry.key if view.entry else None,
            "selection": view.selection,
            "cursor": view.cursor,
            "colorBy": view.coloring.key,
            "sharedScale": view.coloring.is_shared,
            "query": view.search.query.model_dump(),
            "ticks": ticks.model_dump() if ticks else None,
            "hidden": view.hidden,
            "revision": view.editor.revision,
        }

    def _options_packet(self) -> Packet:
        view, options, path = self._view, self._view.options, self._view.save_button.path
        if self._options is None or self._options[0] != path:
            calls = [f"{name}(" for name in (*FUNCTIONS, *(f"token.{method}" for method in TEXT_METHODS))]
            payload = {
                "height": options.height,
                "readOnly": options.read_only,
                "by": view.by,
                "collected": msgspec.to_builtins(view.scope),
                "labels": list(options.labels),
                "predicates": list(options.predicates),
                "whereNames": [*NAMES, *calls, *view.results.where_names(), *_KEYWORDS],
                "store": view.results.payload(),
                "model": options.model.name if options.model else None,
                "canGuess": view.guesses.is_offered,
                "canPrompt": view.index.document is not None,
                "saveName": path.name if path else None,
            }
            self._options = path, encode(payload)
        return self._options[1]

    def _table_packet(self) -> Packet:
        index, spelling = self._view.index, self._view.spelling
        if self._table is None or self._table[0] != index.rows_version:
            rows = [
                row_of(it.key, it.sample, spelling.of) if spelling.is_needed else it.row
                for it in index.entries
            ]
            self._table = index.rows_version, encode(table_payload(rows))
        return self._table[1]
