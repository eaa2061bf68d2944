"""Grouping samples so that array work is neither tiny nor larger than the processor's cache."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

T = TypeVar("T")

BATCH_TOKENS = 1 << 15


def batched(
    runs: Iterable[T], length: int = BATCH_TOKENS, size_of: Callable[[Any], int] = len
) -> Iterator[list[T]]:
    batch: list[T] = []
    size = 0
    for run in runs:
        batch.append(run)
        size += size_of(run)
        if size >= length:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
