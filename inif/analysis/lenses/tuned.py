"""Fitting the tuned lens of Belrose et al., 2023, to minimise its KL from the model's own prediction.

Steps on that loss are slow, because each goes through the output head at every layer. So each map starts
as the ridge regression of the last layer's state, and Adam then works on whitened states, in which all
directions learn at one rate. Each layer keeps the map that did best on prompts that were held out.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import torch

from inif.analysis.lenses.maps import EMBEDDING, LensMaps
from inif.analysis.lenses.passes import passed
from inif.analysis.model.activations import Needs
from inif.analysis.model.language_model import LanguageModel
from inif.analysis.model.sites import Site
from inif.base.ranges import Ints

SHORTEST = 2
_HELD_OUT_SHARE = 0.1
_HELD_OUT_TOKENS = 2048
# Steps grow with the text until there are about this many.
_USUAL_STEPS = 250
_FEWEST_STEPS = 20
_STEP_TOKENS = (128, 1024)
_CHECKS = 4
_REGRESSION_TOKENS_PER_WIDTH = 16
# States that are held at once for the regressions. A large model takes a few layers at a time.
_REGRESSION_VALUES = 1 << 30
_PASS_TOKENS = 1024
_BIAS_RATE = 0.1
_WEIGHT_RATE = 0.03


class _LayerStates(NamedTuple):
    """Of real tokens, as [token, width]."""

    by_layer: dict[int, torch.Tensor]
    last: torch.Tensor
    normed: torch.Tensor


class _Translator(torch.nn.Module):
    """One layer's `W h + b`, as a function of the whitened h."""

    mean: torch.Tensor
    whitening: torch.Tensor
    scale: torch.Tensor
    best_weight: torch.Tensor
    best_bias: torch.Tensor
    best_loss: torch.Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(width, width))
        self.bias = torch.nn.Parameter(torch.zeros(width))
        for name in ("whitening", "best_weight"):
            self.register_buffer(name, torch.zeros(width, width))
        for name in ("mean", "best_bias"):
            self.register_buffer(name, torch.zeros(width))
        self.register_buffer("scale", torch.ones(()))
        self.register_buffer("best_loss", torch.tensor(math.inf))

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return states + self.scale * ((states - self.mean) @ self.whitening.T @ self.weight.T + self.bias)

    def regress(self, states: torch.Tensor, last: torch.Tensor) -> None:
        count, width = states.shape
        self.mean = states.mean(dim=0)
        # Medians, because the first token's state is many times larger than the others.
        self.scale = _typical_variance(last).sqrt()
        centred, missing = states - self.mean, (last - states) / self.scale
        covariance = (centred.T @ centred / count).cpu().double()
        ridge = width / count * _typical_variance(states).cpu() + 1e-5 * covariance.diag()
        root = torch.linalg.cholesky(covariance + ridge.diag())
        inverse = torch.linalg.solve_triangular(root, torch.eye(width, dtype=root.dtype), upper=False)
        self.whitening = inverse.float().to(states.device)
        self.weight.copy_(missing.T @ centred @ self.whitening.T / count)
        self.bias.copy_(missing.mean(dim=0))

    def keep_if_best(self, loss: float) -> None:
        if loss < self.best_loss:
            self.best_weight = self.scale * self.weight @ self.whitening
            self.best_bias = self.scale * self.bias - self.best_weight @ self.mean
            self.best_loss.fill_(loss)


def _typical_variance(states: torch.Tensor) -> torch.Tensor:
    return (states - states.median(dim=0).values).square().mean(dim=1).median().clamp(min=1e-12)


class TunedFit:
    def __init__(self, model: LanguageModel, prompts: list[Ints], steps: int | None, seed: int) -> None:
        if len(prompts) < 2:
            raise ValueError("a tuned lens needs two prompts at least, since one is held out; give more text")
        self._model, self._seed = model, seed
        held = _first(prompts[:-1], min(_HELD_OUT_TOKENS, _HELD_OUT_SHARE * sum(map(len, prompts))))
        self._held_out, self._prompts = held, prompts[len(held) :]
        tokens = sum(map(len, self._prompts))
        self._step_tokens = int(np.clip(tokens // _USUAL_STEPS, *_STEP_TOKENS))
        self._updates = steps or max(_FEWEST_STEPS, tokens // self._step_tokens)
        self.steps = 1 + self._updates
        head = model.model.get_output_embeddings().weight
        self._device = torch.device("cpu") if head.is_meta else head.device
        self._layers = range(EMBEDDING, model.layer_count - 1)
        self._translators = {layer: _Translator(model.width).to(self._device) for layer in self._layers}
        parts = self._translators.values()
        self._optimizer = torch.optim.Adam(
            [{"params": [it.weight for it in parts]}, {"params": [it.bias for it in parts]}],
            betas=(0.8, 0.99),
        )

    def step(self, number: int) -> None:
        if number == 0:
            # Until a map does better, the best is none, which is the logit lens.
            self._check()
            self._regress()
        else:
            self._update(number)
        if number * _CHECKS // self._updates > (number - 1) * _CHECKS // self._updates:
            self._check()

    def _regress(self) -> None:
        width = self._model.width
        prompts = _first(self._prompts, _REGRESSION_TOKENS_PER_WIDTH * width)
        together = max(1, _REGRESSION_VALUES // (sum(map(len, prompts)) * width))
        for first in range(0, len(self._layers), together):
            states = self._states(prompts, self._layers[first : first + together])
            for layer, own in states.by_layer.items():
                self._translators[layer].regress(own.float(), states.last.float())

    def _update(self, number: int) -> None:
        random = np.random.default_rng([self._seed, number])
        drawn = random.choice(len(self._prompts), min(len(self._prompts), self._step_tokens), replace=False)
        # A pass costs little beside the head at every layer, so a step draws from twice its tokens.
        prompts = _first([self._prompts[at] for at in drawn], 2 * self._step_tokens)
        states = self._states(prompts, self._layers)
        chosen = torch.from_numpy(random.permutation(len(states.last))[: self._step_tokens])
        target = self._model.anatomy.logits(states.normed[chosen]).softmax(dim=-1)
        remaining = 1 - (number - 1) / self._updates
        weights, biases = self._optimizer.param_groups
        weights["lr"] = remaining * _WEIGHT_RATE / math.sqrt(self._model.width)
        biases["lr"] = remaining * _BIAS_RATE
        for layer, translator in self._translators.items():
            with torch.enable_grad():
                loss = self._loss(translator, states.by_layer[layer][chosen], target)
                torch.autograd.backward(loss, inputs=list(translator.parameters()))
        self._optimizer.step()
        self._optimizer.zero_grad()

    def _check(self) -> None:
        states, losses = self._states(self._held_out, self._layers), dict.fromkeys(self._layers, 0.0)
        for chosen in torch.split(torch.arange(len(states.last)), self._step_tokens):
            target = self._model.anatomy.logits(states.normed[chosen]).softmax(dim=-1)
            for layer, translator in self._translators.items():
                losses[layer] += self._loss(translator, states.by_layer[layer][chosen], target).item()
        for layer, translator in self._translators.items():
            translator.keep_if_best(losses[layer])

    def _loss(self, translator: _Translator, states: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
        """The cross-entropy, which is the KL plus a constant. A mean would underflow in half precision."""
        anatomy = self._model.anatomy
        logits = anatomy.logits(anatomy.normed(translator(states.float()).to(states.dtype)))
        return torch.nn.functional.cross_entropy(logits, target, reduction="sum")

    def _states(self, prompts: list[Ints], layers: range) -> _LayerStates:
        model, parts = self._model, []
        last = model.layer_count - 1
        tap = model.anatomy.tap(Site("input", 0))
        needs = Needs([*(layer for layer in layers if layer != EMBEDDING), last], taps=[tap])
        while prompts:
            batch = _first(prompts, _PASS_TOKENS)
            prompts = prompts[len(batch) :]
            rows = [(found, row) for found in passed(model, batch, needs) for row in range(len(found.normed))]
            for ids, (found, row) in zip(batch, rows, strict=True):
                outputs = found.outputs | {EMBEDDING: found.taps[tap]}
                columns = [*(outputs[layer] for layer in layers), outputs[last], found.normed]
                parts.append([values[row, : len(ids)].to(self._device) for values in columns])
        *earlier, final, normed = map(torch.cat, zip(*parts, strict=True))
        return _LayerStates(dict(zip(layers, earlier, strict=True)), final, normed)

    def state(self) -> dict[str, Any]:
        translators = {layer: it.state_dict() for layer, it in self._translators.items()}
        return {"translators": translators, "optimizer": self._optimizer.state_dict()}

    def restore(self, state: dict[str, Any]) -> None:
        for layer, translator in self._translators.items():
            translator.load_state_dict(state["translators"][layer])
        self._optimizer.load_state_dict(state["optimizer"])

    def maps(self) -> LensMaps:
        matrices = {layer: it.best_weight.cpu() for layer, it in self._translators.items()}
        biases = {layer: it.best_bias.cpu() for layer, it in self._translators.items()}
        return LensMaps("tuned", self._model.width, matrices, biases)


def _first(prompts: list[Ints], tokens: float) -> list[Ints]:
    """As few of the first prompts as have this many tokens."""
    return prompts[: int(np.cumsum([len(ids) for ids in prompts]).searchsorted(tokens)) + 1]
