"""Forward passes over many samples: short ones batched, long ones in chunks, shared prefixes once.

A sample for which any of that could change the results is read whole and alone.
"""

import copy
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, repeat
from operator import getitem
from typing import Any

import numpy as np
import torch

from inif.analysis.model.activations import Activations, Needs
from inif.analysis.model.caches import repeated
from inif.analysis.model.devices import step_scale
from inif.analysis.model.language_model import LanguageModel
from inif.analysis.model.loading import is_out_of_memory
from inif.analysis.model.tracking import Followed
from inif.base.ranges import Ints, Mask

NO_TARGET = -1
# These five sizes are for a processor. They grow with a GPU's memory, and shrink when a step does not fit.
_STEP_TOKENS = 512
# Attention weights of one step, which the model keeps for all its layers.
_STEP_WEIGHTS = 1 << 26
# Rows of a batch times their length, prefix included, which is what their cache holds.
_BATCH_TOKENS = 2048
# Positions times layers that are read between two reports of progress, at which a run can be cancelled.
_READ_STATES = 640
_READ_LOGITS = 1 << 26
_SMALLEST_SCALE = 1 / 32
# Samples are written while a GPU works on the next batch, so a few batches are quicker than one.
_LARGEST_BATCH = 4096
# A shorter prefix saves less than it costs in smaller batches.
_MIN_PREFIX = 16


@dataclass(eq=False)
class ForwardJob:
    """One sample's ids, and the positions at which a result is wanted."""

    ids: Ints
    wanted: Mask
    acting: Ints = field(default_factory=lambda: np.zeros((0, 0), np.int32))
    """Where the model's interventions act, as [position, intervention]. A plain model needs none."""
    answers: Sequence[Followed] = ()
    """The sample's answer, if the run follows it. A shared prefix has those of all its samples."""
    results: list[Any] = field(default_factory=list)
    """One for each wanted position, in order."""
    choices: list[int] = field(default_factory=list)
    """For each result that came from a shared prefix, which of the prefix's answers is this sample's."""

    def __post_init__(self) -> None:
        places = self.wanted.nonzero()[0]
        self.length = int(places[-1]) + 1 if len(places) else 0
        self.targets = np.concatenate([self.ids[1:], [NO_TARGET]])
        if not self.acting.shape[1]:
            self.acting = np.zeros((len(self.ids), 0), np.int32)

    def inputs(self, start: int, end: int) -> Ints:
        """All that the states of these positions depend on, with a row for each."""
        return np.column_stack([self.ids[start:end], self.acting[start:end]])

    def for_own_answer(self, results: Iterable[Sequence[Any]]) -> list[Any]:
        """From results that have an entry for each answer that was read, to those of this sample's."""
        return list(map(getitem, results, chain(self.choices, repeat(0))))


Read = Callable[[Activations, torch.Tensor], Iterable[Any]]
"""From activations as [position, ...] and the next tokens' ids, to a result for each position.

The results are gone through once the next read has begun, so a lazy iterable's work does not stall a GPU.
"""


class Forward:
    def __init__(
        self, model: LanguageModel, needs: Needs, read: Read, advance: Callable[[int], object]
    ) -> None:
        if needs.outputs and not model.anatomy.has_layers:
            raise ValueError(
                f"the layers of {model.name} cannot be read, because its blocks do not give one state for "
                "each token; only logprobs, and a lens of its last layer with layers=[-1], are possible"
            )
        self._model = model
        self._needs = needs
        self._read = read
        self._advance = advance
        self._scale: float = step_scale(model.model)
        self._finished: deque[ForwardJob] = deque()
        self._undone = 0
        """Positions that were reported as done, and are read again in smaller steps."""

    def run(self, jobs: list[ForwardJob]) -> Iterator[ForwardJob]:
        """Yield each job soon after its results are complete. Call it while the model is `inferring`."""
        longest = self._model.longest_in_parts()
        jobs = [job for job in jobs if job.length]
        yield from self._run_whole([job for job in jobs if len(job.ids) > longest])
        try:
            yield from self._run_in_parts([job for job in jobs if len(job.ids) <= longest])
        except BaseException as error:
            if not isinstance(error, GeneratorExit):
                yield from self._handed_over()
            raise
        yield from self._handed_over()

    def _handed_over(self) -> Iterator[ForwardJob]:
        while self._finished:
            yield self._finished.popleft()

    def _run_whole(self, jobs: list[ForwardJob]) -> Iterator[ForwardJob]:
        limit, length = self._model.context_length, max((len(job.ids) for job in jobs), default=0)
        if limit and length > limit and self._model.hooks():
            raise ValueError(
                f"a model with hooks reads each sample whole, and one has {length:,} tokens where "
                f"{self._model.name} has room for {limit:,}; shorten it or leave it out"
            )
        for job in jobs:
            ids, targets, wanted, acting = (
                torch.from_numpy(row[None].copy()) for row in _rows(job, 0, limit)
            )
            activations = self._model.whole(ids.long(), self._needs, acting)
            while not job.results:
                with self._shrinking([job]):
                    self._collect([job], activations, targets, wanted, ids.shape[1])
            del activations
            yield job

    def _run_in_parts(self, jobs: list[ForwardJob]) -> Iterator[ForwardJob]:
        # Each entry has jobs that agree up to a position, and the cache up to there.
        pending: list[tuple[list[ForwardJob], int, Any]] = [(jobs, 0, None)]
        while pending:
            group, start, past = pending.pop()
            if (end := _shared_until(group, start)) >= start + _MIN_PREFIX:
                past = yield from self._share(group, start, end, past)
                start = end
            branches, alone = _branches(group, start)
            pending += [(branch, start, past) for branch in reversed(branches)]
            # Jobs of like length go together, so that little is padding.
            waiting = deque(sorted(alone, key=lambda job: job.length))
            while waiting:
                batch = self._next_batch(waiting, start)
                with self._shrinking(batch):
                    yield from self._pass(batch, start, repeated(past, len(batch)), keep_past=False)
                    self._finished += [waiting.popleft() for _ in batch]

    def _share(
        self, group: list[ForwardJob], start: int, end: int, past: Any
    ) -> Generator[ForwardJob, None, Any]:
        """Run the part that these jobs have in common, and return the cache up to its end."""
        wanted = np.logical_or.reduce([job.wanted[:end] for job in group])
        wanted[:start] = False
        first, answers = group[0], sorted({answer for job in group for answer in job.answers})
        prefix = ForwardJob(first.ids[: end + 1], np.append(wanted, False), first.acting[: end + 1], answers)
        prefix.length = end
        while True:
            with self._shrinking([prefix]):
                past = yield from self._pass([prefix], start, copy.deepcopy(past), keep_past=True)
                break
        for job in group:
            own = np.flatnonzero(job.wanted[start:end][wanted[start:]])
            job.results += map(prefix.results.__getitem__, own.tolist())
            job.choices += list(map(answers.index, job.answers)) * len(own)
        self._advance(sum(int(job.wanted[start:end].sum()) for job in group) - len(prefix.results))
        return past

    def _next_batch(self, waiting: deque[ForwardJob], start: int) -> list[ForwardJob]:
        """The first jobs, as many as fit one step. Attention is quickest in a pass that needs no cache."""
        batch: list[ForwardJob] = []
        step, cached = min(_STEP_TOKENS * self._scale, _LARGEST_BATCH), _BATCH_TOKENS * self._scale
        for rows, job in enumerate(waiting, 1):
            is_full = rows * (job.length - start) > step or rows * job.length > cached
            if batch and (is_full or job.length > 2 * batch[0].length):
                break
            batch.append(job)
        return batch

    @contextmanager
    def _shrinking(self, batch: list[ForwardJob]) -> Iterator[None]:
        """If memory runs out, take back the results so far and halve the steps, for another try."""
        counts = [len(job.results) for job in batch]
        try:
            yield
        except RuntimeError as error:
            if not is_out_of_memory(error) or self._scale <= _SMALLEST_SCALE:
                raise
            self._scale /= 2
            for job, count in zip(batch, counts, strict=True):
                self._undone += len(job.results) - count
                del job.results[count:]

    def _pass(
        self, batch: list[ForwardJob], start: int, past: Any, *, keep_past: bool
    ) -> Generator[ForwardJob, None, Any]:
        """Run a batch from `start`. Padding goes on the right, where causal attention never looks."""
        end = max(job.length for job in batch)
        ids, targets, wanted, acting = (
            _stacked(rows, end - start)
            for rows in zip(*(_rows(job, start, job.length) for job in batch), strict=True)
        )
        step = max(1, self._step_tokens(end) // len(batch))
        for at in range(0, end - start, step):
            here = slice(at, at + step)
            activations, past = self._model.part(
                ids[:, here],
                self._needs if wanted[:, here].any() else Needs(),
                past,
                keep_past=keep_past or at + step < end - start,
                acting=acting[:, here],
            )
            # A GPU is still at work on that step, so this is the time to write the batch before.
            yield from self._handed_over()
            self._collect(batch, activations, targets[:, here], wanted[:, here], min(start + at + step, end))
            del activations
        return past

    def _collect(
        self,
        batch: list[ForwardJob],
        activations: Activations,
        targets: torch.Tensor,
        wanted: torch.Tensor,
        seen: int,
    ) -> None:
        """Read the wanted places of a pass, and hand the results to their jobs."""
        self._advance(0)
        places = wanted.nonzero()
        answers = torch.tensor([job.answers for job in batch], dtype=torch.long).flatten(1)[places[:, 0]]
        # One copy for the whole step, because each one waits for the device.
        table = torch.cat([places, targets[wanted][:, None], answers], dim=1).to(activations.normed.device)
        states = min(_READ_STATES, _READ_LOGITS // self._model.vocabulary_size) * self._scale
        size = max(1, int(states) // (len(self._needs.outputs) + 1))
        earlier = None
        for first in range(0, len(places), size):
            some = table[first : first + size]
            picked = activations.picked(some[:, 0], some[:, 1], seen)._replace(answers=some[:, 3:])
            results = self._read(picked, some[:, 2])
            if earlier:
                self._hand_out(batch, *earlier)
            earlier = places[first : first + size, 0], results
        if earlier:
            self._hand_out(batch, *earlier)

    def _hand_out(self, batch: list[ForwardJob], rows: torch.Tensor, results: Iterable[Any]) -> None:
        listed, start = list(results), 0
        if len(listed) != len(rows):
            raise ValueError(f"a read gave {len(listed):,} results for {len(rows):,} positions")
        for job, count in zip(batch, rows.bincount().tolist(), strict=False):
            job.results += listed[start : start + count]
            start += count
        again = min(self._undone, len(listed))
        self._undone -= again
        self._advance(len(listed) - again)

    def _step_tokens(self, context: int) -> int:
        tokens = _STEP_TOKENS
        if self._needs.attention:
            tokens = min(tokens, _STEP_WEIGHTS // (sum(self._model.attention_heads.values()) * context))
        return int(tokens * self._scale)


def _rows(job: ForwardJob, start: int, end: int | None) -> list[Any]:
    return [row[start:end] for row in (job.ids, job.targets, job.wanted, job.acting)]


def _stacked(rows: Sequence[Any], length: int) -> torch.Tensor:
    stack = np.zeros((len(rows), length, *rows[0].shape[1:]), rows[0].dtype)
    for padded, row in zip(stack, rows, strict=True):
        padded[: len(row)] = row
    return torch.from_numpy(stack)


def _shared_until(group: list[ForwardJob], start: int) -> int:
    """Up to where all have the same results. Those depend on the next token too, so one is held back."""
    if len(group) < 2:
        return start
    end = min(job.length for job in group)
    first = group[0].inputs(start, end)
    for job in group[1:]:
        differing = np.flatnonzero((job.inputs(start, end) != first[: max(0, end - start)]).any(1))
        end = start + int(differing[0]) if len(differing) else end
        if end <= start:
            break
    return end - 1


def _branches(group: list[ForwardJob], start: int) -> tuple[list[list[ForwardJob]], list[ForwardJob]]:
    """Split into groups that go on sharing for long enough, and the rest."""
    by_opening, end = defaultdict(list), start + _MIN_PREFIX + 1
    for number, job in enumerate(group):
        by_opening[job.inputs(start, end).tobytes() if job.length >= end else number].append(job)
    branches = [jobs for jobs in by_opening.values() if len(jobs) > 1]
    return branches, [jobs[0] for jobs in by_opening.values() if len(jobs) == 1]
