"""From samples to checked rows: one forward pass for all readouts, and then each op in its turn."""

import inspect
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from inif.analysis.model.tracking import Answers
from inif.analysis.ops.op import AnalysisOp, united
from inif.analysis.ops.readout import OpInput, Readout
from inif.analysis.store.rows import Row, checked_values, new_row
from inif.analysis.store.schema import OpSchema
from inif.base.errors import naming
from inif.base.ranges import Ints
from inif.samples.sample import Sample

if TYPE_CHECKING:
    from inif.analysis.model.language_model import LanguageModel

Advance = Callable[[int], object]


class Work(NamedTuple):
    """One sample, as it travels to a worker."""

    sample_id: str
    ids: Ints
    positions: Ints
    acting: Ints
    """Where the model's interventions act."""
    sample: Sample | None
    """Only ops that are functions, or that follow its target, need it."""


def is_readout(op: AnalysisOp) -> bool:
    function = op.function()
    return inspect.isclass(function) and issubclass(function, Readout)


def follows_answers(op: AnalysisOp) -> bool:
    function: Any = op.function()
    return is_readout(op) and bool(function.follows_answers(op.options))


class Pipeline:
    def __init__(self, op: AnalysisOp, model: "LanguageModel | None", capabilities: Collection[str]) -> None:
        self.model = model
        self._stages = op.stages
        self._functions = {stage: stage.function() for stage in op.stages}
        self._following = list(filter(follows_answers, op.stages))
        self.readouts: dict[AnalysisOp, Readout] = {}
        self._outputs: dict[AnalysisOp, OpSchema] = {}
        sizes = (
            {} if model is None else {"vocab_size": model.vocabulary_size, "layer_count": model.layer_count}
        )
        for stage in op.stages:
            with naming(f"op {stage.name!r}"):
                self._prepare(stage, capabilities, sizes)
        _, columns = united((stage.name, stage.input_schema, self._outputs[stage]) for stage in op.stages)
        self.schema = columns.stored()
        self.passing = columns
        """All the columns, with those that are not stored."""
        if not self.schema:
            raise ValueError("these ops have no column to store")

    def _prepare(self, stage: AnalysisOp, capabilities: Collection[str], sizes: dict[str, int]) -> None:
        for need in stage.required_capabilities:
            if need not in capabilities and not _offers(self.model, need):
                offerer = (
                    "there is no model, and no backend offers it"
                    if self.model is None
                    else (f"neither {self.model.name} nor a backend offers it")
                )
                raise ValueError(f"it needs the capability {need!r}; {offerer}")
        columns = {name: column.sized(sizes) for name, column in OpSchema(stage.output_schema).items()}
        function = self._functions[stage]
        try:
            inspect.signature(function).bind(None, **stage.options)
            if is_readout(stage):
                if self.model is None:
                    raise ValueError("it needs a model")
                readout = self.readouts[stage] = function(self.model, **stage.options)
                columns = {name: readout.column(column) for name, column in columns.items()}
        except TypeError as error:
            raise ValueError(f"its options do not fit it: {error}") from error
        self._outputs[stage] = OpSchema(columns)

    def rows(self, works: list[Work], advance: Advance) -> Iterator[Row]:
        """The rows of these samples, in order. What the pass leaves for all of them is held at once."""
        jobs = self._passed(works, advance) if self.readouts else {}
        for number, work in enumerate(works):
            row = new_row(work.sample_id, work.ids, work.positions)
            job = jobs.pop(number, None)
            for stage in self._stages:
                with self._running(stage, work):
                    values = (
                        self._read_out(stage, work, job)
                        if stage in self.readouts
                        else self._called(stage, work, row)
                    )
                with naming(f"op {stage.name!r}"):
                    row |= checked_values(self._outputs[stage], values, row)
            if job is None:
                advance(len(work.positions))
            del job
            yield row

    @contextmanager
    def _running(self, stage: AnalysisOp, work: Work) -> Iterator[None]:
        try:
            with ExitStack() as stack:
                if self.model is not None and stage not in self.readouts:
                    stack.enter_context(self.model.inferring())
                    stack.enter_context(self.model.intervening(work.acting[None]))
                yield
        except Exception as error:
            error.add_note(f"in op {stage.name!r}, on sample {work.sample_id!r}")
            raise

    def _passed(self, works: list[Work], advance: Advance) -> dict[int, Any]:
        from inif.analysis.model.activations import Needs
        from inif.analysis.model.forward import Forward, ForwardJob

        assert self.model is not None
        readouts = list(self.readouts.values())
        needs = Needs(
            sorted({layer for readout in readouts for layer in readout.outputs}),
            sorted({layer for readout in readouts for layer in readout.attention}),
            sorted({tap for readout in readouts for tap in readout.taps}),
        )

        def read(activations: Any, targets: Any) -> Iterator[Any]:
            return zip(*(readout.read(activations, targets) for readout in readouts), strict=True)

        jobs, answers = [], Answers(self.model) if self._following else None
        for work in works:
            wanted = np.zeros(len(work.ids), np.bool_)
            for readout in readouts:
                wanted[_read_at(work, readout)] = True
            own = [answers.of(work.sample)] if answers and work.sample is not None else []
            jobs.append(ForwardJob(work.ids, wanted, work.acting, own))
        with ExitStack() as stack:
            stack.enter_context(self.model.inferring())
            if needs.attention:
                stack.enter_context(self.model.attending())
            for _ in Forward(self.model, needs, read, advance).run(jobs):
                pass
        return dict(enumerate(jobs))

    def _read_out(self, stage: AnalysisOp, work: Work, job: Any) -> dict[str, Any]:
        readout, number = self.readouts[stage], list(self.readouts).index(stage)
        places = np.flatnonzero(job.wanted).searchsorted(_read_at(work, readout))
        own = list(map(itemgetter(number), job.results))
        own = job.for_own_answer(own) if stage in self._following else own
        return readout.values(list(map(own.__getitem__, places.tolist())), work.positions, len(work.ids))

    def _called(self, stage: AnalysisOp, work: Work, row: Row) -> Any:
        assert work.sample is not None
        columns = {
            name: _guarded(column.default if row.get(name) is None else row[name])
            for name, column in OpSchema(stage.input_schema).items()
        }
        given = OpInput(work.sample, work.ids.copy(), work.positions.copy(), self.model, columns)
        return self._functions[stage](given, **stage.options)


def _read_at(work: Work, readout: Readout) -> Ints:
    return work.positions[work.positions >= readout.shift] - readout.shift


def _guarded(value: Any) -> Any:
    """An op that changed its input in place would change what is stored."""
    if isinstance(value, dict):
        return {hook: _guarded(own) for hook, own in value.items()}
    if isinstance(value, np.ndarray):
        return value.tolist() if value.dtype == object else value.copy()
    return value


def _offers(model: "LanguageModel | None", capability: str) -> bool:
    if model is None:
        return False
    return capability in ("logits", "hidden_states") or (
        capability == "attention" and bool(model.attention_heads)
    )
