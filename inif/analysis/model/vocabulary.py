"""How a model's tokens are shown, and whether a sample's tokens are the model's."""

import unicodedata
from functools import cache
from typing import Any

from inif.base.ranges import Ints
from inif.tokens.table import TABLE
from inif.tokens.tokenizing import decode_together, is_fast

_UNDECODABLE = "\ufffd"


class ModelVocabulary:
    def __init__(self, tokenizer: Any, size: int) -> None:
        self._tokenizer = tokenizer
        self._size = size
        self._lead_in = tokenizer.encode("a", add_special_tokens=False)
        self._lead_in_length = len(decode_together(self._lead_in, tokenizer))
        self.label = cache(self._label)

    def _label(self, token_id: int) -> str:
        """A token's text in the middle of a sentence. Some models have more logits than tokens."""
        is_beyond = not is_fast(self._tokenizer) and token_id >= len(self._tokenizer)
        if is_beyond or self._tokenizer.convert_ids_to_tokens(token_id) is None:
            return f"<id {token_id}>"
        # Alone, a token loses its leading space in some decoders.
        return decode_together([*self._lead_in, token_id], self._tokenizer)[self._lead_in_length :]

    def first_foreign(self, entries: Ints) -> tuple[int, str] | None:
        """Among table entries, one that shows them to be another tokenizer's, and the reason."""
        doubts, compared = [], 0
        for code, text, token_id in zip(
            entries.tolist(), TABLE.strings(entries), TABLE.ids(entries).tolist(), strict=True
        ):
            if token_id < 0:
                return code, f"the id of {text!r} is not known; convert it again with the model's tokenizer"
            if token_id >= self._size:
                return code, f"{text!r} has id {token_id}, and the model has {self._size:,} tokens"
            label = self.label(token_id)
            ours, theirs = _spelling(text), _spelling(label)
            # Pieces of characters, unknowns and bare spaces are shown in too many ways to compare.
            if (
                not text
                or not theirs
                or _UNDECODABLE in ours + theirs
                or token_id == self._tokenizer.unk_token_id
            ):
                continue
            compared += 1
            if ours != theirs and text != self._tokenizer.convert_ids_to_tokens(token_id):
                doubts.append((code, f"id {token_id} is {text!r} in the sample but {label!r} to the model"))
                if text.isascii() and label.isascii():
                    return doubts[-1]
        # A normaliser may respell a few characters outside ASCII, but not most tokens.
        return doubts[0] if 2 * len(doubts) > compared else None


def _spelling(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().casefold()
