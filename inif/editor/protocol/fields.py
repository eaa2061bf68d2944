"""What requests of many kinds are made of. Every position is an expanded one."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictInt

Index = Annotated[StrictInt, Field(ge=0, lt=2**53)]
Name = Annotated[str, Field(min_length=1, max_length=1_000)]
Mode = Literal["auto", "text", "regex", "token_regex", "where", "predicate"]


class FromPage(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True, defer_build=True)


class Place(FromPage):
    """Ranges of one sample, and the stamp of the tokens that the user saw."""

    sample: Index
    stamp: Index
    ranges: list[tuple[Index, Index]]


class Query(FromPage):
    mode: Mode = "text"
    text: str = ""
    everywhere: StrictBool = True
    within: str | None = None
    by: str | None = None
    """The author of the spans that `within` names."""


class Ticked(FromPage):
    """The hits of `query` apart from `listed`, or only those. Each is a sample key and a start."""

    query: Query
    sample: Index | None
    """The sample to search, unless the query is for all."""
    search: Index | None
    """The hits that the page showed, of whichever query."""
    only: StrictBool
    listed: list[tuple[Index, Index]]
