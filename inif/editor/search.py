"""The search in the find box, kept true to the document as that changes."""

import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from inif import Hits, Sample, TokenOrSeqRef, TokenPredicate
from inif.base.ranges import Mask
from inif.editor.errors import describe
from inif.editor.found import Found, changed_hits
from inif.editor.messages import Query, Ticked, Ticks
from inif.editor.query import resolved
from inif.editor.results import Results
from inif.editor.roster import ASPECTS, Aspect, Entry, Roster
from inif.editor.source import Source
from inif.search.patterns import QueryError
from inif.view.annotations import ranges_payload
from inif.view.inspector import shortened
from inif.view.wire import Packet, Payload, bounded_array, encode

TIMEOUT_SECONDS = 2.0
PREDICATE_SECONDS = 10.0
"""Longer, as even a quick predicate needs each token as an object."""
_FIRST_ROWS = 20
_MAX_ROWS = 500
_CONTEXT_TOKENS = 24
_CONTEXT_CHARS = 100
_REMEMBERED = 8


def _depends_on(query: Query) -> tuple[Aspect, ...]:
    """The changes after which a query must run again. The others cost it nothing."""
    aspects: set[Aspect] = {"tokens"}
    if query.mode in ("where", "predicate"):
        aspects |= {"extras", "other"}
    if query.within is not None or (
        query.mode == "where" and ("tagged" in query.text or "role" in query.text)
    ):
        aspects.add("tags")
    return tuple(aspect for aspect in ASPECTS if aspect in aspects)


class Search:
    def __init__(
        self, source: Source, roster: Roster, predicates: Mapping[str, TokenPredicate], results: Results
    ) -> None:
        self._store = results.store
        self._source = source
        self._roster = roster
        self._predicates = predicates
        self.query = Query()
        self.ticks: Ticks | None = None
        self.found: Found | None = None
        self._ids = count()
        self._recent: dict[int, Found] = {}
        self._ran_on: object = None
        self._packet: tuple[object, Packet] | None = None

    @property
    def meant(self) -> Query:
        return resolved(self.query, self._roster.extra_keys())

    @property
    def reads_extras(self) -> bool:
        return bool(self.query.text) and "extras" in _depends_on(self.meant)

    def reads_store(self, meant: Query) -> bool:
        return self._store is not None and meant.mode == "where"

    def update(self, shown: Entry | None) -> None:
        query = self.query
        scope = None if query.everywhere else shown
        situation = (query, scope, [self._roster.versions[aspect] for aspect in _depends_on(self.meant)])
        if situation == self._ran_on:
            return
        before, self._ran_on, self._packet = self.found, situation, None
        self.found = found = self._run(query, scope) if query.text else None
        if found and before and found.has_the_hits_of(before):
            self.found = found = replace(found, id=before.id)
        if found:
            self._recent[found.id] = found
            if len(self._recent) > _REMEMBERED:
                del self._recent[next(iter(self._recent))]

    def ticked(self, target: Ticked) -> tuple[Found, Mask]:
        """All the hits of the target's own query, and which of them it means."""
        scope = None if target.query.everywhere or target.sample is None else self._roster.get(target.sample)
        found = self.found
        if not found or (found.query, found.scope) != (target.query, scope and scope.key):
            found = self._run(target.query, scope)
        if found.error:
            raise ValueError(found.error)
        if target.search is not None and target.search not in self._recent:
            raise changed_hits()
        return found, found.meant_by(target, None if target.search is None else self._recent[target.search])

    def rows(self, search: int, start: int, stop: int) -> list[Payload]:
        page = slice(start, min(stop, start + _MAX_ROWS))
        found = self._current(search)
        every = found.hits
        hits = every[page]
        # Hits are in order, and few share a token, so a page's twins are all near it.
        near = every[max(0, start - _MAX_ROWS) : page.stop + _MAX_ROWS]
        together = Counter(zip(near.numbers.tolist(), near.starts.tolist(), strict=True))
        return [
            {
                "sample": key,
                "id": sample.id,
                "start": first,
                "end": end,
                "before": before[-_CONTEXT_CHARS:],
                "match": shortened(match, _CONTEXT_CHARS),
                "after": after[:_CONTEXT_CHARS],
                "together": together[number, first],
            }
            for key, number, (sample, first, end), (before, match, after) in zip(
                found.keys[page].tolist(),
                hits.numbers.tolist(),
                hits,
                hits.contexts(_CONTEXT_TOKENS),
                strict=True,
            )
        ]

    def containing(self, text: str) -> np.ndarray[Any, Any]:
        """The keys of the samples that have this text."""
        return np.unique(self._keys_of(self._source.root.find(text) if text else None))

    def packet(self, shown: Entry | None) -> Packet:
        situation = (shown, self._roster.versions["other"])
        if self._packet is None or self._packet[0] != situation:
            self._packet = situation, encode(self._payload(self.found, shown) if self.found else None)
        return self._packet[1]

    def _run(self, query: Query, scope: Entry | None) -> Found:
        meant = resolved(query, self._roster.extra_keys())
        mode, text = meant.mode, meant.text
        nothing = np.zeros(0, np.int32)
        hits: Hits[Sample] = Hits([], nothing, nothing, nothing)
        message = offset = None
        try:
            if mode == "predicate" and text not in self._predicates:
                raise ValueError(f"there is no predicate named {text!r}; pass it in predicates=")
            wanted: dict[str, Any] = {mode: _limited(self._predicates[text]) if mode == "predicate" else text}
            searched = scope.sample if scope else self._source.root
            store = self._store if self.reads_store(meant) else None
            hits = searched.find(**wanted, within=meant.within, timeout=TIMEOUT_SECONDS, store=store)
        except QueryError as error:
            message, offset = error.message, error.offset if error.source == text else None
        except Exception as error:
            message = describe(error)
        entries = map(self._roster.find, hits.samples)
        lengths = np.array([entry.row.length if entry else 0 for entry in entries], np.int32).take(
            hits.numbers
        )
        key = scope.key if scope else None
        return Found(next(self._ids), query, meant, key, hits, self._keys_of(hits), lengths, message, offset)

    def _current(self, search: int) -> Found:
        if self.found is None or search != self.found.id:
            raise changed_hits()
        return self.found

    def _keys_of(self, hits: Hits[Sample] | None) -> np.ndarray[Any, Any]:
        if hits is None:
            return np.zeros(0, np.int32)
        entries = map(self._roster.find, hits.samples)
        return np.array([entry.key if entry else -1 for entry in entries], np.int32).take(hits.numbers)

    def _payload(self, found: Found, shown: Entry | None) -> Payload:
        entries = self._roster.entries
        order = np.fromiter((entry.key for entry in entries), np.int32, len(entries))
        per_sample = np.bincount(found.keys + 1, minlength=order.max(initial=0) + 2).take(order + 1)
        here, earlier = np.zeros(0), 0
        if shown and found:
            inside = found.hits[found.keys == shown.key]
            here = np.column_stack([inside.starts, inside.ends])
            earlier = int(per_sample[: entries.index(shown)].sum())
        return {
            "search": found.id,
            "query": self.query.model_dump(),
            "error": found.error and {"message": found.error, "offset": found.error_offset},
            "meant": {"mode": found.meant.mode, "text": found.meant.text},
            "why": " ".join(getattr(found.hits, "notes", ())) or None,
            "count": len(found.keys),
            "sampleCount": int(np.count_nonzero(per_sample)),
            "perSample": bounded_array(per_sample.astype(np.int32)),
            "here": ranges_payload(here),
            "earlier": earlier,
            "rows": self.rows(found.id, 0, _FIRST_ROWS),
        }


def _limited(predicate: TokenPredicate) -> TokenPredicate:
    """The clock is read between tokens: only interrupting the kernel can stop a single call."""
    end = time.monotonic() + PREDICATE_SECONDS

    def test(token: TokenOrSeqRef) -> bool:
        if time.monotonic() > end:
            raise QueryError(
                f"the predicate was stopped after {PREDICATE_SECONDS:g} seconds; search one sample, "
                "or run doc.tag_by_predicate in a cell"
            )
        return predicate(token)

    return test
