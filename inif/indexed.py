"""The `.inif` archive, under the names that NDIF's implementation gives it."""

from zipfile import ZIP_DEFLATED

from inif.document import InifDocument
from inif.io import files, layout
from inif.io.formats import PathLike, archive_path
from inif.io.sample_reading import SampleIds, read_info, read_samples
from inif.io.streaming import IndexedInifWriter

__all__ = ["IndexedInifWriter", "load_indexed", "save_indexed"]


def save_indexed(
    doc: InifDocument,
    path: PathLike,
    compact: bool = True,
    compression: int = ZIP_DEFLATED,
    max_preview_chars: int = layout.PREVIEW_CHARS,
) -> None:
    """Save a document as an archive. If that fails, a file already there stays whole.

    Args:
        doc: The document.
        path: A name ending in `.inif`.
        compact: Leave out fields that are at their default.
        compression: `zipfile.ZIP_DEFLATED` or `zipfile.ZIP_STORED`.
        max_preview_chars: How much of each sample's text its summary has.
    """
    files.save_archive(
        doc, archive_path(path), compact=compact, compression=compression, preview_chars=max_preview_chars
    )


def load_indexed(path: PathLike, sample_ids: SampleIds | None = None) -> InifDocument:
    """Load an archive, or only some of its samples.

    Args:
        path: A file ending in `.inif`.
        sample_ids: One id or several, in the order wanted. Without them, all samples are read.

    Returns:
        A document. With `sample_ids`, it has only the sequences that those samples use.

    Example:
        >>> from inif.indexed import load_indexed, save_indexed
        >>> save_indexed(inif.example(), "run.inif")
        >>> load_indexed("run.inif", ["kremlin"]).total_samples
        1
    """
    path = archive_path(path)
    if sample_ids is None:
        return InifDocument.load(path)
    return InifDocument(metadata=read_info(path).metadata, samples=read_samples(path, sample_ids))
