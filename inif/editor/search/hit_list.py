"""The hits of a search, as the page lists them."""

from collections import Counter

import numpy as np

from inif.editor.sample_index import SampleEntry
from inif.editor.search.found import Found
from inif.view.annotations import ranges_payload
from inif.view.inspector import shortened
from inif.view.spelling import Spelling
from inif.view.wire import Payload, bounded_array

_FIRST_ROWS = 20
_MAX_ROWS = 500
_CONTEXT_TOKENS = 24
_CONTEXT_CHARS = 100


def hits_payload(
    found: Found, entries: list[SampleEntry], shown: SampleEntry | None, spelling: Spelling
) -> Payload:
    order = np.fromiter((entry.key for entry in entries), np.int32, len(entries))
    per_sample = np.bincount(found.keys + 1, minlength=order.max(initial=0) + 2).take(order + 1)
    inside = found.hits[found.keys == (shown.key if shown else -1)]
    return {
        "search": found.id,
        "query": found.query.model_dump(),
        "meant": {"mode": found.meant.mode, "text": found.meant.text},
        "why": " ".join(found.hits.notes) or None,
        "error": None if found.error is None else {"message": found.error, "offset": found.error_offset},
        "count": len(found.keys),
        "sampleCount": int(np.count_nonzero(per_sample)),
        "perSample": bounded_array(per_sample.astype(np.int32)),
        "here": ranges_payload(np.column_stack([inside.starts, inside.ends])),
        "earlier": int(per_sample[: shown.place].sum()) if shown else 0,
        "rows": rows_payload(found, 0, _FIRST_ROWS, spelling),
    }


def rows_payload(found: Found, start: int, stop: int, spelling: Spelling) -> list[Payload]:
    page = slice(start, min(stop, start + _MAX_ROWS))
    # Hits are in order, and few start in the same token, so those that do are all near the page.
    near = found.hits[max(0, start - _MAX_ROWS) : page.stop + _MAX_ROWS]
    together = Counter(zip(near.numbers.tolist(), near.starts.tolist(), strict=True))
    hits, rows, codes = found.hits[page], [], {}
    for key, number, (sample, first, end) in zip(
        found.keys[page].tolist(), hits.numbers.tolist(), hits, strict=True
    ):
        if key not in codes:
            codes[key] = sample.expanded_columns(extras=False).codes
        before, match, after = spelling.around(codes[key], first, end, _CONTEXT_TOKENS)
        rows.append(
            {
                "sample": key,
                "id": sample.id,
                "start": first,
                "end": end,
                "before": before[-_CONTEXT_CHARS:],
                "match": shortened(match, _CONTEXT_CHARS),
                "after": after[:_CONTEXT_CHARS],
                "together": together[number, first],
            }
        )
    return rows
