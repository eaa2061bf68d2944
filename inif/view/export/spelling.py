"""Raw vocabulary pieces, such as `Ġthe` and `Ċ`, as the text that they stand for."""

from typing import Any

from inif.base.ranges import Ints
from inif.tokens.table import TABLE
from inif.tokens.tokenizing import load_tokenizer

# Many decoders drop the space before a first token, so each piece is decoded after this one.
_ANCHOR = "a"


class Spelling:
    """With no tokenizer, and for tokens that are text already, the strings stay as they are."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = None if tokenizer is None else load_tokenizer(tokenizer).backend_tokenizer
        self._known: dict[int, str] = {}

    def of(self, codes: Ints) -> list[str]:
        if self._tokenizer is None or self._tokenizer.decoder is None:
            return TABLE.strings(codes)
        listed = codes.tolist()
        for code, piece, token_id in zip(
            listed, TABLE.strings(codes), TABLE.ids(codes).tolist(), strict=True
        ):
            if code not in self._known:
                self._known[code] = self._text(piece, token_id)
        return [self._known[code] for code in listed]

    def _text(self, piece: str, token_id: int) -> str:
        tokenizer: Any = self._tokenizer
        if (own_id := tokenizer.token_to_id(piece)) is None:
            return piece
        text: str = tokenizer.decoder.decode([_ANCHOR, piece]).removeprefix(_ANCHOR)
        # "Ã©" can be a piece for "é" or be meant as it reads, and only its id tells which.
        is_raw = own_id == token_id or "\n" in text
        return text if is_raw and "\ufffd" not in text and text.strip() != piece else piece
