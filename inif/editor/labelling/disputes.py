"""The Agreement tab of one view. It costs nothing until the page asks."""

from typing import TYPE_CHECKING

from inif.editor.editor import Editor
from inif.editor.jobs import Jobs, Report
from inif.editor.labelling.excerpts import excerpts
from inif.editor.protocol import questions
from inif.view.spelling import Spelling
from inif.view.wire import Payload

if TYPE_CHECKING:
    from inif.editor.labelling.measurement import Measurement

_LIVE_UNITS = 5_000
"""Up to this size, measuring again after each label is too quick to hold up a key press."""


class Disputes:
    def __init__(self, editor: Editor, jobs: Jobs, spelling: Spelling) -> None:
        self._editor, self._jobs, self._spelling = editor, jobs, spelling
        self._latest: Measurement | None = None
        self._id = 0
        self.scope: questions.AskDisputes | None = None
        """The unit and the part that the tab has last shown."""

    def answer(self, question: questions.AgreementQuestion) -> Payload | list[Payload]:
        with self._editor.log.reading():
            if isinstance(question, questions.AskDisputes):
                return self._disputes(question)
            if self._latest is None or question.measurement != self._id or self._latest.has_moved:
                raise ValueError("the document has changed since its agreement was measured")
            if isinstance(question, questions.AskConfusion):
                return self._latest.tab.confusion(question.first, question.second)
            hits = self._latest.tab.disputes[question.rows]
            return excerpts(hits, self._editor.index, self._spelling)

    def _disputes(self, question: questions.AskDisputes) -> Payload:
        latest, self.scope = self._latest, question
        if latest and (latest.has_moved or (latest.unit, latest.within) != (question.unit, question.within)):
            latest = None
        if latest:
            latest.follow()
        if latest is None or (latest.is_stale and (question.update or latest.size <= _LIVE_UNITS)):
            latest = self._latest = self._measured(question)
            self._id += 1
        figures = None if question.known == self._id else {"id": self._id, **latest.figures()}
        return {"measurement": figures, "stale": latest.is_stale, **latest.tab.rulings()}

    def _measured(self, question: questions.AskDisputes) -> "Measurement":
        def measure(_report: Report) -> "Measurement":
            # Imported late, as it would slow every first explorer.
            from inif.editor.labelling.measurement import Measurement

            with self._editor.log.reading():
                return Measurement(self._editor.index, question.unit, question.within)

        return self._jobs.result("request", self._editor.revision, "Measuring agreement", measure)
