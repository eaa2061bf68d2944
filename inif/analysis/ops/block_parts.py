"""The native ops for what goes into the stream: the embeddings, and each block's attention and MLP."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from inif.analysis.model.activations import Activations
from inif.analysis.model.language_model import LanguageModel
from inif.analysis.model.lens_options import Layers
from inif.analysis.model.sites import Site, SiteKind
from inif.analysis.ops.native import HiddenStates
from inif.analysis.store.schema import ColCfg
from inif.base.ranges import Ints


class Embeddings(HiddenStates):
    def __init__(self, model: LanguageModel, *, dtype: str = "float32") -> None:
        super().__init__(model, layers=0, dtype=dtype)
        self.outputs, self.taps = (), [model.anatomy.tap(Site("input", 0))]

    def column(self, declared: ColCfg) -> ColCfg:
        return declared.sized({"width": self._width}).replaced(datasets_dtype=self._dtype)

    def read(self, activations: Activations, targets: torch.Tensor) -> Sequence[Any]:
        return list(activations.taps[self.taps[0]].float().cpu().numpy())

    def values(self, results: list[Any], positions: Ints, length: int) -> dict[str, Any]:
        return {"embeddings": np.stack(results)}


class _BranchOutputs(HiddenStates):
    kind: SiteKind

    def __init__(self, model: LanguageModel, *, layers: Layers = None, dtype: str = "float32") -> None:
        anatomy = model.anatomy
        having = [layer for layer, layout in enumerate(anatomy.layouts) if self.kind in layout.branches]
        super().__init__(model, layers=(having or None) if layers is None else layers, dtype=dtype)
        self._layers, self.outputs, self._scale = tuple(self.outputs), (), anatomy.branch_scale
        self.taps = [anatomy.tap(Site(self.kind, layer)) for layer in self._layers]

    def column(self, declared: ColCfg) -> ColCfg:
        column = declared.sized({"layer": len(self._layers), "width": self._width})
        return column.replaced(labels={"layer": self._layers}, datasets_dtype=self._dtype)

    def read(self, activations: Activations, targets: torch.Tensor) -> Sequence[Any]:
        states = torch.stack([activations.taps[tap] for tap in self.taps], dim=1)
        return list((states.float() * self._scale).cpu().numpy())

    def values(self, results: list[Any], positions: Ints, length: int) -> dict[str, Any]:
        return {f"{self.kind}_outputs": np.stack(results)}


class AttentionOutputs(_BranchOutputs):
    kind = "attention"


class MlpOutputs(_BranchOutputs):
    kind = "mlp"
