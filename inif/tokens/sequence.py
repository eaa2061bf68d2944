"""A run of tokens that samples share."""

from typing import Any

from inif.base.model import Model
from inif.tokens.list import TokenList


class Sequence(Model):
    """Tokens that are stored once, and that samples refer to by this id."""

    id: str
    n_tokens: int
    tokens: TokenList
    text: str | None = None

    def model_post_init(self, context: Any, /) -> None:
        self.check()

    def check(self) -> None:
        if self.n_tokens != len(self.tokens):
            raise ValueError(
                f"sequence {self.id!r} has {len(self.tokens)} tokens, but n_tokens is {self.n_tokens}"
            )
        if names := self.tokens.columns(extras=False).ref_names():
            raise ValueError(f"sequence {self.id!r} holds a ref to {names[0]!r}, and sequences cannot nest")
