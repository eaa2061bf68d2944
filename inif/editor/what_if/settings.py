"""What a sample's metadata says about its interventions and its patching. It may come from any file."""

import hashlib
import zlib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from inif import Sample
from inif.base.ranges import Range
from inif.editor.edits.sample_changes import SetSampleMetadata
from inif.editor.protocol.fields import FromPage, Index, Name
from inif.editor.protocol.what_if import Direction, WhatIfSetting
from inif.samples.links import PATCHING
from inif.tokens.table import TABLE

INTERVENTIONS = "what_if"
"""The key in `Sample.metadata`."""


class PatchedPair(FromPage):
    sample: str
    """The id of the clean one."""
    answer: Name | Index
    against: Name | Index | None = None


def pair_of(sample: Sample) -> PatchedPair | None:
    if PATCHING in sample.metadata:
        with suppress(ValidationError):
            return PatchedPair.model_validate(sample.metadata[PATCHING])
    return None


def address_of(setting: WhatIfSetting, given: Sequence[Any]) -> Any:
    """Its `at`, unless it has ranges. `given` are the interventions that the explorer's model came with."""
    return (
        given[setting.direction.index].at if setting.action == "given" and setting.direction else setting.tag
    )


def given_settings(interventions: Sequence[Any]) -> list[WhatIfSetting]:
    """Those that the explorer's model came with. A digest tells them from those of another day's model."""
    settings = []
    for number, it in enumerate(interventions):
        digest = hashlib.sha256(repr(it).encode()).hexdigest()[:12]
        direction = Direction(source="given", name=digest, index=number)
        place = {"layer": it.layer, "part": it.part, "head": it.head, "scale": getattr(it, "scale", 1)}
        settings.append(
            WhatIfSetting(action="given", id=f"given-{number}-{digest}", direction=direction, **place)
        )
    return settings


def settings_of(sample: Sample, given: list[WhatIfSetting]) -> list[WhatIfSetting]:
    """The given ones come first, as they were last switched and scaled for this sample."""
    stored = {setting.id: setting for setting in _stored(sample)}
    own = [setting for setting in stored.values() if setting.action != "given"]
    changes = [stored.get(it.id, it).model_dump(include={"on", "scale"}) for it in given]
    return [*(it.model_copy(update=changed) for it, changed in zip(given, changes, strict=True)), *own]


def storing(sample: Sample, settings: list[WhatIfSetting], given: list[WhatIfSetting]) -> SetSampleMetadata:
    """The change that makes these the sample's list. Another view's model may have other given ones."""
    known = {it.id for it in given}
    foreign = [it for it in _stored(sample) if it.action == "given" and it.id not in known]
    kept = [*foreign, *(it for it in settings if as_json(it) not in map(as_json, given))]
    return SetSampleMetadata.of(sample, INTERVENTIONS, [as_json(it) for it in kept] or None)


def as_json(record: FromPage) -> dict[str, Any]:
    return record.model_dump(mode="json", exclude_defaults=True)


def check_keys_are_free(sample: Sample) -> None:
    """Refuse to overwrite what another program keeps under the same keys."""
    for key, is_ours in ((INTERVENTIONS, _stored(sample)), (PATCHING, pair_of(sample))):
        if sample.metadata.get(key) and not is_ours:
            raise ValueError(f"sample {sample.id!r} has something else in metadata[{key!r}]; move that first")


def checksum(sample: Sample, ranges: Sequence[Range]) -> int:
    end = ranges[-1][1] if ranges else 0
    return zlib.crc32(TABLE.ids(sample.expanded_columns(extras=False).codes[:end]).astype("<i8").tobytes())


def _stored(sample: Sample) -> list[WhatIfSetting]:
    if isinstance(listed := sample.metadata.get(INTERVENTIONS), list):
        with suppress(ValidationError):
            return [WhatIfSetting.model_validate(it) for it in listed]
    return []
