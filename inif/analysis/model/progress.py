"""Telling a user how far a model run is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm.auto import tqdm

Progress = Callable[[int, int], object]
"""Told how many tokens are done, and of how many. An exception that it raises stops the run."""

_QUIET_SECONDS = 2


@contextmanager
def advancing(
    total: int, name: str, progress: Progress | None, unit: str = "token"
) -> Iterator[Callable[[int], object]]:
    if progress is None:
        with tqdm(desc=name, total=total, unit=unit, delay=_QUIET_SECONDS) as bar:
            yield bar.update
        return
    done = 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        progress(done, total)

    advance(0)
    yield advance
