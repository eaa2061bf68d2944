"""Loading and saving, in the format that a path's suffix names."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeVar
from zipfile import ZIP_DEFLATED, ZIP_STORED

from pydantic import ValidationError

from inif.base.errors import naming
from inif.base.model import collection_paused
from inif.io import other_files, zstd
from inif.io.archive_reader import ArchiveReader
from inif.io.archive_writer import write_archive
from inif.io.atomic import replacing
from inif.io.claims import check_unclaimed
from inif.io.decoding import parse_document, validated
from inif.io.encoding import Encoder
from inif.io.formats import Format, PathLike, as_path, format_of, format_to_read
from inif.io.legacy import is_legacy, legacy_error
from inif.io.origin import FileVersion, remember
from inif.samples.contents import Contents

C = TypeVar("C", bound=Contents)


def save(
    contents: Contents, path: PathLike, compress: bool | None, compact: bool, indent: int | None
) -> None:
    path = as_path(path)
    kind = format_of(path, compress)
    if kind is Format.ARCHIVE:
        compression = ZIP_DEFLATED if compress in (None, True) else ZIP_STORED
        save_archive(contents, path, compact=compact, compression=compression)
        return
    with _saving(contents, path) as file:
        if kind is Format.ZSTD:
            zstd.write_compressed(json_pieces(contents, compact, indent), file)
        else:
            file.writelines(json_pieces(contents, compact, indent))


def save_archive(contents: Contents, path: Path, **options: Any) -> None:
    check_unclaimed(path)
    with _saving(contents, path) as file:
        write_archive(contents, file, **options)


@contextmanager
def _saving(contents: Contents, path: Path) -> Iterator[BinaryIO]:
    contents.forget_removed_tokens()
    with naming(f"{path} was not saved"), replacing(path) as file:
        yield file
        file.flush()
        version = FileVersion.of(file.fileno())
    remember(contents, path, version)
    if log := getattr(contents, "_change_log", None):
        log.mark_saved(path)


def json_pieces(contents: Contents, compact: bool, indent: int | None = None) -> Iterator[bytes]:
    samples = contents.settled_samples()
    yield from Encoder(compact=compact, indent=indent).pieces(contents)
    # After encoding, which names any record of the wrong type.
    for sample in samples:
        sample.check()
    if indent is not None:
        yield b"\n"


def json_values(contents: Contents, compact: bool) -> dict[str, Any]:
    samples = contents.settled_samples()
    with collection_paused():
        values = Encoder(compact=compact).values(contents)
    for sample in samples:
        sample.check()
    return values


def load(kind: type[C], path: PathLike, compress: bool | None = None) -> C:
    path = as_path(path)
    found = format_to_read(path, compress)
    # Noted before reading, so that a write in between counts as somebody else's.
    version = FileVersion.of(path)
    with collection_paused():
        fields = _archive_fields(path) if found is Format.ARCHIVE else _json_fields(path, found)
        try:
            contents = validated(kind, fields, str(path))
        except ValidationError:
            other_files.check_content(path, fields)
            raise
    remember(contents, path, version)
    return contents


def _json_fields(path: Path, found: Format) -> Any:
    encoded = path.read_bytes()
    if found is Format.ZSTD:
        with naming(str(path)):
            encoded = zstd.inflate(encoded)
    fields = parse_document(encoded, str(path))
    if is_legacy(fields):
        raise legacy_error(str(path))
    return fields


def _archive_fields(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        archive = ArchiveReader(file, str(path))
        return archive.unknown_keys() | {
            "metadata": archive.metadata(),
            "sequences": archive.scope().sequences,
            "samples": archive.unbound_samples(archive.paths),
        }
