"""What requests of many kinds are made of. Every position is an expanded one."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StrictInt

Index = Annotated[StrictInt, Field(ge=0, lt=2**53)]
Name = Annotated[str, Field(min_length=1, max_length=1_000)]


class FromPage(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True, defer_build=True)


class Place(FromPage):
    """Ranges of one sample, and the stamp of the tokens that the user saw."""

    sample: Index
    stamp: Index
    ranges: list[tuple[Index, Index]]
