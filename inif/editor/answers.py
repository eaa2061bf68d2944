"""Answers to the page's questions. None of them changes anything."""

from typing import Any

from inif.editor import comparing
from inif.editor.client_view import ClientView
from inif.editor.grids import Grids
from inif.editor.protocol import grids, questions, what_if
from inif.tokens.columns import Columns
from inif.view.dropped import dropped_payload
from inif.view.pairing import pairing_payload
from inif.view.sample_list import score_groups
from inif.view.spans import unit_edges
from inif.view.stored import inspected_payload, latents_payload, sources_payload
from inif.view.tokens import stamp_of, tokens_payload


def answer(view: ClientView, question: questions.Question) -> Any:
    index = view.index
    if isinstance(question, what_if.WhatIfQuestion):
        experiments = view.required_experiments()
        from inif.editor.what_if.questions import answer as answer_what_if

        return answer_what_if(experiments, question)
    match question:
        case questions.AskRows():
            return view.search.rows(question.search, question.start, question.stop)
        case questions.AskTickedCount():
            return int(view.search.ticked(question.target)[1].sum())
        case questions.AskContaining():
            return view.search.containing(question.text)
        case questions.AskScoreGroups():
            with view.editor.log.reading():
                return score_groups((entry.key, entry.sample) for entry in index.entries)
        case questions.AskDropped():
            return dropped_payload(index.get(question.sample).sample.texts, question.text)
        case grids.AskOutline() | grids.AskTile() | grids.AskPrediction():
            return view.spelling.in_lens(_grids(view, question.sample).answer(question))
        case grids.AskValues():
            return _grids(view, question.sample).answer(question)
        case questions.AskSources() | questions.AskLatents() | questions.AskStored():
            return _stored(view, question)
        case questions.AskGraph():
            sample, codes = index.get(question.sample).sample, _columns(view, question.sample).codes
            return view.results.graph(sample, codes, question.threshold)
        case questions.AskPairing():
            left, right = (_columns(view, key).codes for key in (question.sample, question.other))
            stamp = stamp_of(question.other, right)
            other = tokens_payload(question.other, stamp, right, len(right), spell=view.spelling.of)
            return pairing_payload(left, right, question.width, question.most) | {"other": other}
        case questions.AskDisputes() | questions.AskExcerpts() | questions.AskConfusion():
            return view.disputes.answer(question)
        case questions.AskGuesses():
            return view.guesses.answer(question, view.by)
        case questions.AskGroups():
            return comparing.groups(view, question)
        case questions.AskMetadataKeys():
            return comparing.metadata_keys(view)
        case questions.AskSentences():
            with view.editor.log.reading():
                return unit_edges(index.get(question.sample).sample, "sentence").ravel()
        case questions.AskTallies():
            with view.editor.log.reading():
                return [view.review.tally(index.get(key)) for key in question.samples] if view.review else []
        case questions.AskScript():
            return view.editor.script()


def _columns(view: ClientView, key: int) -> Columns:
    entry = view.index.get(key)
    return view.shown.columns if view.shown and view.entry is entry else entry.sample.expanded_columns()


def _grids(view: ClientView, key: int) -> Grids:
    entry = view.index.get(key)
    if view.shown and view.entry is entry:
        return view.shown.grids
    return Grids(entry.sample, entry.sample.expanded_columns(), view.results)


def _stored(view: ClientView, question: questions.SliceQuestion) -> Any:
    results = view.results
    row, chosen = results.row_of(view.index.get(question.sample).sample), view.coloring.slice_of(question.key)
    match question:
        case questions.AskStored() if results.store is not None and row is not None:
            return inspected_payload(results.store, results.hidden, row, question.position, chosen)
        case questions.AskLatents() if chosen and row is not None:
            return latents_payload(chosen, row)
        case questions.AskSources() if chosen and chosen.needs_a_token and row is not None:
            return sources_payload(chosen, row, question.position, len(_columns(view, question.sample)))
    return None if isinstance(question, questions.AskSources) else []
