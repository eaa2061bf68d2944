"""How well the authors of a document's spans agree."""

import html
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from types import EllipsisType
from typing import Any

import numpy as np

from inif.analysis.chosen_tokens import samples_of
from inif.analysis.labels import agreement_tables as tables
from inif.analysis.labels.agreement_tab import AgreementTab
from inif.analysis.labels.coefficients import Coincidences, cohen_kappa
from inif.analysis.labels.consensus import consensus
from inif.analysis.labels.overlaps import Labelled
from inif.analysis.labels.ratings import Ratings
from inif.analysis.stats.tables import RowTable
from inif.base.collected import AskedScopes, Unit
from inif.base.completion import Tidy, internal, offered
from inif.base.model import counted
from inif.base.span_details import OVERRULES, SETTLES, Authors, Status, checked_author, tags_for
from inif.document import InifDocument
from inif.samples.hits import Hits
from inif.samples.sample import Sample
from inif.samples.units import units
from inif.search.coverage import all_raters
from inif.search.names import Names
from inif.search.spans import EVERY_SPAN, span_arrays

_SHOWN_AUTHORS = 8


class Agreement(metaclass=Tidy):
    """What `agreement` returns. It shows as tables, and describes the labels as they were at that call.

    A figure that is undefined is None, and `notes` says why.

    Args:
        source: What was measured.
        ratings: Each author's label for each unit.
        unit: The kind of unit.
        notes: Sentences on names that were asked for and are absent.
        within: The name of the part that was measured.

    Attributes:
        authors: Everyone who has labelled or finished a sample, in alphabetical order.
        n_units: How many units count for two authors or more. Only these enter the figures.
        alpha: Krippendorff's alpha for nominal labels: 1 is full agreement, and 0 is what chance gives.
        observed: How often two authors of one unit gave the same label, with no correction for chance.
        pairs: For each two authors with common units: `first`, `second`, `kappa`, `observed`, `n_units`.
        by_name: For each `name`, the `alpha` of giving it or not, the `n_units` that anybody gave it, and
            the `n_agreed` that all their authors did.
        disagreements: A hit for each disputed unit that is not yet settled.
        n_disputed: How many units are disputed, the settled ones included.
        notes: Sentences on what was left out, and on why a figure is None.
    """

    def __init__(
        self, source: Labelled, ratings: Ratings, unit: Unit, notes: Iterable[str], within: str | None = None
    ) -> None:
        self._source, self._ratings, self._unit = source, ratings, unit
        self._within, self._absent = within, tuple(notes)
        counts = Coincidences(*ratings.joined())
        self._open = np.setdiff1d(counts.disputed, list(ratings.settled))
        self.authors = list(ratings.by_author)
        self.n_units, self.n_disputed = counts.n_units, len(counts.disputed)
        self.alpha, self.observed = counts.alpha, counts.observed
        self.pairs: RowTable[tables.PairRow] = tables.pair_rows(ratings)
        self.by_name: RowTable[tables.NameRow] = tables.name_rows(ratings, counts)
        self.disagreements: Hits[Sample] = ratings.units[self._open]
        self._own_notes = (*self._absent, *self._reasons(counts))
        self.notes = (*self._own_notes, *self.pairs.notes, *self.by_name.notes)

    def _reasons(self, counts: Coincidences) -> Iterator[str]:
        ratings, unit = self._ratings, self._unit
        if len(self.authors) < 2:
            found = f"only {self.authors[0]!r} has" if self.authors else "nobody has"
            yield f"Agreement needs two authors, and {found} labelled or finished a sample."
        elif not self.n_units:
            yield f"No {unit} is in a sample that two authors have labelled or finished."
        elif self.alpha is None:
            yield f"There is no alpha, because everybody gave every {unit} the same label."
        elif empty := counts.of_labels([0])[2]:
            yield f"The figures take as agreed {counted(empty, unit)} that everybody left unlabelled."
        if ratings.copied:
            yield f"The figures leave out {counted(ratings.copied, unit)} that branches have from an origin."
        if ratings.unsigned:
            yield f"The figures leave out {counted(ratings.unsigned, 'span')} with no author."
        for author in self.authors:
            if ratings.finished[author] and (count := len(ratings.unfinished[author])):
                yield (
                    f"{author!r} has begun and not finished {counted(count, 'sample')}, "
                    f"where each {unit} without their label counts as unlabelled."
                )

    def kappa(self, first: str | None = None, second: str | None = None) -> float | None:
        """Give Cohen's kappa of two authors, over the units that count for both.

        Args:
            first: One author. Both may be left out if there are only two.
            second: The other author.

        Returns:
            Kappa, or None if they have no unit in common, or both gave all units one label.

        Raises:
            ValueError: One of them is not an author.
        """
        return cohen_kappa(*self._ratings.shared(*self._pair(first, second)))

    def confusion(self, first: str | None = None, second: str | None = None) -> tables.Confusion:
        """Count how often one author gave each label where another gave each.

        Args:
            first: The author of the rows. Both may be left out if there are only two.
            second: The author of the columns.

        Returns:
            A table with `labels` and `counts`.

        Raises:
            ValueError: One of them is not an author.
        """
        return tables.confusion(self._ratings, *self._pair(first, second))

    def _pair(self, first: str | None, second: str | None) -> tuple[str, str]:
        pair = self.authors if first is None and second is None else [first, second]
        known = [author for author in pair if author is not None and author in self.authors]
        if len(known) != 2:
            raise ValueError(f"name two of the authors, who are {self.authors}")
        return known[0], known[1]

    def votes(self, index: int) -> dict[str, list[str]]:
        """Say who gave a disputed unit which names.

        Args:
            index: The unit's index in `disagreements`.

        Returns:
            For each author whom the unit counts for, their names. One who left it unlabelled has none.
        """
        return {author: list(it) for author, it in self._ratings.votes(int(self._open[index])).items()}

    def settle(self, index: int, name: str | None, *, by: str) -> None:
        """Decide a disputed unit, with a span that is nobody's vote and so moves no figure.

        The next call of `agreement` leaves the unit out of `disagreements`. The names that lose do not
        count there in searches, comparisons and model runs, unless `by` asks for their authors' labels.

        Args:
            index: The unit's index in `disagreements`.
            name: The right label, or None if the unit should have none.
            by: Who decides. This replaces their earlier decision on the unit.

        Raises:
            ValueError: The name is a slip for another, or the sample's tokens have moved since this was
                measured.
        """
        if name is not None:
            codebook = self._source.codebook if isinstance(self._source, InifDocument) else None
            if name not in (codebook or ()):
                Names(samples_of(self._source)).check("span", name, also=codebook or ())
        hit, author = self.disagreements[[index]], checked_author(by)
        given = self._ratings.given(int(self._open[index]))
        # A unit is settled as unlabelled by rejecting a name that it was given.
        status: Status = "rejected" if name is None else "labelled"
        hit.add_spans(given[0] if name is None else name, by=author, status=status, metadata={SETTLES: True})
        sample, start, end = hit[0]
        found = span_arrays([sample], which=EVERY_SPAN)
        for span, (own, *key) in zip(found.spans, found.keys, strict=True):
            if key == [author, (start, end), True]:
                span.metadata = span.metadata | {OVERRULES: [it for it in given if it != name]}
                if own != name:
                    span.tags = tags_for("rejected", span.tags)

    def consensus(self, *, prefer: str | None = None, by: str = "consensus") -> InifDocument:
        """Make a document with one final label for each unit: the settled one, or else the agreed one.

        It reads the spans anew, so what has been settled since this was measured counts.

        Args:
            prefer: The author whose label stands where a dispute is not settled.
            by: The author to give the final spans.

        Returns:
            A copy of the samples that anybody has labelled or finished. The final spans replace all others of
            their names.

        Raises:
            ValueError: A dispute is neither settled nor decided by `prefer`, or no document was measured.
        """
        if not isinstance(self._source, InifDocument):
            raise ValueError("a consensus is a document, so measure the agreement of a document")
        return consensus(self._source, self._ratings.afresh(), prefer, checked_author(by))

    @internal
    def tab(self, *, afresh: bool = False) -> AgreementTab:
        """What the Agreement tab draws. With `afresh`, it is of the spans as they are at present."""
        if afresh:
            return Agreement(
                self._source, self._ratings.afresh(), self._unit, self._absent, self._within
            ).tab()
        return AgreementTab(self._ratings, self._unit, self._within, self.pairs, self.notes)

    @cached_property
    def _summary(self) -> list[str]:
        if not self.n_units:
            return list(self._own_notes)
        listed = ", ".join(self.authors[:_SHOWN_AUTHORS]) + ", ..." * (len(self.authors) > _SHOWN_AUTHORS)
        alpha = "undefined" if self.alpha is None else f"{self.alpha:.3f}"
        settled = self.n_disputed - len(self._open)
        return [
            f"Krippendorff's alpha is {alpha} over {counted(self.n_units, self._unit)} ({listed}).",
            f"{self.n_disputed:,} disputed, {settled:,} of them settled.",
            *self._own_notes,
        ]

    def _tables(self) -> list[RowTable[Any] | tables.Confusion]:
        shown: list[RowTable[Any] | tables.Confusion] = [it for it in (self.pairs, self.by_name) if it]
        return shown + [
            self.confusion(row["first"], row["second"]) for row in self.pairs if len(self.pairs) == 1
        ]

    def __dir__(self) -> list[str]:
        return offered(super().__dir__(), type(self))

    def __repr__(self) -> str:
        return "\n\n".join(["\n".join(self._summary), *map(repr, self._tables())])

    def _repr_html_(self) -> str:
        first, *rest = map(html.escape, self._summary)
        shown = "".join(table._repr_html_() for table in self._tables())
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{first}</b><br>{"<br>".join(rest)}</p>'
            f'<div style="display:flex;flex-wrap:wrap;gap:0 3em">{shown}</div></div>'
        )


def asked_scopes(samples: Sequence[Sample], authors: Collection[str] | None = None) -> AskedScopes:
    """What these authors, or all, were asked to label, as the samples' document remembers it."""
    scope = samples[0].tokens.scope if samples else None
    extra = scope.metadata.extra if scope and scope.metadata else {}
    return AskedScopes(extra, lambda: authors or all_raters(samples))


def agreement(
    source: Labelled,
    unit: Unit | None = None,
    *,
    within: str | EllipsisType | None = ...,
    by: Authors = None,
    names: Iterable[str] | None = None,
) -> Agreement:
    """Measure how well the authors of spans agree on the label of each sentence, word or token.

    A sample counts for an author who has finished it or has a span in it. There, a unit without their span
    has the label `"(none)"`. A span labels a unit if the two share at least half of the shorter. Of one
    author's names that the codebook makes exclusive, the one with the most tokens in the unit stands; any
    other names together are one label, such as `"check + plan"`. Suggested and rejected spans, spans with no
    author, settlements and tags are nobody's vote.

    Args:
        source: A document, a sample, or a list of samples.
        unit: `"sentence"`, `"word"` or `"token"`. By default that of the authors' reviews, or of the page
            whose labels were merged into the document, or else sentences.
        within: The name of a tag or of spans. Give the part that was to be labelled, such as `"reasoning"`.
            By default that of such reviews or such a page, if any. `None` is all of the text.
        by: The authors to compare. By default, all.
        names: The names to compare. By default, all.

    Returns:
        The figures, their tables, and the disagreements as hits.

    Raises:
        ValueError: The unit is unknown, a name or an author is mistyped, or the authors were asked to
            label different parts and `within` is not given.

    Example:
        >>> from inif.analysis import agreement
        >>> doc = inif.example()
        >>> sentences = doc.sentences(within="user")
        >>> _ = sentences.add_spans("question", by="rule A")
        >>> _ = sentences[1:].add_spans("question", by="rule B")
        >>> result = agreement(doc, within="user")
        >>> len(result.disagreements), result.votes(0)
        (1, {'rule A': ['question'], 'rule B': []})
    """
    samples = samples_of(source)
    known = Names(samples, by)
    if unit is None or within is ...:
        given = asked_scopes(samples, known.which.authors)
        unit, within = given.unit if unit is None else unit, given.within if within is ... else within
    asked = None if names is None else [names] if isinstance(names, str) else list(names)
    for name in asked or ():
        known.check("span", name)
    for author in known.which.authors or ():
        known.check("author", author)
    found = units(samples, unit, within)
    ratings = Ratings(found, known.which.authors, asked)
    return Agreement(source, ratings, unit, (*known.notes, *found.notes), within)
