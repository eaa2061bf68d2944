"""Which model made the values of an extra.

The record is in each sample's own metadata, so it goes wherever the sample goes, and other INIF programs
keep it. Values that were set by hand or by another program have none.
"""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Any, Protocol, TypeVar

import msgspec

from inif.lens import lens
from inif.tokens.columns import Columns

RECORD = "computed_by"
"""The key in `Sample.metadata`. It holds a `Maker` for each extra."""
UNRECORDED = "an unrecorded source"

# Another device rounds differently, and in half precision by about a hundredth.
_TOLERANCE = {"float32": 2e-3, "float64": 2e-3}
_HALF_TOLERANCE = 0.05


class _Recordable(Protocol):
    """What is needed of a `Sample`, which itself builds on this module."""

    metadata: dict[str, Any]

    def expanded_columns(self) -> Columns: ...


_S = TypeVar("_S", bound=_Recordable)


class Maker(msgspec.Struct, frozen=True, omit_defaults=True):
    """The model behind one extra. Of a provider's model, only the name is known."""

    model: str
    kind: str = ""
    """What the values are, `logprob` or `logit_lens`, whatever the extra is named."""
    provider: bool = False
    """Whether the values came with a log, and were not computed here."""
    precision: str = ""
    adapters: tuple[str, ...] = ()
    hooks: tuple[str, ...] = ()
    """Where the user's code ran inside the model."""
    interventions: tuple[str, ...] = ()
    """Each as it is printed, with a digest in place of a vector or of hits."""
    at: tuple[str, ...] = ()
    """The names and expressions at which they acted, which may come to mean other tokens."""
    reached: str = ""
    """A digest of the positions that those meant in this sample."""
    score: str = ""
    """Of effects, a digest of how the outcomes were drawn and scored."""
    lens: str = ""
    """The kind of the fitted lens that mapped the earlier layers, `tuned` or `jacobian`, if one did."""
    lens_digest: str = ""
    """Tells that lens from others of its kind."""
    weights: str = ""
    """A checksum, which tells models apart whatever their names."""
    probe: tuple[float, ...] = ()
    """Part of the final state for a fixed text, in which settings show that the weights do not."""

    @property
    def label(self) -> str:
        """The model in a few words, such as "gpt2 with hooks"."""
        changes = [f"adapter {name}" for name in self.adapters] + ["hooks"] * bool(self.hooks)
        changes += dict.fromkeys(text.partition("(")[0] for text in self.interventions)
        changed = f" with {' and '.join(changes)}" if changes else ""
        through = f" through a {self.lens} lens" if self.lens else ""
        return self.model + changed + through + " (from the provider)" * self.provider

    def outdates(self, earlier: "Maker | None") -> bool:
        """Whether a sample's earlier values were made while an intervention's `at` meant other tokens."""
        return bool(earlier and earlier.at and earlier.reached != self.reached)

    def is_same_model(self, other: "Maker") -> bool:
        if not self.weights or not other.weights:
            return (self.model, self.provider, self.weights) == (other.model, other.provider, other.weights)
        tolerance = _TOLERANCE.get(self.precision, _HALF_TOLERANCE)
        return (
            (self.weights, self.adapters, self.hooks) == (other.weights, other.adapters, other.hooks)
            and (self.interventions, self.lens_digest) == (other.interventions, other.lens_digest)
            and self.score == other.score
            and len(self.probe) == len(other.probe)
            and math.dist(self.probe, other.probe) <= tolerance * math.hypot(*self.probe)
        )


def maker_of(sample: _Recordable, key: str) -> Maker | None:
    """What made the sample's values of an extra. None if it has no such values, or no record of them."""
    maker = recorded(sample, key)
    return maker if maker and _has_values(sample, key) else None


def recorded(sample: _Recordable, key: str) -> Maker | None:
    """The record of an extra, even if none of its values is left."""
    try:
        maker: Maker | None = msgspec.convert(_records(sample).get(key), Maker | None)
    except msgspec.ValidationError:  # Another program uses this key for something else.
        return None
    return maker


def record(sample: _Recordable, key: str, maker: Maker | None) -> None:
    """Say what made an extra, or with None take the record away."""
    records = {name: entry for name, entry in _records(sample).items() if name != key}
    if maker is not None:
        records[key] = msgspec.json.decode(msgspec.json.encode(maker))
    if records != _records(sample):
        # A new dict, because shallow copies of a sample share the old one.
        others = {name: value for name, value in sample.metadata.items() if name != RECORD}
        sample.metadata = others | ({RECORD: records} if records else {})


def recorded_keys(sample: _Recordable) -> list[str]:
    """The extras of a sample whose maker is known."""
    return [key for key in _records(sample) if maker_of(sample, key)]


def lens_keys(sample: _Recordable) -> list[str]:
    """The extras of a sample that hold a lens, with the usual one first."""
    named = [key for key in _records(sample) if (maker := recorded(sample, key)) and maker.kind == lens.KEY]
    return [key for key in dict.fromkeys([lens.KEY, *named]) if _has_values(sample, key)]


def by_maker(samples: Iterable[_S], key: str) -> dict[str, list[_S]]:
    """The samples that have an extra, under a label for each model that made it, or under `UNRECORDED`.

    One model under two names is one group. Two models under one name are told apart by a number.
    """
    groups: dict[Maker | None, list[_S]] = {}
    for sample in samples:
        if _has_values(sample, key):
            maker = recorded(sample, key)
            if maker and maker not in groups:
                maker = next((known for known in groups if known and known.is_same_model(maker)), maker)
            groups.setdefault(maker, []).append(sample)
    seen: Counter[str] = Counter()
    labelled = {}
    for maker, members in groups.items():
        label = maker.label if maker else UNRECORDED
        seen[label] += 1
        labelled[label if seen[label] == 1 else f"{label} (variant {seen[label]})"] = members
    return labelled


def _has_values(sample: _Recordable, key: str) -> bool:
    return len(sample.expanded_columns().extras.get(key, ())) > 0


def _records(sample: _Recordable) -> dict[str, object]:
    return records_in(sample.metadata)


def records_in(metadata: dict[str, Any]) -> dict[str, object]:
    """The records by the name of their extra, still as JSON."""
    records = metadata.get(RECORD)
    return records if isinstance(records, dict) else {}
