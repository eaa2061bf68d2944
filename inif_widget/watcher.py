"""Makes every open explorer look at its document again whenever IPython has run some code."""

import threading
import warnings
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from inif.editor.errors import describe
from inif.editor.roster import Roster
from inif.editor.workbench import Workbench
from inif_widget.channel import LOCK
from inif_widget.reruns import current_shell


class Watcher:
    """Explorers are held weakly, so that closing one lets its document go."""

    def __init__(self) -> None:
        self._open: WeakKeyDictionary[Any, tuple[Workbench, Callable[[Any], None]]] = WeakKeyDictionary()
        self._shells: WeakSet[Any] = WeakSet()
        self._thread = threading.local()

    def add(self, explorer: Any, bench: Workbench, sync: Callable[[Any], None]) -> None:
        self._open[explorer] = bench, sync
        shell = current_shell()
        if shell is not None and shell not in self._shells:
            self._shells.add(shell)
            shell.events.register("pre_execute", self._before_execution)
            # Unlike the end of a cell, this also follows the callbacks of other widgets.
            shell.events.register("post_execute", self._after_execution)

    def remove(self, explorer: Any) -> None:
        self._open.pop(explorer, None)

    def skip_next(self) -> None:
        """IPython reports our own messages as executions too, and a scan after each would be wasted."""
        self._thread.skips = True

    def after_edit(self, editor: Any, bench: Workbench) -> None:
        """Update the other explorers that hold a sample which an edit has touched."""
        for explorer, (other, sync) in list(self._open.items()):
            touched = list(filter(None, map(other.roster.find, bench.touched)))
            # A sample that the edit removed is in no roster any more.
            if explorer is not editor and (touched or other.roster is bench.roster):
                if other.roster is not bench.roster:
                    other.roster.look_at(touched)
                sync(explorer)

    def _before_execution(self) -> None:
        self._thread.skips = False

    def _after_execution(self) -> None:
        if getattr(self._thread, "skips", False):
            self._thread.skips = False
            return
        with LOCK:
            watched = list(self._open.items())
            closely = {bench.roster for _, (bench, _) in watched if bench.search.reads_extras}
            scanned: set[Roster] = set()
            for explorer, (bench, sync) in watched:
                try:
                    if bench.roster not in scanned:
                        scanned.add(bench.roster)
                        bench.roster.scan(closely=bench.roster in closely)
                    bench.look_closely()
                    sync(explorer)
                except Exception as error:
                    # One broken document must not stop the other explorers from following theirs.
                    warnings.warn(
                        f"an Explorer could not follow its document: {describe(error)}", stacklevel=1
                    )


WATCHER = Watcher()
