"""Whose labels a count of spans rests on, since a sample that nobody has read has none either."""

from collections.abc import Iterable

from inif.base.span_details import SETTLES, author_of, finishers
from inif.search.corpus import Searchable
from inif.search.names import Names
from inif.search.spans import LABELLED, Label


def raters(sample: Searchable) -> set[str]:
    """Who has finished the sample, or given it a label of their own."""
    own = (span for span in LABELLED.among(sample.spans) if not span.metadata.get(SETTLES))
    return {*finishers(getattr(sample, "metadata", {})), *filter(None, map(author_of, own))}


def all_raters(samples: Iterable[Searchable]) -> set[str]:
    return {author for sample in samples for author in raters(sample)}


def unread_samples(names: Names, label: Label) -> set[int]:
    """The identities of the samples that have no count, as the chosen authors have not got to them.

    That is known only of authors who mark samples as finished. A judge that just lists its quotes has read
    the samples in which it found none too, so they count, and the result says so.
    """
    spans = (span for sample in names.samples for span in label.which.among(sample.spans, label.name))
    authors = label.which.authors or sorted(set(filter(None, map(author_of, spans))))
    if len(authors) > 1:
        listed = ", ".join(map(repr, authors))
        names.note(f"The {label.name!r} spans of {listed} are counted together; by= picks one author.")
    asked = set(authors)
    unread = {id(it) for it in names.samples if asked and asked.isdisjoint(_readers(it, label))}
    if not unread:
        return unread
    finishing = {author for it in names.samples for author in finishers(getattr(it, "metadata", {}))}
    is_known = asked <= finishing
    names.note(
        f"{len(unread)} of {len(names.samples)} samples are neither labelled nor finished by "
        f"{' or '.join(map(repr, authors))}, and "
        + ("are left out." if is_known else f"count as having no {label.name!r}.")
    )
    return unread if is_known else set()


def _readers(sample: Searchable, label: Label) -> set[str | None]:
    """Rejecting a guess or settling a dispute is no reading of the sample, unless those spans are counted."""
    return {*raters(sample), *map(author_of, label.which.among(sample.spans))}
