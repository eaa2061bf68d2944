"""One writer at a time for a path, across threads and processes. The system frees a dead writer's claim."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def _lock_of(path: Path) -> Path:
    target = path.resolve()
    return target.with_name(f".{target.name[:200]}.lock")


@contextmanager
def claimed(path: Path) -> Iterator[None]:
    """Hold `path` for the length of the block, or raise FileExistsError if another writer does."""
    # Imported late, as it would add a fifth to the time of `import inif`.
    from filelock import FileLock, Timeout

    lock = FileLock(_lock_of(path), thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise FileExistsError(
            f"{path} is being written by an IndexedInifWriter; close that first, or choose another name"
        ) from None
    try:
        yield
    finally:
        with suppress(OSError):
            _lock_of(path).unlink()
        lock.release()


def check_unclaimed(path: Path) -> None:
    """Replacing a file under an open writer would send its later samples nowhere."""
    if _lock_of(path).exists():
        with claimed(path):
            pass
