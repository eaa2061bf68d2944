"""Interventions in a few words, for the list and the history."""

from collections.abc import Sequence
from typing import Any

from inif import Sample
from inif.base.model import counted
from inif.editor.edits.subjects import QUOTED_CHARS, quoted
from inif.editor.protocol.what_if import WhatIfSetting
from inif.editor.what_if.settings import address_of
from inif.view.spelling import Spelling

_PARTS = {"output": "layer", "attention": "attention", "mlp": "MLP"}


def site_of(setting: WhatIfSetting) -> str:
    is_head = setting.head is not None
    return f"head {setting.layer}.{setting.head}" if is_head else f"{_PARTS[setting.part]} {setting.layer}"


def label_of(setting: WhatIfSetting, given: Sequence[Any]) -> str:
    site, direction = site_of(setting), setting.direction
    if setting.action == "given" and direction:
        return f"{type(given[direction.index]).__name__} {site}"
    verb = setting.action.title() if setting.mean is None else "Mean-ablate"
    if direction is None:
        return f"{verb} {site}"
    name = f"vector {direction.index + 1}" if direction.source == "given" else quoted(direction.name)
    return f"{verb} {name} in {site}"


def where_of(setting: WhatIfSetting, sample: Sample, given: Sequence[Any], spelling: Spelling) -> str:
    against = setting.direction and setting.direction.against
    return _place_of(setting, sample, given, spelling) + f", direction against {against}" * bool(against)


def _place_of(setting: WhatIfSetting, sample: Sample, given: Sequence[Any], spelling: Spelling) -> str:
    at = address_of(setting, given)
    if not setting.ranges:
        return "everywhere" if at is None else f"at {at if isinstance(at, str) else 'chosen tokens'}"
    size, text = sum(end - start for start, end in setting.ranges), ""
    if len(setting.ranges) == 1 and size <= QUOTED_CHARS:
        text = "".join(spelling.of(sample.expanded_columns(extras=False).codes[slice(*setting.ranges[0])]))
    return f"at {quoted(text.strip()) if text.strip() else counted(size, 'token')}"
