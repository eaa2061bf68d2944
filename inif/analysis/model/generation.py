"""Continuing a sample token by token. Its own tokens are read once, however many continuations it gets."""

import copy
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from inif.analysis.model.activations import Needs
from inif.analysis.model.caches import repeated
from inif.analysis.model.interventions.new_tokens import Growth, acting_on_new
from inif.analysis.model.interventions.reach import acting_in
from inif.analysis.model.language_model import LanguageModel
from inif.analysis.model.loading import is_out_of_memory
from inif.analysis.model.padding import padding_mask
from inif.base.ranges import Ints
from inif.converters.text import from_texts
from inif.samples.sample import Sample
from inif.tokens.table import TABLE

_STEP_TOKENS = 512
# Rows of a batch times their length, which is what their cache holds.
_BATCH_TOKENS = 1 << 14
_GROUP = 256


class Draws(NamedTuple):
    """How the tokens of some continuations are chosen."""

    streams: Sequence[np.random.Generator]
    """One for each continuation, so that none depends on those beside it."""
    temperature: float = 0
    first: int | None = None
    """A token that all begin with."""


def greedy() -> Draws:
    return Draws([np.random.default_rng(0)])


def stop_ids(model: LanguageModel, *, in_chat: bool) -> set[int]:
    """The tokens that end a text, and in a chat the one that ends the model's turn."""
    tokenizer = model.tokenizer
    listed = getattr(getattr(model.model, "generation_config", None), "eos_token_id", None)
    stops = {tokenizer.eos_token_id, *np.ravel([listed]).tolist()} - {None}
    if in_chat and tokenizer.chat_template:
        sample = short_chat("Hello", model)
        end = sample.annotation_ranges("assistant")[-1][1]
        after = TABLE.ids(sample.tokens.columns().codes[end:]).tolist()
        stops.update(
            [it for it in after if model.label(it).strip() and it in tokenizer.added_tokens_decoder][:1]
        )
    return stops


def short_chat(prompt: str, model: LanguageModel) -> Sample:
    """A question with some reply, which shows how the model's template frames one."""
    messages = [{"role": "user", "content": prompt}, {"role": "assistant", "content": "Yes."}]
    return from_texts([messages], model.tokenizer).samples[0]


class Continuer:
    """Use it while the model is `inferring`, and from the earliest place in the sample to the latest."""

    def __init__(self, sample: Sample, model: LanguageModel, advance: Callable[[int], object]) -> None:
        self._model, self._advance = model, advance
        self._ids = TABLE.ids(sample.expanded_columns(extras=False).codes[~padding_mask(sample)])
        [acting] = acting_in([sample], model.interventions)
        self.acting = acting.reshape(len(self._ids), len(model.interventions))
        self._longest = model.longest_in_parts()
        self._seen = 0
        self._past: Any = None
        self._logits = torch.empty(0)
        self._batch_tokens = _BATCH_TOKENS
        self._done = self._reported = 0

    def continued(
        self, length: int, count: int, draws: Draws, stops: Collection[int], growth: Growth
    ) -> Iterator[list[int]]:
        """For each stream, up to `count` tokens after the first `length` that are not padding."""
        self._read_to(length)
        waiting = draws.streams
        while waiting:
            # A batch that does not fit is made again in halves, which need the streams as they were.
            streams = copy.deepcopy(waiting[: max(1, self._batch_tokens // (length + count))])
            done = self._done
            try:
                made = self._batch(count, draws._replace(streams=streams), stops, growth)
            except RuntimeError as error:
                if not is_out_of_memory(error) or len(streams) == 1:
                    raise
                self._batch_tokens, self._done = (len(streams) + 1) // 2 * (length + count), done
                continue
            waiting = waiting[len(streams) :]
            yield from made

    def _report(self, tokens: int) -> None:
        """Tokens that are made a second time are no progress."""
        self._done += tokens
        self._advance(max(0, self._done - self._reported))
        self._reported = max(self._reported, self._done)

    def _read_to(self, length: int) -> None:
        if length > self._longest:
            self._logits, self._seen = self._whole(self._ids[:length], self.acting[:length]), length
        while self._seen < length:
            here = slice(self._seen, min(length, self._seen + _STEP_TOKENS))
            self._logits, self._past = self._part(self._ids[None, here], self.acting[None, here], self._past)
            self._seen = here.stop
            if self._seen < length:
                self._advance(0)

    def _batch(self, count: int, draws: Draws, stops: Collection[int], growth: Growth) -> list[list[int]]:
        made: list[list[int]] = [[] for _ in draws.streams]
        rows, logits, past = np.arange(len(made)), self._logits.expand(len(made), -1), None
        acting = np.zeros((len(made), 0, self.acting.shape[1]), np.int32)
        for step in range(1, count + 1):
            is_forced = step == 1 and draws.first is not None
            tokens = np.full(len(rows), draws.first) if is_forced else self._drawn(logits, draws, rows)
            for row, token in zip(rows, tokens.tolist(), strict=True):
                made[row].append(token)
            acting = acting_on_new([made[row] for row in rows], acting, self._model.interventions, growth)
            going = np.flatnonzero(~np.isin(tokens, list(stops)) & (step < count))
            self._report(len(rows) + (len(rows) - len(going)) * (count - step))
            if not len(going):
                break
            has_fewer, rows, acting = len(going) < len(rows), rows[going], acting[going]
            if self._seen + step > self._longest:
                logits = torch.cat(
                    [self._after(made[row], own) for row, own in zip(rows, acting, strict=True)]
                )
                continue
            if step == 1:
                past = repeated(self._past, len(rows))
            elif has_fewer:
                past.reorder_cache(torch.from_numpy(going))  # type: ignore[union-attr]
            logits, past = self._part(tokens[going, None], acting[:, -1:], past)
        return made

    def _drawn(self, logits: torch.Tensor, draws: Draws, rows: Ints) -> Ints:
        if logits.amax(1).isnan().any():
            raise ValueError(f"{self._model.name} gives logits that are NaN, so it has no next token")
        if not draws.temperature:
            return logits.argmax(1).cpu().numpy()
        return _sampled(logits, draws.temperature, [draws.streams[row] for row in rows])

    def _part(self, ids: Ints, acting: Ints, past: Any) -> tuple[torch.Tensor, Any]:
        activations, past = self._model.part(
            torch.tensor(ids, dtype=torch.long), Needs(), past, keep_past=True, acting=torch.tensor(acting)
        )
        return self._model.anatomy.logits(activations.normed[:, -1:])[:, 0], past

    def _after(self, new: list[int], acting: Ints) -> torch.Tensor:
        return self._whole(
            np.append(self._ids[: self._seen], new), np.vstack([self.acting[: self._seen], acting])
        )

    def _whole(self, ids: Ints, acting: Ints) -> torch.Tensor:
        logits = self._model.whole(
            torch.tensor(ids[None], dtype=torch.long), Needs(), torch.tensor(acting[None])
        ).logits
        assert logits is not None
        return logits[:, -1].float().clone()


def _sampled(logits: torch.Tensor, temperature: float, streams: list[np.random.Generator]) -> Ints:
    """Draw a group of tokens and then a token in it, each as the largest after adding Gumbel noise.

    Rounding, which differs with the size of a batch, hardly ever changes which is largest, where it would
    often move a draw along a cumulative sum. Two stages need far less noise than one.
    """
    scaled = (logits - logits.amax(1, keepdim=True)) / temperature
    padded = torch.nn.functional.pad(scaled, (0, -scaled.shape[1] % _GROUP), value=-torch.inf)
    groups = padded.view(len(logits), -1, _GROUP)

    def largest(logprobs: torch.Tensor) -> Ints:
        noise = np.stack([stream.gumbel(size=logprobs.shape[1]) for stream in streams])
        chosen: Ints = (logprobs.cpu().numpy() + noise).argmax(1)
        return chosen

    group = largest(groups.logsumexp(2))
    return group * _GROUP + largest(groups[torch.arange(len(group)), torch.from_numpy(group)])
