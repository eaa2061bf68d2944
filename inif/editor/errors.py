"""Exceptions as sentences for the widget, which is the only place where a handler's error shows."""

from pydantic import ValidationError


def describe(error: BaseException) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        text = first["msg"].removeprefix("Value error, ")
        return f"{text} ({place})" if place else text
    if isinstance(error, KeyboardInterrupt):
        return "the kernel was interrupted"
    if isinstance(error, ValueError | OSError | ImportError):
        return str(error)
    return f"{type(error).__name__}: {error}"
