"""Whose labels a count of spans rests on, since a sample that nobody has read has none either."""

from inif.base.span_details import author_of, finishers
from inif.search.names import Names, authors_in
from inif.search.spans import Label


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
    unread = {id(sample) for sample in names.samples if asked and asked.isdisjoint(authors_in(sample))}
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
