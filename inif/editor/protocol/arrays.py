"""Types for the values that travel as bytes beside the JSON, and that the page gets as typed arrays."""

from typing import Annotated, Any, NamedTuple

from numpy.typing import NDArray


class InTypeScript(NamedTuple):
    """The type that the page knows a value by."""

    name: str


Uint8Array = Annotated[NDArray[Any], InTypeScript("Uint8Array")]
Uint16Array = Annotated[NDArray[Any], InTypeScript("Uint16Array")]
Int32Array = Annotated[NDArray[Any], InTypeScript("Int32Array")]
Float32Array = Annotated[NDArray[Any], InTypeScript("Float32Array")]
Float64Array = Annotated[NDArray[Any], InTypeScript("Float64Array")]

FlatRanges = Annotated[Int32Array | list[int], InTypeScript("ArrayLike<number>")]
"""Starts and ends in turn."""
