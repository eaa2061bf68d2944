"""Answers to the page's questions. None of them changes anything."""

from typing import Any

from inif.editor import comparing
from inif.editor.client_view import ClientView
from inif.editor.grids import Grids
from inif.editor.protocol import grids, requests, what_if
from inif.tokens.columns import Columns
from inif.view.dropped import dropped_payload
from inif.view.pairing import pairing_payload
from inif.view.sample_list import score_groups
from inif.view.spans import unit_edges
from inif.view.stored import inspected_payload, latents_payload, sources_payload
from inif.view.tokens import stamp_of, tokens_payload


def answer(view: ClientView, question: requests.Question) -> Any:
    index = view.index
    if isinstance(question, what_if.WhatIfQuestion):
        experiments = view.required_experiments()
        from inif.editor.what_if.questions import answer as answer_what_if

        return answer_what_if(experiments, question)
    match question:
        case requests.AskRows():
            return view.search.rows(question.search, question.start, question.stop)
        case requests.AskTickedCount():
            return int(view.search.ticked(question.target)[1].sum())
        case requests.AskContaining():
            return view.search.containing(question.text)
        case requests.AskScoreGroups():
            with view.editor.log.reading():
                return score_groups((entry.key, entry.sample) for entry in index.entries)
        case requests.AskDropped():
            return dropped_payload(index.get(question.sample).sample.texts, question.text)
        case grids.AskOutline() | grids.AskTile() | grids.AskPrediction():
            return view.spelling.in_lens(_grids(view, question.sample).answer(question))
        case grids.AskValues():
            return _grids(view, question.sample).answer(question)
        case requests.AskSources() | requests.AskLatents() | requests.AskStored():
            return _stored(view, question)
        case requests.AskGraph():
            sample, codes = index.get(question.sample).sample, _columns(view, question.sample).codes
            return view.results.graph(sample, codes, question.threshold)
        case requests.AskPairing():
            left, right = (_columns(view, key).codes for key in (question.sample, question.other))
            stamp = stamp_of(question.other, right)
            other = tokens_payload(question.other, stamp, right, len(right), spell=view.spelling.of)
            return pairing_payload(left, right, question.width, question.most) | {"other": other}
        case requests.AskDisputes() | requests.AskExcerpts() | requests.AskConfusion():
            return view.disputes.answer(question)
        case requests.AskGuesses():
            return view.guesses.answer(question, view.by)
        case requests.AskGroups():
            return comparing.groups(view, question)
        case requests.AskMetadataKeys():
            return comparing.metadata_keys(view)
        case requests.AskSentences():
            with view.editor.log.reading():
                return unit_edges(index.get(question.sample).sample, "sentence").ravel()
        case requests.AskTallies():
            with view.editor.log.reading():
                return [view.review.tally(index.get(key)) for key in question.samples] if view.review else []
        case requests.AskScript():
            return view.editor.script()


def _columns(view: ClientView, key: int) -> Columns:
    entry = view.index.get(key)
    return view.shown.columns if view.shown and view.entry is entry else entry.sample.expanded_columns()


def _grids(view: ClientView, key: int) -> Grids:
    entry = view.index.get(key)
    if view.shown and view.entry is entry:
        return view.shown.grids
    return Grids(entry.sample, entry.sample.expanded_columns(), view.results)


def _stored(view: ClientView, question: requests.SliceQuestion) -> Any:
    results = view.results
    row, chosen = results.row_of(view.index.get(question.sample).sample), view.coloring.slice_of(question.key)
    match question:
        case requests.AskStored() if results.store is not None and row is not None:
            return inspected_payload(results.store, results.hidden, row, question.position, chosen)
        case requests.AskLatents() if chosen and row is not None:
            return latents_payload(chosen, row)
        case requests.AskSources() if chosen and chosen.needs_a_token and row is not None:
            return sources_payload(chosen, row, question.position, len(_columns(view, question.sample)))
    return None if isinstance(question, requests.AskSources) else []
