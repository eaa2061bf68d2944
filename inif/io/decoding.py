"""JSON to models, with errors that name the file, the place and the cause."""

import codecs
from typing import Any, TypeVar

import msgspec
from msgspec import Raw
from pydantic import BaseModel, ValidationError
from pydantic_core import InitErrorDetails, PydanticCustomError

from inif.base.values import TOO_DEEP, loads
from inif.io.token_decoding import TokenDecoder, packed_if_valid

M = TypeVar("M", bound=BaseModel)

_SHOWN_ERRORS = 5
_OTHER_FORMATS = {
    b"PK\x03\x04": "it is a zip; an INIF archive's name ends in .inif",
    b"\x28\xb5\x2f\xfd": "it is compressed with zstd, so its name should end in .json.zst",
    b"\x1f\x8b": "it is compressed with gzip; unpack it first",
}


class _UsualDocument(msgspec.Struct, forbid_unknown_fields=True):
    metadata: Any
    sequences: Any = []
    samples: list[dict[str, Raw]] = []


_decode_document = msgspec.json.Decoder(_UsualDocument).decode
_decode_sample = msgspec.json.Decoder(dict[str, Raw]).decode
_decode = msgspec.json.Decoder().decode


def parse(encoded: bytes, source: str) -> Any:
    try:
        return loads(encoded.removeprefix(codecs.BOM_UTF8))
    except ValueError as error:
        raise ValueError(f"{source}: not valid JSON: {_cause(encoded, error)}") from None


def parse_document(encoded: bytes, source: str) -> Any:
    """Parse a document, with each sample's tokens packed if they are valid."""
    try:
        usual = _decode_document(encoded.removeprefix(codecs.BOM_UTF8))
        return msgspec.structs.asdict(usual) | {"samples": _finished(usual.samples, TokenDecoder())}
    except (ValueError, RecursionError):
        # NaN, keys of its own, or a mistake.
        fields = parse(encoded, source)
        if type(fields) is dict and type(samples := fields.get("samples")) is list:
            fields["samples"] = list(map(_with_packed_tokens, samples))
        return fields


def parse_samples(members: dict[str, bytes], decoder: TokenDecoder) -> list[Any]:
    """Parse samples that each have a JSON text of their own, given by its source."""
    try:
        return _finished(list(map(_decode_sample, members.values())), decoder)
    except (ValueError, RecursionError):
        return [_with_packed_tokens(parse(encoded, source)) for source, encoded in members.items()]


def _finished(samples: list[dict[str, Raw]], decoder: TokenDecoder) -> list[dict[str, Any]]:
    tokens = decoder.each(sample["tokens"] for sample in samples if "tokens" in sample)
    return [
        {key: next(tokens) if key == "tokens" else _decode(value) for key, value in sample.items()}
        for sample in samples
    ]


def _with_packed_tokens(fields: Any) -> Any:
    if type(fields) is dict and "tokens" in fields:
        fields["tokens"] = packed_if_valid(fields["tokens"])
    return fields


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
