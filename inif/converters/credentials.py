"""Keeping the secrets that a run was configured with out of a document, which is made to be shared."""

import re
from typing import Any

REDACTED = "<redacted>"
_SECRET_NAME = re.compile(
    r"(key|(?<!bos_|eos_|pad_|unk_|sep_)token|secret|password|auth|authorization|cookie|credentials?)$", re.I
)


def without_credentials(settings: Any, *, is_secret: bool = False) -> Any:
    """Inspect does this as it writes a log, but its earlier releases did not."""
    if isinstance(settings, dict):
        return {
            name: without_credentials(value, is_secret=is_secret or bool(_SECRET_NAME.search(name)))
            for name, value in settings.items()
        }
    if isinstance(settings, list):
        return [without_credentials(item, is_secret=is_secret) for item in settings]
    return REDACTED if is_secret and isinstance(settings, str) and settings else settings
