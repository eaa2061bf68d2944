"""The what-if controls of one view: what they show, and their way to the model.

`inif.analysis` is imported late, as it would add a tenth of a second to every first explorer.
"""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, TypeVar

from inif import Sample
from inif.editor.editor import Editor
from inif.editor.edits.model_runs import ModelRunner
from inif.editor.jobs import Jobs, Report
from inif.editor.protocol.what_if import WhatIfSetting
from inif.editor.sample_index import SampleEntry
from inif.editor.what_if.settings import given_settings, pair_of, settings_of
from inif.editor.what_if.wording import label_of, where_of
from inif.view.spelling import Spelling
from inif.view.wire import Payload

if TYPE_CHECKING:
    from inif.analysis.model.intervened import LoadedModel
    from inif.editor.what_if.bench import Bench, Results

T = TypeVar("T")

_RUNNING = "Running the model"


class Experiments:
    def __init__(
        self, editor: Editor, jobs: Jobs, spelling: Spelling, model: ModelRunner, store: Any
    ) -> None:
        self.editor, self.index, self.spelling, self.model, self.store = (
            editor,
            editor.index,
            spelling,
            model,
            store,
        )
        self._jobs = jobs
        self.interventions = tuple(getattr(model.given, "interventions", ()))
        self.given = given_settings(self.interventions)
        self._results: Results | None = None

    def settings(self, sample: Sample) -> list[WhatIfSetting]:
        return settings_of(sample, self.given)

    def active(self, sample: Sample) -> list[WhatIfSetting]:
        return [setting for setting in self.settings(sample) if setting.on]

    def clean_for(self, sample: Sample) -> SampleEntry | None:
        pair = pair_of(sample)
        return next(iter(self.index.with_id(pair.sample)), None) if pair else None

    def describe(self, setting: WhatIfSetting, sample: Sample) -> tuple[str, str]:
        """What it does, and where."""
        return label_of(setting, self.interventions), where_of(
            setting, sample, self.interventions, self.spelling
        )

    def is_scalable(self, setting: WhatIfSetting) -> bool:
        if setting.action == "given" and setting.direction:
            return hasattr(self.interventions[setting.direction.index], "scale")
        return setting.action == "steer"

    def payload(self, sample: Sample) -> Payload:
        return {
            "interventions": [self._listed(setting, sample) for setting in self.settings(sample)],
            "pair": self._pair(sample),
            "storedStates": self._has_states(),
        }

    def with_model(self, request: Hashable, work: Callable[["LoadedModel", Report], T]) -> T:
        """A job for the request in hand, which starts again if the document changes meanwhile."""

        def run(report: Report) -> T:
            with self.model.running(report, _RUNNING) as model, self.editor.log.reading():
                return work(model, report)

        return self._jobs.result("request", (request, self.editor.revision), _RUNNING, run)

    def on_bench(
        self,
        request: Any,
        sample: Sample,
        settings: list[WhatIfSetting],
        work: Callable[["Bench"], T],
        clean: SampleEntry | None = None,
    ) -> T:
        """Such a job on copies of the sample and its clean one, for which these settings can be fitted."""
        from inif.editor.what_if.bench import Bench, Results, Scene

        with self.editor.log.reading():
            scene = Scene.of(sample, clean or self.clean_for(sample), settings, self.index, self.store)
        results = self._results = self._results or Results()

        def run(model: "LoadedModel", report: Report) -> T:
            # The check costs a pass, which a slider in motion is spared.
            if not getattr(request, "draft", None):
                results.follow(model)
            return work(Bench(model, scene, results, report, _RUNNING))

        return self.with_model(request, run)

    def _listed(self, setting: WhatIfSetting, sample: Sample) -> Payload:
        (label, where), scalable = self.describe(setting, sample), self.is_scalable(setting)
        return {"setting": setting.model_dump(), "label": label, "where": where, "scalable": scalable}

    def _pair(self, sample: Sample) -> Payload | None:
        if (pair := pair_of(sample)) is None:
            return None
        clean, version = self.clean_for(sample), self.index.versions["tokens"]
        return {
            "clean": clean.key if clean else None,
            "answer": pair.answer,
            "against": pair.against,
            "version": version + (clean.version if clean else 0),
        }

    def _has_states(self) -> bool:
        if self.store is None:
            return False
        from inif.analysis.labels.state_readers import has_states

        return has_states(self.store)
