"""Finds or makes the editor of a document, a sample or a file."""

from pathlib import Path
from weakref import WeakKeyDictionary, WeakValueDictionary

from inif import InifDocument, Sample
from inif.editor.editor import Editor
from inif.io.formats import PathLike, as_path, format_of

_EDITORS: WeakValueDictionary[int, Editor] = WeakValueDictionary()
"""By the identity of the document or lone sample."""
_OPENED_BY_PATH: WeakKeyDictionary[Editor, tuple[Path, Path]] = WeakKeyDictionary()
"""With the file that it read and the file that it saves to."""


def open_editor(
    source: InifDocument | Sample | PathLike, save_to: PathLike | None = None
) -> tuple[Editor, Path | None]:
    """The editor, and the file that Save writes: `save_to`, or else the path that was opened."""
    path = None if save_to is None else _checked(save_to)
    if isinstance(source, InifDocument | Sample):
        return _editor_of(source), path
    source = as_path(source).absolute()
    files = source.resolve(), (path or source).resolve()
    editor = next((it for it, opened in list(_OPENED_BY_PATH.items()) if opened == files and _fits(it)), None)
    if editor is None:
        document = InifDocument.load(source)
        document.change_log().mark_saved(files[0])
        _OPENED_BY_PATH[editor := _editor_of(document)] = files
    else:
        editor.unsaved.restored = len(editor.unsaved.applied)
    return editor, path or source


def _editor_of(root: InifDocument | Sample) -> Editor:
    return _EDITORS.get(id(root)) or _EDITORS.setdefault(id(root), Editor(root))


def _fits(editor: Editor) -> bool:
    """Whether its document is just what loading the file again and replaying its journal would give."""
    source, target = _OPENED_BY_PATH[editor]
    with editor.lock:
        editor.refresh(held=True)
        unsaved, base = editor.unsaved, editor.unsaved.base
        is_current = source.exists() and not editor.conflict(source) and base and base.name == source.name
        return bool(is_current) and unsaved.path in (None, target) and not unsaved.python_changed


def _checked(path: PathLike) -> Path:
    # Made absolute now, so that a later change of directory cannot move it.
    absolute = as_path(path).absolute()
    # A wrong suffix is refused now, and not after an afternoon of tagging.
    format_of(absolute)
    return absolute
