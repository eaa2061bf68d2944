"""What a span's `metadata` and `tags` say: who made it and when, and whether it counts as labelled."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, Literal

from inif.base.records import Span
from inif.base.values import plain

BY, AT, NOTE, CONFIDENCE = "by", "at", "note", "confidence"
SETTLES = "settles"
"""True in the metadata of a span that settles a disagreement, and so is not its author's own label."""
OVERRULES = "overrules"
"""In a settlement's metadata, the names that its unit was given and that it decides against."""
FINISHED_BY = "finished_by"
"""The key in a sample's metadata that lists who has finished it."""

Status = Literal["labelled", "suggested", "rejected"]
StatusChoice = Literal["labelled", "suggested", "rejected", "any"]
STATUSES: tuple[Status, ...] = ("labelled", "suggested", "rejected")

Authors = str | Iterable[str] | None
SpanKey = tuple[str, str | None, tuple[int, ...], bool]
"""Spans of one sample are the same record if they share a name, an author and their tokens.

The tokens are given as the edges of fused, expanded ranges. Status, time and note are details of a record.
The last item keeps a settlement apart from the same author's own label.
"""


def author_of(span: Span) -> str | None:
    """Who made a span. Other programs may number their authors."""
    by = span.metadata.get(BY)
    return by if by is None or type(by) is str else str(by)


def status_of(span: Span) -> Status:
    tags = span.tags
    return "rejected" if "rejected" in tags else "suggested" if "suggested" in tags else "labelled"


def tags_for(status: str, tags: Iterable[str] = ()) -> list[str]:
    """A span's `tags`, changed so that it has this status."""
    if status not in STATUSES:
        raise ValueError(f"status must be 'labelled', 'suggested' or 'rejected', not {status!r}")
    return [tag for tag in tags if tag not in STATUSES[1:]] + [status] * (status != "labelled")


def checked_name(name: object, what: str = "a span's name") -> str:
    if not isinstance(name, str) or not name.strip():
        raise ValueError(f"{what} must be text that is not empty, not {name!r}")
    checked: str = plain(name)
    return checked


def checked_author(by: object) -> str:
    """A stray space would make two people of one."""
    return checked_name(by, "an author's name").strip()


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def span_metadata(
    by: str | None = None,
    note: str | None = None,
    confidence: float | None = None,
    others: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """The checked metadata of a new span. Its time is the present, unless `others` has one."""
    if not isinstance(note, str | None):
        raise ValueError(f"a note is text, not a {type(note).__name__}")
    if confidence is not None and type(plain(confidence)) not in (int, float):
        raise ValueError(f"a confidence is a number, not {confidence!r}")
    given = {BY: None if by is None else checked_author(by), NOTE: note or None, CONFIDENCE: confidence}
    metadata: dict[str, Any] = plain(
        {AT: now(), **(others or {}), **{key: value for key, value in given.items() if value is not None}}
    )
    return metadata


def finishers(metadata: dict[str, Any]) -> list[str]:
    """Who has finished the sample that has this metadata."""
    names = metadata.get(FINISHED_BY, [])
    if not isinstance(names, list) or not all(type(name) is str for name in names):
        raise ValueError(f"a sample's metadata[{FINISHED_BY!r}] must be a list of names, not {names!r:.80}")
    return names
