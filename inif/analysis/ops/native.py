"""The native ops that need nothing but the model. Their columns are declared in native.yaml."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from inif.analysis.model.activations import Activations
from inif.analysis.model.language_model import LanguageModel
from inif.analysis.model.lens_statistics import Statistics
from inif.analysis.model.lens_writing import packed_lenses
from inif.analysis.model.runs import layer_numbers, lens_layers
from inif.analysis.ops.readout import Readout
from inif.analysis.store.lens import lens_cells, lens_schema
from inif.analysis.store.schema import ColCfg, OpSchema
from inif.base.ranges import Ints
from inif.lens.lens import KEY
from inif.tokens.columns import check_key

Layers = Iterable[int] | int | None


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
        self, model: LanguageModel, *, top_k: int = 5, layers: Layers = None, name: str = KEY
    ) -> None:
        self.model = model
        self._layers = lens_layers(model, layers, top_k)
        self._top_k, self._name = top_k, name
        self._statistics = Statistics(model)
        self.outputs = self._layers[:-1]

    @classmethod
    def columns(cls, declared: OpSchema, options: Mapping[str, Any]) -> OpSchema:
        return lens_schema(declared, check_key(options.get("name", KEY)), is_tracking=False)

    def column(self, declared: ColCfg) -> ColCfg:
        return _with_layers(declared, self._layers, rank=int(self._top_k))

    def read(self, activations: Activations, targets: torch.Tensor) -> Sequence[Any]:
        arrays = self._statistics.lens(activations, self.outputs, targets, self._top_k)
        return packed_lenses(arrays, self._layers, (targets >= 0).tolist(), self.model.label)

    def values(self, results: list[Any], positions: Ints, length: int) -> dict[str, Any]:
        return lens_cells(results, self._name)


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
