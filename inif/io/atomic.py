"""Replacing a file so that a failure at any moment leaves the old one whole."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_BUFFER_BYTES = 1 << 18


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write beside `path`, and rename over it once the block has finished."""
    target = path.resolve()  # A link keeps pointing at the file.
    draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.tmp")
    try:
        with reported_as(path):
            exists = target.exists()
            if exists:
                check_writable(target)
            with draft.open("xb", _BUFFER_BYTES) as file:
                if exists:
                    shutil.copymode(target, draft)
                yield file
                if exists:
                    # Should the power fail after the rename, these bytes are the only copy.
                    file.flush()
                    os.fsync(file.fileno())
            draft.replace(target)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise


def check_writable(path: Path) -> None:
    """A rename would replace even a file that its owner has made read-only."""
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))


@contextmanager
def reported_as(path: Path) -> Iterator[None]:
    """Let the system's errors name the user's file, and not the draft or lock beside it."""
    try:
        yield
    except OSError as error:
        if error.errno:
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
