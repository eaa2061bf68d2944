"""What a run is made of, and so whether it may keep, replace or not touch the rows in a folder.

Nobody can tell all that a user's code reads, so its rows are kept only where a `version` vouches for it.
"""

from typing import Any

from inif.analysis.ops.digests import described
from inif.analysis.ops.model_identity import is_same_model
from inif.analysis.ops.op import AnalysisOp

Run = dict[str, Any]
"""`model`, `ops`, `within`, and two hashes: `tokens`, and `samples`, which adds what else shapes a row."""

_NATIVE_PACKAGE = __name__.rpartition(".")[0] + "."


def is_vouched_for(op: AnalysisOp) -> bool:
    """Whether it has a version or is native. Native ops keep their meaning from release to release."""
    return op.version is not None or str(getattr(op.function(), "__module__", "")).startswith(_NATIVE_PACKAGE)


def op_identity(op: AnalysisOp, fingerprint: str | None) -> dict[str, Any]:
    if op.version is None and (fingerprint is None or not is_vouched_for(op)):
        return {"name": op.name, "options": described(op.options), "version": None}
    identity = {"name": op.name, "options": described(op.options), "weights": fingerprint}
    return identity if op.version is None else identity | {"version": op.version}


def _is_unversioned(op: dict[str, Any]) -> bool:
    return "version" in op and op["version"] is None


def is_repeatable(run: Run) -> bool:
    """Whether the same identity means the same rows."""
    return not (run["model"] or {}).get("hooks") and not any(map(_is_unversioned, run["ops"]))


def can_resume(ours: Run, theirs: Run | None) -> bool:
    return (
        theirs is not None
        and is_repeatable(ours)
        and is_same_model(ours["model"], theirs.get("model"))
        and all(ours[part] == theirs.get(part) for part in ("ops", "samples"))
    )


def difference(ours: Run, theirs: Run | None) -> str | None:
    """What a store holds that would be lost if this run took its place. Outdated rows are no loss."""
    if theirs is None:
        return "rows that were not made by a run"
    if not is_same_model(ours["model"], theirs.get("model")):
        name, own = ((run.get("model") or {}).get("name") for run in (theirs, ours))
        detail = ", with other weights, settings, adapters, hooks or interventions" * (name == own)
        return f"the results of another model ({name}{detail})"
    names, own = ([op.get("name") for op in run.get("ops", [])] for run in (theirs, ours))
    if names != own or not all(map(_succeeds, ours["ops"], theirs["ops"])):
        detail = ", with other options or weights" * (names == own)
        return f"the results of other ops ({', '.join(names)}{detail})"
    if ours["samples"] != theirs.get("samples") and ours["tokens"] != theirs.get("tokens"):
        return "the results for other samples or positions"
    return None


def _succeeds(ours: dict[str, Any], theirs: dict[str, Any]) -> bool:
    """Whether it is the same op, or a later form of it."""
    if "version" in ours and theirs.keys() & {"version", "code"}:  # Early stores have a hash of the code.
        return ours == theirs or ours["version"] is None or ours["version"] != theirs.get("version")
    return ours == theirs
