"""What the Compare tab is told about groups.

`inif.analysis` is imported late, as it would add a tenth of a second to every first explorer.
"""

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from inif.editor.client_view import ClientView
from inif.editor.edits.literals import keywords, literal
from inif.editor.jobs import Report
from inif.editor.protocol import requests
from inif.view.wire import Payload

if TYPE_CHECKING:
    from inif.analysis import Comparison


def groups(view: ClientView, question: requests.AskGroups) -> Payload:
    options, store = question.model_dump(exclude={"kind", "value", "pair"}), view.results.store

    def compared(_report: Report) -> "Comparison":
        from inif.analysis import compare

        with view.editor.log.reading():
            return compare(view.editor.root, question.value, **options, store=store)

    rows = view.jobs.result("request", view.editor.revision, "Comparing", compared)
    names = list(dict.fromkeys(row["group"] for row in rows))
    # A pair that was chosen among other groups gives way to the first two.
    pair = list(dict.fromkeys(name for name in [*(question.pair or ()), *names] if name in names))[:2]
    differences = rows.difference(*pair) if len(pair) == 2 else None
    source = "w.sample" if view.index.document is None else "w.document"
    arguments = f"{literal(question.value)}{keywords(options)}{', store=w.store' * (store is not None)}"
    return {
        "rows": _finite(rows),
        "differences": _finite(differences or ()),
        "notes": list(rows.notes if differences is None else differences.notes),
        "sampleSets": list(rows.sample_sets),
        "code": f"compare({source}, {arguments})",
    }


def metadata_keys(view: ClientView) -> list[str]:
    from inif.analysis.stats.sample_groups import grouping_keys

    with view.editor.log.reading():
        return grouping_keys([entry.sample for entry in view.index.entries])


def _finite(rows: Iterable[Mapping[str, object]]) -> list[Payload]:
    return [
        {name: None if isinstance(it, float) and not math.isfinite(it) else it for name, it in row.items()}
        for row in rows
    ]
