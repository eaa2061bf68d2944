"""The tokens that an edit applies to, with words for the history and a search for the script."""

from dataclasses import dataclass
from typing import Any

from inif import Hits, Sample
from inif.base.model import counted
from inif.base.ranges import Range
from inif.editor.edits.edit import Call, FindCall, VerbCall
from inif.editor.edits.values import to_text
from inif.editor.sample_index import SampleKey
from inif.view.inspector import shortened

QUOTED_CHARS = 40


def quoted(text: str) -> str:
    return f"“{shortened(text, QUOTED_CHARS)}”"


@dataclass
class EditSubject:
    groups: list[tuple[Sample, list[Range]]]
    description: str
    find: FindCall | None = None
    """The search that finds them again in `scope`, if there is one."""
    scope: SampleKey | None = None

    @classmethod
    def of_selection(cls, sample: Sample, ranges: list[Range]) -> "EditSubject":
        hits = Hits.of_ranges(sample, ranges)
        if not len(hits):
            raise ValueError("no tokens are selected")
        size = int((hits.ends - hits.starts).sum())
        text = hits.texts[0].strip() if len(hits) == 1 and size <= QUOTED_CHARS else ""
        return cls(
            list(hits.by_sample()), f"{quoted(text) if text else counted(size, 'token')} in {sample.id}"
        )

    def calls(self, verb: Any, *arguments: Any) -> list[Call]:
        """The call of a method of `Hits`. Without a search, the script is left to the edit's changes."""
        return [VerbCall(verb, to_text(arguments), self.scope, self.find)] if self.find else []
