"""The HTML around an export's data: a whole page, or a piece for a notebook cell."""

import base64
import functools
import re
import struct
import zlib
from dataclasses import dataclass
from html import escape
from typing import Any

from inif.base.model import collection_paused
from inif.samples.contents import Contents
from inif.view import EXPORT_BUNDLE
from inif.view.export.document import document_payload
from inif.view.preview import preview_html
from inif.view.spelling import Spelling
from inif.view.wire import Payload, encode

# The higher levels take three times as long, and save a tenth.
_LEVEL = 1
_HINT = "With scripts allowed, all of it can be explored here."
_POLICY = "default-src 'none'; script-src 'unsafe-inline' blob:; style-src 'unsafe-inline'; img-src data:"
# Pasted into another page, the marker is not in its head, and so that page keeps its own look.
_OWN_PAGE = ":root:has(>head>meta[name=inif-page])"
_STYLE = f"""
{_OWN_PAGE} {{ color-scheme: light dark; font: 14px system-ui, sans-serif }}
{_OWN_PAGE} > body {{ margin: 10px }}
{_OWN_PAGE} > body > .inif-export:only-of-type {{ --inif-height: max(360px, 100dvh - 52px) }}
"""
_TITLE_STYLE = (
    "height:32px;font:600 15px/24px Inter,system-ui,sans-serif;"
    "overflow:hidden;text-overflow:ellipsis;white-space:nowrap"
)


@dataclass(frozen=True)
class Look:
    compact: bool
    title: str | None
    tokenizer: Any
    color_by: str | None


def whole_page(document: Contents, look: Look) -> str:
    title = document.metadata.model.name if look.title is None else look.title
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta name="inif-page" content="">\n<link rel="icon" href="data:,">\n'
        f"<title>{_as_html(title)}</title>\n<style>{_STYLE}</style>\n</head>\n"
        f"<body>\n{_piece(document, look, title, links=True)}\n</body>\n</html>\n"
    )


def cell_output(document: Contents, look: Look) -> Any:
    """Without links, because a notebook's address is not the export's to change."""
    # Imported late, because IPython is slow to load.
    from inif.view.export.cell_output import CellOutput

    return CellOutput(_piece(document, look, look.title, links=False))  # type: ignore[no-untyped-call]


def _piece(document: Contents, look: Look, title: str | None, *, links: bool) -> str:
    """The data is in an attribute, which a sanitiser drops whole, leaving the preview."""
    samples, spelling = document.bound_samples(), Spelling(look.tokenizer)
    # With the collector running, a document with lenses takes half as long again.
    with collection_paused():
        payload = document_payload(samples, document.metadata, spelling, look.color_by)
        data = _packed(payload | {"compact": bool(look.compact), "links": links})
    element, script = _bundle()
    heading = f'<div style="{_TITLE_STYLE}"><bdi>{_as_html(title)}</bdi></div>' if title else ""
    preview = preview_html(samples[0] if samples else None, len(samples), _HINT, spelling.of)
    return (
        f'<div class="inif-export">{heading}<{element} data-document="{data}">{preview}</{element}>'
        f"<script>{script}</script></div>"
    )


def _as_html(text: str) -> str:
    """A file's name can hold bytes that are not UTF-8."""
    return escape(str(text).encode(errors="replace").decode())


def _packed(payload: Payload) -> str:
    """Deflated, in base 64: the number of parts, their sizes, the JSON text and then each buffer."""
    packet = encode(payload, whole=True)
    parts = [packet.json.encode(), *packet.buffers]
    sizes = struct.pack(f"<{len(parts) + 1}I", len(parts), *map(len, parts))
    return base64.b64encode(zlib.compress(b"".join([sizes, *parts]), _LEVEL)).decode()


@functools.cache
def _bundle() -> tuple[str, str]:
    """The script and the element that it defines, whose name differs from one build to the next."""
    script = EXPORT_BUNDLE.read_text(encoding="utf-8")
    return re.findall(r'"(inif-export-\w+)"', script)[0], script
