"""Which samples a run covers, checked before any is computed, and how they are split into shards."""

import hashlib
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from inif.analysis.chosen_tokens import Source, names_of
from inif.analysis.model.interventions.kinds import interventions_of
from inif.analysis.model.interventions.reach import acting_digest, acting_in, check_reach
from inif.analysis.model.sample_jobs import check_fit, foreign_error
from inif.analysis.model.tracking import target_of
from inif.analysis.ops.model_identity import model_identity
from inif.analysis.ops.op import AnalysisOp, compose
from inif.analysis.ops.pipeline import Pipeline, follows_answers, is_readout
from inif.analysis.ops.registry import Ops, resolved
from inif.analysis.ops.tasks import Task, task_of
from inif.analysis.store.rows import MAX_VALUES, padding_of, token_hash, token_ids
from inif.analysis.store.schema import SOURCE, TOKEN, OpSchema
from inif.analysis.store.selection import real_tokens
from inif.analysis.store.writing import check_unseen
from inif.base.span_details import Authors
from inif.tokens.columns import Columns
from inif.tokens.table import TABLE

# A shard is what a kill can lose, and what a worker holds in memory.
_SHARD_BYTES = 1 << 27
_SHARD_TOKENS = 1 << 14


@dataclass
class Survey:
    """What only a process that has the model can tell."""

    schema: OpSchema
    passing: OpSchema
    fingerprints: list[str | None]
    model: dict[str, Any] | None = None
    name: str = ""
    context_length: int | None = None
    foreign: tuple[int, str] | None = None
    """The place of a token that shows the document to be another tokenizer's, and the reason."""


def survey(pipeline: Pipeline, op: AnalysisOp, vocabulary: Columns) -> Survey:
    readouts = pipeline.readouts
    fingerprints = [readouts[stage].fingerprint if stage in readouts else "" for stage in op.stages]
    found = Survey(pipeline.schema, pipeline.passing, fingerprints)
    if (model := pipeline.model) is not None:
        found.model, found.name, found.context_length = (
            model_identity(model),
            model.name,
            model.context_length,
        )
        if foreign := model.first_foreign(vocabulary.codes):
            found.foreign = vocabulary.codes.tolist().index(foreign[0]), foreign[1]
    return found


class Plan:
    def __init__(
        self,
        source: Source,
        ops: Ops,
        model: Any,
        within: str | None,
        by: Authors = None,
        status: str = "labelled",
    ) -> None:
        self.op = compose("run", resolved(ops))
        for stage in self.op.stages:
            for name in stage.input_schema.keys() & self.op.input_schema.keys():
                if (
                    OpSchema(stage.input_schema)[name].required
                    and OpSchema(stage.input_schema)[name].default is None
                ):
                    raise ValueError(
                        f"op {stage.name!r} needs the column {name!r}, which no op before it writes"
                    )
        is_following = any(map(follows_answers, self.op.stages))
        self._needs_samples = is_following or not all(map(is_readout, self.op.stages))
        self._chosen = real_tokens(source, within, "analyse", names_of(source, by, status))
        samples, interventions = [sample for sample, _ in self._chosen], interventions_of(model)
        check_reach(samples, interventions)
        self._actings = acting_in(samples, interventions)
        seen: set[str] = set()
        present = np.zeros(len(TABLE), np.bool_)
        for sample, _ in self._chosen:
            check_unseen(sample.id, seen)
            if is_following:
                target_of(sample)
            codes, padding = sample.expanded_columns(extras=False).codes, padding_of(sample)
            present[codes if padding is None else codes[~padding]] = True
        self.vocabulary = Columns(np.flatnonzero(present).astype(np.int32))
        self.token_counts = [int(np.count_nonzero(mask)) for _, mask in self._chosen]

    def check(self, found: Survey) -> None:
        if found.foreign:
            place, reason = found.foreign
            raise foreign_error(self._chosen, found.name, int(self.vocabulary.codes[place]), reason)
        for (sample, mask), count in zip(self._chosen, self.token_counts, strict=True):
            check_fit(sample, int(np.flatnonzero(mask)[-1]) + 1, found)
            for name, size in _value_counts(found.passing, count, len(mask)).items():
                if size > MAX_VALUES:
                    raise ValueError(
                        f"sample {sample.id!r}: column {name!r} would have {size:,} values, and "
                        f"a row holds {MAX_VALUES:,} at most; choose fewer layers, or tokens with within="
                    )

    def digests(self) -> dict[str, str]:
        """`tokens` changes with the tokens and positions, and `samples` with all else that shapes a row."""
        tokens, samples = hashlib.sha256(), hashlib.sha256()
        for (sample, mask), acting in zip(self._chosen, self._actings, strict=True):
            hashed = token_hash(token_ids(sample), padding_of(sample))
            for digest in (tokens, samples):
                digest.update(json.dumps([sample.id, hashed]).encode() + mask.tobytes())
            if acting.size:
                samples.update(acting_digest(acting).encode())
            if self._needs_samples:
                samples.update(sample.expanded().model_dump_json().encode())
        return {"tokens": tokens.hexdigest()[:32], "samples": samples.hexdigest()[:32]}

    def shard_sizes(self, columns: OpSchema, asked: int | None) -> list[int]:
        """How many samples each shard has: as many as were asked for, or else as fit."""
        if asked is not None:
            return [len(self._chosen[start : start + asked]) for start in range(0, len(self._chosen), asked)]
        widths = {
            name: 8 if column.dtype == "string" else np.dtype(column.dtype).itemsize
            for name, column in columns.items()
        }
        sizes: list[int] = []
        held_bytes = held_tokens = 0
        for (_, mask), count in zip(self._chosen, self.token_counts, strict=True):
            own_bytes = sum(
                widths[name] * size for name, size in _value_counts(columns, count, len(mask)).items()
            )
            held_bytes, held_tokens = held_bytes + own_bytes, held_tokens + len(mask)
            if not sizes or held_bytes > _SHARD_BYTES or held_tokens > _SHARD_TOKENS:
                sizes.append(0)
                held_bytes, held_tokens = own_bytes, len(mask)
            sizes[-1] += 1
        return sizes

    def tasks(self, samples: slice) -> list[Task]:
        pairs = zip(self._chosen[samples], self._actings[samples], strict=True)
        return [task_of(*chosen, acting, with_sample=self._needs_samples) for chosen, acting in pairs]


def slices(sizes: list[int]) -> Iterator[slice]:
    return (slice(*ends) for ends in pairwise(accumulate(sizes, initial=0)))


def _value_counts(columns: OpSchema, chosen: int, length: int) -> dict[str, int]:
    """How many values each column has for one hook, taking 1 for the sizes that cannot be known yet."""
    known = {TOKEN: chosen, SOURCE: length}
    return {
        name: math.prod(filter(None, column.shape)) * math.prod(known.get(axis, 1) for axis in column.axes)
        for name, column in columns.items()
    }
