"""Writing a `.inif` archive a sample at a time, so that a crash loses nothing that was flushed."""

import copy
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from types import TracebackType
from typing import Self
from zipfile import ZIP_DEFLATED

from inif.base.errors import warn
from inif.base.records import Metadata
from inif.io import layout
from inif.io.archive_writer import ArchiveBuilder
from inif.io.atomic import check_writable, reported_as
from inif.io.claims import claimed
from inif.io.formats import PathLike, archive_path
from inif.samples.sample import Sample
from inif.samples.sequences import check_sequences, fitted
from inif.tokens.sequence import Sequence
from inif.tokens.sequence_lookup import Scope


class IndexedInifWriter:
    """Write a `.inif` archive a sample at a time. Whatever was flushed survives a crash.

    A file that is already at `path` stays whole until the writer closes, so it can be the source of the
    samples. Until then the new ones go to `NAME.partial.inif` beside it, which is where a crash leaves them.
    Leaving `with` by an exception writes no manifest, so readers warn that the archive is incomplete.

    Args:
        path: A name ending in `.inif`.
        metadata: The document's metadata.
        sequences: The sequences that the samples' refs name. Any other ref is written expanded.
        compact: Leave out fields that are at their default.
        compression: `zipfile.ZIP_DEFLATED` or `zipfile.ZIP_STORED`.
        max_preview_chars: How much of each sample's text its summary has.

    Raises:
        FileExistsError: Another writer has this path open.

    Example:
        >>> doc = inif.example()
        >>> with inif.IndexedInifWriter("run.inif", doc.metadata, doc.sequences) as writer:
        ...     for sample in doc.samples:
        ...         writer.write_sample(sample)
        ...         writer.flush()
        >>> inif.InifDocument.load("run.inif") == doc
        True
    """

    def __init__(
        self,
        path: PathLike,
        metadata: Metadata,
        sequences: Iterable[Sequence] | None = None,
        *,
        compact: bool = True,
        compression: int = ZIP_DEFLATED,
        max_preview_chars: int = layout.PREVIEW_CHARS,
    ) -> None:
        self.path = archive_path(path)
        self._target = self.path.resolve()  # A link keeps pointing at the file.
        metadata = Metadata.model_validate(metadata)
        # Copies, because samples are compared with the sequences as they were written.
        self._scope = Scope(
            [copy.deepcopy(Sequence.model_validate(sequence)) for sequence in sequences or ()]
        )
        check_sequences(self._scope.sequences)
        self._builder = ArchiveBuilder(
            compact=compact, compression=compression, preview_chars=max_preview_chars
        )
        self._has_flushed = False
        with reported_as(self.path), ExitStack() as held:
            self._target.parent.stat()  # The claim would make a mistyped folder.
            held.enter_context(claimed(self.path))
            replaces = self._target.exists()
            if replaces:
                check_writable(self._target)
            self._written = _free_partial_name(self._target) if replaces else self._target
            self._file = held.enter_context(self._written.open("xb"))
            if replaces:
                shutil.copymode(self._target, self._written)
            self._held = held.pop_all()
        try:
            with self._writing():
                self._builder.begin(self._file, metadata, self._scope.sequences, {})
                self._file.flush()
        except BaseException:
            self._abandon()
            self._written.unlink(missing_ok=True)
            raise

    def write_sample(self, sample: Sample) -> None:
        """Append a sample. If it is refused, the archive is unharmed and takes further ones.

        Args:
            sample: The sample. A ref whose sequence this archive lacks is written expanded.
        """
        sample = fitted(Sample.model_validate(sample), self._scope)
        with self._writing():
            self._builder.add(self._file, [sample])

    def flush(self) -> None:
        """Put every sample that was written so far on the disk."""
        with self._writing():
            self._file.flush()
            os.fsync(self._file.fileno())
            if not os.path.samestat(os.fstat(self._file.fileno()), self._written.stat()):
                raise FileExistsError(f"{self._written} was replaced by another program while it was written")
            self._has_flushed = True

    def close(self) -> None:
        """Complete the archive, and put it in the place of the file that was at the path."""
        if self._file.closed:
            return
        with self._writing():
            self._builder.finish(self._file)
        self.flush()
        with reported_as(self.path), self._held:
            self._file.close()
            self._written.replace(self._target)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        if self._file.closed:
            raise ValueError(f"{self.path}: this writer is closed")
        try:
            with reported_as(self.path):
                yield
        except OSError:
            # Half a member may be on the disk, and recovery could not see past it.
            self._abandon()
            raise

    def _abandon(self) -> None:
        with suppress(OSError):
            self._held.close()
        if self._written == self._target:
            return
        if self._has_flushed:
            warn(f"{self.path} is as it was; the samples that were flushed are in {self._written}")
        else:
            self._written.unlink(missing_ok=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if error is None:
            self.close()
        elif not self._file.closed:
            with suppress(OSError):
                self._builder.zip.finish(self._file)
            self._abandon()


def _free_partial_name(target: Path) -> Path:
    """An earlier crash may have left one, and that may be the only copy of its samples."""
    names = (f"{target.stem}.partial{f'-{number}' * (number > 1)}.inif" for number in count(1))
    return next(path for path in map(target.with_name, names) if not path.exists())
