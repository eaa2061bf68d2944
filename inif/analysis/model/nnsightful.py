"""Importing a logit lens that nnsightful computed."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError

from inif.analysis.model.ownership import check_name
from inif.base.values import plain
from inif.lens import lens
from inif.samples.provenance import Maker, maker_of, record
from inif.samples.sample import Sample
from inif.tokens.table import TABLE

_UNDECODABLE = "\ufffd"
# Its results do not say which model it ran.
_IMPORTED = Maker("a model run by nnsightful", lens.KEY)


class _Lens(BaseModel):
    layers: list[int]
    input: list[str]
    topk: list[list[list[str]]]
    tracked: list[dict[str, list[float | None]]]
    entropy: list[list[float | None]] | None = None


def add_nnsightful_lens(sample: Sample, data: Any, *, start: int = 0, name: str = lens.KEY) -> None:
    """Put a lens that nnsightful computed on a sample's tokens.

    Args:
        sample: The sample whose text nnsightful read.
        data: nnsightful's result, or its JSON form.
        start: The expanded position of the lens's first token.
        name: The extra to write.

    Raises:
        ValueError: The data is no such lens, its tokens are not the sample's, or the extra holds a lens
            that a model run made.
    """
    check_name(name, lens.KEY)
    if (maker := maker_of(sample, name)) and maker != _IMPORTED:
        raise ValueError(f"{name!r} already holds the values of {maker.label}; pass another name=")
    names = _Lens.model_fields
    fields = (
        data
        if isinstance(data, Mapping)
        else {field: getattr(data, field) for field in names if hasattr(data, field)}
    )
    try:
        given = _Lens.model_validate({field: plain(fields[field]) for field in names if field in fields})
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise ValueError(f"this is not an nnsightful lens: {place}: {first['msg']}") from None
    _check_shape(given)
    _check_tokens(given.input, sample, start)
    values = [
        {lens.layer_name(layer): _reading(given, row, position) for row, layer in enumerate(given.layers)}
        for position in range(len(given.input))
    ]
    sample.set_extras(name, values, np.arange(len(values)) + start)
    record(sample, name, _IMPORTED)


def _check_shape(given: _Lens) -> None:
    layers, positions = len(given.layers), len(given.input)
    if len(set(given.layers)) < layers or min(given.layers, default=0) < 0:
        raise ValueError("the lens's layers must be different numbers from 0 up")
    for name, rows in [("topk", given.topk), ("entropy", given.entropy)]:
        if rows is not None and list(map(len, rows)) != [positions] * layers:
            raise ValueError(f"the lens's {name} must have {layers} layers of {positions} positions")
    if len(given.tracked) != positions or any(
        len(path) != layers for at in given.tracked for path in at.values()
    ):
        raise ValueError(
            f"the lens's tracked must have {positions} positions, with {layers} values for each token"
        )


def _check_tokens(strings: list[str], sample: Sample, start: int) -> None:
    codes = sample.expanded_columns(extras=False).codes
    if not 0 <= start <= len(codes) - len(strings):
        raise ValueError(
            f"a lens of {len(strings)} tokens from {start} does not fit the sample's {len(codes)}"
        )
    for position, (theirs, ours) in enumerate(
        zip(strings, TABLE.strings(codes[start:]), strict=False), start
    ):
        # It decodes tokens one by one, which garbles split characters and may drop spaces.
        if _UNDECODABLE not in theirs and theirs.strip() != ours.strip():
            raise ValueError(
                f"token {position} is {ours!r} in sample {sample.id!r} but {theirs!r} in the lens"
            )


def _reading(given: _Lens, row: int, position: int) -> dict[str, Any]:
    probs = {token: path[row] for token, path in given.tracked[position].items() if path[row] is not None}
    top = given.topk[row][position]
    reading: dict[str, Any] = {
        "top_k": [{"token": token} | ({"prob": probs[token]} if token in probs else {}) for token in top],
        "tracked_tokens": {token: prob for token, prob in probs.items() if token not in top},
    }
    if given.entropy and (entropy := given.entropy[row][position]) is not None:
        reading["entropy"] = entropy
    return reading
