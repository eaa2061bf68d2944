"""Files that people hand over in place of a document, and what to do with each."""

import shlex
from pathlib import Path
from typing import Any, Literal

Converter = Literal["txt", "eval", "legacy"]
"""A subcommand of `inif convert`."""


class OtherFileError(ValueError):
    """The file is no document, but is of a known kind. `converter` makes a document of it, if any does."""

    def __init__(self, message: str, converter: Converter | None = None) -> None:
        super().__init__(message)
        self.converter = converter


_INSPECT = "an Inspect AI log", "convert it with: inif convert eval {}"
_RECORDS = "a file of texts or records", "convert it with: inif convert txt {} -m TOKENIZER"
_EVALEVAL = "from every_eval_ever", "convert the run's .jsonl file with: inif convert evaleval FILE"
_GRAPH = (
    "an attribution graph",
    "read it with: inif.analysis.AttributionGraph.from_neuronpedia({!r})",
)
_STORE = "an analysis store", "open its document, and pass it as store={!r}"
_LABELS = "a file of handed-in labels", "join it to its document with: inif merge DOCUMENT {} -o OUTPUT"
_PAGE = "a web page", "open it in a browser"

_CONVERTERS: dict[tuple[str, str], Converter] = {_INSPECT: "eval", _RECORDS: "txt"}
_BY_SUFFIX = {
    ".eval": _INSPECT,
    ".html": _PAGE,
    ".store": _STORE,
    **dict.fromkeys((".jsonl", ".ndjson", ".txt", ".csv", ".tsv", ".parquet", ".traj"), _RECORDS),
}
_BY_KEYS = [
    ({"eval", "status"}, _INSPECT),
    ({"nodes", "links"}, _GRAPH),
    ({"schema_version", "evaluation_id"}, _EVALEVAL),
    ({"format", "by", "samples"}, _LABELS),
    ({"messages"}, _RECORDS),
]


def check_name(path: Path) -> None:
    """Raise ValueError if the name is that of some other known kind of file."""
    if kind := _BY_SUFFIX.get(path.suffix.lower()):
        raise _refusal(path, *kind)


def check_content(path: Path, fields: Any) -> None:
    """Raise ValueError if JSON that is no document is some other known kind of file."""
    if isinstance(fields, list):
        raise _refusal(path, *_RECORDS)
    for keys, kind in _BY_KEYS:
        if isinstance(fields, dict) and keys <= fields.keys():
            raise _refusal(path, *kind)


def _refusal(path: Path, what: str, advice: str) -> ValueError:
    name = str(path) if "!r" in advice else shlex.quote(str(path))
    message = f"{path} is {what}, not an INIF document; {advice.format(name)}"
    return OtherFileError(message, _CONVERTERS.get((what, advice)))
