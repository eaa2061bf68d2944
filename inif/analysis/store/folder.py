"""The files of a store. Stock `datasets.load_from_disk` reads all but the manifest."""

import json
import re
import secrets
from pathlib import Path
from typing import Any

from inif.analysis.store.features import dataset_features_and_format
from inif.analysis.store.manifest import StoreManifest, write_json
from inif.analysis.store.shards import is_shard

MANIFEST = "inif_store.json"
NEXT_MANIFEST = "inif_store.next.json"
"""The manifest of a store that is being written beside the one that it will replace."""
_INFO = "dataset_info.json"
_STATE = "state.json"
_SHARD = re.compile(r"\.?data-\d+(?:\.(\d+))?\.arrow(\.[0-9a-f]+\.tmp)?")
_JSON_DRAFT = re.compile(rf"\.({MANIFEST}|{NEXT_MANIFEST}|{_INFO}|{_STATE})\.[0-9a-f]+\.tmp")


def manifest_of(folder: Path) -> StoreManifest:
    if not folder.exists():
        raise FileNotFoundError(f"there is no store at {folder}")
    if (folder / MANIFEST).is_file():
        return StoreManifest.load(folder / MANIFEST)
    if holds_store(folder):
        raise ValueError(
            f"{folder} has lost its {MANIFEST}, which says what its rows mean; restore that, or overwrite it"
        )
    raise ValueError(f"{folder} is not an analysis store: that is a folder with {MANIFEST}")


def shard_files(folder: Path) -> dict[Path, int]:
    """The generation of each shard in the folder, with those that a kill left half written."""
    matches = {path: _SHARD.fullmatch(path.name) for path in folder.glob("*data-*")}
    return {path: int(match[1] or 0) for path, match in matches.items() if match}


def json_drafts(folder: Path) -> list[Path]:
    return [path for path in folder.glob(".*.tmp") if _JSON_DRAFT.fullmatch(path.name)]


def holds_store(folder: Path) -> bool:
    """Whether it has a manifest, or the shards of a store that has lost it."""
    if (folder / MANIFEST).exists():
        return True
    coming = StoreManifest.load_if_sound(folder / NEXT_MANIFEST) if folder.is_dir() else None
    return any(
        is_shard(path)
        for path, generation in shard_files(folder).items()
        if coming is None or generation != coming.generation
    )


def has_shards(folder: Path) -> bool:
    return any(folder.glob("data-*.arrow"))


def check_free(folder: Path, *, overwrite: bool) -> None:
    """Refuse to write among other files, or over a store without being told to."""
    if holds_store(folder):
        if not overwrite:
            raise FileExistsError(f"{folder} already holds a store; choose another folder, or overwrite it")
    elif folder.exists() and not _is_unused(folder):
        raise FileExistsError(f"{folder} exists and is not a store; choose a new or empty folder")


def _is_unused(folder: Path) -> bool:
    """Whether it is empty, but for what a write that never finished has left."""
    return folder.is_dir() and (
        (folder / NEXT_MANIFEST).exists() or set(folder.iterdir()) == set(json_drafts(folder))
    )


def is_finished(folder: Path) -> bool:
    return (folder / _STATE).exists()


def mark_unfinished(folder: Path) -> None:
    (folder / _STATE).unlink(missing_ok=True)


def opens_in_datasets(folder: Path, manifest: StoreManifest) -> bool:
    try:
        info, state = (json.loads((folder / name).read_bytes()) for name in (_INFO, _STATE))
        return bool(info["features"]) and state["_data_files"] == _data_files(manifest)
    except (OSError, ValueError, KeyError, TypeError):
        return False


def mark_finished(folder: Path, manifest: StoreManifest) -> None:
    """Write what `datasets` needs. Without the state, an unfinished store cannot pass for whole."""
    features, _ = dataset_features_and_format(manifest.columns)
    # The two files cannot change at once, and datasets would cast one store's rows to the other's features.
    # Given none, it takes them from the shards.
    write_json(folder / _INFO, {})
    state: dict[str, Any] = {
        "_data_files": _data_files(manifest),
        "_fingerprint": secrets.token_hex(8),
        "_split": None,
        "_format_type": None,
        "_format_kwargs": {},
        "_format_columns": None,
        "_output_all_columns": False,
    }
    write_json(folder / _STATE, state)
    write_json(folder / _INFO, {"features": features.to_dict()})


def _data_files(manifest: StoreManifest) -> list[dict[str, str]]:
    return [{"filename": manifest.shard_name(number)} for number in range(len(manifest.shards))]
