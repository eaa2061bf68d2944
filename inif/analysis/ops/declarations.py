"""Reading ops from YAML. That imports nothing which the file names."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from inif.analysis.store.schema import first_problem
from inif.base.errors import naming
from inif.base.safe_yaml import parsed

COMPOSITES = "composite_operations"
MAX_BYTES = 1 << 20

Names = Annotated[list[str], BeforeValidator(lambda names: [names] if isinstance(names, str) else names)]


class _Declaration(BaseModel):
    model_config = ConfigDict(extra="forbid")

    description: str = ""
    aliases: Names = []
    options: dict[str, Any] = {}

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            raise ValueError("expected its fields, indented below its name")
        return {name: value for name, value in fields.items() if value is not None}


class Plain(_Declaration):
    implementation: str
    output_schema: dict[str, Any]
    input_schema: dict[str, Any] = {}
    required_capabilities: Names = []
    version: Any = None


class Composite(_Declaration):
    composition: Names


class Declared(NamedTuple):
    file: Path
    name: str
    fields: Plain | Composite


D = TypeVar("D", Plain, Composite)


def read(file: Path) -> list[Declared]:
    with naming(str(file)):
        if file.stat().st_size > MAX_BYTES:
            raise ValueError(f"a file of ops may have {MAX_BYTES:,} bytes at most")
        entries = parsed(file.read_bytes())
        if not isinstance(entries, dict) or not entries:
            raise ValueError("it declares no ops: expected their names, each with its fields below")
        composites = entries.pop(COMPOSITES, None) or {}
        if not isinstance(composites, dict):
            raise ValueError(f"{COMPOSITES} must hold names, each with its composition below")
        return [*_declared(file, entries, Plain), *_declared(file, composites, Composite)]


def _declared(file: Path, entries: dict[Any, Any], form: type[D]) -> Iterator[Declared]:
    for name, fields in entries.items():
        try:
            yield Declared(file, name, form.model_validate(fields))
        except ValidationError as error:
            raise ValueError(f"op {name!r}: {first_problem(error)}") from None
