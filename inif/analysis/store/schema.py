"""What a column holds: its type, its shape, and what its axes mean."""

import dataclasses
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, StrictInt, ValidationError
from pydantic.dataclasses import dataclass

from inif.base.errors import naming
from inif.base.values import plain

TOKEN = "token"
"""The axis with one entry for each of a row's positions."""
SOURCE = "source"
"""The axis with one entry for each token of the sample, whichever positions the row has."""

DType = Literal[
    "bool",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "float16",
    "float32",
    "float64",
    "string",
]
Shape = tuple[int | None, ...]


@dataclass(frozen=True, config=ConfigDict(extra="forbid"))
class ColCfg:
    """One column. Its rank is that of `array_shape`, or else of `axes`, or else 1 with `sequence_type`.

    Args:
        datasets_dtype: The type of its values, such as "float32", "int64", "bool" or "string".
        array_dtype: Replaces `datasets_dtype` where there is an `array_shape`.
        required: Whether every row must have a value.
        sequence_type: Makes it a vector of any length.
        array_shape: A size for each axis. None varies by row, and so does a name until a run sizes it.
        dyn_dim: The axis that is swapped with the first in the files, and back on reading.
        non_tensor: Read it as Python values.
        intermediate_only: Hand it to later ops, but do not store it.
        per_latent: Its values are `{hook: {latent: value}}`.
        per_latent_model_hook: Its values are `{hook: value}`.
        default: Stands in for a missing value.
        axes: A name for each axis. "token" and "source" are checked against the sample.
        labels: By axis, what each index stands for.
        predicts_next: Its values are about the next token, not their own.
        hooks: The names of its hooks.
        latents: The latents that a per-latent column was limited to. Of any other, nothing is known.
        latent_counts: How many latents each of `hooks` has, where that is known.
        sparse: Leave a per-latent column's zeros out of the files.
        description: What it holds, for people.

    Example:
        >>> from inif.analysis import ColCfg
        >>> ColCfg("float32", axes=["token", "layer"], labels={"layer": [3, 6]}).shape
        (None, 2)
    """

    datasets_dtype: DType
    _: dataclasses.KW_ONLY
    array_dtype: DType | None = None
    required: bool = True
    sequence_type: bool = False
    array_shape: tuple[Annotated[StrictInt, Field(gt=0)] | str | None, ...] | None = None
    dyn_dim: int | None = None
    non_tensor: bool = False
    intermediate_only: bool = False
    per_latent: bool = False
    per_latent_model_hook: bool = False
    default: Any = None
    axes: tuple[str, ...] = ()
    labels: dict[str, tuple[int | str, ...]] = dataclasses.field(default_factory=dict)
    predicts_next: bool = False
    hooks: tuple[str, ...] = ()
    latents: tuple[int, ...] = ()
    latent_counts: tuple[int, ...] = ()
    sparse: bool = False
    description: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "default", plain(self.default))
        if self.array_shape is not None and self.axes and len(self.array_shape) != len(self.axes):
            raise ValueError(f"array_shape has {len(self.array_shape)} sizes for {len(self.axes)} axes")
        if self.dyn_dim is not None and not 0 <= self.dyn_dim < len(self._declared):
            raise ValueError(f"dyn_dim is {self.dyn_dim}, but there are {len(self._declared)} axes")
        if self.per_latent and self.per_latent_model_hook:
            raise ValueError("per_latent is already by hook, so leave out per_latent_model_hook")
        if self.hooks and not self.by_hook:
            raise ValueError("hooks need per_latent or per_latent_model_hook")
        if (self.latents or self.latent_counts) and not self.per_latent:
            raise ValueError("latents need per_latent")
        if self.latent_counts and len(self.latent_counts) != len(self.hooks):
            raise ValueError("latent_counts needs a number for each of hooks")
        if self.sparse and not (self.per_latent and self.axes == (TOKEN,) and self.dtype != "string"):
            raise ValueError("sparse needs per_latent numbers with the one axis 'token'")
        for axis, labels in self.labels.items():
            if axis not in self.axes or self.shape[self.axes.index(axis)] != len(labels):
                raise ValueError(f"there is no axis {axis!r} of size {len(labels)} for its labels")

    @classmethod
    def of(cls, fields: "Mapping[str, Any] | ColCfg") -> "ColCfg":
        """Make a column from its fields, as YAML or JSON has them.

        Args:
            fields: The fields by name, or a column, which is handed back.

        Returns:
            The column.
        """
        if isinstance(fields, ColCfg):
            return fields
        if not isinstance(fields, Mapping) or not all(isinstance(name, str) for name in fields):
            raise ValueError(f"expected a ColCfg or its fields, not {fields!r}")
        try:
            return cls(**fields)
        except ValidationError as error:
            raise ValueError(first_problem(error)) from None

    def to_dict(self) -> dict[str, Any]:
        """Give its fields as JSON values.

        Returns:
            Those that are not at their default.
        """
        fields = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        given = {name: value for name, value in fields.items() if value != getattr(_PLAIN, name)}
        values: dict[str, Any] = plain({"datasets_dtype": self.datasets_dtype} | given)
        return values

    def replaced(self, **fields: Any) -> "ColCfg":
        """Change some fields.

        Args:
            **fields: Their new values.

        Returns:
            A checked copy.
        """
        return ColCfg.of(self.to_dict() | fields)

    @property
    def dtype(self) -> str:
        """The type that its values are stored in."""
        return (self.array_dtype if self.array_shape else None) or self.datasets_dtype

    @property
    def by_hook(self) -> bool:
        """Whether its values are dicts by hook."""
        return self.per_latent or self.per_latent_model_hook

    @cached_property
    def shape(self) -> Shape:
        """The sizes of a value as it is given and read back, with None for those that vary."""
        sizes = [size if isinstance(size, int) else None for size in self._declared]
        for number, axis in enumerate(self.axes):
            if sizes[number] is None and axis in self.labels:
                sizes[number] = len(self.labels[axis])
        return tuple(sizes)

    @cached_property
    def stored_shape(self) -> Shape:
        """`shape` as the files have it, after the swap of `dyn_dim`."""
        return _swapped(self.shape, self.dyn_dim)

    @property
    def _declared(self) -> tuple[int | str | None, ...]:
        if self.array_shape is None:
            return (None,) * (len(self.axes) or self.sequence_type)
        # Interpretune gives the shape as it is stored, with the varying size already in front.
        sizes, moved = self.array_shape, self.dyn_dim
        is_stored = moved in range(1, len(sizes)) and sizes[0] is None and sizes[moved or 0] is not None
        return _swapped(sizes, moved) if is_stored else sizes

    def sized(self, sizes: Mapping[str, int]) -> "ColCfg":
        """Fix the sizes that have become known.

        Args:
            sizes: The length of axes, and of names in `array_shape`.

        Returns:
            The column with those sizes.
        """
        axes = self.axes or (None,) * len(self._declared)
        shape = tuple(
            size if isinstance(size, int) else sizes.get(size or axis or "", size)
            for size, axis in zip(self._declared, axes, strict=True)
        )
        return self if shape == self._declared else self.replaced(array_shape=shape)


def _swapped(sizes: tuple[Any, ...], axis: int | None) -> tuple[Any, ...]:
    return (sizes[axis], *sizes[1:axis], sizes[0], *sizes[axis + 1 :]) if axis else sizes


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    is_unknown = problem["type"] in ("unexpected_keyword_argument", "extra_forbidden")
    message = "there is no such field" if is_unknown else problem["msg"].removeprefix("Value error, ")
    return f"{problem['loc'][0]}: {message}" if problem["loc"] else message


_PLAIN = ColCfg("string")

ROW_COLUMNS = {
    "sample_id": ColCfg("string"),
    "token_hash": ColCfg("string"),
    "token_count": ColCfg("int64", non_tensor=True),
    "positions": ColCfg("int32", axes=(TOKEN,)),
}
"""What ties every row to its sample."""

Columns = Mapping[str, ColCfg | Mapping[str, Any]]
"""A schema as users give it."""


class OpSchema(dict[str, ColCfg]):
    """Columns by name. Each may be given as a `ColCfg` or as a dict of its fields.

    Args:
        columns: A mapping from names to columns.
        **named: More columns.
    """

    def __init__(self, columns: Columns | None = None, /, **named: ColCfg | Mapping[str, Any]) -> None:
        if not isinstance(columns, Mapping | None):
            raise ValueError(f"a schema is a mapping from names to columns, not a {type(columns).__name__}")
        self.update(columns or {}, **named)

    def __setitem__(self, name: str, column: ColCfg | Mapping[str, Any]) -> None:
        if not isinstance(name, str) or not name:
            raise ValueError(f"the name of a column is some text, not {name!r}")
        if name in ROW_COLUMNS:
            raise ValueError(f"every row has its own {name!r}, so a column needs another name")
        with naming(f"column {name!r}"):
            super().__setitem__(name, ColCfg.of(column))

    def update(self, *columns: Any, **named: Any) -> None:
        """Add or replace columns, checking each.

        Args:
            *columns: A mapping from names to columns.
            **named: More columns.
        """
        for name, column in dict(*columns, **named).items():
            self[name] = column

    def stored(self) -> Self:
        """Leave out the columns that only pass from one op to the next.

        Returns:
            A new schema.
        """
        return type(self)({name: column for name, column in self.items() if not column.intermediate_only})

    def undescribed(self) -> Self:
        """Leave out the fields that make no difference to the values, so as to compare schemas.

        Returns:
            A new schema.
        """
        return type(self)({name: it.replaced(description="", latent_counts=()) for name, it in self.items()})

    def to_dict(self) -> dict[str, dict[str, Any]]:
        """Give the schema as JSON values.

        Returns:
            Each column's fields, by its name.
        """
        return {name: column.to_dict() for name, column in self.items()}
