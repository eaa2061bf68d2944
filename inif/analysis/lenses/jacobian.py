"""Fitting the Jacobian lens of Gurnee et al., 2026.

J is the derivative of the last block's output by an earlier one's. It is summed over target positions, and
averaged over source positions and then over prompts. One backward pass gives a row of it for every layer,
so a batch of copies of a prompt gives as many rows.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import torch

from inif.analysis.lenses.maps import LensMaps
from inif.analysis.lenses.passes import passed
from inif.analysis.model.activations import Needs
from inif.analysis.model.language_model import LanguageModel
from inif.analysis.model.sites import Site
from inif.base.ranges import Ints

SKIPPED = 16
"""The first positions draw attention whatever they hold, so they count neither as sources nor as targets."""
SHORTEST = SKIPPED + 2

# Tokens of a batch, whose activations are kept for the backward passes.
_PROCESSOR_TOKENS = 512
_ACCELERATOR_TOKENS = 2048
# Backward passes for one forward pass, which is as long as a fit cannot be stopped or saved.
_PASSES_PER_STEP = 16


class JacobianFit:
    def __init__(self, model: LanguageModel, prompts: list[Ints], layers: Sequence[int]) -> None:
        self._model, self._prompts, self._layers = model, prompts, list(layers)
        self._sums: dict[int, torch.Tensor] = {}
        tokens = _PROCESSOR_TOKENS if model.model.device.type == "cpu" else _ACCELERATOR_TOKENS
        longest = max(map(len, prompts))
        self._copies = max(1, tokens // longest) if longest <= model.longest_in_parts() else 1
        self._rows = torch.split(torch.arange(model.width), self._copies * _PASSES_PER_STEP)
        self.steps = len(prompts) * len(self._rows)

    def step(self, number: int) -> None:
        prompt, part = divmod(number, len(self._rows))
        ids, rows = self._prompts[prompt], self._rows[part]
        copies = min(self._copies, len(rows))
        with torch.enable_grad():
            nudges, target = self._nudged_pass(ids, copies)
            for chosen in torch.split(rows, copies):
                picked = target[torch.arange(len(chosen)), chosen].sum()
                gradients = torch.autograd.grad(picked, list(nudges.values()), retain_graph=True)
                for layer, gradient in zip(nudges, gradients, strict=True):
                    if layer not in self._sums:
                        self._sums[layer] = gradient.new_zeros(self._model.width, self._model.width)
                    sums = self._sums[layer] = self._sums[layer].to(gradient.device)
                    sums[chosen] += gradient[: len(chosen), 0] / (len(ids) - SHORTEST + 1)

    def _nudged_pass(self, ids: Ints, copies: int) -> tuple[dict[int, torch.Tensor], torch.Tensor]:
        """Zeros that were added at every source position, and the sum of the targets, for each copy."""
        nudges: dict[int, torch.Tensor] = {}

        def nudge(layer: int, states: torch.Tensor) -> torch.Tensor:
            nudges[layer] = torch.zeros(copies, 1, states.shape[-1], device=states.device, requires_grad=True)
            # A learned prompt may come first, so positions count from the end.
            is_source = torch.zeros(states.shape[1], 1, device=states.device)
            is_source[SKIPPED - len(ids) : -1] = 1
            return states + nudges[layer] * is_source

        last = self._model.layer_count - 1
        with ExitStack() as stack:
            for layer in self._layers:
                stack.enter_context(
                    self._model.anatomy.changing(Site("output", layer), partial(nudge, layer))
                )
            [activations] = passed(self._model, [ids] * copies, Needs([last]))
        return nudges, activations.outputs[last][:, SKIPPED:-1].float().sum(dim=1)

    def state(self) -> dict[str, Any]:
        return {"sums": self._sums}

    def restore(self, state: dict[str, Any]) -> None:
        self._sums = state["sums"]

    def maps(self) -> LensMaps:
        matrices = {layer: sums.cpu() / len(self._prompts) for layer, sums in self._sums.items()}
        return LensMaps("jacobian", self._model.width, matrices)
