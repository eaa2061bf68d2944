"""What a run is made of, in a form that can be saved and compared, so that no store mixes two runs."""

import dis
import functools
import hashlib
import inspect
import json
import os
import pickle
import re
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from inif.analysis.ops.op import AnalysisOp
from inif.analysis.store.rows import as_numpy
from inif.base.optional import require

if TYPE_CHECKING:
    from inif.analysis.model.language_model import LanguageModel

_SAMPLED_WEIGHTS = 1024
_SUMMED_AT_ONCE = 1 << 20
_PROBED_VALUES = 32
# Half precision on another device rounds differently by about a hundredth.
_PROBE_TOLERANCE = 0.05


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(described(value)).encode()).hexdigest()[:32]


def described(value: Any) -> Any:
    """JSON that changes when the value does, with a hash in place of each array or object."""
    if isinstance(value, float | np.generic):
        value = value.item() if isinstance(value, np.generic) else value
        return value if not isinstance(value, float) or np.isfinite(value) else str(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, os.PathLike):
        return str(value)
    if isinstance(value, re.Pattern):
        return [str(value.pattern), value.flags]
    if isinstance(value, list | tuple | range):
        return list(map(described, value))
    if isinstance(value, set | frozenset):
        return sorted(map(described, value), key=json.dumps)
    if isinstance(value, Mapping):
        return {str(key): described(value[key]) for key in sorted(value, key=str)}
    if hasattr(value, "state_dict"):
        return digest(value.state_dict())
    if _is_array(value) and (array := np.ascontiguousarray(as_numpy(value))).dtype != object:
        return f"{array.dtype}{list(array.shape)} {hashlib.sha256(array.data).hexdigest()[:32]}"
    hasher = require("datasets.fingerprint", extra="store").Hasher
    try:
        return f"{type(value).__name__} {hasher.hash(value)}"
    except (TypeError, pickle.PicklingError):  # A connection, say, of which only the kind can be told.
        return type(value).__name__


def _is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) or (hasattr(type(value), "detach") and hasattr(value, "shape"))


def op_identity(op: AnalysisOp, fingerprint: str) -> dict[str, Any]:
    function = op.function()
    identity = {"name": op.name, "options": described(op.options), "weights": fingerprint}
    # Native ops keep their meaning from release to release.
    is_native = str(getattr(function, "__module__", "")).startswith(__name__.rpartition(".")[0])
    return identity if is_native else identity | {"code": digest(_code(function))}


def _code(function: Any, callers: tuple[Any, ...] = ()) -> list[Any]:
    """Its compiled code, and the values and the user's own code that it takes from around it.

    The source would not do: its file may have been edited since, and a prompt has none.
    """
    if any(function is caller for caller in callers):
        return []
    callers = (*callers, function)
    if isinstance(function, functools.partial):
        return [*_code(function.func, callers), function.args, function.keywords]
    if inspect.isclass(function):
        members = (member for base in function.__mro__ for member in vars(base).values())
        return [function.__qualname__, *(_code(it, callers) for it in filter(inspect.isfunction, members))]
    if inspect.ismethod(function):
        return [
            _code(function.__func__, callers),
            _taken(getattr(function.__self__, "__dict__", {}), callers),
        ]
    function = inspect.unwrap(function)
    if not inspect.isfunction(function):
        return [_code(type(function), callers), _taken(getattr(function, "__dict__", {}), callers)]
    named = {name: function.__globals__.get(name) for name in _global_names(function.__code__)}
    defaults = {str(place): value for place, value in enumerate(function.__defaults__ or ())}
    around = {**named, **inspect.getclosurevars(function).nonlocals, **(function.__kwdefaults__ or {})}
    for name, module in list(around.items()):
        if inspect.ismodule(module) and _is_users(module):
            around |= {f"{name}.{it}": vars(module).get(it) for it in _names(function.__code__)}
    return [_compiled(function.__code__), _taken(around | defaults, callers)]


def _taken(values: Mapping[str, Any], callers: tuple[Any, ...]) -> dict[str, Any]:
    """Other objects are left out, as they would hash differently in each process."""
    return {
        name: value if _is_data(value) else _code(value, callers)
        for name, value in values.items()
        if _is_data(value) or (callable(value) and _is_users(inspect.getmodule(value)))
    }


def _is_data(value: Any) -> bool:
    if isinstance(value, list | tuple | set | frozenset | dict):
        return all(map(_is_data, value.items() if isinstance(value, dict) else value))
    is_plain = isinstance(value, int | float | str | np.generic | os.PathLike | re.Pattern | None)
    return is_plain or _is_array(value) or hasattr(type(value), "state_dict")


def _is_users(module: Any) -> bool:
    """Whether it is a notebook, a script or the like, and not part of Python or of a library."""
    name, file = getattr(module, "__name__", ""), getattr(module, "__file__", None) or ""
    is_library = name.partition(".")[0] in (*sys.stdlib_module_names, "inif") or "-packages" in file
    return name == "__main__" or not is_library


def _names(code: Any) -> set[str]:
    return set(code.co_names).union(*map(_names, filter(inspect.iscode, code.co_consts)))


def _global_names(code: Any) -> set[str]:
    """`inspect.getclosurevars` takes attributes for globals, and misses those of inner functions."""
    own = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    return own.union(*map(_global_names, filter(inspect.iscode, code.co_consts)))


def _compiled(code: Any) -> str:
    constants = [_compiled(value) if inspect.iscode(value) else described(value) for value in code.co_consts]
    return json.dumps([code.co_code.hex(), code.co_names, constants])


def model_identity(model: "LanguageModel") -> dict[str, Any]:
    import torch

    weights = hashlib.sha256()
    for name, parameter in model.model.named_parameters():
        weights.update(f"{name} {parameter.dtype} {list(parameter.shape)}".encode())
        if not parameter.is_meta:
            # Sums of the bits notice any edit at the speed of memory, and are the same on every device.
            bits = parameter.detach().reshape(-1).view(torch.int16 if parameter.itemsize > 1 else torch.int8)
            total = sum(int(part.sum()) for part in torch.split(bits, _SUMMED_AT_ONCE))
            weights.update(f"{total} {bits[:: len(bits) // _SAMPLED_WEIGHTS | 1].tolist()}".encode())
    probe = model.probe_state()[:_PROBED_VALUES].nan_to_num().tolist()
    return {
        "name": model.name,
        "weights": weights.hexdigest()[:32],
        "probe": [float(f"{x:.4g}") for x in probe],
    }


def is_same_model(one: Any, other: Any) -> bool:
    """Whether two identities have the same weights and the same behaviour, under whatever name."""
    if not isinstance(one, dict) or not isinstance(other, dict):
        return one is other
    ours, theirs = np.array(one.get("probe", [])), np.array(other.get("probe", []))
    return (
        one.get("weights") == other.get("weights")
        and ours.shape == theirs.shape
        and bool(np.linalg.norm(ours - theirs) <= _PROBE_TOLERANCE * np.linalg.norm(theirs))
    )


def difference(ours: dict[str, Any], theirs: dict[str, Any] | None) -> str | None:
    """What the run of an existing store had that this one has not."""
    if theirs is None:
        return "rows that were not made by a run"
    if not is_same_model(ours["model"], theirs.get("model")):
        name, own = ((run.get("model") or {}).get("name") for run in (theirs, ours))
        return f"the results of another model ({name}{', with other weights or hooks' * (name == own)})"
    if ours["ops"] != theirs.get("ops"):
        names, own = ([op.get("name") for op in run.get("ops", [])] for run in (theirs, ours))
        return (
            f"the results of other ops ({', '.join(names)}{', with other options or code' * (names == own)})"
        )
    if ours["samples"] != theirs.get("samples"):
        return "the results for other samples or positions"
    return None
