"""The guesses of "More like this" in one view. The hidden states are computed once, and serve every name."""

from contextlib import nullcontext
from functools import partial
from itertools import islice
from statistics import median
from typing import TYPE_CHECKING, Any

from inif import Hits, Sample
from inif.base.collected import Unit
from inif.base.span_details import status_of
from inif.editor.editor import Editor
from inif.editor.edits.model_runs import ModelRunner
from inif.editor.jobs import Jobs, Report
from inif.editor.labelling.excerpts import excerpts
from inif.editor.protocol import questions
from inif.search.spans import SpanFilter, span_arrays
from inif.view.spelling import Spelling
from inif.view.wire import Payload

if TYPE_CHECKING:
    from inif.analysis.labels.suggesting import Suggester

_LISTED = 40
_READING = "Reading hidden states"
_SAMPLED_EXAMPLES = 15
_MAX_WORDS = 3
"""Longer examples are taken to be sentences."""


class Guesses:
    def __init__(
        self, editor: Editor, jobs: Jobs, spelling: Spelling, model: ModelRunner | None, store: Any
    ) -> None:
        self._editor, self._jobs, self._spelling = editor, jobs, spelling
        self._model, self._store = model, store
        self._kept: tuple[object, Suggester] | None = None

    @property
    def is_offered(self) -> bool:
        if self._model is not None or self._store is None:
            return self._model is not None
        from inif.analysis.labels.state_readers import has_states

        return has_states(self._store)

    def answer(self, question: questions.AskGuesses, by: str | None) -> Payload:
        """`by` is who decides. Only their spans are learned from, unless everybody's are asked for."""
        if not self.is_offered:
            raise ValueError("guessing needs hidden states; pass model=, or a store= that has them")
        index, name, teacher = self._editor.index, question.name, None if question.everybody else by
        with self._editor.log.reading():
            likely = self._unit_of(name, teacher)
            unit, decisions = question.unit or likely, self._decisions(question, by)
            # The guesses that were passed over come back, and must not crowd out the new ones.
            limit = _LISTED + decisions.count(None)
            found = self._suggester(unit, question.within).suggest(name, by=teacher, limit=limit)
            return {
                "unit": unit,
                "layer": found.layer,
                "accepted": found.n_accepted,
                "rejected": found.n_rejected,
                "rows": excerpts(found, index, self._spelling),
                "decisions": decisions,
            }

    def _unit_of(self, name: str, by: str | None) -> Unit:
        """The unit that is most like the examples. Without any, this spares the user a run of the model."""
        holders = (
            it for it in self._editor.index.entries if {("tag", name), ("span", name)} & it.names.keys()
        )
        examples = (text for entry in holders for text in _examples(entry.sample, name, by))
        if not (sizes := [len(text.split()) for text in islice(examples, _SAMPLED_EXAMPLES)]):
            whose = "there is no" if by is None else "you have no"
            raise ValueError(f"{whose} example of {name!r} yet; label a few to learn from")
        return "word" if median(sizes) <= _MAX_WORDS else "sentence"

    def _suggester(self, unit: Unit, within: str | None) -> "Suggester":
        index = self._editor.index
        asked = unit, within, index.versions["tokens"]
        if self._kept and self._kept[0] == asked and (within is None or self._kept[1].is_current()):
            return self._kept[1]
        samples, model = list(index.samples), self._model

        def read(report: Report) -> "Suggester":
            with model.running(report, _READING) if model else nullcontext() as loaded:
                from inif.analysis.labels.suggesting import Suggester

                store, progress = None if model else self._store, partial(report, _READING)
                with self._editor.log.reading():
                    return Suggester(
                        samples, loaded, store=store, unit=unit, within=within, progress=progress
                    )

        self._kept = asked, self._jobs.result("request", asked, _READING, read)
        return self._kept[1]

    def _decisions(self, question: questions.AskGuesses, by: str | None) -> list[str | None]:
        index = self._editor.index
        keys = list({place.sample for place in question.listed if index.has(place.sample)})
        found = span_arrays([index.get(key).sample for key in keys], question.name, SpanFilter(None, "any"))
        statuses = {
            (keys[number], edges): status
            for span, number, (_, author, edges, settles) in zip(
                found.spans, found.numbers.tolist(), found.keys, strict=True
            )
            if author == by and not settles and (status := status_of(span)) != "suggested"
        }
        return [statuses.get((it.sample, sum(it.ranges, ()))) for it in question.listed]


def _examples(sample: Sample, name: str, by: str | None) -> list[str]:
    found = span_arrays([sample], name, SpanFilter.of(by, "labelled"))
    spans = zip(found.starts.tolist(), found.ends.tolist(), strict=True)
    ranges = [*sample.annotation_ranges(name, expanded=True), *spans][:_SAMPLED_EXAMPLES]
    return [Hits.of_ranges(sample, [pair]).texts[0] for pair in ranges if pair[0] < pair[1]]
