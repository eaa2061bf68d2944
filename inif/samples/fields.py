"""The fields of a sample that are tied to its tokens, and the check that they fit them."""

import copy
from threading import RLock
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import BeforeValidator, ConfigDict, Field

from inif.base.completion import internal
from inif.base.model import set_given
from inif.base.records import SampleScore, Span, Text, TokenAnnotation, walk_texts
from inif.base.values import plain
from inif.samples.watched import Watched
from inif.tokens.list import TokenList


def as_sample_id(value: Any) -> Any:
    """Sample ids are strings, and an integer stands for its digits."""
    if type(value) is str and value.isascii():
        return value
    value = plain(value)
    return str(value) if type(value) is int else value


class SampleFields(Watched):
    """The first of the classes that add up to `Sample`, each in the module named for its verbs."""

    # Only `Sample` itself is ever validated, and building a validator slows the import.
    model_config = ConfigDict(defer_build=True)

    id: Annotated[str, BeforeValidator(as_sample_id, json_schema_input_type=str | int)]
    tokens: TokenList = Field(default_factory=TokenList)
    texts: list[Text] = Field(default_factory=list)
    annotations: list[TokenAnnotation] = Field(default_factory=list)
    spans: list[Span] = Field(default_factory=list)
    scores: list[SampleScore] = Field(default_factory=list)

    if TYPE_CHECKING:

        def before_edit(self) -> None: ...

        def follow(self, edit: Any) -> None: ...

    def model_post_init(self, context: Any, /) -> None:
        if type(tokens := self.__dict__["tokens"]) is not TokenList:  # From `model_construct`.
            tokens = self.__dict__["tokens"] = TokenList(tokens)
        self.check()
        self.share_names()
        tokens.belong_to(self)

    @classmethod
    def assemble(
        cls, fields: dict[str, Any], unknown: dict[str, Any] | None = None, given: set[str] | None = None
    ) -> Self:
        sample = super().assemble(fields, unknown, given)
        fields["tokens"].belong_to(sample)
        return sample

    def __setstate__(self, state: dict[Any, Any]) -> None:
        super().__setstate__(state)
        self.tokens.belong_to(self)

    @property
    def _lock(self) -> RLock:
        return self.tokens._lock

    @internal
    def check(self) -> None:
        """Raise ValueError unless everything that points at tokens fits them."""
        fields = self.__dict__
        if fields["texts"] or fields["annotations"] or fields["spans"]:
            try:
                _check_fit(fields["texts"], fields["annotations"], fields["spans"], len(self.tokens))
            except ValueError as error:
                raise ValueError(f"sample {self.id!r}: {error}") from None

    def _take(self, moved: dict[str, list[Any]]) -> None:
        for field, records in moved.items():
            self.__dict__[field][:] = records
        self._touch()

    def __copy__(self) -> Self:
        # Tagging one copy may expand refs, so the two cannot share anything that holds positions.
        twin = self.replaced(
            tokens=copy.copy(self.tokens),
            texts=list(self.texts),
            annotations=[tag.replaced(ranges=list(tag.ranges)) for tag in self.annotations],
            spans=list(self.spans),
        )
        set_given(twin, set(self.model_fields_set))
        return twin


def _check_fit(texts: list[Text], annotations: list[TokenAnnotation], spans: list[Span], length: int) -> None:
    for text in walk_texts(texts):
        text.check()
        if text.end is not None and text.end > length:
            raise ValueError(f"text {text.name!r} ends at {text.end}, past the {length} tokens")
    names = set()
    for annotation in annotations:
        if annotation.name in names:
            raise ValueError(f"two annotations are named {annotation.name!r}")
        names.add(annotation.name)
        for start, end in annotation.ranges:
            if not 0 <= start < end <= length:
                raise ValueError(
                    f"range ({start}, {end}) of {annotation.name!r} does not fit the {length} tokens"
                )
    for span in spans:
        for position in (min(span.positions), max(span.positions)) if span.positions else ():
            if not 0 <= position < length:
                raise ValueError(f"position {position} of span {span.name!r} is outside the {length} tokens")
