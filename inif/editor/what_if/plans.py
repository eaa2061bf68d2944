"""Plans the edits of the what-if controls. What the model refuses is never written."""

from itertools import count
from typing import Any

from inif import Sample
from inif.analysis import branch
from inif.analysis.chosen_tokens import labelled
from inif.analysis.patching.effects import PATCH
from inif.base.ranges import Range, checked
from inif.converters.assembly import GENERATED
from inif.editor.edits.applying import EditPlan
from inif.editor.edits.changes import Change, SetMaker, WriteExtra
from inif.editor.edits.edit import Edit, WhatIfCall
from inif.editor.edits.sample_changes import InsertSample, SetSampleMetadata
from inif.editor.edits.subjects import quoted
from inif.editor.edits.values import to_text
from inif.editor.jobs import StoppedError
from inif.editor.protocol import what_if
from inif.editor.protocol.what_if import WINDOW, WhatIfSetting
from inif.editor.sample_index import SampleEntry
from inif.editor.what_if import pairs, readings
from inif.editor.what_if.bench import Bench
from inif.editor.what_if.experiments import Experiments
from inif.editor.what_if.questions import required_pair
from inif.editor.what_if.settings import PatchedPair, as_json, check_keys_are_free, checksum, pair_of, storing
from inif.samples import links, provenance
from inif.search.spans import Label

BRANCH_TOKENS = 20
"""How far a branch goes on."""


def add(
    experiments: Experiments, request: what_if.AddIntervention, sample: Sample, ranges: list[Range]
) -> EditPlan:
    recipe, ranges = request.recipe, checked(ranges, sample.position_map().expanded_length)
    if recipe.action == "given" or (ranges and recipe.tag):
        raise ValueError("an intervention ablates, steers or patches, either at tokens or at a tag")
    others = [it for it in experiments.settings(sample) if not it.action == recipe.action == "patch"]
    taken = {it.id for it in others}
    name = next(name for number in count(1) if (name := f"{recipe.action}-{number}") not in taken)
    if (along := recipe.direction) and along.source != "given" and _is_in_replies(experiments, along.name):
        recipe = recipe.model_copy(update={"direction": along.model_copy(update={"against": GENERATED})})
    added = WhatIfSetting(**dict(recipe), id=name, ranges=ranges, checksum=checksum(sample, ranges))
    return _listing(
        experiments, request, sample, [*others, added], " ".join(experiments.describe(added, sample))
    )


def _is_in_replies(experiments: Experiments, name: str) -> bool:
    """Set against prompts and templates too, such a name would give mostly the direction of replying."""
    has_others = False
    for sample in experiments.index.samples:
        length = sample.position_map().expanded_length
        own, replies = (labelled(sample, Label(it), length) for it in (name, GENERATED))
        if (own & ~replies).any():
            return False
        has_others = has_others or bool((replies & ~own).any())
    return has_others


def adjust(
    experiments: Experiments, request: what_if.AdjustIntervention | what_if.RemoveIntervention
) -> EditPlan:
    sample = experiments.index.get(request.sample).sample
    settings = experiments.settings(sample)
    if (old := next((it for it in settings if it.id == request.id), None)) is None:
        raise ValueError("that intervention is no longer in the list")
    label, _ = experiments.describe(old, sample)
    if isinstance(request, what_if.RemoveIntervention):
        return _listing(
            experiments, request, sample, [it for it in settings if it is not old], f"Remove: {label}"
        )
    is_scaled = request.scale is not None and experiments.is_scalable(old)
    new = old.model_copy(update={"on": request.on, "scale": request.scale if is_scaled else old.scale})
    words = f"{label} ×{new.scale:g}" if is_scaled else f"Switch {'on' if new.on else 'off'}: {label}"
    return _listing(experiments, request, sample, [new if it is old else it for it in settings], words)


def set_pair(experiments: Experiments, request: what_if.SetPair) -> EditPlan:
    index = experiments.index
    sample, clean = index.get(request.sample).sample, index.get(request.clean)
    check_keys_are_free(sample)
    if clean.sample is sample:
        raise ValueError("choose two different samples")
    if len(index.with_id(clean.sample.id)) > 1:
        raise ValueError(f"several samples have the id {clean.sample.id!r}; rename the clean one first")

    def run(bench: Bench) -> tuple[PatchedPair, bool]:
        answer, against = pairs.suggested(bench) if request.answer is None else (request.answer, None)
        pair = PatchedPair(
            sample=clean.sample.id,
            answer=answer,
            against=against if request.against is None else request.against,
        )
        return pair, len(pairs.grids(bench, pair)["byHead"]) > 0

    (pair, has_heads), old = experiments.on_bench(request, sample, [], run, clean), pair_of(sample)
    changes: list[Change] = [SetSampleMetadata.of(sample, links.PATCHING, as_json(pair))]
    if old is None or old.sample != pair.sample:
        kept = [it for it in experiments.settings(sample) if it.action != "patch"]
        changes.append(storing(sample, kept, experiments.given))
    call = _call(
        experiments, "patch", sample, [], clean, answer=pair.answer, against=pair.against, heads=has_heads
    )
    return Edit(request.kind, sample.id, f"Patch {pair.sample} into {sample.id}", [call]), [(sample, changes)]


def color(experiments: Experiments, request: what_if.ColorByPatching) -> EditPlan:
    """The extra replaces an earlier patching's, and nothing else."""
    sample = experiments.index.get(request.sample).sample
    pair, columns = required_pair(sample), sample.expanded_columns()
    values, maker = experiments.on_bench(request, sample, [], lambda bench: pairs.as_extra(bench, pair))

    def is_free(name: str) -> bool:
        known = provenance.recorded(sample, name)
        return not len(columns.extras.get(name, ())) or bool(known and known.kind == PATCH)

    name = next(filter(is_free, (f"{PATCH}_{it}" if it > 1 else PATCH for it in count(1))))
    call = _call(experiments, "patch", sample, [], answer=pair.answer, against=pair.against, name=name)
    changes: list[Change] = [
        WriteExtra(name, [(0, len(columns))], values),
        SetMaker(name, provenance.recorded(sample, name), maker),
    ]
    return Edit(request.kind, name, f"Keep the patching of {sample.id} as {name}", [call]), [
        (sample, changes)
    ]


def branch_off(
    experiments: Experiments, request: what_if.AddBranch, sample: Sample, ranges: list[Range]
) -> EditPlan:
    index = experiments.index
    if index.document is None:
        raise ValueError("a branch is a new sample, so give the explorer a document and not a lone sample")
    if not ranges:
        raise ValueError("no token is selected")
    position, settings = ranges[-1][1], experiments.active(sample) if request.intervened else []
    stem = f"{'what-if' if settings else 'branch'}-at-{position}"
    name = next(name for it in count(1) if not index.with_id(name := f"{stem}-{it}" if it > 1 else stem))
    options: dict[str, Any] = {"token": request.token, "max_new_tokens": BRANCH_TOKENS, "sample_id": name}

    def generate(bench: Bench) -> Sample:
        model = bench.intervened(settings)
        return branch(bench.scene.sample, position, model, **options, progress=bench.progress("Generating"))

    added, entry = experiments.on_bench(request, sample, settings, generate), index.get(request.target.sample)
    place = entry.place + 1
    while place < len(index.entries) and index.entries[place].row.origin == sample.id:
        place += 1
    [token] = experiments.spelling.of(added.expanded_columns(extras=False).codes[position : position + 1])
    description = f"Branch {sample.id} at {position} with {quoted(token)}" + ", intervened" * bool(settings)
    call = _call(experiments, "branch", sample, settings, place=place, position=position, **options)
    return Edit(request.kind, name, description, [call]), [(added, [InsertSample(place)])]


def _listing(
    experiments: Experiments,
    request: what_if.ListChange,
    sample: Sample,
    settings: list[WhatIfSetting],
    words: str,
) -> EditPlan:
    check_keys_are_free(sample)
    active = [it for it in settings if it.on]
    heading = Edit(request.kind, sample.id, f"{words} in {sample.id}")
    try:
        if active:
            experiments.on_bench(request, sample, active, lambda bench: readings.check(bench, active))
            end = readings.usual_position(sample, active, experiments.interventions) + 1
            lasts = readings.last_changed(sample, active, experiments.interventions)
            start = max(0, min([end - 1, *lasts]) + 1 - WINDOW)
            heading.calls.append(_call(experiments, "read", sample, active, start=start, end=end))
    except ValueError as error:
        # A list that no longer fits is mended one step at a time, and has no numbers until then.
        if isinstance(error, StoppedError) or isinstance(request, what_if.AddIntervention):
            raise
    return heading, [(sample, [storing(sample, settings, experiments.given)])]


def _call(
    experiments: Experiments,
    step: Any,
    sample: Sample,
    settings: list[WhatIfSetting],
    clean: SampleEntry | None = None,
    **options: Any,
) -> WhatIfCall:
    index, store = experiments.index, experiments.store
    clean = clean or experiments.clean_for(sample)
    reads_store = any(it.direction and it.direction.source == "store" for it in settings)
    return WhatIfCall(
        step,
        experiments.model.loadable_name,
        index.stable_key(sample),
        to_text(
            [as_json(it) | ({"scale": it.scale} if experiments.is_scalable(it) else {}) for it in settings]
        ),
        to_text(options | {"lone": index.document is None}),
        index.stable_key(clean.sample) if clean else None,
        str(getattr(store, "path", None) or "") if reads_store else None,
    )
