"""The search in the find box, kept true to the document as that changes."""

import time
from collections import Counter
from collections.abc import Mapping
from itertools import count
from typing import Any

import numpy as np

from inif import Hits, Sample, TokenOrSeqRef, TokenPredicate
from inif.base.ranges import Mask
from inif.editor.errors import describe
from inif.editor.messages import Mode, Query, Ticked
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
_PREFIXES: dict[str, Mode] = {
    "where ": "where",
    "token:": "token_regex",
    "predicate:": "predicate",
    "text:": "text",
}
_ids = count()


def parse_query(text: str) -> tuple[Mode, str]:
    """Read the `query` trait."""
    if len(text) > 2 and text[0] == text[-1] == "/":
        return "regex", text[1:-1]
    for prefix, mode in _PREFIXES.items():
        if text.startswith(prefix):
            return mode, text.removeprefix(prefix)
    return "text", text


def format_query(query: Query) -> str:
    if not query.text or parse_query(query.text) == (query.mode, query.text):
        return query.text
    if query.mode == "regex":
        return f"/{query.text}/"
    return next(prefix for prefix, mode in _PREFIXES.items() if mode == query.mode) + query.text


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
        self.id = next(_ids)
        """Changes whenever the hits do, so that an edit cannot reach hits that the user never saw."""
        self.scope: Entry | None = None
        self._hits: Hits[Sample] | None = None
        self._keys = np.zeros(0, np.int32)
        self._error: Payload | None = None
        self._ran_on: object = None
        self._packet: tuple[object, Packet] | None = None

    @property
    def reads_extras(self) -> bool:
        return bool(self.query.text) and "extras" in _depends_on(self.query)

    @property
    def reads_store(self) -> bool:
        return self._store is not None and self.query.mode == "where"

    def update(self, shown: Entry | None) -> None:
        query = self.query
        scope = None if query.everywhere else shown
        situation = (query, scope, [self._roster.versions[aspect] for aspect in _depends_on(query)])
        if situation == self._ran_on:
            return
        same_query = isinstance(self._ran_on, tuple) and self._ran_on[0] == query
        before, keys_before = self._hits, self._keys
        self._ran_on, self.scope = situation, scope
        self._hits, self._error, self._packet = None, None, None
        try:
            self._hits = self._run() if query.text else None
        except QueryError as error:
            self._error = {
                "message": error.message,
                "offset": error.offset if error.source == query.text else None,
            }
        except Exception as error:
            # A predicate is the user's own code, and may raise anything.
            self._error = {"message": describe(error), "offset": None}
        self._keys = self._keys_of(self._hits)
        if not (same_query and _same_places(before, self._hits) and np.array_equal(keys_before, self._keys)):
            self.id = next(_ids)

    def ticked(self, target: Ticked) -> tuple[Hits[Sample], Mask]:
        """All the hits, and which of them are ticked."""
        hits = self._current(target.search)
        places = self._keys.astype(np.int64) << 32 | hits.starts
        listed = np.isin(
            places, [key << 32 | start for key, start in target.listed if max(key, start) < 2**31]
        )
        return hits, listed if target.only else ~listed

    def rows(self, search: int, start: int, stop: int) -> list[Payload]:
        page = slice(start, min(stop, start + _MAX_ROWS))
        every = self._current(search)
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
                self._keys[page].tolist(),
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
            self._packet = situation, encode(self._payload(shown) if self.query.text else None)
        return self._packet[1]

    def _run(self) -> Hits[Sample]:
        mode, text = self.query.mode, self.query.text
        if mode == "predicate" and text not in self._predicates:
            raise ValueError(f"there is no predicate named {text!r}; pass it in predicates=")
        wanted: dict[str, Any] = {mode: _limited(self._predicates[text]) if mode == "predicate" else text}
        searched = self.scope.sample if self.scope else self._source.root
        store = self._store if self.reads_store else None
        return searched.find(**wanted, within=self.query.within, timeout=TIMEOUT_SECONDS, store=store)

    def _current(self, search: int) -> Hits[Sample]:
        if search != self.id or self._hits is None:
            raise ValueError("the matches have changed; check them and try again")
        return self._hits

    def _keys_of(self, hits: Hits[Sample] | None) -> np.ndarray[Any, Any]:
        if hits is None:
            return np.zeros(0, np.int32)
        entries = map(self._roster.find, hits.samples)
        return np.array([entry.key if entry else -1 for entry in entries], np.int32).take(hits.numbers)

    def _payload(self, shown: Entry | None) -> Payload:
        entries = self._roster.entries
        order = np.fromiter((entry.key for entry in entries), np.int32, len(entries))
        per_sample = np.bincount(self._keys + 1, minlength=order.max(initial=0) + 2).take(order + 1)
        here, earlier = np.zeros(0), 0
        if shown and self._hits is not None:
            inside = self._hits[self._keys == shown.key]
            here = np.column_stack([inside.starts, inside.ends])
            earlier = int(per_sample[: entries.index(shown)].sum())
        return {
            "search": self.id,
            "query": self.query.model_dump(),
            "error": self._error,
            "count": len(self._keys),
            "sampleCount": int(np.count_nonzero(per_sample)),
            "perSample": bounded_array(per_sample.astype(np.int32)),
            "here": ranges_payload(here),
            "earlier": earlier,
            "rows": [] if self._hits is None else self.rows(self.id, 0, _FIRST_ROWS),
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


def _same_places(left: Hits[Sample] | None, right: Hits[Sample] | None) -> bool:
    if left is None or right is None:
        return left is right
    return np.array_equal(left.starts, right.starts) and np.array_equal(left.ends, right.ends)
