"""What the Compare tab is told about groups.

`inif.analysis` is imported late, as it would add a tenth of a second to every first explorer.
"""

from typing import TYPE_CHECKING, Any

from inif.editor.client_view import ClientView
from inif.editor.edits.literals import keywords, literal
from inif.editor.protocol import questions
from inif.view.comparison import comparison_payload
from inif.view.wire import Payload

if TYPE_CHECKING:
    from inif.analysis import Comparison


def groups(view: ClientView, question: questions.AskGroups) -> Payload:
    rows = view.jobs.result("request", view.editor.revision, "Comparing", lambda _: compared(view, question))
    view.last_comparison = question
    source = "w.sample" if view.index.document is None else "w.document"
    code = (
        f"compare({source}, {arguments_of(question)}{', store=w.store' * (view.results.store is not None)})"
    )
    return comparison_payload(rows, question.pair or ()) | {"code": code}


def compared(view: ClientView, question: questions.AskGroups) -> "Comparison":
    from inif.analysis import compare

    with view.editor.log.reading():
        return compare(view.editor.root, question.value, **_options(question), store=view.results.store)


def arguments_of(question: questions.AskGroups) -> str:
    return f"{literal(question.value)}{keywords(_options(question))}"


def _options(question: questions.AskGroups) -> dict[str, Any]:
    return question.model_dump(exclude={"kind", "value", "pair"})


def metadata_keys(view: ClientView) -> list[str]:
    from inif.analysis.stats.sample_groups import grouping_keys

    with view.editor.log.reading():
        return grouping_keys([entry.sample for entry in view.index.entries])
