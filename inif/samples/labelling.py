"""The verbs of `Sample` for a labelling study: its text, its units, and who has finished it."""

from typing import TYPE_CHECKING, Any, Self

from inif.base.collected import Unit
from inif.base.completion import internal
from inif.base.span_details import FINISHED_BY, Authors, StatusChoice, checked_author, finishers
from inif.samples.hits import Hits
from inif.samples.trace import Trace
from inif.samples.units import span_hits, units
from inif.tokens.characters import Characters


class WithLabelling(Trace):
    if TYPE_CHECKING:
        metadata: dict[str, Any]

    @internal
    def characters(self) -> Characters:
        """The map between the characters of `text` and expanded positions."""
        return Characters(self.expanded_columns(extras=False).codes)

    @property
    def text(self) -> str:
        """What all its tokens spell, the chat template's included. Character offsets count in this."""
        return self.characters().text

    def units(
        self, unit: Unit, *, within: str | None = None, by: Authors = None, status: StatusChoice = "labelled"
    ) -> Hits[Self]:
        """Cut this sample into sentences, words or tokens, as `InifDocument.units` does.

        Args:
            unit: `"sentence"`, `"word"` or `"token"`.
            within: The name of a tag or of spans. Only the parts of units that lie inside it are kept.
            by: The author, or authors, whose spans `within` stands for.
            status: Whether it stands for `"labelled"`, `"suggested"`, `"rejected"` or `"any"` spans.

        Returns:
            A hit for each unit, in order.
        """
        return units([self], unit, within, by, status)

    def sentences(
        self, *, within: str | None = None, by: Authors = None, status: StatusChoice = "labelled"
    ) -> Hits[Self]:
        """Cut this sample into sentences, as `InifDocument.sentences` does.

        Args:
            within: The name of a tag or of spans. Only the parts of sentences that lie inside it are kept.
            by: The author, or authors, whose spans `within` stands for.
            status: Whether it stands for `"labelled"`, `"suggested"`, `"rejected"` or `"any"` spans.

        Returns:
            A hit for each sentence, in order.
        """
        return units([self], "sentence", within, by, status)

    def find_spans(
        self, name: str | None = None, *, by: Authors = None, status: StatusChoice = "labelled"
    ) -> Hits[Self]:
        """Find this sample's spans, as `InifDocument.find_spans` does.

        Args:
            name: Their name. By default, any.
            by: Their author, or a list of authors. By default, anyone.
            status: `"labelled"`, `"suggested"`, `"rejected"` or `"any"`.

        Returns:
            A hit for each span, in the order of the text.
        """
        return span_hits([self], name, by, status)

    @property
    def finished_by(self) -> list[str]:
        """The authors who have finished labelling this sample, in a new list."""
        return list(finishers(self.metadata))

    def finish(self, by: str, finished: bool = True) -> None:
        """Record that an author has read all of this sample, so that what they left unlabelled is meant so.

        Args:
            by: The author.
            finished: False takes it back.

        Example:
            >>> sample = inif.example().samples[0]
            >>> sample.finish("reviewer")
            >>> sample.finished_by
            ['reviewer']
        """
        names, author = set(self.finished_by), {checked_author(by)}
        if listed := sorted(names | author if finished else names - author):
            self.metadata[FINISHED_BY] = listed
        else:
            self.metadata.pop(FINISHED_BY, None)
