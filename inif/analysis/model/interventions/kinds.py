"""The interventions as plain data. Nothing here needs torch or a model."""

import json
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, fields
from functools import partial
from operator import index
from typing import Any, Literal

import msgspec
import numpy as np

from inif.analysis.model.interventions.places import excerpts_of, places_of, short_digest
from inif.base.completion import Tidy, internal, offered
from inif.base.errors import naming
from inif.samples.sample import Sample

Part = Literal["output", "attention", "mlp"]
_PARTS = ("output", "attention", "mlp")


@dataclass(frozen=True, kw_only=True, repr=False)
class Intervention(metaclass=Tidy):
    """What `Steer`, `Ablate` and `Patch` have in common: a place in the model, and the tokens to act at.

    Args:
        layer: The block, counted from 0. A negative one counts from the end.
        part: The block's `"output"`, or what its `"attention"` or its `"mlp"` adds to that.
        head: In place of a part, one attention head, as it enters the output projection.
        at: A tag, a span name, a `where` expression, hits or a selection. By default, every token.
    """

    layer: int
    part: Part = "output"
    head: int | None = None
    at: Any = None

    def __post_init__(self) -> None:
        self._settle("layer", _whole_number)
        if self.part not in _PARTS:
            raise ValueError(f"part must be 'output', 'attention' or 'mlp', not {self.part!r}")
        if self.head is not None:
            self._settle("head", _whole_number)
            if self.part == "mlp":
                raise ValueError("an MLP has no heads, so give either part='mlp' or head=")
            self._settle("part", lambda _: "attention")
        if not isinstance(self.at, str | None):
            self._settle("at", places_of)

    def _settle(self, name: str, convert: Callable[[Any], Any]) -> None:
        """Replace an argument by a checked form that nothing can change afterwards."""
        with naming(f"{name} of {type(self).__name__}"):
            object.__setattr__(self, name, convert(getattr(self, name)))

    @property
    @internal
    def title(self) -> str:
        """A few words that name it in an error."""
        return f"{type(self).__name__} at layer {self.layer}"

    @property
    @internal
    def is_uniform(self) -> bool:
        """Whether it does the same at each token."""
        return True

    def _given(self) -> dict[str, Any]:
        own = sorted(fields(self), key=lambda field: bool(field.kw_only))
        return {it.name: getattr(self, it.name) for it in own if getattr(self, it.name) != it.default}

    def to_dict(self) -> dict[str, Any]:
        """Give all of it as JSON values.

        Returns:
            A dict that `Intervention.from_dict` turns back into an equal intervention.
        """
        return {"type": type(self).__name__, **json.loads(msgspec.json.encode(self._given()))}

    @staticmethod
    def from_dict(data: dict[str, Any]) -> "Intervention":
        """Make an intervention from what `to_dict` gave.

        Args:
            data: The dict, as it is or after a trip through JSON.

        Returns:
            A `Steer`, an `Ablate` or a `Patch`.

        Raises:
            ValueError: The dict describes no intervention.

        Example:
            >>> from inif.analysis import Ablate, Intervention
            >>> Intervention.from_dict(Ablate(layer=2, part="mlp", at="user").to_dict())
            Ablate(layer=2, part='mlp', at='user')
        """
        kinds: dict[str, Any] = {kind.__name__: kind for kind in (Steer, Ablate, Patch)}
        if not isinstance(data, dict) or str(data.get("type")) not in kinds:
            raise ValueError(f"an intervention is a dict whose 'type' is one of {', '.join(kinds)}")
        try:
            made: Intervention = kinds[data["type"]](**{key: it for key, it in data.items() if key != "type"})
        except TypeError as error:
            raise ValueError(f"the dict describes no {data['type']}: {error}") from None
        return made

    def __dir__(self) -> list[str]:
        return offered(super().__dir__(), type(self))

    def __repr__(self) -> str:
        """Long values show as digests, so this is short and still tells two interventions apart."""
        shown = (f"{name}={_brief(value)}" for name, value in self._given().items())
        return f"{type(self).__name__}({', '.join(shown)})"


@dataclass(frozen=True, repr=False)
class Steer(Intervention):
    """Add a vector to a model's states.

    Args:
        vector: As many numbers as the states are wide, such as what `AnalysisStore.direction` gives.
        layer: The block, counted from 0. A negative one counts from the end.
        part: The block's `"output"`, or what its `"attention"` or its `"mlp"` adds to that.
        head: In place of a part, one attention head, as it enters the output projection.
        at: A tag, a span name, a `where` expression, hits or a selection. By default, every token.
        scale: What the vector is multiplied by. It is not normalised first.

    Raises:
        ValueError: The vector or the scale is not finite, or the hits are empty.

    Example:
        >>> from inif.analysis import Steer, load_model
        >>> steer = Steer([0.1] * 768, layer=3, scale=4, at="generated")
        >>> load_model("distilbert/distilgpt2").with_interventions(steer).interventions[0].scale
        4.0
    """

    vector: Any
    _: KW_ONLY
    scale: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._settle("vector", _vector)
        self._settle("scale", _finite)


@dataclass(frozen=True, kw_only=True, repr=False)
class Ablate(Intervention):
    """Set a model's states, or one direction of them, to zero or to their mean.

    Args:
        layer: The block, counted from 0. A negative one counts from the end.
        part: The block's `"output"`, or what its `"attention"` or its `"mlp"` adds to that.
        head: In place of a part, one attention head, as it enters the output projection.
        at: A tag, a span name, a `where` expression, hits or a selection. By default, every token.
        direction: A vector of any length but zero. Only the component along it is replaced.
        mean_over: A document, samples or hits. The mean over their tokens, in the model without any
            intervention, takes the place of zero. It is the same whatever the model then reads.

    Raises:
        ValueError: The direction is zero or not finite, or the hits are empty.

    Example:
        >>> from inif.analysis import Ablate, from_prompt, load_model
        >>> ablated = load_model("distilbert/distilgpt2").with_interventions(Ablate(layer=0, part="mlp"))
        >>> from_prompt("The United States of", ablated, max_new_tokens=1).tokens[-1].token == " America"
        False
    """

    direction: Any = None
    mean_over: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.direction is not None:
            self._settle("direction", _vector)
            if not any(self.direction):
                raise ValueError("direction of Ablate: it is all zeros, which points nowhere")
        if self.mean_over is not None:
            self._settle("mean_over", excerpts_of)


@dataclass(frozen=True, repr=False)
class Patch(Intervention):
    """Put in the states that the model, without any intervention, has for another sample.

    Args:
        source: A sample of the same length, whose states go to the same positions. Or hits, whose tokens'
            states go to the tokens of `at` in order. The state of a single token goes to all of them.
        layer: The block, counted from 0. A negative one counts from the end.
        part: The block's `"output"`, or what its `"attention"` or its `"mlp"` adds to that.
        head: In place of a part, one attention head, as it enters the output projection.
        at: A tag, a span name, a `where` expression, hits or a selection. By default, every token.

    Raises:
        ValueError: The source is not one sample or hits in one sample.

    Example:
        >>> from inif.analysis import Patch, from_prompt, load_model
        >>> model = load_model("distilbert/distilgpt2")
        >>> patched = model.with_interventions(Patch(from_prompt("The United States of", model), layer=4))
        >>> from_prompt("A big box of", patched, max_new_tokens=1).tokens[-1].token
        ' America'
    """

    source: Any

    def __post_init__(self) -> None:
        super().__post_init__()
        self._settle("source", partial(excerpts_of, keeps_positions=isinstance(self.source, Sample)))
        if len(self.source) > 1:
            raise ValueError("source of Patch: expected one sample, or hits in one sample")

    @property
    @internal
    def is_uniform(self) -> bool:
        """Whether it does the same at each token."""
        return bool(self.source[0].count == 1 and not self.source[0].keeps_positions)


def interventions_of(model: Any) -> tuple[Intervention, ...]:
    """Those of whatever was given as `model=`, without loading it."""
    return model.interventions if hasattr(type(model), "with_interventions") else ()


def _whole_number(value: Any) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise ValueError(
            f"expected one whole number, not {value!r}; for several, make an intervention for each"
        )
    return index(value)


def _finite(value: Any) -> float:
    if not hasattr(value, "__float__") or np.ndim(value) or not np.isfinite(float(value)):
        raise ValueError(f"expected a finite number, not {value!r}")
    return float(value)


def _vector(value: Any) -> tuple[float, ...]:
    array = np.asarray(value.tolist() if hasattr(value, "tolist") else value)
    if array.dtype.kind not in "iuf" or array.ndim != 1 or not len(array):
        found = f"the shape {list(array.shape)}" if array.dtype.kind in "iuf" else f"a {type(value).__name__}"
        raise ValueError(f"expected one row of numbers, not {found}")
    if not np.isfinite(array).all():
        raise ValueError(f"entry {np.argmin(np.isfinite(array))} is NaN or infinite")
    return tuple(array.astype(float).tolist())


def _brief(value: Any) -> str:
    if not isinstance(value, tuple):
        return repr(value)
    if isinstance(value[0], float):
        content = f"{len(value):,} numbers"
    else:
        content = repr(value[0].sample_id) + f" and {len(value) - 1:,} more" * (len(value) > 1)
    return f"<{content}, {short_digest(msgspec.json.encode(value))}>"
