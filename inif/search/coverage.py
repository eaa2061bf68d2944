"""Notes on whose labels a count of spans rests on, since a sample that nobody has read has none either."""

from inif.base.span_details import author_of
from inif.search.names import Names, authors_in
from inif.search.spans import Label


def note_coverage(names: Names, label: Label) -> None:
    spans = (span for sample in names.samples for span in label.which.among(sample.spans, label.name))
    authors = label.which.authors or sorted(set(filter(None, map(author_of, spans))))
    if len(authors) > 1:
        listed = ", ".join(map(repr, authors))
        names.note(f"The {label.name!r} spans of {listed} are counted together; by= picks one author.")
    if authors and (unread := sum(set(authors).isdisjoint(authors_in(it)) for it in names.samples)):
        names.note(
            f"{unread} of {len(names.samples)} samples are neither labelled nor finished by "
            f"{' or '.join(map(repr, authors))}, and count as having no {label.name!r}."
        )
