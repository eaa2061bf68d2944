"""The options of a lens, checked against the model, and the reading of positions through it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import index
from typing import Any

import msgspec
import numpy as np
import torch
from numpy.typing import NDArray

from inif.analysis.model.activations import Activations
from inif.analysis.model.devices import fetching
from inif.analysis.model.language_model import LanguageModel
from inif.analysis.model.lens_options import TARGET, LayerMaps, Layers, Track, lens_layers, tracked_list
from inif.analysis.model.lens_statistics import Statistics
from inif.analysis.model.tracking import tracked_id
from inif.lens.lens import KEY, NO_TARGET
from inif.lens.predictions import Predictions, TrackedPredictions
from inif.samples.provenance import Maker


class LensReader:
    def __init__(
        self, model: LanguageModel, top_k: int, layers: Layers, lens: LayerMaps | None, track: Track
    ) -> None:
        if not 1 <= index(top_k) <= model.vocabulary_size:
            raise ValueError(f"top_k must be from 1 to {model.vocabulary_size:,}, not {top_k}")
        if lens is not None:
            lens.check(model)
        self.model, self.top_k, self._lens = model, index(top_k), lens
        self.layers = lens_layers(layers, model.layer_count, lens)
        self.outputs = self.layers[:-1]
        wanted = tracked_list(track)
        self.follows_answers = TARGET in wanted
        """If so, the jobs need their `answers`, and a result is a tuple with a lens for each of those."""
        self.words = list(dict.fromkeys(tracked_id(word, model) for word in wanted if word is not TARGET))
        self._statistics = Statistics(model)

    def maker(self) -> Maker:
        maker = self.model.maker(KEY)
        if self._lens is None:
            return maker
        return msgspec.structs.replace(maker, lens=self._lens.kind, lens_digest=self._lens.digest)

    def read(self, activations: Activations, targets: torch.Tensor) -> Iterable[Any]:
        """Set the device to work. Only going through the results waits for it."""
        # A copy that blocks would wait for the device to finish the positions before these.
        words = torch.tensor(self.words, dtype=targets.dtype).to(targets.device, non_blocking=targets.is_cuda)
        asked = torch.cat([targets[:, None], words.expand(len(targets), -1)], dim=1)
        checksums = torch.full_like(asked, NO_TARGET)
        if self.follows_answers and activations.answers is not None:
            asked = torch.cat([asked, activations.answers[:, ::2]], dim=1)
            checksums = torch.cat([checksums, activations.answers[:, 1::2]], dim=1)
        found = self._statistics.lens(activations, self._states(activations), asked.clamp(min=0), self.top_k)
        return self._packed(fetching([*found, torch.stack([asked, checksums]).to(found.ranks.device)]))

    def _states(self, activations: Activations) -> torch.Tensor | None:
        if not self.outputs:
            return None
        states = torch.stack([activations.outputs[layer] for layer in self.outputs], dim=1)
        return states if self._lens is None else self._lens.mapped(states, self.outputs).to(states.dtype)

    def _packed(self, fetch: Callable[[], Sequence[NDArray[Any]]]) -> Iterator[Any]:
        top_ids, top_logprobs, candidates, entropy, kl, ranks, logprobs, (asked, checksums) = fetch()
        next_ranks = ranks[..., 0] * (asked[:, :1] >= 0)
        plain = Predictions(top_ids, top_logprobs, candidates, entropy, kl, next_ranks, logprobs[..., 0])

        words = range(1, 1 + len(self.words))

        def tracking(*answer: int) -> list[Any]:
            some = np.array([*answer, *words], np.intp)
            tracked = TrackedPredictions(
                asked[:, some], checksums[:, some], logprobs[..., some], ranks[..., some]
            )
            return plain._replace(tracked=tracked).packed(self.layers, self.model.label)

        if self.follows_answers:
            yield from zip(*map(tracking, range(words.stop, asked.shape[1])), strict=True)
        else:
            yield from tracking()
