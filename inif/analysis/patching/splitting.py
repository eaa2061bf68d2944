"""Splitting a logit difference among the parts that wrote into the last token's stream.

The stream is a sum, and all that follows it is linear but for two things: a norm divides by the size of its
whole input, and a soft cap squeezes each logit. Both are held at the factor that they had in the pass.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from inif.analysis.model.activations import Activations, Needs
from inif.analysis.model.anatomy import agree
from inif.analysis.model.language_model import LanguageModel
from inif.analysis.model.sites import Site, SiteKind
from inif.analysis.patching.answers import Question
from inif.analysis.patching.scores import scores


class Split(NamedTuple):
    """One prompt's logit difference. A layer's attention is split into `heads`, or else is in `mixers`."""

    heads: NDArray[np.float32]
    mixers: NDArray[np.float32]
    mlps: NDArray[np.float32]
    embedding: float
    biases: float
    interventions: float
    total: float


class Splitter:
    """Use it while the model is `inferring`.

    Raises:
        ValueError: The model's blocks do not add up their parts.
    """

    def __init__(self, model: LanguageModel) -> None:
        self._model, self._anatomy = model, model.anatomy
        sites = [Site("input", 0)]
        for layer, layout in enumerate(self._anatomy.layouts):
            if not layout.is_sum:
                raise ValueError(
                    f"the output of block {layer} of {model.name} is not its input plus what its attention "
                    "and MLP give, so a logit difference cannot be split among them; use patch"
                )
            kinds: list[SiteKind] = ["attention", "mlp"]
            sites += [Site(kind, layer) for kind in kinds if kind in layout.branches]
            sites += [Site("heads", layer)] * bool(layout.head_count)
        self._taps = {site: self._anatomy.tap(site) for site in sites}
        self.needs = Needs(range(model.layer_count), taps=list(self._taps.values()))
        self._rounding = max(1e-4, 4 * torch.finfo(self._anatomy.dtype).eps)
        self._is_changed = bool(model.interventions or model.hooks())

    def split(self, question: Question, last: Activations) -> Split:
        """From the activations of a last token."""
        assert question.against is not None
        anatomy, count = self._anatomy, self._model.layer_count
        ids, final = [question.answer.id, question.against.id], last.outputs[count - 1][0]
        states = {site: last.taps[tap] for site, tap in self._taps.items()}

        def difference(normed: torch.Tensor) -> torch.Tensor:
            logits = anatomy.uncapped_logits(normed, ids).cpu()
            return logits[:, 0] - logits[:, 1]

        def effect(parts: torch.Tensor) -> torch.Tensor:
            normed, _ = self._through(anatomy.closing, parts, final)
            found = difference(torch.cat([normed, normed[:1] * 0]))
            return found[:-1] - found[-1]

        heads = torch.full((count, max(anatomy.head_counts.values(), default=0)), torch.nan)
        mixers, mlps = torch.full((2, count), torch.nan)
        stream = states[Site("input", 0)]
        explained = stream[0].float()
        [embedding] = effect(stream)
        [biases] = difference(anatomy.normed(torch.zeros_like(stream)))
        for (kind, layer), given in states.items():
            if kind == "heads":
                parts = self._by_head(layer, given[0]).to(explained) * anatomy.branch_scale
                found = effect(parts)
                heads[layer, : len(found) - 1], biases = found[:-1], biases + found[-1]
            elif kind == "mlp" or (kind == "attention" and layer not in anatomy.head_counts):
                parts = given.float() * anatomy.branch_scale
                (mlps if kind == "mlp" else mixers)[layer] = effect(parts)[0]
            else:
                continue
            explained = explained + parts.sum(0)
        [rest] = effect((final - explained)[None]) if self._is_changed else torch.zeros(1)
        pieces = [heads, mixers, mlps, embedding, biases, rest]
        total = float(scores(self._model, question, last.normed, last.logits))
        slope = self._slope(anatomy.uncapped_logits(last.normed, ids)[0].cpu())
        numbers = torch.cat([piece.flatten() for piece in pieces]).nan_to_num() * slope
        if not abs(float(numbers.sum()) - total) <= self._rounding * float(numbers.abs().sum()):
            raise ValueError(
                f"the parts of {self._model.name} sum to {numbers.sum():.3f} where its logit difference is "
                f"{total:.3f}, so something else acts after them, such as a hook on its head; use patch"
            )
        arrays, singles = (
            [(it * slope).numpy() for it in pieces[:3]],
            [float(it) * slope for it in pieces[3:]],
        )
        return Split(arrays[0], arrays[1], arrays[2], singles[0], singles[1], singles[2], total)

    def _slope(self, logits: torch.Tensor) -> float:
        """By what a soft cap multiplies the difference of two logits."""
        before, after = logits.double(), self._anatomy.capped(logits.double())
        return float((after[0] - after[1]) / (before[0] - before[1])) if before[0] != before[1] else 1.0

    def _by_head(self, layer: int, joined: torch.Tensor) -> torch.Tensor:
        """What each head gives to the stream, and last what the attention gives whatever its heads hold."""
        layout, block = self._anatomy.layouts[layer], self._anatomy.blocks[layer]
        alone = torch.eye(layout.head_count).to(joined)[..., None] * joined.view(layout.head_count, -1)
        paths = [layout.projection, *layout.branches["attention"].closing]
        return torch.cat(self._through(map(block.get_submodule, paths), alone.flatten(1), joined))

    def _through(
        self, modules: Iterable[torch.nn.Module], parts: torch.Tensor, whole: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """What linear layers and norms make of some parts of their input `whole`, and what they add to it.

        A part is scaled to the size of the whole, so that a norm treats it as it treats that.
        """
        parts = torch.cat([parts.float(), parts.new_zeros(1, parts.shape[1])])
        for module in modules:
            shift = whole.float().std().to(whole)
            is_centring = agree(
                _call(module, (whole + shift)[None]), _call(module, whole[None]), self._rounding
            )
            rows = torch.cat([parts.to(whole.device), whole[None].float()])
            rows = rows - rows.mean(-1, keepdim=True) if is_centring else rows
            sizes = rows[:-1].norm(dim=-1, keepdim=True) / rows[-1].norm()
            scaled = (rows[:-1] / sizes).nan_to_num(0, 0, 0).to(whole)
            results = _call(module, torch.cat([scaled, whole[None] * 0, whole[None]])).to(whole.device)
            constant, whole = results[-2].float(), results[-1]
            parts = (results[:-2] - constant) * sizes
            parts[-1] += constant
        return parts[:-1], parts[-1:]


def _call(module: torch.nn.Module, rows: torch.Tensor) -> torch.Tensor:
    # `forward` skips the user's hooks, which expect the positions of a pass.
    result: torch.Tensor = module.forward(rows[None])[0]
    return result
