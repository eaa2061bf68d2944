"""Options and weights in a form that can be saved and compared."""

import hashlib
import json
import os
import pickle
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from inif.analysis.lenses.fitted import FittedLens
from inif.analysis.store.rows import as_numpy
from inif.base.optional import require
from inif.lens.measures import OwnTarget


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(described(value)).encode()).hexdigest()[:32]


def described(value: Any) -> Any:
    """JSON that changes when the value does, with a hash in place of each array or object."""
    if isinstance(value, float | np.generic):
        value = value.item() if isinstance(value, np.generic) else value
        return value if not isinstance(value, float) or np.isfinite(value) else str(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, os.PathLike | OwnTarget):
        return str(value)
    if isinstance(value, re.Pattern):
        return [str(value.pattern), value.flags]
    if isinstance(value, list | tuple | range):
        return list(map(described, value))
    if isinstance(value, set | frozenset):
        return sorted(map(described, value), key=json.dumps)
    if isinstance(value, Mapping):
        return {str(key): described(value[key]) for key in sorted(value, key=str)}
    if isinstance(value, FittedLens):
        return f"{value.kind} lens {value.digest}"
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
