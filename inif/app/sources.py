"""What `inif open` makes of its FILE: a document to edit, and the file that Save writes.

A converted document records what it came from. The same command therefore finds the file that it made
before, with its tags and unsaved edits, and passes over any other file that has the name.
"""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from inif import InifDocument, example, read_info
from inif.converters import evaleval, inspect_ai, jobs, legacy, text
from inif.converters.provenance import AUTO
from inif.io.other_files import Converter
from inif.samples.fingerprint import fingerprint

_ORIGIN = "opened_from"
"""The key in the metadata's `extra`."""


class Opening(NamedTuple):
    source: Path | InifDocument
    target: Path
    note: str | None = None


def of_document(file: Path, output: Path | None) -> Opening:
    if output and output.exists() and not output.samefile(file):
        # This raises for a file that has to be converted, whose output may be there from last time.
        tokens = _fingerprints(file)
        with suppress(ValueError, OSError):
            if _fingerprints(output) == tokens:
                return Opening(output, output, f"Going on with {output}, which is a copy of {file.name}.")
        raise ValueError(f"{output} exists; open it to go on with it, or choose another output with -o")
    return Opening(file, output or file)


def _fingerprints(file: Path) -> list[str]:
    """Neither renaming nor moving samples changes these."""
    return sorted(map(fingerprint, InifDocument.load(file).samples))


def of_example(output: Path | None) -> Opening:
    """Nothing is written until the first edit."""
    return _made("the example", "example", {"example": True}, lambda _: example(), output)


def of_other_file(
    file: Path, converter: Converter, tokenizer: str | None, output: Path | None, *, read_only: bool
) -> Opening:
    with file.open("rb") as content:
        origin = {"sha256": hashlib.file_digest(content, "sha256").hexdigest(), "tokenizer": tokenizer}

    def convert(target: Path) -> InifDocument:
        if not read_only:
            jobs.check_writable(target, force=False)
        return _convert(file, converter, tokenizer or AUTO)

    opening = _made(file.name, jobs.bare_stem(file), origin, convert, output)
    if isinstance(opening.source, Path) or read_only:
        return opening
    opening.source.save(opening.target)
    return opening._replace(note=f"Converted {file.name} to {opening.target}.")


def _made(
    name: str, stem: str, origin: object, make: Callable[[Path], InifDocument], output: Path | None
) -> Opening:
    for target in [output] if output else _names(stem):
        if not (target.exists() or target.is_symlink()):
            document = make(target)
            document.metadata.extra[_ORIGIN] = origin
            return Opening(document, target)
        with suppress(ValueError, OSError):
            if read_info(target).metadata.extra.get(_ORIGIN) == origin:
                return Opening(target, target, f"Going on with {target}, which was made from {name}.")
    raise ValueError(f"{output} exists, and was not made from {name}; choose another output with -o")


def _names(stem: str) -> Iterator[Path]:
    """In the current folder, where `inif convert` writes too."""
    yield Path(f"{stem}.inif")
    yield from (Path(f"{stem}-{number}.inif") for number in count(2))


def _convert(file: Path, converter: Converter, tokenizer: str) -> InifDocument:
    if converter == "eval":
        return inspect_ai.from_eval_file(file, tokenizer)
    if converter == "legacy":
        return legacy.from_legacy_file(file, tokenizer)
    if _has_instance_records(file):
        return evaleval.from_eval_json(jobs.aggregate_beside(file), file, tokenizer)
    return text.from_text_files(file, tokenizer)


def _has_instance_records(file: Path) -> bool:
    """Those of every_eval_ever are JSON Lines too."""
    with suppress(ValueError, RecursionError), file.open(encoding="utf-8-sig") as lines:
        first = json.loads(next(filter(str.strip, lines), ""))
        return isinstance(first, dict) and {"evaluation_id", "model_id"} <= first.keys()
    return False
