"""The small records of a document: what it says about its model, texts, labels and scores."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from operator import index
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer

from inif.base.completion import internal
from inif.base.limits import MAX_TEXT_NESTING
from inif.base.model import InifModel, Savable
from inif.base.ranges import Range, fuse

ROLES = ("system", "user", "assistant", "tool", "template")
ROLE_SOURCE = "message_role"
PADDING = "padding"
PADDING_SOURCE = "attention_mask"

ScoreValue = str | int | float | bool | list[Any] | dict[str, Any]
Details = Savable[dict[str, Any]]


def _listed(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value


def _fused(ranges: list[Range]) -> list[Range]:
    for start, end in ranges:
        if not 0 <= start < end:
            raise ValueError(f"range ({start}, {end}) must have 0 <= start < end")
    return fuse(ranges)


def _pairs(ranges: list[Range]) -> list[Range]:
    return [(index(start), index(end)) for start, end in ranges]


# Converted again on the way out, because lists or numpy's integers can be appended in place.
Ranges = Annotated[list[Range], BeforeValidator(_listed), AfterValidator(_fused), PlainSerializer(_pairs)]
Positions = Annotated[
    list[int],
    BeforeValidator(_listed),
    PlainSerializer(lambda positions: list(map(index, positions)), list[int]),
]


class ModelInfo(InifModel):
    """The model whose tokens a document holds."""

    name: str
    revision: str | None = None
    huggingface_id: str | None = None
    generation_config: Details = Field(default_factory=dict)
    loading_config: Details = Field(default_factory=dict)


class SourceEval(InifModel):
    """The evaluation run that a document was converted from."""

    framework: str
    framework_version: str | None = None
    task: str | None = None
    task_version: str | None = None
    eval_id: str | None = None
    run_id: str | None = None
    extra: Details = Field(default_factory=dict)


class Metadata(InifModel):
    """Where a document came from."""

    model: ModelInfo
    inif_version: str = "0.1"
    packages: Details = Field(default_factory=dict)
    sources: list[str] = Field(default_factory=list)
    source_eval: SourceEval | None = None
    created_at: datetime | None = None
    total_time: float | None = None
    extra: Details = Field(default_factory=dict)


class Text(InifModel):
    """A named piece of source text, such as a message, and the stored positions that render it."""

    name: str
    value: str = ""
    start: int | None = None
    end: int | None = None
    children: list["Text"] = Field(default_factory=list)
    metadata: Details = Field(default_factory=dict)

    def model_post_init(self, context: Any, /) -> None:
        self.check()
        self.share_given()

    @internal
    def check(self) -> None:
        start, end = self.start, self.end
        if start is None and end is None:
            return
        if start is None or end is None:
            raise ValueError(f"text {self.name!r} needs both start and end, or neither")
        if not 0 <= start <= end:
            raise ValueError(f"text {self.name!r} has range ({start}, {end}), not 0 <= start <= end")
        for child in self.children:
            if child.start is not None and child.end is not None and (child.start < start or child.end > end):
                raise ValueError(f"text {child.name!r} reaches outside its parent {self.name!r}")


def walk_texts(texts: Iterable[Text], levels: int = MAX_TEXT_NESTING) -> Iterator[Text]:
    """Each text, followed by its descendants."""
    for text in texts:
        if not levels:
            raise ValueError(f"texts may nest at most {MAX_TEXT_NESTING} levels deep")
        yield text
        if text.children:
            yield from walk_texts(text.children, levels - 1)


class TokenAnnotation(InifModel):
    """A tag: a name over half-open ranges of stored positions, kept sorted and fused."""

    name: str
    ranges: Ranges = Field(default_factory=list)
    metadata: Details = Field(default_factory=dict)

    @property
    def is_role(self) -> bool:
        """Whether this marks a chat role, as role tagging does for every token of a chat."""
        return self.metadata.get("source") == ROLE_SOURCE

    @property
    def is_padding(self) -> bool:
        """Whether this covers the filler of a batch, which no model run reads.

        A tag that a user happens to name `padding` is an ordinary one, and changes no number.
        """
        return self.metadata.get("source") == PADDING_SOURCE


class Span(InifModel):
    """A named list of stored positions. Spans never merge, and their names may repeat."""

    name: str
    positions: Positions = Field(default_factory=list)
    tags: list[str] = Field(default_factory=list)
    metadata: Details = Field(default_factory=dict)


class SampleScore(InifModel):
    """What one scorer made of a sample."""

    scorer: str
    value: Savable[ScoreValue]
    answer: str | None = None
    explanation: str | None = None
    metadata: Details = Field(default_factory=dict)


class TokenExtras(BaseModel):
    """The extras that INIF tools know by name. Tokens may carry any others."""

    model_config = ConfigDict(extra="allow")

    logprob: float | None = Field(None, description="The log-probability that the model gave this token")
    logit_lens: dict[str, Any] | None = Field(
        None, description="Predictions of the next token, by layer name"
    )
