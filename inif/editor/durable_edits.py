"""For a host whose user has no Python, and so no other way to rescue a document that is only in memory."""

from collections.abc import Iterator
from contextlib import contextmanager

from inif.editor.editor import Editor


@contextmanager
def journalled_or_refused(editor: Editor) -> Iterator[None]:
    """Take back the block's edit and raise, if it could not be written to the journal."""
    before = editor.last_edit
    yield
    last, unsaved = editor.last_edit, editor.unsaved
    if last and last is not before and unsaved.path and (cause := unsaved.journal_error):
        editor.reverse(redo=last.kind == "undo")
        raise OSError(
            f"That was not done, because nothing can be written beside {unsaved.path.name}: {cause}."
        )
