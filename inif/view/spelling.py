"""Raw vocabulary pieces, such as `Ġthe` and `<0x0A>`, as the text that they stand for.

Only a tokenizer can tell: `Ġ` and `Ċ` are also letters of Maltese, and `<0x0A>` may be meant as it reads.
"""

from typing import Any

import regex

from inif.base.ranges import Ints
from inif.tokens.table import TABLE
from inif.tokens.tokenizing import load_tokenizer
from inif.view.wire import Payload

# Many decoders drop the space before a first token, so each piece is decoded after this one.
_ANCHOR = "a"


class Spelling:
    """With no tokenizer, and for tokens that are text already, the strings stay as they are."""

    def __init__(self, tokenizer: Any = None) -> None:
        # A tokenizer with no fast form, such as ByT5's, has pieces that are text.
        backend = None if tokenizer is None else getattr(load_tokenizer(tokenizer), "backend_tokenizer", None)
        self._tokenizer: Any = backend if backend is not None and backend.decoder is not None else None
        self._known: dict[int, str] = {}

    @property
    def is_needed(self) -> bool:
        return self._tokenizer is not None

    def of(self, codes: Ints) -> list[str]:
        """The text of each token."""
        if not self.is_needed:
            return TABLE.strings(codes)
        listed = codes.tolist()
        for code, piece, token_id in zip(
            listed, TABLE.strings(codes), TABLE.ids(codes).tolist(), strict=True
        ):
            if code not in self._known:
                self._known[code] = self._text(piece, token_id)
        return [self._known[code] for code in listed]

    def in_lens(self, payload: Payload | None) -> Payload | None:
        """A piece of a lens with the text of its candidates, if it has any."""
        if not self.is_needed or payload is None or "candidates" not in payload:
            return payload
        candidates = [
            it | {"token": self._text(it["token"], int(it["key"][1:]) if it["key"][0] == "#" else None)}
            for it in payload["candidates"]
        ]
        return payload | {"candidates": candidates}

    def around(self, codes: Ints, start: int, end: int, count: int) -> tuple[str, str, str]:
        """The text of the `count` tokens before a range, of the range, and of as many after it."""
        parts = codes[max(0, start - count) : start], codes[start:end], codes[end : end + count]
        before, inside, after = ("".join(self.of(part)) for part in parts)
        return before, inside, after

    def pattern(self, text: str) -> str:
        """A regex that finds text in any case, whether it is stored as it reads or in pieces."""

        def forms(character: str) -> str:
            pieces = {self._pieces(it) for it in (character, character.lower(), character.upper())} - {""}
            return "|".join([f"(?i:{regex.escape(character)})", *map(regex.escape, sorted(pieces))])

        return "".join(f"(?:{forms(character)})" for character in text)

    def _pieces(self, text: str) -> str:
        """Empty where the tokenizer does not keep the text, as one that drops accents does."""
        anchor, whole = (
            self._tokenizer.encode(it, add_special_tokens=False).tokens for it in (_ANCHOR, _ANCHOR + text)
        )
        is_kept = self._tokenizer.decoder.decode(whole).endswith(_ANCHOR + text)
        return "".join(whole).removeprefix("".join(anchor)) if is_kept else ""

    def _text(self, piece: str, token_id: int | None) -> str:
        if (own_id := self._tokenizer.token_to_id(piece)) is None:
            return piece
        text: str = self._tokenizer.decoder.decode([_ANCHOR, piece]).removeprefix(_ANCHOR)
        # "Ã©" can be a piece for "é" or be meant as it reads, and only its id tells which.
        is_raw = token_id in (own_id, None) or "\n" in text
        return text if is_raw and "\ufffd" not in text and text.strip() != piece else piece
