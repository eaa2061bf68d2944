"""Writing `.inif` archives, whole or a sample at a time."""

import copy
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import TracebackType
from typing import Any, BinaryIO, Self
from zipfile import ZIP_DEFLATED, ZIP_STORED

from inif.base.records import Metadata
from inif.base.values import dumps, plain
from inif.io import layout
from inif.io.atomic import replacing
from inif.io.encoding import Encoder
from inif.io.formats import Format, PathLike, as_path, format_of
from inif.io.zips import ZipAppender
from inif.samples.sample import Sample
from inif.samples.sequences import check_sequences, fitted
from inif.tokens.sequence import Sequence
from inif.tokens.sequence_lookup import Scope

_HEADER = layout.Header(format=layout.FORMAT, version=layout.VERSION).model_dump()


class ArchiveBuilder:
    """Puts the members of an archive into a file, in order."""

    def __init__(self, *, compact: bool, compression: int, preview_chars: int = layout.PREVIEW_CHARS) -> None:
        if compression not in (ZIP_DEFLATED, ZIP_STORED):
            raise ValueError("compression must be zipfile.ZIP_DEFLATED or zipfile.ZIP_STORED")
        self.zip = ZipAppender()
        self._encoder = Encoder(compact=compact)
        self._compression = compression
        self._preview_chars = preview_chars
        self._summaries: list[bytes] = []

    def begin(
        self, file: BinaryIO, metadata: Metadata, sequences: list[Sequence], unknown: dict[str, Any]
    ) -> None:
        self.zip.add(file, layout.START, dumps(_HEADER))
        self.zip.add(file, layout.METADATA, self._encoder.encode(metadata))
        self.zip.add(
            file, layout.SEQUENCES, b"[%b]" % b",".join(self._encoder.each(sequences)), self._compression
        )
        if unknown:
            self.zip.add(
                file, layout.UNKNOWN_KEYS, dumps({key: plain(value) for key, value in unknown.items()})
            )

    def add(self, file: BinaryIO, samples: list[Sample]) -> None:
        for sample, encoded in zip(samples, self._encoder.each(samples), strict=True):
            sample.check()
            index = len(self._summaries)
            summary = dumps(layout.located_summary(sample, index, self._preview_chars))
            self.zip.add(file, layout.SAMPLE.format(index), encoded, self._compression)
            self.zip.add(file, layout.SUMMARY.format(index), summary)
            self._summaries.append(summary)

    def finish(self, file: BinaryIO) -> None:
        opening = dumps(_HEADER | {"total_samples": len(self._summaries)})[:-1]
        self.zip.add(file, layout.MANIFEST, b'%b,"samples":[%b]}' % (opening, b",".join(self._summaries)))
        self.zip.finish(file)


class IndexedInifWriter:
    """Streams samples into a `.inif` archive. Whatever was flushed survives a crash.

    Leaving `with` by an exception keeps the samples but writes no manifest, so readers warn of it.
    A file already at `path` stays as it is until the first flush, so it can be the source of the samples.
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
        self.path = as_path(path)
        if format_of(self.path) is not Format.ARCHIVE:
            raise ValueError(f"{self.path}: the name of an archive must end in .inif")
        # Copies, because samples are compared with the sequences as they were written.
        self._scope = Scope(
            [copy.deepcopy(Sequence.model_validate(sequence)) for sequence in sequences or ()]
        )
        check_sequences(self._scope.sequences)
        self._builder = ArchiveBuilder(
            compact=compact, compression=compression, preview_chars=max_preview_chars
        )
        with ExitStack() as draft:
            self._file = draft.enter_context(replacing(self.path))
            self._builder.begin(self._file, Metadata.model_validate(metadata), self._scope.sequences, {})
            self._draft: ExitStack | None = draft.pop_all()
        if not self.path.exists():
            self._publish()

    def _publish(self) -> None:
        draft, self._draft = self._draft, None
        if draft is not None:
            draft.close()
            self._file = self.path.open("ab")

    def _abandon(self, error: BaseException) -> None:
        draft, self._draft = self._draft, None
        with suppress(OSError):
            if draft is not None:
                draft.__exit__(type(error), error, None)
            self._file.close()

    def write_sample(self, sample: Sample) -> None:
        """Append a sample. A ref whose sequence this archive lacks is written expanded."""
        sample = fitted(Sample.model_validate(sample), self._scope)
        with self._writing():
            self._builder.add(self._file, [sample])

    def flush(self) -> None:
        """Put everything written so far on the disk."""
        with self._writing():
            self._publish()
            self._file.flush()
            os.fsync(self._file.fileno())

    def close(self) -> None:
        """Write the manifest, which marks the archive as complete."""
        if not self._file.closed:
            with self._writing():
                self._builder.finish(self._file)
            self.flush()
            self._file.close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        if self._file.closed:
            raise ValueError(f"{self.path}: this writer is closed")
        try:
            yield
        except OSError as error:
            # Half a member may be on the disk, and recovery could not see past it.
            self._abandon(error)
            raise OSError(error.errno, error.strerror, str(self.path)) from None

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
            self._abandon(error)
