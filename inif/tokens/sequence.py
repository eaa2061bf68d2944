"""A run of tokens that samples share."""

from typing import Any, Self

import numpy as np

from inif.base.completion import internal
from inif.base.model import InifModel
from inif.tokens.edits import Replacement
from inif.tokens.list import TokenList
from inif.tokens.splices import Splices


class Sequence(InifModel):
    """Tokens that are stored once, and that samples refer to by this id.

    An edit of its tokens is an edit of every sample that refers to it.

    Args:
        id: The name that a ref has as its `token`.
        n_tokens: The number of tokens.
        tokens: The tokens, none of which may be a ref.
        text: What the tokens spell, for display. It becomes None when they are edited.
    """

    id: str
    n_tokens: int
    tokens: TokenList
    text: str | None = None

    def model_post_init(self, context: Any, /) -> None:
        self.check()
        self.tokens.belong_to(self)

    @classmethod
    def assemble(
        cls, fields: dict[str, Any], unknown: dict[str, Any] | None = None, given: set[str] | None = None
    ) -> Self:
        sequence = super().assemble(fields, unknown, given)
        fields["tokens"].belong_to(sequence)
        return sequence

    def __setstate__(self, state: dict[Any, Any]) -> None:
        super().__setstate__(state)
        self.tokens.belong_to(self)

    def __setattr__(self, name: str, value: Any) -> None:
        old = self.tokens
        super().__setattr__(name, value)
        if self.tokens is not old:
            self.tokens.belong_to(self)
            self.tokens.was_referenced, self.tokens.moves = old.was_referenced, old.moves
            if self.tokens != old:
                self.before_edit()
                codes = (it.columns(extras=False).codes for it in (old, self.tokens))
                self.follow(Replacement(0, next(codes), next(codes), np.full(len(self.tokens), -1)))

    @internal
    def before_edit(self) -> None:
        self.__dict__["text"] = None

    @internal
    def follow(self, edit: Splices | Replacement) -> None:
        if self.n_tokens != len(self.tokens) or (edit.splices() if isinstance(edit, Replacement) else edit):
            self.tokens.moves += 1
        self.__dict__["n_tokens"] = len(self.tokens)

    @internal
    def check(self) -> None:
        if self.n_tokens != len(self.tokens):
            raise ValueError(
                f"sequence {self.id!r} has {len(self.tokens)} tokens, but n_tokens is {self.n_tokens}"
            )
        if names := self.tokens.columns(extras=False).ref_names():
            raise ValueError(f"sequence {self.id!r} holds a ref to {names[0]!r}, and sequences cannot nest")
