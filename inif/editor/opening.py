"""Finds or makes the editor of a document, a sample or a file, and finds the store beside a file."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary, WeakValueDictionary

from inif import InifDocument, Sample
from inif.base.errors import warn
from inif.converters.jobs import bare_stem
from inif.editor.editor import Editor
from inif.io.formats import PathLike, as_path, format_of

if TYPE_CHECKING:
    from inif.analysis import AnalysisStore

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
        _OPENED_BY_PATH[editor := load_editor(source)] = files
    else:
        editor.unsaved.restored = len(editor.unsaved.applied)
    return editor, path or source


def load_editor(path: Path) -> Editor:
    """Of the file as it is now, in a document that nobody else has."""
    document = InifDocument.load(path)
    document.change_log().mark_saved(path.resolve())
    return _editor_of(document)


def store_beside(
    source: object, root: InifDocument | Sample, complain: Callable[[str], None] = warn
) -> "AnalysisStore | None":
    """`run.store` for the path `run.inif`. Nobody asked for it, so one that does not fit is only reported."""
    if not isinstance(source, str | os.PathLike):
        return None
    path = as_path(source).absolute()
    if not (folder := path.with_name(f"{bare_stem(path)}.store")).is_dir():
        return None
    try:
        from inif.analysis import AnalysisStore

        store = AnalysisStore(folder)
        store.check(root)
    except (ValueError, OSError, ImportError) as error:
        complain(f"{folder.name} is not shown: {error}")
        return None
    return store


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
