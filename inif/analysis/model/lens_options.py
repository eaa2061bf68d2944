"""What a lens may be asked for, as far as that can be checked without torch."""

from collections.abc import Iterable, Sequence
from operator import index
from typing import TYPE_CHECKING, Literal, Protocol, runtime_checkable

from inif.analysis.model.ownership import check_name
from inif.lens.lens import KEY
from inif.lens.measures import OwnTarget, Wanted

if TYPE_CHECKING:
    import torch

    from inif.analysis.model.language_model import LanguageModel

TARGET = OwnTarget.TARGET
"""Stands in a list of tracked tokens for the first token of each sample's own target."""
Track = Iterable[Wanted] | OwnTarget | Literal["target"] | None
Layers = Iterable[int] | int | None

_USUAL_NAMES = ("tuned_lens", "jacobian_lens")


@runtime_checkable
class LayerMaps(Protocol):
    """What a run needs of a `FittedLens`, whose fitting builds on the runs."""

    @property
    def kind(self) -> str: ...
    @property
    def layers(self) -> list[int]: ...
    @property
    def digest(self) -> str: ...
    def check(self, model: "LanguageModel") -> None: ...
    def mapped(self, states: "torch.Tensor", layers: Sequence[int]) -> "torch.Tensor": ...


def lens_name(name: str | None, lens: object) -> str:
    """The extra to write. No lens may take the usual name of another kind."""
    if lens is not None and not isinstance(lens, LayerMaps):
        raise ValueError(f"lens must be what load_lens or fit_lens returned, not a {type(lens).__name__}")
    usual = KEY if lens is None else f"{lens.kind}_lens"
    name = usual if name is None else name
    check_name(name, usual, _USUAL_NAMES)
    return name


def tracked_list(track: Track) -> list[Wanted]:
    """What is to be tracked. A bare text other than "target" may be a slip for that, so it is refused."""
    if isinstance(track, str | OwnTarget) and track in (TARGET, TARGET.value):
        return [TARGET]
    if isinstance(track, str) or not isinstance(track, Iterable | None):
        raise ValueError(f"track must be 'target' or a list of tokens, such as [{track!r}]")
    return [] if track is None else list(track)


def lens_layers(layers: Layers, count: int, lens: LayerMaps | None) -> list[int]:
    """The layers of a lens. They always end with the last, which needs no map."""
    asked = {*layer_numbers(layers, count), count - 1}
    lacking = set() if lens is None else asked - {*lens.layers, count - 1}
    if lens is not None and lacking and layers is not None:
        raise ValueError(f"this {lens.kind} lens has the layers {lens.layers}, not {min(lacking)}")
    return sorted(asked - lacking)


def layer_numbers(layers: Layers, count: int) -> list[int]:
    """In ascending order, with negative ones counted from the end. None stands for all."""
    layers = range(count) if layers is None else layers if isinstance(layers, Iterable) else [layers]
    asked = list(map(index, layers))
    for layer in asked:
        if not -count <= layer < count:
            raise ValueError(f"the model has layers 0 to {count - 1}, not {layer}")
    return sorted({layer % count for layer in asked})
