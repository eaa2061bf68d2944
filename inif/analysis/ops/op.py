"""`AnalysisOp`: the one form that native, hub and users' own ops all take."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

from inif.analysis.ops.hub import Origin, imported
from inif.analysis.ops.readout import Readout
from inif.analysis.store.schema import ColCfg, Columns, OpSchema
from inif.base.errors import naming


@dataclass(frozen=True, eq=False)
class AnalysisOp:
    """A step of an analysis, with the columns that it reads and writes.

    Args:
        name: Its name, without dots.
        implementation: A function, a `Readout` class, or the dotted path of either. A function is called
            for each sample with an `OpInput` and the `options`, and returns its values by column.
        output_schema: The `ColCfg` of each column that it writes.
        input_schema: The `ColCfg` of each column that it reads from earlier ops.
        description: What it does, for people.
        aliases: Other names for it.
        required_capabilities: What the model or a backend must offer, such as "attention".
        options: Keywords for the implementation.
        version: Lets `run` keep and resume its rows. Change it whenever its code, or anything that the
            code reads, changes. Without one, every run computes it afresh.
        composition: The stages of a composite. `compose` sets it.
        origin: Where its code is looked for. `load_ops` sets it.

    Example:
        >>> from inif.analysis import AnalysisOp, ColCfg
        >>> AnalysisOp("length", lambda given: {"n": len(given.ids)}, {"n": ColCfg("int32")}, version=1)
        AnalysisOp('length', writes n)
    """

    name: str
    implementation: str | Callable[..., Any] | None
    output_schema: Columns
    _: KW_ONLY
    input_schema: Columns = field(default_factory=OpSchema)
    description: str = ""
    aliases: Sequence[str] = ()
    required_capabilities: Sequence[str] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    version: str | int | None = None
    composition: Sequence["AnalysisOp"] = ()
    origin: Origin | None = None

    def __post_init__(self) -> None:
        with naming(f"op {self.name!r}"):
            for name in (self.name, *_listed(self.aliases)):
                if not isinstance(name, str) or not name or "." in name:
                    raise ValueError(f"a name is some text without dots, which join stages, not {name!r}")
            if not (
                self.composition or callable(self.implementation) or isinstance(self.implementation, str)
            ):
                raise ValueError("its implementation must be a function, or the dotted path of one")
            if not isinstance(self.version, str | int | None):
                raise ValueError(f"its version must be some text or a whole number, not {self.version!r}")
            vars(self).update(
                input_schema=OpSchema(self.input_schema),
                output_schema=OpSchema(self.output_schema),
                aliases=_listed(self.aliases),
                required_capabilities=_listed(self.required_capabilities),
            )

    def __repr__(self) -> str:
        return f"AnalysisOp({self.name!r}, writes {', '.join(self.output_schema)})"

    @property
    def stages(self) -> Sequence["AnalysisOp"]:
        """The ops that it runs, in order: those of a composite, or else itself."""
        return self.composition or (self,)

    def function(self) -> Callable[..., Any]:
        """Find the implementation of an op that is not a composite.

        Returns:
            The function or `Readout` class, imported if need be.
        """
        if callable(self.implementation):
            return self.implementation
        with naming(f"op {self.name!r}"):
            return imported(str(self.implementation), self.origin)

    def with_options(self, **options: Any) -> "AnalysisOp":
        """Set options. In a composite, each goes to every stage that takes it.

        Args:
            **options: Keywords for the implementation.

        Returns:
            A copy with these options.

        Raises:
            ValueError: No stage takes one of them.
        """
        taken = [stage._taken(options) for stage in self.stages] if options else [{}] * len(self.stages)
        if unknown := [name for name in options if not any(name in own for own in taken)]:
            known = list({name: None for stage in self.stages for name in stage._parameters()})
            raise ValueError(f"op {self.name!r} has no option {unknown[0]!r}; it takes {known or 'none'}")
        return self._with_stages(map(AnalysisOp._with_own_options, self.stages, taken))

    def _with_own_options(self, own: dict[str, Any]) -> "AnalysisOp":
        options, columns = {**self.options, **own}, OpSchema(self.output_schema)
        if own and inspect.isclass(function := self.function()) and issubclass(function, Readout):
            with naming(f"op {self.name!r}"):
                columns = function.columns(columns, options)
        return replace(self, options=options, output_schema=columns)

    def unstored(self) -> "AnalysisOp":
        """Hand its columns on to later ops without storing them.

        Returns:
            A copy whose columns are `intermediate_only`.
        """

        def passing(schema: Columns) -> Columns:
            return {
                name: column.replaced(intermediate_only=True) for name, column in OpSchema(schema).items()
            }

        return self._with_stages(
            replace(stage, output_schema=passing(stage.output_schema)) for stage in self.stages
        )

    def _with_stages(self, stages: Iterable["AnalysisOp"]) -> "AnalysisOp":
        if not self.composition:
            return next(iter(stages))
        return compose(self.name, stages, description=self.description, aliases=self.aliases)

    def _parameters(self) -> dict[str, inspect.Parameter]:
        return dict(list(inspect.signature(self.function()).parameters.items())[1:])

    def _taken(self, options: dict[str, Any]) -> dict[str, Any]:
        parameters = self._parameters()
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
        return {name: value for name, value in options.items() if takes_any or name in parameters}


def _listed(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def compose(
    name: str, ops: Iterable[AnalysisOp], *, description: str = "", aliases: Sequence[str] = ()
) -> AnalysisOp:
    """Make one op that runs several in order.

    Args:
        name: The composite's name.
        ops: Its stages.
        description: What it does, for people.
        aliases: Other names for it.

    Returns:
        An op with all their outputs, and the inputs that none of them makes.

    Raises:
        ValueError: Two stages declare one column differently.

    Example:
        >>> from inif.analysis import compose, get_op
        >>> compose("both", [get_op("logprobs"), get_op("hidden_states")])
        AnalysisOp('both', writes logprob, hidden_states)
    """
    stages: list[AnalysisOp] = []
    for stage in (stage for op in ops for stage in op.stages):
        twin = next((earlier for earlier in stages if earlier.name == stage.name), None)
        if twin is None or not _is_repeat(twin, stage):
            stages.append(stage)
    if not stages:
        raise ValueError("there is no op to run")
    inputs, outputs = united((stage.name, stage.input_schema, stage.output_schema) for stage in stages)
    return AnalysisOp(
        name,
        None,
        outputs,
        input_schema=inputs,
        description=description,
        aliases=aliases,
        required_capabilities=list({need: None for stage in stages for need in stage.required_capabilities}),
        composition=tuple(stages),
    )


def _is_repeat(earlier: AnalysisOp, later: AnalysisOp) -> bool:
    """Whether the later adds nothing. One that would replace the earlier's results is refused."""
    if earlier.output_schema.keys().isdisjoint(later.output_schema):
        return False
    try:
        is_same = vars(earlier) == vars(later)
    except (ValueError, RuntimeError):  # Its options hold arrays, and not the same ones.
        is_same = False
    if not is_same:
        raise ValueError(f"op {later.name!r} is given twice, differently, and a store holds its columns once")
    return True


def united(stages: Iterable[tuple[str, Columns, Columns]]) -> tuple[OpSchema, OpSchema]:
    """From each stage's name, inputs and outputs, to the inputs that none makes, and all the outputs."""
    inputs, outputs = OpSchema(), OpSchema()
    writers: dict[str, str] = {}
    for stage, read, written in stages:
        for name, column in OpSchema(read).items():
            if name in outputs and not _serves(outputs[name], column):
                raise ValueError(_clash(name, writers[name], outputs[name], stage, column))
            if name not in outputs and not (name in inputs and inputs[name].required):
                inputs[name] = column
        for name, column in OpSchema(written).items():
            if name in outputs and outputs[name].replaced(description=column.description) != column:
                raise ValueError(_clash(name, writers[name], outputs[name], stage, column))
            outputs[name], writers[name] = column, stage
    return inputs, outputs


def _serves(made: ColCfg, needed: ColCfg) -> bool:
    def kind(column: ColCfg) -> tuple[Any, ...]:
        return column.dtype, len(column.shape), column.per_latent, column.per_latent_model_hook

    return (
        kind(made) == kind(needed)
        and (made.axes == needed.axes or not made.axes or not needed.axes)
        and all(None in sizes or sizes[0] == sizes[1] for sizes in zip(made.shape, needed.shape, strict=True))
    )


def _clash(name: str, first: str, first_column: ColCfg, second: str, second_column: ColCfg) -> str:
    one, other = (column.replaced(description="").to_dict() for column in (first_column, second_column))
    return f"ops {first!r} and {second!r} declare the column {name!r} differently: {one} and {other}"
