"""Loading and saving, in the format that a path's suffix names."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeVar
from zipfile import ZIP_DEFLATED, ZIP_STORED

from pydantic import ValidationError

from inif.base.errors import naming
from inif.base.model import collection_paused
from inif.base.progress import Advance, Progress, advancing, unheard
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
from inif.io.unchanged import Originals, copying, keep_originals, originals_of
from inif.samples.contents import Contents

C = TypeVar("C", bound=Contents)


def save(
    contents: Contents,
    path: PathLike,
    compress: bool | None,
    compact: bool,
    indent: int | None,
    progress: Progress | None = None,
) -> None:
    path = as_path(path)
    kind = format_of(path, compress)
    if kind is Format.ARCHIVE:
        compression = ZIP_DEFLATED if compress in (None, True) else ZIP_STORED
        save_archive(contents, path, progress, compact=compact, compression=compression)
        return
    with _saving(contents, path, progress) as (file, advance):
        pieces = json_pieces(contents, compact, indent, advance)
        if kind is Format.ZSTD:
            zstd.write_compressed(pieces, file)
        else:
            file.writelines(pieces)


def save_archive(
    contents: Contents, path: Path, progress: Progress | None = None, *, compact: bool = True, **options: Any
) -> None:
    check_unclaimed(path)
    # The old file is closed before the new one takes its place, which Windows insists on.
    with (
        _saving(contents, path, progress) as (file, advance),
        copying(originals_of(contents), compact=compact) as copier,
    ):
        written = write_archive(contents, file, compact=compact, copier=copier, advance=advance, **options)
    keep_originals(contents, Originals(path.resolve(), compact, written))


@contextmanager
def _saving(contents: Contents, path: Path, progress: Progress | None) -> Iterator[tuple[BinaryIO, Advance]]:
    contents.forget_removed_tokens()
    total = sum(len(it.tokens) for holders in (contents.sequences, contents.samples) for it in holders)
    with (
        advancing(total, f"Saving {path.name}", progress) as advance,
        naming(f"{path} was not saved"),
        replacing(path) as file,
    ):
        yield file, advance
        file.flush()
        version = FileVersion.of(file.fileno())
    remember(contents, path, version)
    if log := getattr(contents, "_change_log", None):
        log.mark_saved(path)


def json_pieces(
    contents: Contents, compact: bool, indent: int | None = None, advance: Advance = unheard
) -> Iterator[bytes]:
    samples = contents.settled_samples()
    yield from Encoder(compact=compact, indent=indent, advance=advance).pieces(contents)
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


def load(kind: type[C], path: PathLike, compress: bool | None = None, progress: Progress | None = None) -> C:
    path = as_path(path)
    found = format_to_read(path, compress)
    # Noted before reading, so that a write in between counts as somebody else's.
    version = FileVersion.of(path)
    with collection_paused():
        if found is Format.ARCHIVE:
            contents = _from_archive(kind, path, progress)
        else:
            contents = _validated(kind, path, _json_fields(path, found, progress))
    remember(contents, path, version)
    return contents


def _validated(kind: type[C], path: Path, fields: Any) -> C:
    try:
        return validated(kind, fields, str(path))
    except ValidationError:
        other_files.check_content(path, fields)
        raise


@contextmanager
def _loading(path: Path, size: int, progress: Progress | None) -> Iterator[Advance]:
    """Only the bytes of tokens are counted as they are read."""
    with advancing(size, f"Loading {path.name}", progress, "B") as advance:
        yield advance
        advance(size)


def _json_fields(path: Path, found: Format, progress: Progress | None) -> Any:
    encoded = path.read_bytes()
    if found is Format.ZSTD:
        with naming(str(path)):
            encoded = zstd.inflate(encoded)
    with _loading(path, len(encoded), progress) as advance:
        fields = parse_document(encoded, str(path), advance)
    if is_legacy(fields):
        raise legacy_error(str(path))
    return fields


def _from_archive(kind: type[C], path: Path, progress: Progress | None) -> C:
    with path.open("rb") as file:
        archive = ArchiveReader(file, str(path))
        archive.locations = {}
        with _loading(path, sum(map(archive.size_of, archive.paths)), progress) as advance:
            fields = archive.unknown_keys() | {
                "metadata": archive.metadata(),
                "sequences": archive.scope().sequences,
                "samples": archive.unbound_samples(archive.paths, advance),
            }
    contents = _validated(kind, path, fields)
    keep_originals(contents, Originals(path.resolve(), True, archive.originals(contents)))
    return contents
