"""The file that says what a store holds, and in which shards."""

import dataclasses
import json
from pathlib import Path
from typing import Any, Self

from inif.analysis.store.schema import OpSchema
from inif.base.errors import naming
from inif.io.atomic import replacing
from inif.lens.stored import prefixes_in

FORMAT_VERSION = 2


@dataclasses.dataclass
class StoreManifest:
    columns: OpSchema
    shards: list[int]
    """How many rows each shard has, or will have."""
    run: dict[str, Any] | None = None
    """What made the rows. It is compared before a run resumes, and never acted on."""
    generation: int = 0
    """Grows each time the folder is written afresh, so that new shards never take the names of old ones."""

    def shard_name(self, number: int) -> str:
        return f"data-{number:05}{f'.{self.generation}' if self.generation else ''}.arrow"

    def shard_rows(self, folder: Path) -> dict[Path, int]:
        return {folder / self.shard_name(number): rows for number, rows in enumerate(self.shards)}

    def save(self, path: Path) -> None:
        # A store that uses nothing of version 2 stays readable for whoever knows only version 1.
        is_first = not self.generation and not any(column.latent_counts for column in self.columns.values())
        is_first &= all(prefixes_in(self.columns).values())
        fields = {
            "format_version": 1 if is_first else FORMAT_VERSION,
            "columns": self.columns.to_dict(),
            "shards": self.shards,
            "run": self.run,
        }
        write_json(path, fields if is_first else fields | {"generation": self.generation})

    @classmethod
    def load(cls, path: Path) -> Self:
        with naming(str(path)):
            fields = json.loads(path.read_bytes())
            match {"generation": 0} | fields if isinstance(fields, dict) else None:
                case {"format_version": int(version)} if version > FORMAT_VERSION:
                    raise ValueError(f"it has format version {version}, so it needs a newer inif-widget")
                case {
                    "format_version": 1 | 2,
                    "columns": dict(columns),
                    "shards": list(shards),
                    "run": dict() | None as run,
                    "generation": int(generation),
                } if generation >= 0 and all(type(rows) is int for rows in shards):
                    return cls(OpSchema(columns), shards, run, generation)
            raise ValueError("it is not the manifest of a store")

    @classmethod
    def load_if_sound(cls, path: Path) -> Self | None:
        try:
            return cls.load(path)
        except (FileNotFoundError, ValueError):
            return None


def write_json(path: Path, value: Any) -> None:
    with replacing(path) as file:
        file.write(json.dumps(value, indent=1).encode() + b"\n")
