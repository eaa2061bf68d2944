"""The model that users hold, and the fitting of interventions to it."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import torch

from inif.analysis.model.activations import Activations, Needs
from inif.analysis.model.forward import Forward, ForwardJob
from inif.analysis.model.interventions.effects import Effect, site_of
from inif.analysis.model.interventions.kinds import Ablate, Intervention, Patch, Steer
from inif.analysis.model.interventions.places import Excerpt
from inif.analysis.model.language_model import LanguageModel
from inif.analysis.model.sample_jobs import check_readable
from inif.base.errors import naming
from inif.base.progress import Progress, advancing


class LoadedModel(LanguageModel):
    """What `load_model` returns."""

    def with_interventions(self, *interventions: Intervention, progress: Progress | None = None) -> Self:
        """Make a model whose states are changed in every pass. It shares this one's weights.

        They act in the order of the model's parts, and at one part in the order given, after any that this
        model has. The states that a mean or a patch needs are computed here, once.

        Args:
            *interventions: Each a `Steer`, an `Ablate` or a `Patch`.
            progress: Called with `(done, total)` tokens while a mean is computed. It may raise to stop.

        Returns:
            What serves as `model=` anywhere. It has `interventions`, and as `plain` the model without them.

        Raises:
            ValueError: The model lacks a layer, a part or a head, or a vector has another width.
        """
        for given in interventions:
            if not isinstance(given, Intervention) or type(given) is Intervention:
                advice = "; pass a list as *interventions" * isinstance(given, list | tuple)
                raise ValueError(
                    f"expected a Steer, an Ablate or a Patch, not a {type(given).__name__}{advice}"
                )
        placed = [_placed(given, self) for given in interventions]
        sources = dict.fromkeys(filter(None, map(_source_of, placed)))
        states: dict[Intervention, Any] = {}
        for source in sources:
            readers = [it for it in dict.fromkeys(placed) if _source_of(it) == source]
            states |= _states(readers, source, self.plain, progress)
        return self.with_effects((*self.effects, *(_effect(it, states.get(it), self) for it in placed)))

    def __repr__(self) -> str:
        changes = "".join(f"\n  {intervention!r}" for intervention in self.interventions)
        return f"<{self.name}: {self.layer_count} layers of width {self.width}{changes}>"


def _placed(given: Intervention, model: LanguageModel) -> Intervention:
    """Checked against the model, and with its layer counted from the start."""
    with naming(given.title):
        placed = (
            replace(given, layer=given.layer + model.layer_count)
            if -model.layer_count <= given.layer < 0
            else given
        )
        model.anatomy.locate(site_of(placed))
        if placed.head is not None and not 0 <= placed.head < (
            count := model.anatomy.head_counts[placed.layer]
        ):
            raise ValueError(f"that layer of {model.name} has heads 0 to {count - 1}, not {placed.head}")
        vector, width = _vector_of(placed), _width(placed, model)
        if vector is not None and len(vector) != width:
            what = "states" if placed.head is None else "heads"
            raise ValueError(f"it has {len(vector):,} numbers, and the {what} of {model.name} have {width:,}")
    return placed


def _vector_of(intervention: Intervention) -> tuple[float, ...] | None:
    return getattr(intervention, "vector", None) or getattr(intervention, "direction", None)


def _source_of(intervention: Intervention) -> tuple[Excerpt, ...] | None:
    return getattr(intervention, "source", None) or getattr(intervention, "mean_over", None)


def _width(intervention: Intervention, model: LanguageModel) -> int:
    if intervention.head is None:
        return model.width
    projection: Any = model.anatomy.locate(site_of(intervention))[0]
    # GPT-2 has a linear layer of its own, whose input width is `nx`.
    joined: int = getattr(projection, "in_features", None) or projection.nx
    return joined // model.anatomy.head_counts[intervention.layer]


def _states(
    readers: list[Intervention], source: tuple[Excerpt, ...], model: LanguageModel, progress: Progress | None
) -> dict[Intervention, Any]:
    """One pass gives each patch the source's states, and each ablation their mean, as [value, width]."""
    with naming(readers[0].title):
        chosen = [excerpt.chosen() for excerpt in source]
        check_readable(chosen, model)
    taps = {it: model.anatomy.tap(site_of(it)) for it in readers}

    def read(activations: Activations, _targets: torch.Tensor) -> Any:
        parts = [_own(it, activations.taps[tap], model).float().cpu().numpy() for it, tap in taps.items()]
        return list(zip(*parts, strict=True))

    jobs = [ForwardJob(np.array(it.ids), mask) for it, (_, mask) in zip(source, chosen, strict=True)]
    total = sum(excerpt.count for excerpt in source)
    found: dict[Intervention, Any] = dict.fromkeys(readers, 0)
    with advancing(total, "states", progress) as advance, model.inferring():
        for job in Forward(model, Needs(taps=sorted(set(taps.values()))), read, advance).run(jobs):
            for reader, rows in zip(readers, zip(*job.results, strict=True), strict=True):
                own = np.stack(rows)
                found[reader] += (
                    own if isinstance(reader, Patch) else own.sum(0, np.float64, keepdims=True) / total
                )
            job.results.clear()
    return found


def _own(intervention: Intervention, states: torch.Tensor, model: LanguageModel) -> torch.Tensor:
    if intervention.head is None:
        return states
    return states.reshape(len(states), model.anatomy.head_counts[intervention.layer], -1)[
        :, intervention.head
    ]


def _effect(intervention: Intervention, values: Any, model: LanguageModel) -> Effect:
    direction = None
    if isinstance(intervention, Steer):
        values = np.array([intervention.vector]) * intervention.scale
    elif values is None:
        values = np.zeros((1, _width(intervention, model)))
    if isinstance(intervention, Ablate) and intervention.direction:
        direction = np.array(intervention.direction) / np.abs(intervention.direction).max()
        direction /= np.linalg.norm(direction)
    if not (
        np.abs(values) <= min(torch.finfo(model.anatomy.dtype).max, torch.finfo(torch.float32).max)
    ).all():
        raise ValueError(f"{intervention.title}: its values do not fit in {model.anatomy.dtype}")
    return Effect(intervention, values.astype(np.float32), direction)
