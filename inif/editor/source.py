"""What an explorer was opened on, and the file that it saves to."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from inif import InifDocument, Metadata, ModelInfo, Sample
from inif.io.formats import format_of

if TYPE_CHECKING:
    from inif.analysis import AttributionGraph

Openable: TypeAlias = "InifDocument | Sample | AttributionGraph | str | os.PathLike[str]"


class Source:
    def __init__(self, source: Openable, save_to: str | os.PathLike[str] | None) -> None:
        self.graph: AttributionGraph | None = None
        if not isinstance(source, InifDocument | Sample | str | os.PathLike):
            self.graph = _as_graph(source)
            source = self.graph.to_document()
        target = source if save_to is None and isinstance(source, str | os.PathLike) else save_to
        # Made absolute now, so that a later change of directory cannot move it.
        self.path = None if target is None else Path(target).expanduser().absolute()
        if self.path:
            # Refused now, and not after an afternoon of tagging.
            format_of(self.path)
        # Noted before loading, so that a write in between counts as a change.
        self._known_version = self._version()
        self.root = (
            source
            if isinstance(source, InifDocument | Sample)
            else InifDocument.load(Path(source).expanduser())
        )

    @property
    def document(self) -> InifDocument | None:
        return self.root if isinstance(self.root, InifDocument) else None

    @property
    def samples(self) -> Sequence[Sample]:
        return self.root.samples if isinstance(self.root, InifDocument) else [self.root]

    def save(self, *, overwrite: bool = False) -> Path:
        if self.path is None:
            raise ValueError("there is no file to save to; open a path, or pass save_to=")
        if not overwrite and self._version() not in (None, self._known_version):
            raise FileExistsError(
                f"{self.path.name} has changed on disk, so it was not overwritten. In Python, "
                "save(overwrite=True) replaces it, and document.save(path) writes elsewhere"
            )
        if isinstance(self.root, InifDocument):
            self.root.save(self.path)
        else:
            scope = self.root.tokens.scope
            metadata = (scope and scope.metadata) or Metadata(model=ModelInfo(name="unknown"))
            InifDocument(metadata=metadata, samples=[self.root.expanded()]).save(self.path)
        self._known_version = self._version()
        return self.path

    def _version(self) -> tuple[int, int, int] | None:
        if self.path is None or not self.path.exists():
            return None
        status = self.path.stat()
        return status.st_mtime_ns, status.st_size, status.st_ino


def _as_graph(source: object) -> "AttributionGraph":
    from inif.analysis.graph import AttributionGraph

    if not isinstance(source, AttributionGraph):
        raise ValueError(
            "an Explorer shows an InifDocument, a Sample, an AttributionGraph or a path, "
            f"not a {type(source).__name__}"
        )
    return source
