"""Mapping the shards of a folder, all from one store even if another takes its place meanwhile."""

from pathlib import Path
from typing import Any, NamedTuple

from inif.analysis.store import folder
from inif.analysis.store.empty_shapes import EmptyShapes
from inif.analysis.store.manifest import StoreManifest
from inif.analysis.store.shards import read_shard
from inif.base.model import counted


class OpenFolder(NamedTuple):
    manifest: StoreManifest
    batches: dict[Path, list[Any]]
    empty_shapes: EmptyShapes
    stamps: dict[str, int]
    """When each shard was written, by its name."""


def opened(path: Path, *, partial: bool) -> OpenFolder:
    while True:
        manifest = folder.manifest_of(path)
        try:
            return _mapped(path, manifest, partial)
        except (ValueError, FileNotFoundError):
            if folder.manifest_of(path).generation == manifest.generation:
                raise


def _mapped(path: Path, manifest: StoreManifest, partial: bool) -> OpenFolder:
    shards = manifest.shard_rows(path)
    if not folder.is_finished(path):
        shards = {shard: rows for shard, rows in shards.items() if shard.exists()}
        if not partial:
            raise ValueError(
                f"{path} is unfinished, with {len(shards)} of {counted(len(manifest.shards), 'shard')}; "
                "repeat the run to finish it, or open it with partial=True"
            )
    found = OpenFolder(manifest, {}, {}, {})
    for shard, rows in shards.items():
        found.batches[shard], empty_shapes = read_shard(shard, rows)
        found.empty_shapes.update(empty_shapes)
        found.stamps[shard.name] = shard.stat().st_mtime_ns
    return found
