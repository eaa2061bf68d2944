"""A store while it is written.

Its shards have names that no earlier store in the folder had, and one rename of the manifest puts it in that
store's place. So a failure or a kill at any moment leaves one of the two whole, and no file is written over
while a reader has it mapped.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from inif.analysis.store import folder
from inif.analysis.store.folder import MANIFEST, NEXT_MANIFEST
from inif.analysis.store.manifest import StoreManifest
from inif.analysis.store.schema import OpSchema


class StoreDraft(NamedTuple):
    path: Path
    manifest: StoreManifest
    is_aside: bool
    """Whether readers get what the folder held before, until this is finished."""

    @classmethod
    def begin(
        cls, path: Path, columns: OpSchema, shards: list[int], run: dict[str, Any] | None, *, aside: bool
    ) -> Self:
        """Start a new generation. It ends any other that was being written aside."""
        path.mkdir(parents=True, exist_ok=True)
        current, abandoned = (StoreManifest.load_if_sound(path / name) for name in (MANIFEST, NEXT_MANIFEST))
        used = [*folder.shard_files(path).values(), *(it.generation for it in (current, abandoned) if it)]
        draft = cls(path, StoreManifest(columns, shards, run, max(used, default=-1) + 1), aside)
        if abandoned:
            _remove_shards(path, lambda generation: generation == abandoned.generation)
        if not aside:
            folder.mark_unfinished(path)
            (path / NEXT_MANIFEST).unlink(missing_ok=True)
        draft.manifest.save(draft._manifest_path)
        if not aside:
            draft._remove_earlier()
        return draft

    @property
    def _manifest_path(self) -> Path:
        return self.path / (NEXT_MANIFEST if self.is_aside else MANIFEST)

    def shard_path(self, number: int) -> Path:
        return self.path / self.manifest.shard_name(number)

    def _is_at(self, path: Path) -> bool:
        saved = StoreManifest.load_if_sound(path)
        own = self.manifest
        return saved is not None and saved.generation == own.generation and saved.run == own.run

    def check(self) -> None:
        if not self._is_at(self._manifest_path):
            raise ValueError(f"another run has taken over {self.path}")

    def finish(self) -> None:
        """Make it the folder's store. On a store that is finished, this mends what a kill left undone."""
        self.check()
        if self.is_aside:
            if folder.is_finished(self.path):
                self._flush()
            self.manifest.save(self._manifest_path)
            self._manifest_path.replace(self.path / MANIFEST)
        if self.is_aside or not folder.opens_in_datasets(self.path, self.manifest):
            folder.mark_finished(self.path, self.manifest)
        self._remove_earlier()

    def _flush(self) -> None:
        """Should the power fail once the old shards are removed, these are the only ones."""
        for shard in self.manifest.shard_rows(self.path):
            with shard.open("rb+") as file:
                os.fsync(file.fileno())

    def discard(self) -> None:
        """Remove what was written aside, unless it has become the folder's store."""
        if not self._is_at(self.path / MANIFEST):
            _remove_shards(self.path, lambda generation: generation == self.manifest.generation)
        if self._is_at(self.path / NEXT_MANIFEST):
            (self.path / NEXT_MANIFEST).unlink()

    def _remove_earlier(self) -> None:
        own = self.manifest.generation
        _remove_shards(self.path, lambda generation: generation < own)
        unfinished = [
            path for path, it in folder.shard_files(self.path).items() if it == own and path.suffix == ".tmp"
        ]
        _remove([*folder.json_drafts(self.path), *unfinished])


def _remove_shards(path: Path, is_unwanted: Callable[[int], bool]) -> None:
    _remove([shard for shard, generation in folder.shard_files(path).items() if is_unwanted(generation)])


def _remove(paths: list[Path]) -> None:
    for path in paths:
        # Windows keeps a file that a reader has mapped. It goes with a later write to the folder.
        with suppress(OSError):
            path.unlink()
