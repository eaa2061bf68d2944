"""The native ops that need nothing but the model. Their columns are declared in native.yaml."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from inif.analysis.lenses.loading import load_lens
from inif.analysis.model.activations import Activations
from inif.analysis.model.language_model import LanguageModel
from inif.analysis.model.lens_options import (
    TARGET,
    LayerMaps,
    Layers,
    Track,
    layer_numbers,
    lens_name,
    tracked_list,
)
from inif.analysis.model.lens_reader import LensReader
from inif.analysis.model.lens_statistics import Statistics
from inif.analysis.ops.readout import Readout
from inif.analysis.store.lens import lens_cells, lens_schema
from inif.analysis.store.schema import ColCfg, OpSchema
from inif.base.ranges import Ints
from inif.io.formats import PathLike


def _with_layers(declared: ColCfg, layers: Sequence[int], **sizes: int) -> ColCfg:
    column = declared.sized(sizes | {"layer": len(layers)})
    return column.replaced(labels={"layer": layers}) if "layer" in column.axes else column


def _some_layers(layers: Layers, model: LanguageModel) -> list[int]:
    if not (numbers := layer_numbers(layers, model.layer_count)):
        raise ValueError("layers must name at least one")
    return numbers


def _precision(dtype: str) -> str:
    if dtype not in ("float32", "float16"):
        raise ValueError(f"dtype must be 'float32' or 'float16', not {dtype!r}")
    return dtype


class Logprobs(Readout):
    shift = 1

    def __init__(self, model: LanguageModel) -> None:
        self._statistics = Statistics(model)

    def read(self, activations: Activations, targets: torch.Tensor) -> Sequence[Any]:
        return list(self._statistics.logprobs(activations, targets))

    def values(self, results: list[Any], positions: Ints, length: int) -> dict[str, Any]:
        return {"logprob": np.array([np.nan] * (len(positions) - len(results)) + results, np.float32)}


class LogitLens(Readout):
    def __init__(
        self,
        model: LanguageModel,
        *,
        top_k: int = 5,
        layers: Layers = None,
        name: str | None = None,
        lens: LayerMaps | PathLike | None = None,
        track: Track = None,
    ) -> None:
        maps = _loaded(lens)
        self._name = lens_name(name, maps)
        self._reader = LensReader(model, top_k, layers, maps, track)
        self.outputs = self._reader.outputs
        self.fingerprint = "" if maps is None else maps.digest

    @classmethod
    def columns(cls, declared: OpSchema, options: Mapping[str, Any]) -> OpSchema:
        track, name = options.get("track"), lens_name(options.get("name"), _loaded(options.get("lens")))
        if isinstance(track, Iterator):
            raise ValueError("track must be a list, which can be read more than once")
        return lens_schema(declared, name, is_tracking=bool(tracked_list(track)))

    @classmethod
    def follows_answers(cls, options: Mapping[str, Any]) -> bool:
        return TARGET in tracked_list(options.get("track"))

    def column(self, declared: ColCfg) -> ColCfg:
        reader = self._reader
        return _with_layers(
            declared, reader.layers, rank=reader.top_k, tracked=len(reader.words) + reader.follows_answers
        )

    def read(self, activations: Activations, targets: torch.Tensor) -> Iterable[Any]:
        return self._reader.read(activations, targets)

    def values(self, results: list[Any], positions: Ints, length: int) -> dict[str, Any]:
        return lens_cells(results, self._name)


def _loaded(lens: LayerMaps | PathLike | None) -> LayerMaps | None:
    return load_lens(lens) if isinstance(lens, str | os.PathLike) else lens


class HiddenStates(Readout):
    def __init__(self, model: LanguageModel, *, layers: Layers = None, dtype: str = "float32") -> None:
        self.outputs = _some_layers(layers, model)
        self._width = model.width
        self._dtype = _precision(dtype)

    def column(self, declared: ColCfg) -> ColCfg:
        return _with_layers(declared, self.outputs, width=self._width).replaced(datasets_dtype=self._dtype)

    def read(self, activations: Activations, targets: torch.Tensor) -> Sequence[Any]:
        # They are narrowed only as the row is checked, which refuses those too large for float16.
        states = torch.stack([activations.outputs[layer] for layer in self.outputs], dim=1)
        return list(states.float().cpu().numpy())

    def values(self, results: list[Any], positions: Ints, length: int) -> dict[str, Any]:
        return {"hidden_states": np.stack(results)}


class Attention(Readout):
    def __init__(self, model: LanguageModel, *, layers: Layers = None, dtype: str = "float32") -> None:
        heads = model.attention_heads
        self.attention = list(heads) if layers is None else _some_layers(layers, model)
        if not heads.keys() >= set(self.attention):
            raise ValueError(f"{model.name} has attention weights only in the layers {list(heads)}")
        self._heads, *others = {heads[layer] for layer in self.attention}
        if others:
            raise ValueError(f"choose layers that have equally many heads; by layer, there are {heads}")
        self._dtype = _precision(dtype)

    def column(self, declared: ColCfg) -> ColCfg:
        return _with_layers(declared, self.attention, head=self._heads).replaced(datasets_dtype=self._dtype)

    def read(self, activations: Activations, targets: torch.Tensor) -> Sequence[Any]:
        weights = torch.stack([activations.attention[layer] for layer in self.attention], dim=1)
        return list(weights.to(getattr(torch, self._dtype)).cpu().numpy())

    def values(self, results: list[Any], positions: Ints, length: int) -> dict[str, Any]:
        weights = np.zeros((len(self.attention), self._heads, len(positions), length), self._dtype)
        for index, (position, own) in enumerate(zip(positions.tolist(), results, strict=True)):
            weights[:, :, index, : position + 1] = own[..., : position + 1]
        return {"attention": weights}
