"""The runs of one pair: a clean one, a corrupted one, and a corrupted one for each patch.

A patched run equals the corrupted run before its position and below its layer. So patches share the corrupted
run's cache, and each joins a batch only at its own layer. Where that could change the results, as under the
user's hooks, each patch gets a plain pass.
"""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from inif.analysis.model.activations import Activations, Needs
from inif.analysis.model.anatomy import agree
from inif.analysis.model.language_model import LanguageModel
from inif.analysis.model.sites import Site
from inif.analysis.patching.alignment import NO_PARTNER, Pair
from inif.analysis.patching.answers import Question
from inif.analysis.patching.blocks import Blocks, empty_past, past_until
from inif.analysis.patching.passages import Passage
from inif.analysis.patching.scores import scores

_STEP_TOKENS = 512
# Limits on a batch: its rows, their new tokens, the keys that they hold, and the weights of one head.
_ROWS = 256
_PROCESSOR_TOKENS, _GPU_TOKENS = 512, 8192
_KEYS = 1 << 15
_WEIGHTS = 1 << 22
# A batch starts at its earliest patch. On a processor, a wider one wastes more than another batch costs.
_PROCESSOR_POSITIONS = 3

_log = logging.getLogger(__name__)


class _PatchPlace(NamedTuple):
    """One patch: a layer's output at a position, or a head at all positions from there on."""

    position: int
    layer: int
    head: int | None = None


class _Recorded(NamedTuple):
    outputs: dict[int, torch.Tensor]
    heads: dict[int, torch.Tensor]
    """Both by layer, as [position, width], up to the last position."""
    last: Activations


def patch_count(model: LanguageModel, pair: Pair, over: str) -> int:
    return len(_cells(model, pair, over))


def _is_whole(model: LanguageModel, pair: Pair) -> bool:
    return max(len(pair.clean.ids), len(pair.corrupted.ids)) > model.longest_in_parts()


def _start(model: LanguageModel, pair: Pair) -> int:
    """A user's hook may look ahead, and a model that is read whole may go by the length."""
    is_uneven = len(pair.clean.ids) != len(pair.corrupted.ids)
    return 0 if model.hooks() or (is_uneven and _is_whole(model, pair)) else pair.start


def _cells(model: LanguageModel, pair: Pair, over: str) -> list[_PatchPlace]:
    """The patches that can have an effect. Only the last token's state in the last layer is read."""
    start, last, top = _start(model, pair), len(pair.partners) - 1, model.layer_count - 1
    if over == "head":
        counts = model.anatomy.head_counts
        return [_PatchPlace(start, layer, head) for layer, count in counts.items() for head in range(count)]
    positions = (start + np.flatnonzero(pair.partners[start:] != NO_PARTNER)).tolist()
    return [
        _PatchPlace(position, layer) for position in positions for layer in range(top + (position == last))
    ]


class PairPasses:
    """Use it while the model is `inferring`. `advance` is told of finished patches, and may raise."""

    def __init__(
        self,
        model: LanguageModel,
        pair: Pair,
        question: Question,
        over: str,
        advance: Callable[[int], object],
    ) -> None:
        self._model, self._anatomy, self._pair, self._over = model, model.anatomy, pair, over
        self._question, self._advance, self._start = question, advance, _start(model, pair)
        self._ids, self._acting = _tensors(pair.corrupted)
        layers = range(model.layer_count)
        heads = self._anatomy.head_counts if over == "head" else {}
        self._taps = {layer: self._anatomy.tap(Site("heads", layer)) for layer in heads}
        self._is_whole = _is_whole(model, pair)
        self._past = None if self._is_whole else empty_past(model)
        wanted = Needs(() if self._is_whole else layers)
        self._corrupted = self._record(pair.corrupted, wanted, self._past, self._first_computed(self._start))
        wanted = Needs(taps=list(self._taps.values())) if heads else Needs(layers)
        prefix = None if self._past is None else past_until(self._past, self._start)
        self._clean = self._record(pair.clean, wanted, prefix, self._start)
        self.lasts = self._clean.last, self._corrupted.last
        """The activations of the last token in both runs."""

    def shares(self) -> NDArray[np.float32]:
        """How much of the difference each patch brings back, as [token, layer] or [layer, head]."""
        cells, layers = _cells(self._model, self._pair, self._over), self._model.layer_count
        clean, corrupted = (float(self._scores(last)) for last in self.lasts)
        if self._over == "head":
            shares = np.full((layers, max(self._anatomy.head_counts.values())), np.nan, np.float32)
        else:
            shares = np.zeros((len(self._pair.partners), layers), np.float32)
            shares[self._pair.partners == NO_PARTNER] = np.nan
        can_join = not self._is_whole and self._joins_alike(cells)
        for batch in self._batches(cells) if can_join else ([cell] for cell in cells):
            last = self._joined(batch, self._put, self._advance) if can_join else self._plain(*batch)
            found = self._scores(last)
            for (position, layer, head), score in zip(batch, found.tolist(), strict=True):
                place = (position, layer) if head is None else (layer, head)
                shares[place] = (score - corrupted) / (clean - corrupted)
            if not found.isfinite().all():
                raise ValueError(f"a patch made {self._model.name} overflow; load it in a wider precision")
            self._advance(len(batch))
        return shares

    def _scores(self, last: Activations) -> torch.Tensor:
        return scores(self._model, self._question, last.normed, last.logits)

    def _record(self, passage: Passage, needs: Needs, past: Any, first: int) -> _Recorded:
        """Read a passage in steps from where the cache ends, and keep its states from `first` on."""
        ids, acting = _tensors(passage)
        step = ids.shape[1] if past is None else _STEP_TOKENS
        kept = []
        for at in range(0 if past is None else past.get_seq_length(), ids.shape[1], step):
            self._advance(0)
            here = slice(at, at + step)
            if self._is_whole:
                found = self._model.whole(ids, needs, acting)
            else:
                keep = past is not None
                found, _ = self._model.part(ids[:, here], needs, past, keep_past=keep, acting=acting[:, here])
            last = _last(found)
            kept.append(found._replace(logits=None).mapped(partial(_from, max(0, first - at))))
        outputs = {layer: torch.cat([it.outputs.pop(layer) for it in kept]) for layer in needs.outputs}
        taps = ((layer, tap) for layer, tap in self._taps.items() if tap in needs.taps)
        return _Recorded(
            outputs, {layer: torch.cat([it.taps.pop(tap) for it in kept]) for layer, tap in taps}, last
        )

    def _plain(self, cell: _PatchPlace) -> Activations:
        site = Site("output" if cell.head is None else "heads", cell.layer)
        with self._model.intervening(self._acting), self._anatomy.changing(site, partial(self._put, [cell])):
            return _last(self._model.plain.whole(self._ids, Needs()))

    def _put(self, cells: list[_PatchPlace], states: torch.Tensor) -> torch.Tensor:
        """States with one of these patches, which are of one layer, in each of the last rows."""
        states, partners = states.clone(), self._pair.partners
        # Positions count back from the end, since a cache or a learned prompt moves the beginning.
        rows, first = torch.arange(-len(cells), 0), cells[0]
        if first.head is None:
            places = np.array([cell.position for cell in cells])
            clean = self._clean.outputs[first.layer][partners[places] - self._start]
            states[rows, places - len(partners)] = clean.to(states)
        else:
            places = self._start + np.flatnonzero(partners[self._start :] != NO_PARTNER)
            heads = torch.tensor([cell.head for cell in cells])[:, None]
            clean = self._clean.heads[first.layer].view(-1, *states.shape[-2:])
            clean = clean[partners[places] - self._start, heads]
            states[rows[:, None], places - len(partners), heads] = clean.to(states)
        return states

    def _batches(self, cells: list[_PatchPlace]) -> Iterator[list[_PatchPlace]]:
        """Patches at nearby positions together, each batch in the order of its layers."""
        length, is_cpu = self._ids.shape[1], self._corrupted.last.normed.is_cpu
        while cells:
            new = length - self._first_computed(cells[0].position)
            tokens = _PROCESSOR_TOKENS if is_cpu else _GPU_TOKENS
            batch = cells[: max(1, min(_ROWS, tokens // new, _KEYS // length, _WEIGHTS // (new * length)))]
            if is_cpu and self._past is not None:
                batch = [cell for cell in batch if cell.position < cells[0].position + _PROCESSOR_POSITIONS]
            yield sorted(batch, key=lambda cell: cell.layer)
            cells = cells[len(batch) :]

    def _first_computed(self, position: int) -> int:
        return 0 if self._past is None else position

    def _joined(
        self, batch: list[_PatchPlace], put: Callable[..., torch.Tensor], advance: Callable[[int], object]
    ) -> Activations:
        """The final states of a batch, whose rows start from the corrupted run's states at their layers."""
        first, outputs = self._first_computed(min(cell.position for cell in batch)), self._corrupted.outputs
        blocks = Blocks(self._anatomy, self._ids.to(outputs[0].device), first, self._past)
        joining = {layer: list(cells) for layer, cells in groupby(batch, lambda cell: cell.layer)}
        states = blocks.embedded[:0]

        def with_rows(after_layer: int, count: int) -> torch.Tensor:
            row = blocks.embedded[0] if after_layer < 0 else outputs[after_layer][-states.shape[1] :]
            return torch.cat([states.to(row), row.expand(count, -1, -1)])

        with self._model.intervening(self._acting[:, first:]):
            for layer in range(batch[0].layer, self._model.layer_count):
                advance(0)
                cells = joining.get(layer, [])
                if cells and self._over == "head":
                    with self._anatomy.changing(Site("heads", layer), partial(put, cells)):
                        states = blocks.run(layer, with_rows(layer - 1, len(cells)))
                    continue
                states = blocks.run(layer, states) if len(states) else states
                states = put(cells, with_rows(layer, len(cells))) if cells else states
        return Activations(self._anatomy.normed(states[:, -1:])[:, 0], {}, {}, {})

    def _joins_alike(self, cells: list[_PatchPlace]) -> bool:
        """Whether rows that join at several layers, with no patch, all end as the corrupted run did.

        The second row is spoiled, so that it shows if rows get mixed up.
        """
        late = max(self._start, self._ids.shape[1] - 2)
        by_layer = sorted(cells, key=lambda cell: cell.layer)
        trial = [by_layer[at]._replace(position=late) for at in (0, 0, 0, len(cells) // 2, -1)]

        def spoil(joining: list[_PatchPlace], states: torch.Tensor) -> torch.Tensor:
            states = states.clone()
            states[1] *= -1 if joining[0] == trial[0] else 1
            return states

        try:
            found = self._joined(trial, spoil, lambda _: None).normed
        except Exception:  # A model that is built otherwise can fail in any way.
            _log.debug("the blocks of %s cannot be called one by one", self._model.name, exc_info=True)
            return False
        tolerance = max(1e-3, 16 * torch.finfo(self._anatomy.dtype).eps)
        return all(agree(row, self._corrupted.last.normed[0], tolerance) for row in [found[0], *found[2:]])


def _tensors(passage: Passage) -> tuple[torch.Tensor, torch.Tensor]:
    return torch.tensor(passage.ids[None], dtype=torch.long), torch.tensor(passage.acting[None])


def _last(activations: Activations) -> Activations:
    return activations._replace(outputs={}, taps={}).mapped(lambda values: values[:, -1].clone())


def _from(position: int, values: torch.Tensor) -> torch.Tensor:
    return values[0, position:].clone()
