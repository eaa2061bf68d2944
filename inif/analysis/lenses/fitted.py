"""A lens that was fitted to a model: one linear map for each layer."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from inif.analysis.lenses.files import write_lens
from inif.analysis.lenses.maps import LensKind, LensMaps
from inif.base.completion import Tidy, internal, offered

if TYPE_CHECKING:
    import torch

    from inif.analysis.model.language_model import LanguageModel


class FittedLens(metaclass=Tidy):
    """A tuned lens, `h + W h + b`, or a Jacobian lens, `J h`, for a layer's output h.

    It comes from `load_lens` or `fit_lens`, and serves as `lens=` in `add_logit_lens`.
    """

    def __init__(self, maps: LensMaps, transfer: bool = False) -> None:
        self._maps = maps
        self._transfer = transfer
        self._placed: dict[torch.device, LensMaps] = {}

    @property
    def kind(self) -> LensKind:
        """`"tuned"` or `"jacobian"`."""
        return self._maps.kind

    @property
    def layers(self) -> list[int]:
        """The layers that it has a map for, in ascending order. Layer i is the output of block i."""
        return sorted(layer for layer in self._maps.matrices if layer >= 0)

    @property
    def width(self) -> int:
        """The width of the states that it maps."""
        return self._maps.width

    def matrix(self, layer: int) -> "torch.Tensor":
        """One layer's matrix.

        Args:
            layer: One of `layers`.

        Returns:
            A float32 copy of `W` or `J`, as [width, width].
        """
        if layer not in self.layers:
            raise ValueError(f"this lens has the layers {self.layers}, not {layer}")
        return self._maps.matrices[layer].float().clone()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it in the form in which such lenses are published, which `load_lens` reads.

        Args:
            path: A folder for a tuned lens, and a `.pt` file for a Jacobian lens.
        """
        write_lens(self._maps, Path(path).expanduser())

    def __repr__(self) -> str:
        model = f" of {self._maps.model}" if self._maps.model else ""
        return f"<{self.kind} lens{model}: width {self.width}, layers {self.layers}>"

    def __dir__(self) -> list[str]:
        return offered(super().__dir__(), type(self))

    @property
    @internal
    def digest(self) -> str:
        """Tells it from other lenses, and is the same after saving and loading."""
        return self._maps.digest

    @internal
    def check(self, model: "LanguageModel") -> None:
        """Refuse a model that the lens was not made for."""
        if reason := self._maps.other_shape(model):
            raise ValueError(f"this {self.kind} lens is for another model: {reason}")
        if not self._transfer and (reason := self._maps.other_weights(model)):
            raise ValueError(
                f"this {self.kind} lens is for another model: {reason}; to use it all the same, as for a "
                "fine-tuned or renamed copy, get it with load_lens(..., transfer=True)"
            )

    @internal
    def mapped(self, states: "torch.Tensor", layers: Sequence[int]) -> "torch.Tensor":
        """Outputs of these layers, as [position, layer, width], after their maps and in float32."""
        import torch

        if states.device not in self._placed:
            self._placed[states.device] = self._maps.placed(states.device)
        maps = self._placed[states.device]
        return torch.stack([maps.apply(states[:, at].float(), layer) for at, layer in enumerate(layers)], 1)
