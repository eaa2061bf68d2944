"""What an edit with its journal costs Python, by the size of the document.

`python -m benchmarks.explorer_journal` runs this part of the explorer's benchmark alone.
"""

import json
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.workloads import Workload, make_document
from inif import InifDocument
from inif.editor.client_view import ClientView, ViewOptions
from inif.editor.connection import Connection
from inif.editor.opening import open_editor
from inif.editor.saving.journal import journals_beside

SAMPLE_TOKENS = 1_000
LARGE_TOKENS = 50_000_000
_EDITS = 200


def journalled_edit_milliseconds(seed: int) -> tuple[float, float]:
    """From the request to the reply, in a document of one sample and in one of very many such."""
    small = InifDocument.from_dict(make_document(Workload(1, SAMPLE_TOKENS), seed))
    large, [sample] = small.model_copy(), small.samples
    large.samples = [
        sample.model_copy(update={"id": number}) for number in range(LARGE_TOKENS // SAMPLE_TOKENS)
    ]
    with tempfile.TemporaryDirectory() as folder:
        connections = [_connect(it, Path(folder, f"{len(it.samples)}.inif")) for it in (small, large)]
        # In turns, so that a busy machine slows both alike.
        rounds = [
            [_timed_edit(connection, seq) for connection in connections] for seq in range(1, _EDITS + 1)
        ]
        for connection in connections:
            unsaved = connection.view.editor.unsaved
            if len(unsaved.applied) != _EDITS or not (unsaved.path and journals_beside(unsaved.path)):
                raise RuntimeError("the edits were not journalled")
            unsaved.clear()
    on_small, on_large = map(median, zip(*rounds, strict=True))
    return on_small, on_large


def _connect(document: InifDocument, save_to: Path) -> Connection:
    editor, path = open_editor(document, save_to)
    view = ClientView(editor, ViewOptions(path, sample_id=document.samples[-1].id, color_by="logprob"))
    connection = Connection(view, lambda content, _buffers: json.dumps(content))
    connection.sync()
    return connection


def _timed_edit(connection: Connection, seq: int) -> float:
    shown = connection.view.shown
    assert shown
    place = {"sample": shown.entry.key, "stamp": shown.stamp, "ranges": [[2 * seq, 2 * seq + 1]]}
    body = {"kind": "tag", "target": place, "name": "picked"}
    start = time.perf_counter()
    connection.receive({"type": "request", "client": "benchmark", "seq": seq, "body": body})
    return 1000 * (time.perf_counter() - start)


if __name__ == "__main__":
    print("{:.2f} ms at 1,000 tokens, {:.2f} ms at 50 million".format(*journalled_edit_milliseconds(0)))
