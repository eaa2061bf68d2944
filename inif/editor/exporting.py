"""An export of what one view shows."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from inif.base.collected import DifferentPartsError
from inif.editor.client_view import ClientView
from inif.editor.comparing import arguments_of, compared
from inif.io.by_products import save_page
from inif.search.errors import QueryError
from inif.view.export.options import Lesson, Look
from inif.view.export.page import whole_page


def save_view(view: ClientView, path: Path, title: str | None, compact: bool, given: Lesson) -> None:
    """What is `given` takes the place of the view's own. A page to label in takes only the review's units."""
    options, tokenizer = view.options, view.options.tokenizer
    if given.get("collect"):
        review: Any = {"unit": options.unit, "within": options.within}
        look = Look(compact, title, tokenizer, None, review | given, path.name)
    else:
        opening = {
            "sample": view.entry.place if view.entry else None,
            "selection": view.selection,
            "cursor": view.cursor,
            "sharedScale": view.coloring.is_shared,
            "hidden": view.hidden,
        }
        look = Look(compact, title, tokenizer, view.coloring.key, _shown(view, given), path.name, opening)
    if document := view.index.document:
        document.forget_removed_tokens()
    save_page(whole_page(view.index.samples, view.metadata, look), path)


def _shown(view: ClientView, given: Lesson) -> Lesson:
    lesson = Lesson(store=view.results.store, graph=view.options.graph)
    if "charts" not in given and (question := view.last_comparison):
        # Its tag or extra may have gone since, and then the explorer has no such chart either.
        with suppress(QueryError):
            if rows := compared(view, question):
                lesson["charts"] = {f"Mean of {arguments_of(question)}": rows}
    if "agreement" not in given and len(view.index.authors()) > 1:
        from inif.analysis.labels.agreement import agreement, asked_scopes

        options: Any = view.disputes.scope or view.scope
        # The explorer has no figures either until a part is chosen.
        with suppress(DifferentPartsError):
            asked_scopes(view.index.samples).check(options.within)
            lesson["agreement"] = agreement(view.index.samples, options.unit, within=options.within)
    return lesson | given
