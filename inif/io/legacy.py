"""Telling the files of `inif` 0.0.1 by their shape, since they claim the same format version as ours."""

from typing import Any

from inif.io.other_files import OtherFileError
from inif.samples.sample import Sample
from inif.tokens.columns import Columns

GZIP_MAGIC = b"\x1f\x8b"
_OLD_EXTRAS = frozenset({"tags", "role", "sequence_id"})


def legacy_error(source: str) -> ValueError:
    return OtherFileError(
        f"{source}: this is the layout of inif 0.0.1; convert it with: inif convert legacy {source}", "legacy"
    )


def is_legacy(fields: Any) -> bool:
    """Whether a parsed document, its tokens packed where they could be, is in the old layout."""
    if type(fields) is not dict:
        return False
    samples = _records(fields.get("samples"))
    if any(_starts_with_string(sequence.get("tokens")) for sequence in _records(fields.get("sequences"))):
        return True
    if any(
        _starts_with_string(sample.get("texts")) or _has_old_ref(sample.get("tokens")) for sample in samples
    ):
        return True
    # Extras of these names are legal in our layout too, so they count only beside the old metadata.
    return _has_old_metadata(fields.get("metadata")) and any(
        map(_has_old_extras, _listed(fields.get("samples")))
    )


def _has_old_extras(sample: Any) -> bool:
    if isinstance(sample, Sample):
        tokens: object = sample.tokens.columns()
    else:
        tokens = sample.get("tokens") if type(sample) is dict else None
    return isinstance(tokens, Columns) and not _OLD_EXTRAS.isdisjoint(tokens.extras)


def _listed(value: Any) -> list[Any]:
    return value if type(value) is list else []


def _records(value: Any) -> list[dict[str, Any]]:
    return [item for item in _listed(value) if type(item) is dict]


def _starts_with_string(value: Any) -> bool:
    return type(value) is list and bool(value) and type(value[0]) is str


def _has_old_ref(tokens: Any) -> bool:
    return any("sequence_id" in token and "token" not in token for token in _records(tokens))


def _has_old_metadata(metadata: Any) -> bool:
    if type(metadata) is not dict:
        return False
    packages = metadata.get("packages")
    return "total_samples" in metadata or (type(packages) is dict and packages.get("inif") == "0.0.1")
