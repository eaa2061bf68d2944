"""Packages that only some features need."""

import importlib
from typing import Any


def require(module: str, *, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if error.name != module.partition(".")[0]:
            raise
        raise ModuleNotFoundError(
            f'this needs {error.name}; in your clone of inif-widget, run: pip install ".[{extra}]"',
            name=error.name,
        ) from None
