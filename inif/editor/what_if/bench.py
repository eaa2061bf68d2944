"""Turns settings into an intervened model, and keeps what took long to compute. Only jobs use it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from inif import Hits, Sample
from inif.analysis import Ablate, Intervention, Patch, Steer, direction
from inif.analysis.chosen_tokens import labelled
from inif.editor.jobs import Report
from inif.editor.protocol.what_if import Direction, WhatIfSetting
from inif.editor.sample_index import SampleEntry, SampleIndex
from inif.editor.what_if.settings import checksum, given_settings
from inif.search.spans import Label

if TYPE_CHECKING:
    from inif.analysis.model.intervened import LoadedModel

T = TypeVar("T")

_KEPT = 24


def identity(sample: Sample, *tags: str | None) -> Hashable:
    """All that a model reads of a sample, and where these tags are."""
    codes = sample.expanded_columns(extras=False).codes
    names = [*(tag.name for tag in sample.annotations if tag.is_padding), *filter(None, tags)]
    return sample.id, codes.tobytes(), *(labelled(sample, Label(it), len(codes)).tobytes() for it in names)


class Results:
    """The most recently used results of one model. Each kind has its own room, which no slider can take."""

    def __init__(self) -> None:
        self._known: dict[str, dict[Hashable, Any]] = {}
        self._state: object = None

    def follow(self, model: "LoadedModel") -> None:
        """Forget everything if a cell has changed the model. What a hook does cannot be known."""
        state = object() if model.hooks() else model.probe_state().numpy().tobytes()
        if state != self._state:
            self._known, self._state = {}, state

    def get(self, kind: str, key: Hashable, compute: Callable[[], T]) -> T:
        known = self._known.setdefault(kind, {})
        value: T = known.pop(key) if key in known else compute()
        known[key] = value
        if len(known) > _KEPT:
            del known[next(iter(known))]
        return value


@dataclass(frozen=True)
class Scene:
    """What a job reads of the document, taken while the editor's lock was held."""

    sample: Sample
    clean: Sample | None
    samples: list[Sample]
    version: int
    """Changes with any sample's tokens."""
    tagged: dict[Direction, Hashable]
    """For each direction, where its tags are in the whole document."""
    store: Any

    @classmethod
    def of(
        cls,
        sample: Sample,
        clean: SampleEntry | None,
        settings: list[WhatIfSetting],
        index: SampleIndex,
        store: Any,
    ) -> "Scene":
        def places(name: str) -> Hashable:
            kinds = {("tag", name), ("structure", name), ("span", name)}
            holders = (it for it in index.entries if it.names.keys() & kinds)
            return hash(tuple(identity(it.sample, name) for it in holders))

        directions = {it.direction for it in settings if it.direction and it.direction.source != "given"}
        tagged: dict[Direction, Hashable] = {
            it: (places(it.name), it.against and places(it.against)) for it in directions
        }
        copies = sample.expanded(), clean.sample.expanded() if clean else None
        return cls(*copies, list(index.samples), index.versions["tokens"], tagged, store)


@dataclass(frozen=True)
class Bench:
    given: "LoadedModel"
    scene: Scene
    results: Results
    report: Report
    task: str

    @property
    def plain(self) -> "LoadedModel":
        return self.given.plain

    def tick(self, *_: int) -> None:
        """Lets Stop end the run."""
        self.report(self.task, 0, 0)

    def progress(self, task: str) -> Callable[[int, int], None]:
        return partial(self.report, task)

    def intervened(self, settings: list[WhatIfSetting]) -> "LoadedModel":
        return self.plain.with_effects(tuple(self._effect(setting) for setting in settings))

    def key(self, setting: WhatIfSetting) -> Hashable:
        """All that an intervention's values depend on. Where it acts may also depend on tags."""
        scene, along = self.scene, setting.direction
        is_of_all = setting.mean == "document" or (along and along.source != "given")
        return (
            setting.model_dump_json(),
            identity(scene.sample),
            scene.version if is_of_all else None,
            scene.tagged.get(along) if along else None,
            identity(scene.clean) if setting.action == "patch" and scene.clean else None,
        )

    def _effect(self, setting: WhatIfSetting) -> Any:
        def fit() -> Any:
            progress = self.progress("Averaging states") if setting.mean else self.tick
            return self.plain.with_interventions(self._intervention(setting), progress=progress).effects[0]

        if setting.action == "given" and setting.direction:
            effect = self.given.effects[setting.direction.index]
            if not isinstance(effect.intervention, Steer):
                return effect
        is_slow = setting.mean or setting.action == "patch"
        return self.results.get("effect", self.key(setting), fit) if is_slow else fit()

    def _intervention(self, setting: WhatIfSetting) -> Intervention:
        scene, sample, along = self.scene, self.scene.sample, setting.direction
        if checksum(sample, setting.ranges) != setting.checksum:
            raise ValueError("Python has changed the tokens that an intervention was made for; remove it")
        at = Hits.of_ranges(sample, setting.ranges) if setting.ranges else setting.tag
        place: dict[str, Any] = {"layer": setting.layer, "part": setting.part, "head": setting.head, "at": at}
        if setting.action == "patch":
            if scene.clean is None:
                raise ValueError("the clean sample of the patch is no longer in the document")
            return Patch(scene.clean, **place)
        if setting.action == "ablate":
            over = {None: None, "sample": sample, "document": scene.samples}[setting.mean]
            return Ablate(direction=along and self._vector(along, setting.layer), mean_over=over, **place)
        if along is None:
            raise ValueError("steering needs a direction")
        if setting.action == "given":
            return replace(self._given(along), scale=setting.scale)
        return Steer(self._vector(along, setting.layer), scale=setting.scale, **place)

    def _given(self, along: Direction) -> Steer:
        for setting, it in zip(
            given_settings(self.given.interventions), self.given.interventions, strict=True
        ):
            if setting.direction == along and isinstance(it, Steer):
                return it
        raise ValueError("an intervention uses a vector that this explorer's model was not given; remove it")

    def _vector(self, along: Direction, layer: int) -> Any:
        if along.source == "given":
            return self._given(along).vector
        scene = self.scene
        if along.source == "store" and scene.store is None:
            raise ValueError("an intervention takes its direction from a store; pass that as store=")
        source = {"store": scene.store} if along.source == "store" else {"model": self.plain}
        progress = self.progress(f"Finding the direction of {along.name}")
        return self.results.get(
            "direction",
            (along, layer, scene.version, scene.tagged[along]),
            lambda: direction(
                scene.samples, along.name, along.against, layer=layer, progress=progress, **source
            ),
        )
