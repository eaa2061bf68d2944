"""A page to label in and hand back. js/src/hosts/lesson/ runs it, and io/handed_in.py reads its files."""

import hashlib
from collections import Counter
from collections.abc import Sequence

from inif.base.codebook import Codebook, stored_codebook
from inif.base.records import Metadata, Text, TokenAnnotation
from inif.samples.fingerprint import fingerprint
from inif.samples.sample import Sample
from inif.samples.units import checked_unit
from inif.tokens.columns import Columns
from inif.tokens.list import TokenList
from inif.view.export.document import unit_steps
from inif.view.export.options import Look
from inif.view.spans import codebook_payload
from inif.view.structure import is_structural
from inif.view.wire import Payload, encode


def checked_codebook(metadata: Metadata | None) -> Codebook:
    if not (codebook := stored_codebook(metadata.extra) if metadata else None):
        raise ValueError("collect needs the names to label with, and this document has no codebook")
    return codebook


def blinded(sample: Sample, codebook: Codebook) -> Sample:
    """Only the tokens and their messages. Whatever else a sample has may give its labels away.

    Anybody can read a page's source, so all that is hidden from a reader must be left out of it.
    """
    if sample.tokens.columns(extras=False).ref_slots:
        sample = sample.expanded()
    structure = [
        TokenAnnotation(name=tag.name, ranges=tag.ranges, metadata={"source": tag.metadata.get("source")})
        for tag in sample.annotations
        if tag.is_role or tag.is_padding or (is_structural(tag) and tag.name not in codebook)
    ]
    tokens = TokenList(Columns(sample.tokens.columns(extras=False).codes))
    return Sample(id=sample.id, tokens=tokens, texts=_with_tokens(sample.texts), annotations=structure)


def _with_tokens(texts: list[Text]) -> list[Text]:
    placed = (text for text in texts if text.start is not None)
    return [text.replaced(children=_with_tokens(text.children)) for text in placed]


def collecting_payload(samples: Sequence[Sample], codebook: Codebook, page: Payload, look: Look) -> Payload:
    """The entries that make `page`, which is the payload of the blinded samples, one to label in."""
    lesson = look.lesson
    if lesson.get("agreement") is not None:
        raise ValueError("a page to label in cannot show agreement, which would give the others' labels away")
    unit, within = checked_unit(lesson.get("unit") or "sentence"), lesson.get("within")
    fingerprints = list(map(fingerprint, samples))
    known_by = list(zip((sample.id for sample in samples), fingerprints, strict=True))
    for (sample_id, _), count in Counter(known_by).items():
        if count > 1:
            raise ValueError(
                f"{count} samples have the id {sample_id!r} and the same tokens, so labels that are "
                "handed in could not tell them apart; give each an id of its own"
            )
    steps = unit_steps(samples, page["offsets"], unit, within)
    if not len(steps):
        raise ValueError(f"there is no {unit} to label" + f" within {within!r}" * (within is not None))
    sentences = steps if (unit, within) == ("sentence", None) else unit_steps(samples, page["offsets"])
    # Exporting again with a clearer note or definition keeps the work that people have done.
    identity = encode([look.file_name, look.title, known_by, list(codebook), unit, within]).json
    return {
        "codebook": codebook_payload(codebook),
        "sentenceSteps": sentences,
        "links": False,
        "collect": {
            "id": hashlib.sha256(identity.encode()).hexdigest()[:16],
            "name": look.file_name.rpartition(".")[0],
            "unit": unit,
            "within": within,
            "codebook": codebook.to_list(),
            "unitSteps": steps,
            "fingerprints": fingerprints,
        },
    }
