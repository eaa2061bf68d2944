"""The numbers of a fitted lens, and what is known of the model that they were fitted to."""

import hashlib
import math
import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import torch

    from inif.analysis.model.language_model import LanguageModel

LensKind = Literal["tuned", "jacobian"]
EMBEDDING = -1
"""Stands among layers for the input of the first block, which a tuned lens has a map for too."""

_PROBE_VALUES = 256
# Half precision and 8-bit weights move the probe by a few hundredths.
_PROBE_TOLERANCE = 0.1


@dataclass(frozen=True, eq=False)
class LensMaps:
    kind: LensKind
    width: int
    matrices: "dict[int, torch.Tensor]"
    biases: "dict[int, torch.Tensor]" = field(default_factory=dict)
    prompts: int = 0
    model: str = ""
    layer_count: int = 0
    """Of the model, or 0 if that is not known."""
    probe: tuple[float, ...] = ()
    """Part of the model's final state for a fixed text, which tells checkpoints apart in any precision."""
    fit: str = ""
    """A digest of the model, the tokens and the settings, if we fitted it."""

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(self.kind.encode())
        for by_layer in (self.matrices, self.biases):
            for layer in sorted(by_layer):
                digest.update(f"layer {layer}".encode())
                digest.update(by_layer[layer].float().contiguous().numpy().data)
        return digest.hexdigest()[:16]

    def apply(self, states: "torch.Tensor", layer: int) -> "torch.Tensor":
        product = states @ self.matrices[layer].T
        if layer in self.biases:
            product = product + self.biases[layer]
        return states + product if self.kind == "tuned" else product

    def placed(self, device: "torch.device") -> "LensMaps":
        """In float32 on a device."""
        matrices, biases = (
            {layer: values.to(device).float() for layer, values in by_layer.items()}
            for by_layer in (self.matrices, self.biases)
        )
        return replace(self, matrices=matrices, biases=biases)

    def other_shape(self, model: "LanguageModel") -> str | None:
        """How the model's shape differs from the one that the lens is for."""
        if self.width != model.width:
            return f"it maps states of width {self.width}, and those of {model.name} have {model.width}"
        if self.layer_count not in (0, model.layer_count):
            return f"it is for {self.layer_count} layers, and {model.name} has {model.layer_count}"
        if (last := max(self.matrices)) >= model.layer_count:
            return f"it has a layer {last}, and those of {model.name} end at {model.layer_count - 1}"
        return None

    def other_weights(self, model: "LanguageModel") -> str | None:
        """What shows that the lens is for another model of the same shape."""
        if self.probe:
            theirs = probe_of(model)
            limit = _PROBE_TOLERANCE * math.hypot(*self.probe)
            if len(theirs) != len(self.probe) or math.dist(self.probe, theirs) > limit:
                return f"it was fitted to {self.model or 'a model'}, whose weights {model.name} does not have"
        elif self.model and (name := model.model.name_or_path) and _parts(self.model)[-1] not in _parts(name):
            return f"it was fitted to {self.model}, not to {model.name}"
        return None


def probe_of(model: "LanguageModel") -> tuple[float, ...]:
    return tuple(model.probe_state()[:_PROBE_VALUES].nan_to_num().tolist())


def _parts(name: str) -> list[str]:
    """A model keeps its last name when its owner changes, and in the folders of the Hub's cache."""
    return re.split(r"[/\\]|--", name.lower().rstrip("/\\"))
