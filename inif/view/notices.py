"""What a reader must know about a sample before trusting its tokens."""

from typing import Any

from inif.samples.links import ORIGIN
from inif.samples.sample import Sample


def notices_of(sample: Sample) -> list[str]:
    """Whole sentences, the gravest first. Another program may use these keys for anything else."""
    conversion = _as_dict(sample.metadata.get("conversion"))
    notices = []
    if invalidation := _as_dict(sample.metadata.get("invalidation")):
        author = f" by {invalidation['author']}" if invalidation.get("author") else ""
        reason = f": {invalidation['reason']}" if invalidation.get("reason") else "."
        notices.append(f"Invalidated{author}{reason}")
    if conversion.get("ids") == "made up":
        notices.append("The token ids are not the model's, so no model can be run on this sample.")
    doubts = conversion.get("uncertain")
    doubts = list(map(str, doubts)) if isinstance(doubts, list) else []
    if conversion.get("layout") == "plain":
        doubts.append(f"the layout is a plain one, as {conversion.get('reason')}")
    if doubts:
        notices.append(f"These tokens may not be what the model saw: {'; '.join(doubts)}.")
    if isinstance(changes := _as_dict(sample.metadata.get(ORIGIN)).get("interventions"), list) and changes:
        notices.append(f"This branch was generated under interventions: {'; '.join(map(str, changes))}.")
    return notices


def _as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
