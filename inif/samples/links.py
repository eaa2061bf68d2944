"""The entries of `Sample.metadata` that hold a sample's id, and so must follow it when it is renamed."""

from typing import Any

ORIGIN = "origin"
"""Of a branch: the sample that it leaves."""
PATCHING = "patching"
"""Of a corrupted sample in the explorer: its clean one."""
LINKS = (ORIGIN, PATCHING)
"""Each is a dict with the other sample's id under "sample"."""
RENAMED_FROM = "renamed_from"
"""The id that a sample had before it was first renamed, under which a store may know it."""


def linked_id(metadata: dict[str, Any], link: str) -> str | None:
    """Other programs may use these keys for something else."""
    entry = metadata.get(link)
    found = entry.get("sample") if isinstance(entry, dict) else None
    return found if isinstance(found, str) else None


def copied_length(metadata: dict[str, Any]) -> int:
    """How many tokens a branch has from its origin. Any other sample has none."""
    position = metadata[ORIGIN].get("position") if linked_id(metadata, ORIGIN) else None
    return position if isinstance(position, int) else 0


def former_id(metadata: dict[str, Any]) -> str | None:
    found = metadata.get(RENAMED_FROM)
    return found if isinstance(found, str) else None
