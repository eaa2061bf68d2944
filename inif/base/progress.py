"""Telling a user how far a long job is."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

Progress = Callable[[int, int], object]
"""Told how much is done, and of how much. An exception that it raises stops the job."""
Advance = Callable[[int], object]
"""Told how much more is done."""

_QUIET_SECONDS = 2


def unheard(count: int) -> None:
    """The `Advance` of a job that nobody follows."""


@contextmanager
def advancing(total: int, name: str, progress: Progress | None, unit: str = "token") -> Iterator[Advance]:
    """Without `progress`, a bar appears once the job has taken a while."""
    done, started = 0, time.monotonic()
    bar: Any = None

    def advance(count: int) -> None:
        nonlocal done, bar
        done = min(done + count, total)
        if progress is not None:
            progress(done, total)
        elif bar is not None:
            bar.update(done - bar.n)
        elif done < total and time.monotonic() - started >= _QUIET_SECONDS:
            from tqdm.auto import tqdm  # It takes longer to import than most jobs take.

            bar = tqdm(desc=name, total=total, initial=done, unit=unit, unit_scale=total >= 10**5)
            stack.enter_context(bar)

    with ExitStack() as stack:
        advance(0)
        yield advance
