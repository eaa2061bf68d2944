"""Grouping samples so that array work is neither tiny nor larger than the processor's cache."""

from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

T = TypeVar("T", bound=Sized)

BATCH_TOKENS = 1 << 15


def batched(runs: Iterable[T], length: int = BATCH_TOKENS) -> Iterator[list[T]]:
    batch: list[T] = []
    size = 0
    for run in runs:
        batch.append(run)
        size += len(run)
        if size >= length:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
