"""Reading some of a file's samples, or only their summaries."""

import copy
import io
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from inif.io.archive_reader import ArchiveReader
from inif.io.archive_writer import write_archive
from inif.io.files import load
from inif.io.formats import Format, PathLike, as_path, format_to_read
from inif.io.layout import DocumentInfo, summary_of
from inif.io.origin import FileVersion
from inif.samples.contents import Contents
from inif.samples.sample import Sample
from inif.samples.sample_list import only_one
from inif.samples.trace import as_sample_id
from inif.tokens.sequence import Sequence
from inif.tokens.sequence_lookup import Scope

SampleIds = str | int | Iterable[str | int]

_INDEXED_FILES = 8
_ARCHIVE_ONLY_KEYS = ("path", "index")


def iter_samples(path: PathLike) -> Iterator[Sample]:
    """Go through a file's samples. From a `.inif` archive, only one is in memory at a time.

    Args:
        path: A file ending in `.json`, `.json.zst` or `.inif`.

    Returns:
        An iterator over the samples, in the file's order. Each can read its own refs.

    Example:
        >>> inif.example().save("run.inif")
        >>> next(inif.iter_samples("run.inif")).id
        'eiffel-tower'
    """
    path = as_path(path)
    if format_to_read(path) is not Format.ARCHIVE:
        yield from load(Contents, path).samples
        return
    with path.open("rb") as file:
        archive = ArchiveReader(file, str(path))
        scope = archive.scope()
        for index in range(len(archive.paths)):
            yield archive.sample(index, scope)


def read_samples(path: PathLike, sample_ids: SampleIds) -> list[Sample]:
    """Read samples by their ids. From a `.inif` archive, no other sample is parsed.

    Args:
        path: A file ending in `.json`, `.json.zst` or `.inif`.
        sample_ids: One id, or several.

    Returns:
        The samples, in the order asked. Each can read its own refs.

    Raises:
        KeyError: The file has no sample with one of the ids.
        ValueError: An id is asked for twice, or several samples have it.

    Example:
        >>> inif.example().save("run.inif")
        >>> [sample.id for sample in inif.read_samples("run.inif", ["kremlin", "atomium"])]
        ['kremlin', 'atomium']
    """
    path = as_path(path)
    format_to_read(path)
    return _index_of(path, os.path.realpath(path), FileVersion.of(path)).read(_listed_ids(sample_ids))


def read_info(path: PathLike) -> DocumentInfo:
    """Read what a file holds. From a `.inif` archive, no tokens are read.

    Args:
        path: A file ending in `.json`, `.json.zst` or `.inif`.

    Returns:
        The file's metadata, and a summary of each sample.

    Example:
        >>> inif.example().save("run.inif")
        >>> info = inif.read_info("run.inif")
        >>> info.total_samples, info.samples[0]["target"]
        (12, 'Paris')
    """
    path = as_path(path)
    if format_to_read(path) is not Format.ARCHIVE:
        contents = load(Contents, path)
        return DocumentInfo(contents.metadata, list(map(summary_of, contents.samples)))
    with path.open("rb") as file:
        archive = ArchiveReader(file, str(path))
        summaries = [
            {key: value for key, value in summary.items() if key not in _ARCHIVE_ONLY_KEYS}
            for summary in archive.summaries()
        ]
        return DocumentInfo(archive.metadata(), summaries)


def _listed_ids(sample_ids: SampleIds) -> list[str]:
    is_one = isinstance(sample_ids, str) or not isinstance(sample_ids, Iterable)
    listed = list(map(as_sample_id, [sample_ids] if is_one else sample_ids))  # type: ignore[arg-type]
    if twice := [name for name, count in Counter(listed).items() if count > 1]:
        raise ValueError(f"the id {twice[0]!r} is asked for more than once")
    return listed


class _SampleIndex:
    """Where the samples of one version of a file are, so that a loop over its ids takes linear time."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._is_json = format_to_read(path) is not Format.ARCHIVE
        self._places: dict[str, list[int]] | None = None
        self._repacked: bytes | None = None
        self._archive: tuple[ArchiveReader, Scope[Sequence]] | None = None

    def read(self, wanted: list[str]) -> list[Sample]:
        if self._is_json and self._places is None:
            samples = load(Contents, self._path).samples
            self._places = _places_by_id(sample.id for sample in samples)
            return [samples[self._place_of(name)] for name in wanted]
        with self._open() as file:
            if self._archive is None:
                archive = ArchiveReader(file, str(self._path))
                self._places = _places_by_id(archive.ids())
                self._archive = archive, archive.scope()
            archive, scope = self._archive
            archive = archive.reading(file)
            samples = [archive.sample(self._place_of(name), scope) for name in wanted]
        # The caller may change the sequences, and the next caller must not see that.
        names = (name for sample in samples for name in sample.tokens.columns(extras=False).ref_names())
        own = Scope(copy.deepcopy(scope.restricted(names)))
        for sample in samples:
            sample.tokens.scope = own
        return samples

    def _open(self) -> BinaryIO:
        if not self._is_json:
            return self._path.open("rb")
        # JSON has no index. One that is read again is kept as an archive, at a small part of its size.
        if self._repacked is None:
            write_archive(load(Contents, self._path), packed := io.BytesIO())
            self._repacked = packed.getvalue()
        return io.BytesIO(self._repacked)

    def _place_of(self, name: str) -> int:
        return only_one((self._places or {}).get(name, []), name, str(self._path))


@lru_cache(_INDEXED_FILES)
def _index_of(path: Path, _resolved: str, _version: FileVersion) -> _SampleIndex:
    return _SampleIndex(path)


def _places_by_id(ids: Iterable[str]) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for index, name in enumerate(ids):
        places.setdefault(name, []).append(index)
    return places
