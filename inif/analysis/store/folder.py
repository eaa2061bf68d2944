"""The files of a store. Stock `datasets.load_from_disk` reads all but the manifest."""

import dataclasses
import json
import re
import secrets
from pathlib import Path
from typing import Any

from inif.analysis.store.features import dataset_features_and_format
from inif.analysis.store.schema import OpSchema
from inif.base.errors import naming
from inif.base.optional import require
from inif.io.atomic import replacing

FORMAT_VERSION = 1
MANIFEST = "inif_store.json"
_INFO = "dataset_info.json"
_STATE = "state.json"
_FILE = rf"(data-\d+\.arrow|{MANIFEST}|{_INFO}|{_STATE})"
_DRAFT = re.compile(rf"\.{_FILE}\.[0-9a-f]+\.tmp")


@dataclasses.dataclass
class StoreManifest:
    columns: OpSchema
    shards: list[int]
    """How many rows each shard has, or will have."""
    run: dict[str, Any] | None = None
    """What made the rows. It is compared before a run resumes, and never acted on."""

    def save(self, folder: Path) -> None:
        fields = {"columns": self.columns.to_dict(), "shards": self.shards, "run": self.run}
        _write_json(folder / MANIFEST, {"format_version": FORMAT_VERSION} | fields)

    @classmethod
    def load(cls, folder: Path) -> "StoreManifest":
        if not folder.exists():
            raise FileNotFoundError(f"there is no store at {folder}")
        path = folder / MANIFEST
        if not path.is_file():
            raise ValueError(f"{folder} is not an analysis store: that is a folder with {MANIFEST}")
        with naming(str(path)):
            match json.loads(path.read_bytes()):
                case {"format_version": int(version)} if version > FORMAT_VERSION:
                    raise ValueError(f"it has format version {version}, so it needs a newer inif-widget")
                case {
                    "format_version": 1,
                    "columns": dict(columns),
                    "shards": list(shards),
                    "run": dict() | None as run,
                } if all(type(rows) is int for rows in shards):
                    return cls(OpSchema(columns), shards, run)
            raise ValueError("it is not the manifest of a store")


def shard_path(folder: Path, number: int) -> Path:
    return folder / f"data-{number:05}.arrow"


def read_shard(path: Path, rows: int) -> list[Any]:
    """The record batches of a shard, mapped and not yet read."""
    pa = require("pyarrow", extra="store")
    try:
        with pa.memory_map(str(path)) as file:
            batches = list(pa.ipc.open_stream(file))
        for batch in batches:
            batch.validate()
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"{path} is damaged or missing ({error})") from None
    if (found := sum(map(len, batches))) != rows:
        raise ValueError(f"{path} is damaged: it has {found} of its {rows} rows")
    return batches


def is_finished(folder: Path) -> bool:
    return (folder / _STATE).exists()


def opens_in_datasets(folder: Path) -> bool:
    try:
        return all(json.loads((folder / name).read_bytes()) for name in (_INFO, _STATE))
    except (OSError, ValueError):
        return False


def has_shards(folder: Path) -> bool:
    return any(folder.glob("data-*.arrow"))


def check_free(folder: Path, *, overwrite: bool) -> None:
    """Refuse to write among other files, or over a store without being told to."""
    if (folder / MANIFEST).exists():
        if not overwrite:
            raise FileExistsError(f"{folder} already holds a store; choose another folder, or overwrite it")
    elif folder.exists() and not (
        folder.is_dir() and all(_DRAFT.fullmatch(path.name) for path in folder.iterdir())
    ):
        raise FileExistsError(f"{folder} exists and is not a store; choose a new or empty folder")


def reopen(folder: Path) -> None:
    (folder / _STATE).unlink(missing_ok=True)


def clear(folder: Path) -> None:
    """Remove a store's own files. Whenever this is cut short, what is left shows as unfinished."""
    reopen(folder)
    for path in folder.iterdir():
        if re.fullmatch(_FILE, path.name) and path.name != MANIFEST:
            path.unlink()


def finish(folder: Path, manifest: StoreManifest) -> None:
    """Write what `datasets` needs. The state comes last, so an unfinished store cannot pass for whole."""
    features, _ = dataset_features_and_format(manifest.columns)
    _write_json(folder / _INFO, {"features": features.to_dict()})
    files = [{"filename": shard_path(folder, number).name} for number in range(len(manifest.shards))]
    state = {"_data_files": files, "_fingerprint": secrets.token_hex(8), "_split": None}
    plain: dict[str, Any] = {
        "_format_type": None,
        "_format_kwargs": {},
        "_format_columns": None,
        "_output_all_columns": False,
    }
    _write_json(folder / _STATE, state | plain)
    for path in folder.iterdir():
        if _DRAFT.fullmatch(path.name):
            path.unlink(missing_ok=True)


def _write_json(path: Path, value: Any) -> None:
    with replacing(path) as file:
        file.write(json.dumps(value, indent=1).encode() + b"\n")
