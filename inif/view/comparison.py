"""A result of `inif.analysis.compare`, as the Compare tab draws it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from inif.view.wire import Payload


def group_names(rows: Any) -> list[str]:
    return list(dict.fromkeys(row["group"] for row in rows))


def comparison_payload(rows: Any, pair: Sequence[str] = ()) -> Payload:
    """With the test of one pair of groups. A pair that was chosen among others gives way to the first two."""
    names = group_names(rows)
    tested = list(dict.fromkeys(name for name in [*pair, *names] if name in names))[:2]
    return {"rows": _finite(rows), "sampleSets": list(rows.sample_sets), **differences_payload(rows, tested)}


def differences_payload(rows: Any, pair: Sequence[str]) -> Payload:
    differences = rows.difference(*pair) if len(pair) == 2 else None
    notes = rows.notes if differences is None else differences.notes
    return {"differences": _finite(differences or ()), "notes": list(notes)}


def _finite(rows: Iterable[Mapping[str, object]]) -> list[Payload]:
    return [
        {name: None if isinstance(it, float) and not math.isfinite(it) else it for name, it in row.items()}
        for row in rows
    ]
