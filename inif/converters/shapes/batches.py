"""Joining the output of a batch to its input, which is another file in another order."""

from collections import defaultdict
from typing import Any

from inif.converters import report

Named = list[tuple[str, Any]]


def side_of(record: Any) -> str | None:
    """Whether a record is the "input" or the "output" of OpenAI's or Anthropic's batches."""
    if not isinstance(record, dict) or not isinstance(record.get("custom_id"), str | int):
        return None
    is_input = any(isinstance(record.get(key), dict) for key in ("body", "params"))
    is_output = any(isinstance(record.get(key), dict) for key in ("response", "result")) or record.get(
        "error"
    )
    return None if is_input == bool(is_output) else "input" if is_input else "output"


def joined(named: Named) -> tuple[Named, list[tuple[str, str]]]:
    """The records with each output merged into its input, and a problem for each that has no partner."""
    sides = [side_of(record) for _, record in named]
    if not any(sides):
        return named, []
    found: defaultdict[tuple[str, Any], list[Any]] = defaultdict(list)
    for (_, record), side in zip(named, sides, strict=True):
        if side:
            found[side, record["custom_id"]].append(record)
    has_outputs = "output" in sides
    kept, problems = [], []
    for (name, record), side in zip(named, sides, strict=True):
        if side:
            inputs, outputs = (found.get((own, record["custom_id"]), []) for own in ("input", "output"))
            if len(inputs) == 1 and outputs:
                if side == "input":
                    kept += [(name, record | output | {"id": None}) for output in outputs]
                continue
            if side == "output":
                problems.append(
                    (report.AMBIGUOUS_REQUEST if inputs else report.NO_REQUEST, str(record["custom_id"]))
                )
                record = record | {"id": None}
            elif not outputs and has_outputs:
                problems.append((report.NO_RESPONSE, str(record["custom_id"])))
        kept.append((name, record))
    return kept, problems
