"""Putting the members of a `.inif` archive into a file."""

from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED

from inif.base.records import Metadata
from inif.base.values import dumps, plain
from inif.io import layout
from inif.io.encoding import Encoder
from inif.io.zips import ZipAppender
from inif.samples.contents import Contents
from inif.samples.sample import Sample
from inif.tokens.sequence import Sequence

_HEADER = layout.Header(format=layout.FORMAT, version=layout.VERSION).model_dump()


class ArchiveBuilder:
    """Puts the members of an archive into a file, in order."""

    def __init__(
        self,
        *,
        compact: bool = True,
        compression: int = ZIP_DEFLATED,
        preview_chars: int = layout.PREVIEW_CHARS,
    ) -> None:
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


def write_archive(contents: Contents, file: BinaryIO, **options: Any) -> None:
    """`options` are those of `ArchiveBuilder`."""
    samples, builder = contents.settled_samples(), ArchiveBuilder(**options)
    builder.begin(file, contents.metadata, contents.sequences, contents.__pydantic_extra__)
    builder.add(file, samples)
    builder.finish(file)
