"""Putting the members of a `.inif` archive into a file."""

from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED

from inif.base.progress import Advance, unheard
from inif.base.records import Metadata
from inif.base.values import dumps, plain
from inif.io import layout
from inif.io.encoding import Encoder
from inif.io.unchanged import NOTHING_TO_COPY, SEQUENCES, Copier, Original, State
from inif.io.zips import ZipAppender
from inif.samples.contents import Contents
from inif.samples.sample import Sample
from inif.tokens.sequence import Sequence

_HEADER = layout.Header(format=layout.FORMAT, version=layout.VERSION).model_dump()


class ArchiveBuilder:
    """Puts the members of an archive into a file, in order.

    With a `copier`, it takes unchanged members from there, and notes its own in `originals`.
    """

    def __init__(
        self,
        *,
        compact: bool = True,
        compression: int = ZIP_DEFLATED,
        preview_chars: int = layout.PREVIEW_CHARS,
        copier: Copier | None = None,
        advance: Advance = unheard,
    ) -> None:
        if compression not in (ZIP_DEFLATED, ZIP_STORED):
            raise ValueError("compression must be zipfile.ZIP_DEFLATED or zipfile.ZIP_STORED")
        self.zip = ZipAppender()
        self.originals: dict[str | None, Original] = {}
        self._copier, self._is_noting = copier or NOTHING_TO_COPY, copier is not None
        self._advance = advance
        self._encoder = Encoder(compact=compact, advance=advance)
        self._compression = compression
        self._preview_chars = preview_chars
        self._summaries: list[bytes] = []

    def begin(
        self, file: BinaryIO, metadata: Metadata, sequences: list[Sequence], unknown: dict[str, Any]
    ) -> None:
        self.zip.add(file, layout.START, dumps(_HEADER))
        self.zip.add(file, layout.METADATA, self._encoder.encode(metadata))
        original = self._copier.unchanged(SEQUENCES, sequences, self._compression)
        if original and self._add_copy(file, layout.SEQUENCES, SEQUENCES, original):
            self._advance(sum(len(sequence.tokens) for sequence in sequences))
        else:
            encoded = b"[%b]" % b",".join(self._encoder.each(sequences))
            self._add_anew(file, layout.SEQUENCES, SEQUENCES, sequences, encoded)
        if unknown:
            self.zip.add(
                file, layout.UNKNOWN_KEYS, dumps({key: plain(value) for key, value in unknown.items()})
            )

    def add(self, file: BinaryIO, samples: list[Sample]) -> None:
        originals = [self._copier.unchanged(sample.id, sample, self._compression) for sample in samples]
        encoded = self._encoder.each(
            [it for it, original in zip(samples, originals, strict=True) if not original]
        )
        for sample, original in zip(samples, originals, strict=True):
            index, content = len(self._summaries), None if original else next(encoded)
            name = layout.SAMPLE.format(index)
            if not original:
                sample.check()
            summary = dumps(layout.located_summary(sample, index, self._preview_chars))
            if original and self._add_copy(file, name, sample.id, original):
                self._advance(len(sample.tokens))
            else:
                self._add_anew(file, name, sample.id, sample, content or self._encoder.encode(sample))
            self.zip.add(file, layout.SUMMARY.format(index), summary)
            self._summaries.append(summary)

    def _add_copy(self, file: BinaryIO, name: str, key: str | None, original: Original) -> bool:
        """False if the old file no longer has it."""
        if (packed := self._copier.packed(original)) is None:
            return False
        location = self.zip.add_copy(file, name, packed, original.location)
        self.originals[key] = Original(original.runs, original.rest, location)
        return True

    def _add_anew(
        self, file: BinaryIO, name: str, key: str | None, held: Sample | list[Sequence], content: bytes
    ) -> None:
        location = self.zip.add(file, name, content, self._compression)
        if location and self._is_noting:
            self.originals[key] = Original.of(State.of(held), location)

    def finish(self, file: BinaryIO) -> None:
        opening = dumps(_HEADER | {"total_samples": len(self._summaries)})[:-1]
        self.zip.add(file, layout.MANIFEST, b'%b,"samples":[%b]}' % (opening, b",".join(self._summaries)))
        self.zip.finish(file)


def write_archive(contents: Contents, file: BinaryIO, **options: Any) -> dict[str | None, Original]:
    """`options` are those of `ArchiveBuilder`, whose `originals` it returns."""
    samples, builder = contents.settled_samples(), ArchiveBuilder(**options)
    builder.begin(file, contents.metadata, contents.sequences, contents.__pydantic_extra__)
    builder.add(file, samples)
    builder.finish(file)
    return builder.originals
