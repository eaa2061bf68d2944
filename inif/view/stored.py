"""What the front end is told of an analysis store: its views, and one slice at a time."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from inif.search.stored import Axis, Slice, Store, StoredColumn
from inif.view.inspector import shortened
from inif.view.scale import heat_numbers
from inif.view.wire import Payload

_MAX_LISTED_LABELS = 256
_OFFERED_LATENTS = 100
_INSPECTED_LATENTS = 5
_MAX_CHARS = 200


def model_name(store: Store | None) -> str | None:
    name = ((getattr(store, "provenance", None) or {}).get("model") or {}).get("name")
    return name if isinstance(name, str) else None


def views_payload(store: Store, hidden: Collection[str]) -> list[Payload]:
    return [view_payload(column) for column in _columns(store, hidden) if column.on_tokens]


def view_payload(column: StoredColumn) -> Payload:
    return {
        "name": column.name,
        "reference": column.reference,
        "description": column.config.description,
        "pairs": column.is_pairs,
        "latents": column.config.per_latent,
        "predictsNext": column.config.predicts_next,
        "axes": list(map(_axis_payload, column.axes)),
    }


def _columns(store: Store, hidden: Collection[str]) -> list[StoredColumn]:
    return [StoredColumn(store, name) for name in store.schema if name not in hidden]


def _axis_payload(axis: Axis) -> Payload:
    labels = axis.labels
    is_listed = labels and (len(labels) <= _MAX_LISTED_LABELS or isinstance(labels[0], str))
    return {
        "name": axis.name,
        "labels": list(labels) if labels and is_listed else None,
        "size": len(labels) if isinstance(labels, range) else None,
        "summaries": axis.summaries,
        "initial": axis.initial,
    }


def sources_payload(chosen: Slice, row: int, position: int, length: int) -> Payload | None:
    """A heat map of what one token draws on."""
    found = chosen.column.sources(row, chosen.picks, position)
    # The zeros after a token in causal attention are no sources.
    found = found.where((found.positions <= position) | (found.values != 0))
    if not len(found):
        return None
    numbers, scale = heat_numbers(chosen.column.name, found.values)
    if scale["categories"] is None and numbers.min() >= 0:
        # Most heads rest on the first token, beside which all others would look alike.
        finite = numbers[np.isfinite(numbers)]
        scale |= {"low": 0, "high": float(finite[1:].max(initial=0) or finite.max(initial=0))}
    values = np.full(length, np.nan, np.float32)
    with np.errstate(over="ignore"):
        values[found.positions] = numbers
    return {"key": f"{chosen.column.name} from {position}", "values": values, **scale}


def latents_payload(chosen: Slice, row: int) -> list[tuple[int, float]]:
    """The latents of the slice's hook with the highest peaks in a row."""
    latents = _latents(chosen, row)
    return _strongest(latents.ids, latents.peaks(), _OFFERED_LATENTS) if latents else []


def _latents(chosen: Slice, row: int) -> Any:
    column = chosen.column
    if not column.config.per_latent or column.config.dtype == "string":
        return None
    return (column.store.array(column.name, row) or {}).get(chosen.picks[0])


def _strongest(ids: Any, values: Any, count: int) -> list[tuple[int, float]]:
    [places] = np.nonzero(np.isfinite(values) & (values != 0))
    places = places[np.argsort(-np.abs(values[places].astype(np.float64)), kind="stable")[:count]]
    return list(zip(ids[places].tolist(), values[places].astype(np.float64).tolist(), strict=True))


def inspected_payload(
    store: Store, hidden: Collection[str], row: int, position: int, shown: Slice | None
) -> list[Payload]:
    """A token's value in each column: in the `shown` slice, or else in the usual one."""
    facts = []
    for column in _columns(store, hidden):
        if column.is_pairs or not (column.on_tokens or not column.axes):
            continue
        if not column.on_tokens:
            facts += [
                _fact(column.name, value, None) for value in [column.scalar(row, [])] if value is not None
            ]
            continue
        usual = Slice(column, column.completed([]), column.config.predicts_next)
        facts += _token_facts(shown if shown and shown.column.name == column.name else usual, row, position)
    return facts


def _token_facts(chosen: Slice, row: int, position: int) -> Iterator[Payload]:
    column = chosen.column
    if column.config.axes == ("token",) and (latents := _latents(chosen, row)):
        [index] = np.nonzero(column.store.positions(row) == position)
        for latent, value in _strongest(latents.ids, latents.at(index).ravel(), _INSPECTED_LATENTS):
            own = Slice(column, [chosen.picks[0], latent], chosen.shifted)
            yield _fact(f"{chosen.picks[0]} #{latent}", value, own.key)
    elif position >= chosen.shifted:
        label = chosen.key.replace(column.reference, column.name, 1).replace('"', "")
        for value in column.values(row, chosen.picks, position - chosen.shifted).values.tolist():
            yield _fact(label, value, chosen.key)


def _fact(label: str, value: Any, key: str | None) -> Payload:
    text = f"{value:.4g}" if isinstance(value, float) else shortened(str(value), _MAX_CHARS)
    return {"label": label, "text": text, "key": key}
