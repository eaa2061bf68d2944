"""Answers to the page's questions about interventions and patching."""

from inif import Sample
from inif.editor.protocol import what_if
from inif.editor.what_if import pairs, readings
from inif.editor.what_if.experiments import Experiments
from inif.editor.what_if.settings import PatchedPair, pair_of
from inif.view.wire import Payload


def answer(experiments: Experiments, question: what_if.WhatIfQuestion) -> Payload | list[int]:
    if isinstance(question, what_if.AskHeads):
        return experiments.with_model(
            question,
            lambda model, _: [model.anatomy.head_counts.get(it, 0) for it in range(model.layer_count)],
        )
    sample = experiments.index.get(question.sample).sample
    if isinstance(question, what_if.AskPatching):
        return _patching(experiments, question, sample)
    draft = question.draft
    settings = [
        it.model_copy(update={"scale": draft.scale, "on": True}) if draft and draft.id == it.id else it
        for it in experiments.settings(sample)
    ]
    active = [it for it in settings if it.on]
    if isinstance(question, what_if.AskLenses):
        window = question.start, min(question.start + question.count, sample.position_map().expanded_length)
        found = experiments.on_bench(question, sample, active, lambda it: readings.lenses(it, active, window))
        return found | {side: experiments.spelling.in_lens(found[side]) for side in ("before", "after")}
    if (position := question.position) is None:
        position = readings.usual_position(sample, active, experiments.interventions)
    pair = pair_of(sample) if position == readings.last_read(sample) else None
    return experiments.on_bench(
        question, sample, active, lambda it: readings.odds(it, active, position, pair)
    )


def required_pair(sample: Sample) -> PatchedPair:
    if (pair := pair_of(sample)) is None:
        raise ValueError(f"no clean sample has been chosen for {sample.id!r}")
    return pair


def _patching(experiments: Experiments, question: what_if.AskPatching, sample: Sample) -> Payload:
    pair, clean = required_pair(sample), experiments.clean_for(sample)
    grids = experiments.on_bench(question, sample, [], lambda bench: pairs.grids(bench, pair))
    codes = (clean.sample if clean else sample).expanded_columns(extras=False).codes
    return grids | {"cleanTokens": experiments.spelling.of(codes)}
