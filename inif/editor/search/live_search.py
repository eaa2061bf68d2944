"""The search in one view's find box, kept true to the document as that changes."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from inif import Hits, Sample, TokenOrSeqRef, TokenPredicate
from inif.base.ranges import Ints, Mask
from inif.editor.editor import Editor
from inif.editor.edits.edit import FindCall
from inif.editor.edits.subjects import EditSubject, quoted
from inif.editor.errors import describe
from inif.editor.jobs import Jobs, Purpose, Report, StoppedError, UnfinishedError
from inif.editor.protocol.fields import Query, Ticked
from inif.editor.sample_index import SampleEntry
from inif.editor.search.found import Found, changed_hits
from inif.editor.search.hit_list import hits_payload, rows_payload
from inif.editor.search.query import format_query, resolved
from inif.editor.search.ticks import KeptTicks
from inif.samples import tagging
from inif.samples.digests import Aspect
from inif.search.errors import QueryError
from inif.search.stored import Store
from inif.view.spelling import Spelling
from inif.view.wire import Packet, Payload, encode

_REMEMBERED = 8
_SEARCHING = "Searching"


class LiveSearch:
    def __init__(
        self,
        editor: Editor,
        jobs: Jobs,
        predicates: Mapping[str, TokenPredicate],
        store: Store | None,
        spelling: Spelling,
    ) -> None:
        self._log, self._index = editor.log, editor.index
        self._jobs = jobs
        self._predicates = predicates
        self._store = store
        self._spelling = spelling
        self.query = Query()
        self.ticks = KeptTicks(editor.index)
        self._found: Found | None = None
        self._ids = count()
        self._recent: dict[int, Found] = {}
        """A queued edit names the hits that the page showed, which may no longer be the latest."""
        self._ran_on: object = None
        self._packet: tuple[object, Packet] | None = None

    @property
    def meant(self) -> Query:
        return self._resolved(self.query)

    def update(self, shown: SampleEntry | None) -> None:
        """Raises UnfinishedError during a slow search. Until that ends, the earlier hits stay."""
        self.ticks.follow()
        query, scope = self.query, None if self.query.everywhere else shown
        situation = self._situation(query, scope)
        if situation == self._ran_on or not query.text:
            self._jobs.drop("search")
            if not query.text:
                self._found = self._ran_on = None
            return
        found = self._run("search", query, scope)
        if self._found and found.has_the_hits_of(self._found):
            found = replace(found, id=self._found.id)
        self._found = self._recent[found.id] = found
        self._ran_on = situation
        if len(self._recent) > _REMEMBERED:
            del self._recent[next(iter(self._recent))]

    def ticked(self, target: Ticked) -> tuple[Found, Mask]:
        """All hits of the target's own query, whatever the box holds by now, and which of them it means."""
        if not target.query.text or (target.sample is None and not target.query.everywhere):
            raise ValueError("there is no search whose matches could be edited")
        scope = None if target.query.everywhere or target.sample is None else self._index.get(target.sample)
        is_current = self._situation(target.query, scope) == self._ran_on
        found = self._found if self._found and is_current else self._run("request", target.query, scope)
        if found.error:
            raise ValueError(found.error)
        if target.search is not None and target.search not in self._recent:
            raise changed_hits()
        return found, found.meant_by(target, None if target.search is None else self._recent[target.search])

    def subject(self, target: Ticked) -> EditSubject:
        found, ticked = self.ticked(target)
        chosen, query = found.hits[ticked], self._as_stored(found.meant)
        matches = f"{len(chosen):,} match{'es' * (len(chosen) != 1)}"
        subject = EditSubject(list(chosen.by_sample()), f"{matches} of {quoted(format_query(found.meant))}")
        # A predicate is the user's own function, which a script cannot name.
        if query.mode != "predicate" and query.mode != "auto":
            only = ticked.nonzero()[0].tolist() if 2 * len(chosen) < len(ticked) else None
            without = (~ticked).nonzero()[0].tolist() if only is None else []
            store = str(getattr(self._store, "path", None) or "") if self._reads_store(query) else None
            subject.find = FindCall(query.mode, query.text, query.within, only, without, store, query.by)
            subject.scope = self._index.scope_key(
                None if found.scope is None else self._index.get(found.scope).sample
            )
        return subject

    def rows(self, search: int, start: int, stop: int) -> list[Payload]:
        if self._found is None or search != self._found.id:
            raise changed_hits()
        return rows_payload(self._found, start, stop, self._spelling)

    def containing(self, text: str) -> Ints:
        """The keys of the samples that have this text."""
        return np.unique(self._run("request", Query(text=text), None).keys) if text else np.zeros(0, np.int32)

    def packet(self, shown: SampleEntry | None) -> Packet:
        found, situation = self._found, (self._found, shown, self._index.rows_version)
        if self._packet is None or self._packet[0] != situation:
            self._packet = (
                situation,
                encode(found and hits_payload(found, self._index.entries, shown, self._spelling)),
            )
        return self._packet[1]

    def _resolved(self, query: Query) -> Query:
        if query.mode != "auto":
            return query
        return resolved(
            query, [*self._index.extra_keys(), *(() if self._store is None else self._store.schema)]
        )

    def _as_stored(self, query: Query) -> Query:
        if query.mode != "text" or not self._spelling.is_needed:
            return query
        return query.model_copy(update={"mode": "regex", "text": self._spelling.pattern(query.text)})

    def _reads_store(self, query: Query) -> bool:
        return self._store is not None and query.mode == "where"

    def _situation(self, query: Query, scope: SampleEntry | None) -> object:
        """All that its hits depend on. Any other change costs a search nothing."""
        meant = self._resolved(query)
        aspects: list[Aspect] = (
            ["tokens", "extras", "other"] if meant.mode in ("where", "predicate") else ["tokens"]
        )
        if meant.within is not None or (
            meant.mode == "where" and ("tag" in meant.text or "role" in meant.text)
        ):
            aspects += ["tags", "other"]  # Spans are among a sample's other fields.
        return query, meant, scope, [self._index.versions[aspect] for aspect in aspects]

    def _run(self, purpose: Purpose, query: Query, scope: SampleEntry | None) -> Found:
        meant, nothing = self._resolved(query), np.zeros(0, np.int32)
        hits: Hits[Sample] = Hits([], nothing, nothing, nothing)
        message = offset = None
        work = partial(
            self._find, self._as_stored(meant), [scope.sample] if scope else list(self._index.samples)
        )
        try:
            hits = self._jobs.result(purpose, self._situation(query, scope), _SEARCHING, work)
        except UnfinishedError:
            raise
        except StoppedError:
            message = "The search was stopped."
        except QueryError as error:
            message, offset = error.message, error.offset if error.source == meant.text else None
        except (Exception, KeyboardInterrupt) as error:
            # A predicate is the user's own code, and may raise anything.
            message = describe(error)
        self._jobs.drop(purpose)
        numbers, which = np.unique(hits.numbers, return_inverse=True)
        entries = [self._index.find(hits.samples[number]) for number in numbers.tolist()]
        keys = np.array([entry.key if entry else -1 for entry in entries], np.int32).take(which)
        lengths = np.array([entry.row.length if entry else 0 for entry in entries], np.int32).take(which)
        return Found(
            next(self._ids), query, meant, scope.key if scope else None, hits, keys, lengths, message, offset
        )

    def _find(self, query: Query, samples: list[Sample], report: Report) -> Hits[Sample]:
        wanted: dict[str, Any] = {query.mode: query.text}
        reached = [0, len(samples)]

        def progress(done: int, total: int) -> None:
            reached[:] = done, total
            report(_SEARCHING, done, total)

        if is_predicate := query.mode == "predicate":
            if (predicate := self._predicates.get(query.text)) is None:
                raise ValueError(f"there is no predicate named {query.text!r}; pass it in predicates=")

            def test(token: TokenOrSeqRef) -> bool:
                # A slow predicate must be stoppable between two tokens, and not only between two batches.
                report(_SEARCHING, reached[0], reached[1])
                return predicate(token)

            wanted["predicate"] = test
        store = self._store if self._reads_store(query) else None
        with nullcontext() if is_predicate else self._log.reading():
            return tagging.find(
                samples,
                **wanted,
                within=query.within,
                by=query.by,
                store=store,
                stop_runaway=True,
                progress=progress,
            )
