"""Continuing a sample token by token. Its continuations share the reading of its own tokens."""

import copy
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain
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
from inif.base.ranges import Ints, offsets_of
from inif.converters.text import from_texts
from inif.samples.sample import Sample
from inif.tokens.table import TABLE

_STEP_TOKENS = 512
# Rows of a batch times their length, which is what their cache holds.
_BATCH_TOKENS = 1 << 14
_GROUP = 256


class Start(NamedTuple):
    """Continuations from one place in a sample."""

    length: int
    """How many of the sample's tokens they follow, without padding."""
    limit: int
    """The most tokens that each gets."""
    growth: Growth
    streams: Sequence[np.random.Generator]
    """One for each continuation, so that none depends on those beside it."""


class Draws(NamedTuple):
    """How the tokens of a sample's continuations are chosen, and which end them."""

    stops: Collection[int]
    temperature: float = 0
    first: int | None = None
    """A token that all begin with."""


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


class _Cohort:
    """The continuations of one start while they are in a batch."""

    def __init__(self, start: Start, interventions: int, source: int) -> None:
        self.start, self.steps = start, 0
        # A batch that does not fit is made again, and needs the streams as they were.
        self.streams = copy.deepcopy(start.streams)
        self.made: list[list[int]] = [[] for _ in start.streams]
        self.rows = np.arange(len(self.made))
        """Which of them go on."""
        self.sources = np.full(len(self.made), source)
        """For each that goes on, its row in the last pass."""
        self.acting = np.zeros((len(self.made), 0, interventions), np.int32)

    @property
    def going(self) -> list[list[int]]:
        return [self.made[row] for row in self.rows]


class Continuer:
    """Use it while the model is `inferring`, and from the earliest place in the sample to the latest.

    Several starts share a batch. Its last row reads on in the sample itself, and at each start the new rows
    are copies of that one. So all rows are equally long, which every kind of cache allows.
    """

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

    def continued(self, starts: Sequence[Start], draws: Draws) -> Iterator[list[int]]:
        """The new tokens for each stream of each start, in that order."""
        waiting = list(starts)
        while waiting:
            self._read_to(waiting[0].length)
            batch, done = self._fitting(waiting), self._done
            try:
                made = self._batch(batch, draws)
            except RuntimeError as error:
                if not is_out_of_memory(error) or (rows := sum(len(it.streams) for it in batch)) == 1:
                    raise
                self._batch_tokens = (rows + 1) // 2 * max(it.length + it.limit for it in batch)
                self._done = done
                continue
            first, rest = waiting[0], waiting[0].streams[len(made[0]) :]
            waiting[: len(made)] = [first._replace(streams=rest)] if rest else []
            yield from chain.from_iterable(made)

    def _fitting(self, waiting: list[Start]) -> list[Start]:
        """As much of the first start as a batch has room for, or all of it and the next ones."""
        first = waiting[0]
        rows, end = len(first.streams), first.length + first.limit
        batch = [first._replace(streams=first.streams[: max(1, self._batch_tokens // end)])]
        for start in waiting[1:]:
            is_reached = start.length < end
            rows, end = rows + len(start.streams), max(end, start.length + start.limit)
            if not is_reached or (rows + 1) * end > self._batch_tokens or end > self._longest:
                break
            batch.append(start)
        return batch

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

    def _batch(self, starts: list[Start], draws: Draws) -> list[list[list[int]]]:
        """The rows of each start that it came to. It ends as soon as no continuation goes on."""
        cohorts: list[_Cohort] = []
        position, logits, past, coming = self._seen, self._logits, None, list(starts)
        while True:
            while coming and coming[0].length == position:
                cohorts.append(_Cohort(coming.pop(0), self.acting.shape[1], len(logits) - 1))
            live = [it for it in cohorts if len(it.rows) and self._step(it, logits, draws)]
            if not live:
                return [it.made for it in cohorts]
            sources = np.concatenate([it.sources for it in live])
            if position >= self._longest:
                [only] = live
                logits = torch.cat(list(map(self._after, only.going, only.acting)))
            else:
                tokens = [row[-1] for it in live for row in it.going]
                acting = [it.acting[:, -1:] for it in live]
                if coming:
                    sources = np.append(sources, len(logits) - 1)
                    tokens.append(self._ids[position])
                    acting.append(self.acting[None, None, position])
                if position == self._seen:
                    past = repeated(self._past, len(sources))
                elif not np.array_equal(sources, np.arange(len(logits))):
                    past.reorder_cache(torch.from_numpy(sources))  # type: ignore[union-attr]
                logits, past = self._part(np.array(tokens)[:, None], np.concatenate(acting), past)
            position += 1
            for cohort, first in zip(live, offsets_of(len(it.rows) for it in live), strict=False):
                cohort.sources = first + np.arange(len(cohort.rows))

    def _step(self, cohort: _Cohort, logits: torch.Tensor, draws: Draws) -> bool:
        """Give each row its next token, and say whether any goes on."""
        start, count = cohort.start, len(cohort.rows)
        if cohort.steps == 0 and draws.first is not None:
            tokens = np.full(count, draws.first)
        else:
            streams = [cohort.streams[row] for row in cohort.rows.tolist()]
            tokens = self._drawn(logits[torch.from_numpy(cohort.sources)], draws.temperature, streams)
        cohort.steps += 1
        for row, token in zip(cohort.going, tokens.tolist(), strict=True):
            row.append(token)
        acting = acting_on_new(cohort.going, cohort.acting, self._model.interventions, start.growth)
        going = np.flatnonzero(~np.isin(tokens, list(draws.stops)) & (cohort.steps < start.limit))
        self._report(count + (count - len(going)) * (start.limit - cohort.steps))
        cohort.rows, cohort.sources, cohort.acting = cohort.rows[going], cohort.sources[going], acting[going]
        return len(going) > 0

    def _drawn(self, logits: torch.Tensor, temperature: float, streams: list[np.random.Generator]) -> Ints:
        if logits.amax(1).isnan().any():
            raise ValueError(f"{self._model.name} gives logits that are NaN, so it has no next token")
        return _sampled(logits, temperature, streams) if temperature else logits.argmax(1).cpu().numpy()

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
