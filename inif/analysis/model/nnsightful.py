"""Importing a logit lens that nnsightful computed."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError

from inif.base.values import plain
from inif.lens import reading as lens
from inif.samples.sample import Sample
from inif.tokens.table import TABLE

_UNDECODABLE = "\ufffd"


class _Lens(BaseModel):
    layers: list[int]
    input: list[str]
    topk: list[list[list[str]]]
    tracked: list[dict[str, list[float | None]]]
    entropy: list[list[float | None]] | None = None


def add_nnsightful_lens(sample: Sample, data: Any, *, start: int = 0) -> None:
    """Set `logit_lens` from nnsightful's result, or its JSON form, on the tokens from expanded `start`."""
    names = _Lens.model_fields
    fields = (
        data
        if isinstance(data, Mapping)
        else {name: getattr(data, name) for name in names if hasattr(data, name)}
    )
    try:
        given = _Lens.model_validate({name: plain(fields[name]) for name in names if name in fields})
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
    sample.set_extras(lens.KEY, values, np.arange(len(values)) + start)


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
