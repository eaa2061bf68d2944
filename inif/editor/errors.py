"""Exceptions as sentences for the page."""

import logging

from pydantic import ValidationError

_LOG = logging.getLogger("inif.editor")


def describe(error: BaseException) -> str:
    """An error that is no refusal is a bug, ours or the user's, so its traceback is logged."""
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        text = first["msg"].removeprefix("Value error, ")
        return f"{text} ({place})" if place else text
    if isinstance(error, KeyboardInterrupt):
        return "the kernel was interrupted"
    if isinstance(error, ValueError | OSError | ImportError):
        return str(error)
    _LOG.error("Unexpected error in an explorer", exc_info=error)
    return f"{type(error).__name__}: {error}"
