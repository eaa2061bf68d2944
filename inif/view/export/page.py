"""The HTML around an export's data: a whole page, or a piece for a notebook cell."""

import base64
import functools
import re
import zlib
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

from inif.base.model import collection_paused
from inif.base.records import Metadata
from inif.samples.sample import Sample
from inif.view import EXPORT_BUNDLE, LESSON_BUNDLE
from inif.view.export.options import Look
from inif.view.export.payload import page_payload
from inif.view.preview import preview_html, unseen
from inif.view.spelling import Spelling
from inif.view.wire import packed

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


def whole_page(samples: Sequence[Sample], metadata: Metadata | None, look: Look) -> str:
    # Which model wrote a text may sway whoever labels it.
    usual = "Labelling" if look.collects else metadata.model.name if metadata else ""
    title = usual if look.title is None else look.title
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta name="inif-page" content="">\n<link rel="icon" href="data:,">\n'
        f"<title>{_as_html(title)}</title>\n<style>{_STYLE}</style>\n</head>\n"
        f"<body>\n{_piece(samples, metadata, look, title, links=True)}\n</body>\n</html>\n"
    )


def cell_output(samples: Sequence[Sample], metadata: Metadata, look: Look) -> Any:
    """Without links, because a notebook's address is not the export's to change."""
    # Imported late, because IPython is slow to load.
    from inif.view.export.cell_output import CellOutput

    return CellOutput(_piece(samples, metadata, look, look.title, links=False))  # type: ignore[no-untyped-call]


def _piece(
    samples: Sequence[Sample], metadata: Metadata | None, look: Look, title: str | None, *, links: bool
) -> str:
    """The data is in an attribute, which a sanitiser drops whole, leaving the preview."""
    spelling = Spelling(look.tokenizer)
    # With the collector running, a document with lenses takes half as long again.
    with collection_paused():
        shown, payload = page_payload(samples, metadata, look, spelling)
        data = base64.b64encode(zlib.compress(packed({"links": links} | payload), _LEVEL)).decode()
    element, script = _bundle(LESSON_BUNDLE if look.is_lesson else EXPORT_BUNDLE)
    heading = f'<div style="{_TITLE_STYLE}"><bdi>{_as_html(title)}</bdi></div>' if title else ""
    preview = preview_html(shown[0] if shown else None, len(shown), _HINT, spelling.of)
    starter = unseen(f"<{element}></{element}><script>{script}</script>")
    return f'<div class="inif-export">{heading}<div data-document="{data}">{preview}</div>{starter}</div>'


def _as_html(text: str) -> str:
    """A file's name can hold bytes that are not UTF-8."""
    return escape(str(text).encode(errors="replace").decode())


@functools.cache
def _bundle(path: Path) -> tuple[str, str]:
    """The script and the element that it defines, whose name differs from one build to the next."""
    script = path.read_text(encoding="utf-8")
    return re.findall(r'"(inif-export-\w+)"', script)[0], script
