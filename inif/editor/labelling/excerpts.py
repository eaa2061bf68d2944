"""Units as the rows of a list."""

from inif import Hits, Sample
from inif.editor.sample_index import SampleIndex
from inif.view.inspector import shortened
from inif.view.spelling import Spelling
from inif.view.tokens import stamp_of
from inif.view.wire import Payload

_CONTEXT_TOKENS = 64
_CONTEXT_CHARS = 100
_TEXT_CHARS = 400


def excerpts(hits: Hits[Sample], index: SampleIndex, spelling: Spelling) -> list[Payload]:
    """Each row has its own place, so that a decision reaches the tokens that it showed."""
    rows, known = [], {}
    for sample, start, end in hits:
        if (entry := index.find(sample)) is None:
            raise ValueError(f"sample {sample.id!r} is no longer in the document")
        if entry.key not in known:
            codes = sample.expanded_columns(extras=False).codes
            known[entry.key] = codes, stamp_of(entry.key, codes)
        codes, stamp = known[entry.key]
        before, text, after = spelling.around(codes, start, end, _CONTEXT_TOKENS)
        rows.append(
            {
                "place": {"sample": entry.key, "stamp": stamp, "ranges": [(start, end)]},
                "id": sample.id,
                "before": before[-_CONTEXT_CHARS:],
                "text": shortened(text, _TEXT_CHARS),
                "after": shortened(after, _CONTEXT_CHARS),
            }
        )
    return rows
