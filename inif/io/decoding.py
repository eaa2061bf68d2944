"""JSON to models, with errors that name the file, the place and the cause."""

import codecs
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import msgspec
from msgspec import Raw
from pydantic import BaseModel, ValidationError
from pydantic_core import InitErrorDetails, PydanticCustomError

from inif.base.progress import Advance, unheard
from inif.base.values import TOO_DEEP, loads
from inif.io import nonfinite
from inif.io.token_decoding import TokenDecoder, packed_if_valid
from inif.samples.sample import Sample

M = TypeVar("M", bound=BaseModel)

_SHOWN_ERRORS = 5
_OTHER_FORMATS = {
    b"PK\x03\x04": "it is a zip; an INIF archive's name ends in .inif",
    b"\x28\xb5\x2f\xfd": "it is compressed with zstd, so its name should end in .json.zst",
    b"\x1f\x8b": "it is compressed with gzip; unpack it first",
}


class _UsualDocument(msgspec.Struct, forbid_unknown_fields=True):
    metadata: Raw = Raw()
    sequences: Raw = Raw()
    samples: list[dict[str, Raw]] = []


_NO_TOKENS = Raw(b"[]")
_split_usual_document = msgspec.json.Decoder(_UsualDocument).decode
_split_object = msgspec.json.Decoder(dict[str, Raw]).decode
_split_samples = msgspec.json.Decoder(list[dict[str, Raw]]).decode
_decode = msgspec.json.Decoder().decode
_validate_sample = Sample.__pydantic_validator__.validate_python


def parse(encoded: bytes, source: str) -> Any:
    try:
        return loads(encoded.removeprefix(codecs.BOM_UTF8))
    except ValueError as error:
        raise ValueError(f"{source}: not valid JSON: {_cause(encoded, error)}") from None


def parse_document(encoded: bytes, source: str, advance: Advance = unheard) -> Any:
    """Parse a document. Valid samples come as models, and faulty ones as dicts."""
    try:
        fields, is_hidden = _split(_split_document, encoded.removeprefix(codecs.BOM_UTF8))
        # One at a time, since the dicts of all would leave as much memory behind as short samples take.
        samples = _finished(fields.pop("samples", []), TokenDecoder(advance), is_hidden)
        return _parsed(fields) | {"samples": list(map(_sample_if_valid, samples))}
    except (ValueError, RecursionError):
        # There is a mistake, and the slow way finds the words for it.
        fields = parse(encoded, source)
        if type(fields) is dict and type(listed := fields.get("samples")) is list:
            fields["samples"] = list(map(_with_packed_tokens, listed))
        return fields


def parse_samples(members: dict[str, bytes], decoder: TokenDecoder) -> list[Any]:
    """Parse samples that each have a JSON text of their own, given by its source."""
    try:
        split = [_split(_split_object, encoded) for encoded in members.values()]
        is_hidden = any(is_hidden for _, is_hidden in split)
        return list(_finished([fields for fields, _ in split], decoder, is_hidden))
    except (ValueError, RecursionError):
        return [_with_packed_tokens(parse(encoded, source)) for source, encoded in members.items()]


def _split(splitter: Callable[[bytes], Any], encoded: bytes) -> tuple[Any, bool]:
    """The unparsed fields of an object, and whether they have stand-ins for NaN and the infinities."""
    try:
        return splitter(encoded), False
    except msgspec.DecodeError:
        return splitter(nonfinite.hidden(encoded)), True


def _split_document(encoded: bytes) -> dict[str, Any]:
    try:
        usual = msgspec.structs.asdict(_split_usual_document(encoded))
        return {key: value for key, value in usual.items() if value}
    except msgspec.ValidationError:
        # A document with keys of its own takes one more pass.
        fields = _split_object(encoded)
        return fields | {"samples": _split_samples(fields.get("samples", b"[]"))}


def _parsed(fields: dict[str, Raw]) -> dict[str, Any]:
    return {nonfinite.restored(key): loads(nonfinite.restored(bytes(value))) for key, value in fields.items()}


def _finished(
    samples: list[dict[str, Raw]], decoder: TokenDecoder, is_hidden: bool
) -> Iterator[dict[str, Any]]:
    """This empties the dicts that it is given."""
    arrays = (sample.pop("tokens", _NO_TOKENS) for sample in samples)
    parsed = _parsed if is_hidden else _parsed_strictly
    for sample, tokens in zip(samples, decoder.each(arrays, is_hidden=is_hidden), strict=True):
        fields = parsed(sample)
        fields["tokens"] = tokens
        sample.clear()
        yield fields


def _sample_if_valid(fields: dict[str, Any]) -> Any:
    try:
        return _validate_sample(fields)
    except ValidationError:
        return fields


def _parsed_strictly(fields: dict[str, Raw]) -> dict[str, Any]:
    return {key: _decode(value) for key, value in fields.items()}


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
