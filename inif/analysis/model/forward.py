"""Forward passes over many samples: short ones batched, long ones in chunks, shared prefixes once.

A sample for which any of that could change the results is read whole and alone.
"""

import copy
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from inif.analysis.model.activations import Activations, Needs
from inif.analysis.model.caches import repeated
from inif.analysis.model.language_model import LanguageModel
from inif.base.ranges import Ints, Mask

NO_TARGET = -1
_STEP_TOKENS = 512
# Attention weights of one step, which the model keeps for all its layers.
_STEP_WEIGHTS = 1 << 26
# Rows of a batch times their length, prefix included, which is what their cache holds.
_BATCH_TOKENS = 2048
# A shorter prefix saves less than it costs in smaller batches.
_MIN_PREFIX = 16
# Positions times layers that are read between two reports of progress, at which a run can be cancelled.
_READ_STATES = 640


@dataclass(eq=False)
class ForwardJob:
    """One sample's ids, and the positions at which a result is wanted."""

    ids: Ints
    wanted: Mask
    acting: Ints = field(default_factory=lambda: np.zeros((0, 0), np.int32))
    """Where the model's interventions act, as [position, intervention]. A plain model needs none."""
    results: list[Any] = field(default_factory=list)
    """One for each wanted position, in order."""

    def __post_init__(self) -> None:
        self.length = int(np.flatnonzero(self.wanted)[-1]) + 1 if self.wanted.any() else 0
        self.targets = np.append(self.ids[1:], NO_TARGET)
        if not self.acting.shape[1]:
            self.acting = np.zeros((len(self.ids), 0), np.int32)

    def inputs(self, start: int, end: int) -> Ints:
        """All that the states of these positions depend on, with a row for each."""
        return np.column_stack([self.ids[start:end], self.acting[start:end]])


Read = Callable[[Activations, torch.Tensor], Sequence[Any]]
"""From activations as [position, ...] and the next tokens' ids, to a result for each position."""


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

    def run(self, jobs: list[ForwardJob]) -> Iterator[ForwardJob]:
        """Yield each job as soon as its results are complete. Call it while the model is `inferring`."""
        longest = self._model.longest_in_parts()
        jobs = [job for job in jobs if job.length]
        yield from self._run_whole([job for job in jobs if len(job.ids) > longest])
        yield from self._run_in_parts([job for job in jobs if len(job.ids) <= longest])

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
            self._collect([job], activations, targets, wanted, ids.shape[1])
            yield job

    def _run_in_parts(self, jobs: list[ForwardJob]) -> Iterator[ForwardJob]:
        # Each entry has jobs that agree up to a position, and the cache up to there.
        pending: list[tuple[list[ForwardJob], int, Any]] = [(jobs, 0, None)]
        while pending:
            group, start, past = pending.pop()
            if (end := _shared_until(group, start)) >= start + _MIN_PREFIX:
                wanted = np.logical_or.reduce([job.wanted[:end] for job in group])
                wanted[:start] = False
                prefix = ForwardJob(
                    group[0].ids[: end + 1], np.append(wanted, False), group[0].acting[: end + 1]
                )
                prefix.length = end
                past = self._pass([prefix], start, copy.deepcopy(past), keep_past=True)
                for job in group:
                    own = np.flatnonzero(job.wanted[start:end][wanted[start:]])
                    job.results += map(prefix.results.__getitem__, own.tolist())
                self._advance(sum(int(job.wanted[start:end].sum()) for job in group) - len(prefix.results))
                start = end
            branches, alone = _branches(group, start)
            pending += [(branch, start, past) for branch in reversed(branches)]
            for batch in _batches(alone):
                self._pass(batch, start, repeated(past, len(batch)), keep_past=False)
                yield from batch

    def _pass(self, batch: list[ForwardJob], start: int, past: Any, *, keep_past: bool) -> Any:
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
            self._collect(batch, activations, targets[:, here], wanted[:, here], min(start + at + step, end))
        return past

    def _collect(
        self,
        batch: list[ForwardJob],
        activations: Activations,
        targets: torch.Tensor,
        wanted: torch.Tensor,
        seen: int,
    ) -> None:
        """Read the wanted places of a pass, and hand each result to its job."""
        self._advance(0)
        places = wanted.nonzero()
        size = max(1, _READ_STATES // (len(self._needs.outputs) + 1))
        for first in range(0, len(places), size):
            rows, positions = places[first : first + size].unbind(1)
            picked = activations.picked(rows, positions, seen)
            results = self._read(picked, targets[rows, positions].to(picked.normed.device))
            for row, result in zip(rows.tolist(), results, strict=True):
                batch[row].results.append(result)
            self._advance(len(rows))

    def _step_tokens(self, context: int) -> int:
        if not self._needs.attention:
            return _STEP_TOKENS
        return min(_STEP_TOKENS, _STEP_WEIGHTS // (sum(self._model.attention_heads.values()) * context))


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
    return end - 1


def _branches(group: list[ForwardJob], start: int) -> tuple[list[list[ForwardJob]], list[ForwardJob]]:
    """Split into groups that go on sharing for long enough, and the rest."""
    by_opening = defaultdict(list)
    for number, job in enumerate(group):
        opening = job.inputs(start, min(job.length, start + _MIN_PREFIX + 1))
        by_opening[opening.tobytes() if len(opening) > _MIN_PREFIX else number].append(job)
    branches = [jobs for jobs in by_opening.values() if len(jobs) > 1]
    return branches, [jobs[0] for jobs in by_opening.values() if len(jobs) == 1]


def _batches(jobs: list[ForwardJob]) -> Iterator[list[ForwardJob]]:
    """Jobs of like length together, so that little is padding."""
    batch: list[ForwardJob] = []
    for job in sorted(jobs, key=lambda job: job.length):
        if batch and ((len(batch) + 1) * job.length > _BATCH_TOKENS or job.length > 2 * batch[0].length):
            yield batch
            batch = []
        batch.append(job)
    if batch:
        yield batch
