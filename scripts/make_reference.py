"""Writes docs/reference.md from the docstrings. Run it with `make reference`."""

import inspect
import textwrap
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import docstring_parser

from scripts.public_api import Entry, entries, parameters

PAGE = Path(__file__).parent.parent / "docs" / "reference.md"

_OPENING = """# API reference

<!-- Generated from the docstrings by `make reference`. -->

Shift+Tab in a notebook shows the same text. The examples assume `import inif`.
"""


def reference() -> str:
    blocks = [_OPENING]
    for module, group in groupby(entries(), lambda entry: entry.module):
        listed = list(group)
        links = [f"[`{it.name}`](#{it.name.lower()})" for it in listed if "." not in it.name]
        blocks += [f"## `{module}`\n", ", ".join(links) + "\n"]
        blocks += [f"{block}\n" for entry in listed for block in _blocks(entry)]
    return "\n".join(blocks)


def parsed(entry: Entry) -> docstring_parser.Docstring:
    return docstring_parser.parse(entry.value.__doc__ or "", docstring_parser.DocstringStyle.GOOGLE)


def _blocks(entry: Entry) -> Iterator[str]:
    text = parsed(entry)
    yield f"{'####' if '.' in entry.name else '###'} `{entry.name}`"
    if not entry.is_property and (not inspect.isclass(entry.value) or _has_arguments(text)):
        yield f"`{entry.name.rpartition('.')[2]}({_signature(entry)})`"
    yield (text.description or "").strip()
    items = [f"`{it.arg_name}`: {it.description}" for it in text.params]
    items += [f"Returns: {_whole(it)}" for it in text.many_returns]
    items += [f"Raises `{it.type_name}`: {it.description}" for it in text.raises]
    if items:
        yield "\n".join(f"- {' '.join(item.split())}" for item in items)
    for example in text.examples:
        yield f"```pycon\n{textwrap.dedent(example.description or '')}\n```"


def _has_arguments(text: docstring_parser.Docstring) -> bool:
    return any(it.args[0] == "param" for it in text.params)


def _whole(returns: docstring_parser.DocstringReturns) -> str:
    """The parser takes whatever comes before a colon for a type."""
    return ": ".join(filter(None, (returns.type_name, returns.description)))


def _signature(entry: Entry) -> str:
    bare = [parameter.replace(annotation=inspect.Parameter.empty) for parameter in parameters(entry)]
    return str(inspect.Signature(bare))[1:-1]


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
