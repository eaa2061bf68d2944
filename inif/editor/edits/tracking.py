"""Tracking one more token in a lens, by running the model and the map that made it once more."""

from collections import defaultdict
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec.structs import replace

from inif import Hits, Sample
from inif.base.ranges import Range, from_positions
from inif.editor.edits.applying import EditPlan
from inif.editor.edits.changes import SetMaker, WriteExtra
from inif.editor.edits.edit import Edit, ModelCall
from inif.editor.edits.model_runs import ModelRunner, tracked_in, with_target
from inif.editor.edits.subjects import quoted
from inif.editor.edits.values import ExtraValues
from inif.editor.jobs import Jobs, Report
from inif.editor.protocol import requests
from inif.editor.sample_index import SampleIndex
from inif.lens.columns import lenses_in
from inif.lens.lens import KEY
from inif.samples import provenance
from inif.tokens.extra_column import Column

if TYPE_CHECKING:
    from inif.analysis.model.language_model import LanguageModel

_TASK = "Tracking"


def plan_tracking(
    runner: ModelRunner, request: requests.Track, sample: Sample, index: SampleIndex, jobs: Jobs
) -> EditPlan:
    name, twin = request.name, sample.expanded()
    if (maker := provenance.maker_of(sample, name)) is None or maker.kind != KEY:
        raise ValueError(f"nothing records which model made {name}; compute a lens, and track words in that")
    number = _fitted_number(runner, name, maker)
    column = twin.expanded_columns().extras[name]
    fitted = None if number is None else runner.lenses[number]

    def compute(report: Report) -> tuple[str, list[ModelCall], ExtraValues, provenance.Maker | None]:
        with runner.running(report, _TASK) as model:
            from inif.analysis import add_logit_lens

            if not replace(maker, lens_digest="").is_same_model(own := model.maker(KEY)):
                raise ValueError(f"{name} was made by {maker.label}, not by this explorer's {own.label}")
            token, token_id = _token_for(request.word, model)
            ids, has_target = tracked_in(twin, name)
            ids = list(dict.fromkeys([*ids, token_id]))
            calls = []
            for (layers, top_k), ranges in _by_shape(column).items():
                options: dict[Any, Any] = {"name": name, "top_k": top_k}
                add_logit_lens(
                    Hits.of_ranges(twin, ranges),
                    model,
                    lens=fitted,
                    track=with_target(ids, has_target),
                    layers=layers,
                    progress=partial(report, _TASK),
                    **options,
                )
                call = ModelCall(runner.loadable_name, options, ranges=ranges, kept=list(layers), lens=number)
                calls.append(replace(call, track=ids, track_target=has_target))
        values = ExtraValues.of(twin.expanded_columns().extras[name])
        return token, calls, values, provenance.recorded(twin, name)

    # If a cell changes the tokens or the lens meanwhile, the model runs again.
    inputs = request, twin.tokens.columns().codes.tobytes(), maker, hash(tuple(column.values.tolist()))
    token, calls, values, made = jobs.result("request", inputs, "Starting the model", compute)
    calls = [replace(call, sample=index.stable_key(sample)) for call in calls]
    heading = Edit(request.kind, name, f"Track {quoted(token)} in {name} of {sample.id}", [*calls])
    return heading, [(sample, [WriteExtra(name, values.ranges, values), SetMaker(name, maker, made)])]


def _fitted_number(runner: ModelRunner, name: str, maker: provenance.Maker) -> int | None:
    """Which of the explorer's fitted lenses made the values, if one did."""
    if not maker.lens:
        return None
    digests = [lens.digest for lens in runner.lenses]
    if maker.lens_digest not in digests:
        raise ValueError(
            f"{name} was made through a {maker.lens} lens that this explorer does not have; "
            "pass it as Explorer(..., lenses=[lens])"
        )
    return digests.index(maker.lens_digest)


def _token_for(typed: str, model: "LanguageModel") -> tuple[str, int]:
    """A bare word means its form after a space, if that is a token. Quotes keep it as it is."""
    from inif.analysis.model.tracking import tracked_id

    is_quoted = len(typed) > 2 and typed[0] in '"“' and typed[-1] in '"”'
    spellings = [typed[1:-1]] if is_quoted else [f" {typed}"] * typed[0].isalnum() + [typed]
    errors = []
    for spelling in spellings:
        try:
            return spelling, tracked_id(spelling, model)
        except ValueError as error:
            errors.append(error)
    raise errors[0]


def _by_shape(column: Column) -> dict[tuple[tuple[int, ...], int], list[Range]]:
    """The tokens that have each set of layers and number of candidates, which a run must keep."""
    found = defaultdict(list)
    for lens in lenses_in(column):
        if lens.layers and lens.is_readable.any():
            found[lens.layers, lens.top.shape[2]].append(lens.positions[lens.is_readable])
    return {shape: from_positions(np.sort(np.concatenate(parts))) for shape, parts in found.items()}
