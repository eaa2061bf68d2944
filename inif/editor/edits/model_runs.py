"""The model that an explorer was given. It runs on copies, so a failed or stopped run changes nothing."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from inif import Hits, Sample
from inif.base.ranges import Range
from inif.editor.edits.applying import EditPlan
from inif.editor.edits.changes import SetMaker, WriteExtra
from inif.editor.edits.edit import Edit, ModelCall
from inif.editor.edits.sample_changes import InsertSample
from inif.editor.edits.subjects import EditSubject, quoted
from inif.editor.edits.values import ExtraValues, only, positions_in
from inif.editor.jobs import Jobs, Report
from inif.editor.protocol import requests
from inif.editor.sample_index import SampleIndex, SampleKey
from inif.lens.columns import lenses_in
from inif.lens.lens import KEY
from inif.lens.measures import OwnTarget
from inif.samples import provenance
from inif.tokens.extra_column import NO_VALUES
from inif.tokens.table import distinct

if TYPE_CHECKING:
    from inif.analysis.model.intervened import LoadedModel

_COMPUTING = "Computing the lens"
_LOGPROB = "logprob"


class ModelRunner:
    """A model that is given by name is loaded when it is first used. Until then torch is not imported."""

    def __init__(self, model: Any, lenses: Iterable[Any] = ()) -> None:
        self.lenses = list(lenses) if isinstance(lenses, Iterable) else [lenses]
        """The fitted lenses in which it can track a word."""
        if not all(hasattr(lens, "digest") for lens in self.lenses):
            raise ValueError("lenses must be a list of what load_lens or fit_lens returned")
        self._loaded: LoadedModel | None = None
        self.given = model
        self._running = threading.Lock()
        """A stopped run may take a moment to end, and the next one waits for that in its own thread."""
        if isinstance(model, str | os.PathLike):
            self.name = self.given = str(os.fspath(model))
        elif hasattr(model, "get_output_embeddings") or hasattr(model, "first_foreign"):
            self.name = getattr(model, "name_or_path", None) or getattr(model, "name", type(model).__name__)
        else:
            raise ValueError(
                "model must be a name, a Hugging Face causal model or what load_model returned, "
                f"not a {type(model).__name__}"
            )

    @property
    def loadable_name(self) -> str | None:
        """None for a model that was given as an object, whose weights its name might not load."""
        return self.given if isinstance(self.given, str) else None

    def plan_lens(
        self, request: requests.ComputeLens, subject: EditSubject, index: SampleIndex, jobs: Jobs
    ) -> EditPlan:
        [(sample, ranges)], is_whole = subject.groups, not request.target.ranges
        twin, samples = sample.expanded(), list(index.samples)

        def compute(report: Report) -> tuple[str, ExtraValues, provenance.Maker | None]:
            with self.running(report, _COMPUTING) as model:
                from inif.analysis import add_logit_lens

                key = _free_name(samples, model, KEY)
                progress, layers = partial(report, _COMPUTING), self._layers(request.every)
                tokens, track = Hits.of_ranges(twin, ranges), with_target(*tracked_in(twin, key))
                add_logit_lens(tokens, model, **layers, name=key, track=track, progress=progress)
            column = only(twin.expanded_columns().extras.get(key, NO_VALUES), positions_in(ranges))
            return key, ExtraValues.of(column), provenance.recorded(twin, key)

        # If a cell changes the tokens or adds another model's lens meanwhile, the model runs again.
        inputs = request, twin.tokens.columns().codes.tobytes(), list(provenance.by_maker(samples, KEY))
        key, values, maker = jobs.result("request", inputs, "Starting the model", compute)
        options: dict[Any, Any] = {} if key == KEY else {"name": key}
        call = self._call(request.every, options, index.stable_key(sample), [] if is_whole else ranges)
        ids, has_target = tracked_in(sample, key)
        call = replace(call, track=ids, track_target=has_target)
        description = f"Compute the lens of {sample.id if is_whole else subject.description}"
        record = SetMaker(key, provenance.recorded(sample, key), maker)
        heading = Edit(request.kind, key, description + f" as {key}" * bool(options), [call])
        is_outdated = maker is not None and maker.outdates(provenance.recorded(sample, key))
        written = [(0, len(twin.tokens))] if is_outdated else values.ranges
        return heading, [(sample, [WriteExtra(key, written, values), record])]

    def plan_prompt(self, request: requests.Prompt, index: SampleIndex, jobs: Jobs) -> EditPlan:
        if index.document is None:
            raise ValueError("a prompt adds a sample, so give the explorer a document and not a lone sample")
        name = next(name for number in count(1) if not index.with_id(name := f"prompt-{number}"))
        samples = list(index.samples)

        def generate(report: Report) -> tuple[Sample, dict[Any, Any]]:
            options: dict[str, Any] = {
                "max_new_tokens": request.tokens,
                "chat": request.chat,
                "sample_id": name,
            }
            with self.running(report, _COMPUTING) as model:
                from inif.analysis import from_prompt

                _check_tokens(samples, model)
                for option, usual in (("name", KEY), ("logprob_name", _LOGPROB)):
                    if (key := _free_name(samples, model, usual)) != usual:
                        options[option] = key
                progress = partial(report, "Generating" if request.tokens else _COMPUTING)
                progress(0, 0)
                layers = self._layers(request.every)
                return from_prompt(request.text, model, **options, **layers, progress=progress), options

        inputs = request, name, list(provenance.by_maker(samples, KEY))
        sample, options = jobs.result("request", inputs, "Starting the model", generate)
        call = self._call(request.every, options, None, [], request.text)
        heading = Edit(request.kind, name, f"Add {quoted(request.text)} as {name}", [call])
        return heading, [(sample, [InsertSample(len(samples))])]

    def _call(
        self,
        every: int,
        options: dict[Any, Any],
        sample: SampleKey | None,
        ranges: list[Range],
        prompt: str = "",
    ) -> ModelCall:
        layers = self._layers(every).get("layers")
        return ModelCall(
            self.loadable_name, options, layers and (0, layers.stop, every), sample, ranges, prompt
        )

    def _layers(self, every: int) -> dict[str, Any]:
        return {"layers": range(0, self._loaded.layer_count, every)} if self._loaded and every > 1 else {}

    @contextmanager
    def running(self, report: Report, task: str) -> Iterator["LoadedModel"]:
        """The loaded model, for one job at a time."""
        with self._running:
            if self._loaded is None:
                report(f"Loading {self.name}" if isinstance(self.given, str) else task, 0, 0)
                from inif.analysis import load_model

                self._loaded = load_model(self.given)
            report(task, 0, 0)
            yield self._loaded


def tracked_in(sample: Sample, key: str) -> tuple[list[int], bool]:
    """The ids that a lens tracks, and whether it tracks the sample's target. A new run keeps them."""
    ids: dict[int | None, None] = {}
    has_target = False
    for lens in lenses_in(sample.expanded_columns().extras.get(key, NO_VALUES)):
        candidates, is_target = lens.tracked.candidates, lens.tracked.is_target
        ids |= dict.fromkeys(lens.ids(candidates[~is_target]).tolist())
        has_target |= bool(is_target.any())
    return [it for it in ids if it is not None], has_target


def with_target(ids: list[int], has_target: bool) -> list[Any]:
    return [*[OwnTarget.TARGET] * has_target, *ids]


def end_of_prompt(sample: Sample) -> Range:
    """The token whose lens predicts the answer."""
    generated = sample.annotation_ranges("generated", expanded=True)
    end = generated[0][0] if generated else sample.position_map().expanded_length
    return end - 1, end


def _free_name(samples: list[Sample], model: "LoadedModel", usual: str) -> str:
    from inif.analysis.model.ownership import free_name

    return free_name(samples, model, usual)


def _check_tokens(samples: list[Sample], model: "LoadedModel") -> None:
    """A document has one tokenizer, so its first sample speaks for all."""
    sample = next((sample for sample in samples if len(sample.tokens)), None)
    if sample and (foreign := model.first_foreign(distinct(sample.expanded_columns(extras=False).codes))):
        raise ValueError(f"this document does not have the tokens of {model.name}: {foreign[1]}")
