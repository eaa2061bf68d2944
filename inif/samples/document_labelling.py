"""The verbs of `InifDocument` for a labelling study: its codebook, its units and its spans."""

from pydantic import ConfigDict

from inif.base.codebook import CODEBOOK, Codebook, CodebookSource, stored_codebook
from inif.base.collected import Unit
from inif.base.span_details import Authors, StatusChoice
from inif.samples.contents import Contents
from inif.samples.hits import Hits
from inif.samples.sample import Sample
from inif.samples.units import span_hits, units
from inif.search.names import authors_in


class LabelledContents(Contents):
    model_config = ConfigDict(defer_build=True)

    @property
    def codebook(self) -> Codebook | None:
        """The names of the labelling study, or None. Assign anything that a `Codebook` is made from."""
        return stored_codebook(self.metadata.extra)

    @codebook.setter
    def codebook(self, source: CodebookSource | None) -> None:
        if source is None:
            self.metadata.extra.pop(CODEBOOK, None)
        else:
            self.metadata.extra[CODEBOOK] = Codebook(source).to_list()

    @property
    def authors(self) -> list[str]:
        """Everyone who has made a span or finished a sample, in alphabetical order."""
        with self._reading():
            return sorted({author for sample in self.samples for author in authors_in(sample)})

    def units(
        self, unit: Unit, *, within: str | None = None, by: Authors = None, status: StatusChoice = "labelled"
    ) -> Hits[Sample]:
        """Cut all samples into sentences, words or tokens.

        A unit never crosses the edge of a message, and holds no template token and no padding. A
        punctuation mark is a word of its own, unless it shares a token with one.

        Args:
            unit: `"sentence"`, `"word"` or `"token"`.
            within: The name of a tag or of spans. Only the parts of units that lie inside it are kept.
            by: The author, or authors, whose spans `within` stands for.
            status: Whether it stands for `"labelled"`, `"suggested"`, `"rejected"` or `"any"` spans.

        Returns:
            A hit for each unit, in order.

        Raises:
            ValueError: If the unit is unknown, or a name is mistyped.

        Example:
            >>> inif.example().units("word", within="user").texts[:3]
            ['Which', ' city', ' is']
        """
        with self._reading():
            return units(self.bound_samples(), unit, within, by, status)

    def sentences(
        self, *, within: str | None = None, by: Authors = None, status: StatusChoice = "labelled"
    ) -> Hits[Sample]:
        """Cut all samples into sentences.

        A line break ends a sentence, and a block of code or a formula is never split.

        Args:
            within: The name of a tag or of spans. Only the parts of sentences that lie inside it are kept.
            by: The author, or authors, whose spans `within` stands for.
            status: Whether it stands for `"labelled"`, `"suggested"`, `"rejected"` or `"any"` spans.

        Returns:
            A hit for each sentence, in order.

        Raises:
            ValueError: If a name is mistyped.

        Example:
            >>> inif.example().sentences(within="system").texts[0]
            'You are a travel guide.'
        """
        with self._reading():
            return units(self.bound_samples(), "sentence", within, by, status)

    def find_spans(
        self, name: str | None = None, *, by: Authors = None, status: StatusChoice = "labelled"
    ) -> Hits[Sample]:
        """Find spans by their name and author.

        Args:
            name: Their name. By default, any.
            by: Their author, or a list of authors. By default, anyone.
            status: `"labelled"`, `"suggested"`, `"rejected"` or `"any"`.

        Returns:
            A hit for each span, in the order of the text. A span with gaps has one for each of its parts.

        Raises:
            ValueError: If the name or an author is mistyped.

        Example:
            >>> doc = inif.example()
            >>> doc.find("eiffel tower", within="user").add_spans("landmark", by="reviewer")
            1
            >>> doc.find_spans("landmark", by="reviewer").texts
            [' Eiffel Tower']
        """
        with self._reading():
            return span_hits(self.bound_samples(), name, by, status)
