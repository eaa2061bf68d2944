"""The small records of a document: what it says about its model, texts, labels and scores."""

import sys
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
# Most samples repeat the same few names, which are then kept once.
CommonName = Annotated[str, AfterValidator(sys.intern)]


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
    """The model whose tokens a document holds.

    Args:
        name: The model's name, as its source gives it.
        revision: Its version, such as a commit on Hugging Face.
        huggingface_id: Its repository on Hugging Face.
        generation_config: The settings that it generated with.
        loading_config: The settings that it was loaded with.
    """

    name: str
    revision: str | None = None
    huggingface_id: str | None = None
    generation_config: Details = Field(default_factory=dict)
    loading_config: Details = Field(default_factory=dict)


class SourceEval(InifModel):
    """The evaluation run that a document was converted from.

    Args:
        framework: The program that ran it.
        framework_version: That program's version.
        task: The task's name.
        task_version: The task's version.
        eval_id: The evaluation's id in that program.
        run_id: The run's id in that program.
        extra: Anything else, as JSON values.
    """

    framework: str
    framework_version: str | None = None
    task: str | None = None
    task_version: str | None = None
    eval_id: str | None = None
    run_id: str | None = None
    extra: Details = Field(default_factory=dict)


class Metadata(InifModel):
    """Where a document came from.

    Args:
        model: The model whose tokens it holds.
        inif_version: The version of the format.
        packages: The version of each package that made it.
        sources: The files or data sets that it was made from.
        source_eval: The evaluation run that it was converted from.
        created_at: When it was made.
        total_time: Seconds that the run took.
        extra: Anything else, as JSON values.
    """

    model: ModelInfo
    inif_version: str = "0.1"
    packages: Details = Field(default_factory=dict)
    sources: list[str] = Field(default_factory=list)
    source_eval: SourceEval | None = None
    created_at: datetime | None = None
    total_time: float | None = None
    extra: Details = Field(default_factory=dict)


class Text(InifModel):
    """A named piece of source text, such as a message, and the tokens that render it.

    Args:
        name: Its name, such as `user_0`.
        value: The text. When its tokens are edited, it gets the same edit.
        start: The stored position of its first token, or None if it has no tokens.
        end: The stored position after its last token.
        children: Its parts, such as reasoning and tool calls, which lie inside it.
        metadata: Anything else, as JSON values.
    """

    name: CommonName
    value: str = ""
    start: int | None = None
    end: int | None = None
    children: list["Text"] = Field(default_factory=list)
    metadata: Details = Field(default_factory=dict)

    def model_post_init(self, context: Any, /) -> None:
        self.check()
        self.share_names()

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
    """A tag: a name over ranges of tokens, which are kept sorted and merged.

    Args:
        name: A name that no other tag of the sample has.
        ranges: Pairs of stored positions: a start, and an end that is not included.
        metadata: Anything else, as JSON values.
    """

    name: CommonName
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
    """One record over some tokens. Spans never merge, and their names may repeat.

    Args:
        name: The span's name.
        positions: Its stored positions, in any order.
        tags: Words that describe it.
        metadata: Anything else, as JSON values.
    """

    name: str
    positions: Positions = Field(default_factory=list)
    tags: list[str] = Field(default_factory=list)
    metadata: Details = Field(default_factory=dict)


class SampleScore(InifModel):
    """What one scorer made of a sample.

    Args:
        scorer: The scorer's name.
        value: The score: a string, number, boolean, list or dict.
        answer: The answer that the scorer found in the reply.
        explanation: Its reasons.
        metadata: Anything else, as JSON values.
    """

    scorer: CommonName
    value: Savable[ScoreValue]
    answer: str | None = None
    explanation: str | None = None
    metadata: Details = Field(default_factory=dict)

    def model_post_init(self, context: Any, /) -> None:
        self.share_names()


class TokenExtras(BaseModel):
    """The extras that INIF tools know by name. Tokens may carry any others.

    Args:
        logprob: The log-probability that the model gave this token.
        logit_lens: Predictions of the next token, by the name of the layer.
    """

    model_config = ConfigDict(extra="allow")

    logprob: float | None = Field(None, description="The log-probability that the model gave this token")
    logit_lens: dict[str, Any] | None = Field(
        None, description="Predictions of the next token, by layer name"
    )
