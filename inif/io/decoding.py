"""JSON to models, with errors that name the file, the place and the cause."""

import codecs
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
from pydantic import BaseModel, ValidationError
from pydantic_core import InitErrorDetails, PydanticCustomError

from inif.tokens.columns import Columns
from inif.values import TOO_DEEP, loads

M = TypeVar("M", bound=BaseModel)

_SHOWN_ERRORS = 5
_OTHER_FORMATS = {
    b"PK\x03\x04": "it is a zip; an INIF archive's name ends in .inif",
    b"\x28\xb5\x2f\xfd": "it is compressed with zstd, so its name should end in .json.zst",
    b"\x1f\x8b": "it is compressed with gzip; unpack it first",
}


class _Entry:
    """A type that msgspec does not know, so it hands over each sample as soon as it is parsed."""

    def __init__(self, fields: Any) -> None:
        self.fields = with_packed_tokens(fields)


class _UsualDocument(msgspec.Struct, forbid_unknown_fields=True):
    metadata: Any
    sequences: Any = []
    samples: list[_Entry] = []


_USUAL = msgspec.json.Decoder(_UsualDocument, dec_hook=lambda _, fields: _Entry(fields))


def with_packed_tokens(fields: Any) -> Any:
    """Pack the tokens of a parsed sample. Faulty ones stay, for pydantic to point at."""
    if type(fields) is dict and type(tokens := fields.get("tokens")) is list:
        with suppress(KeyError, TypeError, ValueError, RecursionError):
            fields["tokens"] = Columns.from_dicts(tokens, parsed=True)
    return fields


def parse(encoded: bytes, source: str) -> Any:
    try:
        return loads(encoded.removeprefix(codecs.BOM_UTF8))
    except ValueError as error:
        raise ValueError(f"{source}: not valid JSON: {_cause(encoded, error)}") from None


def parse_document(encoded: bytes, source: str) -> Any:
    """Parse a document, packing each sample's tokens before the next is read to keep memory low."""
    try:
        usual = _USUAL.decode(encoded.removeprefix(codecs.BOM_UTF8))
    except (ValueError, RecursionError):
        # NaN, keys of its own, or a mistake.
        fields = parse(encoded, source)
        if type(fields) is dict and type(samples := fields.get("samples")) is list:
            fields["samples"] = list(map(with_packed_tokens, samples))
        return fields
    return msgspec.structs.asdict(usual) | {"samples": [entry.fields for entry in usual.samples]}


def validated(kind: type[M], fields: Any, source: str) -> M:
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        details = [
            InitErrorDetails(
                type=PydanticCustomError(found["type"], found["msg"]), loc=found["loc"], input=None
            )
            for found in error.errors(include_url=False, include_input=False)[:_SHOWN_ERRORS]
        ]
        raise ValidationError.from_exception_data(source, details, hide_input=True) from None


def _cause(encoded: bytes, error: ValueError) -> str:
    if not encoded.strip():
        return "it is empty"
    for magic, advice in _OTHER_FORMATS.items():
        if encoded.startswith(magic):
            return advice
    try:
        encoded.decode()
    except UnicodeDecodeError as undecodable:
        if undecodable.end < len(encoded):
            return f"byte {undecodable.start} is not UTF-8; save the file as UTF-8"
    return (
        str(error).replace("recursion limit exceeded", f"{TOO_DEEP}; passed").replace("EOF", "the file ends")
    )
