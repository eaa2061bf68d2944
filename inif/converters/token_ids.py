"""Rows of token ids, as `generate` or a tokenizer returns them, as drafts."""

from collections.abc import Mapping
from typing import Any

from inif.base.values import plain
from inif.converters.drafts import TokenRow
from inif.converters.padding import padding_of
from inif.io.tables import Unreadable


def read_rows(ids: Any, mask: Any, prompt_length: Any, tokenizer: Any) -> list[TokenRow | Unreadable]:
    if isinstance(ids, Mapping) and "input_ids" in ids:
        ids, mask = ids["input_ids"], ids.get("attention_mask") if mask is None else mask
    rows = _rows(getattr(ids, "sequences", ids), "ids")
    masks = None if mask is None else _masks(_rows(mask, "attention_mask"), rows)
    lengths = _prompt_lengths(plain(prompt_length), rows, masks)
    faults = list(map(_fault, rows))
    sound = [number for number, fault in enumerate(faults) if not fault]
    found = padding_of(
        [rows[number] for number in sound],
        None if masks is None else [masks[number] for number in sound],
        [lengths[number] for number in sound],
        tokenizer,
    )
    padding = dict(zip(sound, found, strict=True))
    return [
        Unreadable(fault, row) if fault else TokenRow(row, padding[number], length)
        for number, (row, fault, length) in enumerate(zip(rows, faults, lengths, strict=True))
    ]


def _rows(given: Any, name: str) -> list[Any]:
    rows = plain(given)
    if not isinstance(rows, list):
        raise ValueError(f"{name} must be a list, array or tensor, with a row for each sample")
    return [rows] if rows and not isinstance(rows[0], list) else rows


def _masks(masks: list[Any], rows: list[Any]) -> list[list[int]]:
    if len(masks) != len(rows):
        if not masks or not rows or len(rows) % len(masks):
            raise ValueError(f"attention_mask has {len(masks)} rows for {len(rows)} rows of ids")
        # With `num_return_sequences`, the answers to one prompt follow each other.
        masks = [mask for mask in masks for _ in range(len(rows) // len(masks))]
    for number, (mask, row) in enumerate(zip(masks, rows, strict=True)):
        if not isinstance(mask, list) or any(value not in (0, 1) for value in mask):
            raise ValueError(f"row {number} of attention_mask must hold only 0 and 1")
        if isinstance(row, list) and len(mask) > len(row):
            raise ValueError(f"row {number} of attention_mask has {len(mask)} entries for {len(row)} ids")
    return masks


def _prompt_lengths(given: Any, rows: list[Any], masks: list[list[int]] | None) -> list[int | None]:
    if given is None and masks is not None:
        # A mask that is shorter than the ids is the prompt's.
        return [
            len(mask) if isinstance(row, list) and len(mask) < len(row) else None
            for mask, row in zip(masks, rows, strict=True)
        ]
    lengths = given if isinstance(given, list) else [given] * len(rows)
    if len(lengths) != len(rows):
        raise ValueError(f"got {len(lengths)} prompt lengths for {len(rows)} rows of ids")
    if any(length is not None and (type(length) is not int or length < 0) for length in lengths):
        raise ValueError(f"prompt_length must be a count of tokens, or one for each row, not {given!r:.60}")
    return lengths


def _fault(row: Any) -> str | None:
    """A model may have more ids than its tokenizer, so only what can be no id at all is refused."""
    for token_id in row if isinstance(row, list) else [[row]]:
        if type(token_id) is not int or not 0 <= token_id < 2**31:
            return f"{token_id!r:.40} is not a token id"
    return None
