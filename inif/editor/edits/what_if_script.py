"""The lines of a script that repeat what the what-if controls have computed."""

from typing import Any

from inif.editor.edits.edit import WhatIfCall
from inif.editor.edits.literals import literal
from inif.editor.edits.values import from_text
from inif.editor.protocol.what_if import WhatIfSetting

IMPORTS = """from dataclasses import replace

from inif.analysis import Ablate, Patch, Steer, branch, direction, patch"""


def what_if_lines(call: WhatIfCall, sample: str, clean: str | None) -> list[str]:
    """`sample` and `clean` are the expressions for those samples."""
    options, settings = (
        from_text(call.options),
        list(map(WhatIfSetting.model_validate, from_text(call.settings))),
    )
    lines = [f"sample = {sample}"]
    if clean and (call.step == "patch" or any(it.action == "patch" for it in settings)):
        lines.append(f"clean = {clean}")
    if call.step == "patch":
        asked = f"clean, sample, model.plain{_arguments(options, 'answer', 'against')}"
        lines.append(f"effects = patch({asked}{_arguments(options, 'name')})")
        return lines + [f'heads = patch({asked}, over="head")'] * options.get("heads", False)
    # An explorer of a lone sample knows no other, though `doc` may have more.
    everything = "sample" if options.get("lone") else "doc"
    model = "changed" if settings else "model.plain"
    if settings:
        lines += [
            "changed = model.plain.with_interventions(",
            *(f"    {_code(it, everything)}," for it in settings),
            ")",
        ]
    if call.step == "branch":
        given = _arguments(options, "token", "max_new_tokens", "sample_id")
        made = f"branch(sample, {literal(options['position'])}, {model}{given})"
        return [*lines, f"doc.samples.insert({literal(options['place'])}, {made})"]
    window = [(int(options["start"]), int(options["end"]))]
    return [
        *lines,
        "before, after = sample.expanded(), sample.expanded()",
        f'add_logit_lens(Hits.of_ranges(before, {window}), model.plain, name="what_if_lens")',
        f'add_logit_lens(Hits.of_ranges(after, {window}), {model}, name="what_if_lens")',
    ]


def _code(setting: WhatIfSetting, everything: str) -> str:
    along, at = setting.direction, literal(setting.tag) if setting.tag else None
    if setting.ranges:
        at = f"Hits.of_ranges(sample, {setting.ranges})"
    site = {
        "layer": setting.layer,
        "part": None if setting.part == "output" else setting.part,
        "head": setting.head,
    }
    place = _arguments(site, *site) + (f", at={at}" if at else "")
    if along is None:
        vector = None
    elif along.source == "given":
        given = f"model.interventions[{along.index}]"
        if setting.action == "given":
            return (
                f"replace({given}, scale={setting.scale})" if "scale" in setting.model_fields_set else given
            )
        vector = f"{given}.vector"
    else:
        source = "store=store" if along.source == "store" else "model=model.plain"
        sides = literal(along.name) + _arguments(dict(along), "against")
        vector = f"direction({everything}, {sides}, layer={setting.layer}, {source})"
    if setting.action == "patch":
        return f"Patch(clean{place})"
    if setting.action == "steer":
        return f"Steer({vector}{place}, scale={setting.scale})"
    mean = {None: "", "sample": ", mean_over=sample", "document": f", mean_over={everything}"}[setting.mean]
    return f"Ablate({place[2:]}{f', direction={vector}' if vector else ''}{mean})"


def _arguments(options: dict[str, Any], *names: str) -> str:
    """Unlike an option that is off, a layer or a token id may be 0."""
    return "".join(f", {name}={literal(options[name])}" for name in names if options.get(name) is not None)
