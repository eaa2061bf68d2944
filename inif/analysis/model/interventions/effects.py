"""An intervention that has been fitted to a model, and what it does to the states of a pass."""

from typing import Any, NamedTuple

import torch

from inif.analysis.model.interventions.kinds import Ablate, Intervention, Steer
from inif.analysis.model.sites import Site


def site_of(intervention: Intervention) -> Site:
    return Site(intervention.part if intervention.head is None else "heads", intervention.layer)


class Effect(NamedTuple):
    intervention: Intervention
    """Its layer is counted from the start."""
    values: Any
    """What is added or put in, as a float32 array of [value, width]."""
    direction: Any = None
    """If only one direction is replaced, that one at length 1."""

    def changed(self, acting: torch.Tensor, virtual: int, states: torch.Tensor) -> torch.Tensor | None:
        """New states for a site. `acting` is [row, position], and one row may stand for all."""
        acting = self._fitted(acting, virtual, states.shape[1]).expand(len(states), -1)
        rows, positions = acting.nonzero(as_tuple=True)
        if not len(rows):
            return None
        head = self.intervention.head
        places = (rows, positions) if head is None else (rows, positions, head)
        old = states[places].to(torch.promote_types(states.dtype, torch.float32))
        values = torch.from_numpy(self.values)
        new = (values if len(values) == 1 else values[acting[rows, positions] - 1]).to(old)
        if isinstance(self.intervention, Steer):
            new = old + new
        elif self.direction is not None:
            direction = torch.from_numpy(self.direction).to(old)
            new = old + torch.outer((new - old) @ direction, direction)
        states = states.clone()
        states[places] = new.to(states.dtype)
        return states

    def _fitted(self, acting: torch.Tensor, virtual: int, length: int) -> torch.Tensor:
        if length - acting.shape[1] in (0, virtual):
            # A learned prompt comes first, and its positions are none of the sample's.
            return torch.nn.functional.pad(acting, (length - acting.shape[1], 0))
        if self.intervention.at is None and isinstance(self.intervention, Steer | Ablate):
            return acting.new_ones(1, length)
        raise ValueError(
            f"{self.intervention.title} is tied to the sample's {acting.shape[1]:,} tokens, and the model "
            f"was called with {length:,}; call it with all of the sample's ids"
        )
