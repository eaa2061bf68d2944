"""Work that may take long, such as a search or a model run. It runs in a thread, and can be stopped.

A handler asks for a job's result. If that is not there yet, `UnfinishedError` ends the handler, which then
holds no lock, and the handler is run again from its start once the job has ended.
"""

import threading
import time
from collections.abc import Callable
from contextvars import copy_context
from functools import partial
from typing import Any, Literal, TypeVar

from inif.editor.protocol.messages import ProgressPayload

T = TypeVar("T")
Purpose = Literal["search", "request"]
"""The find box's own search, or the request that is in hand."""
Report = Callable[[str, int, int], None]
"""Told the task, and how much of how much is done. It raises `StoppedError` once the job is unwanted."""

_PATIENCE_SECONDS = 0.1
"""Most searches end within this time, so the page hears nothing of their progress."""


class UnfinishedError(Exception):
    """The result will come later."""


class StoppedError(ValueError):
    def __init__(self) -> None:
        super().__init__("Stopped. Nothing was changed.")


class _Task:
    def __init__(self, inputs: object, name: str) -> None:
        self.inputs = inputs
        self.progress: ProgressPayload = {"task": name, "done": 0, "total": 0}
        self.reported_at = time.monotonic()
        self.is_on_show = self.is_stopped = False
        self.ended = threading.Event()
        self.value: Any = None
        self.error: BaseException | None = None


class Jobs:
    """The jobs of one view, at most one for each purpose."""

    def __init__(self) -> None:
        self.on_progress: Callable[[], None] = lambda: None
        self.on_end: Callable[[], object] | None = None
        """Called in the job's thread. Without it nobody would come back for a result, so jobs run at once."""
        self._tasks: dict[Purpose, _Task] = {}

    @property
    def progress(self) -> ProgressPayload | None:
        shown = (it for it in list(self._tasks.values()) if it.is_on_show and not it.ended.is_set())
        return next((task.progress for task in shown), None)

    def result(self, purpose: Purpose, inputs: object, name: str, work: Callable[[Report], T]) -> T:
        """What `work` gives for these inputs. A job for the same purpose with other inputs is stopped."""
        task = self._tasks.get(purpose)
        if task is None or task.inputs != inputs:
            self.drop(purpose)
            task = self._tasks[purpose] = _Task(inputs, name)
            if self.on_end is None:
                self._run(task, work)
            else:
                threading.Thread(target=copy_context().run, args=(self._run, task, work), daemon=True).start()
                task.ended.wait(_PATIENCE_SECONDS)
        if not task.ended.is_set():
            task.is_on_show = True
            self.on_progress()
        # Asked again, because a job that has ended just now may not have seen that it is on show.
        if not task.ended.is_set():
            raise UnfinishedError
        if task.is_stopped:
            raise StoppedError
        if task.error:
            raise task.error
        value: T = task.value
        return value

    def here(self, name: str, work: Callable[[Report], T]) -> T:
        """Do work that no edit may interrupt in this thread, and show its progress like a job's."""
        self.drop("request")
        task = self._tasks["request"] = _Task(object(), name)
        try:
            return work(partial(self._report, task))
        finally:
            self.drop("request")

    def stop(self) -> bool:
        """End all jobs at once, and say whether there were any. Each thread ends at its next report."""
        running = [task for task in list(self._tasks.values()) if not task.ended.is_set()]
        for task in running:
            task.is_stopped = True
            task.ended.set()
        if running:
            self.on_progress()
        return bool(running)

    def drop(self, purpose: Purpose) -> None:
        if task := self._tasks.pop(purpose, None):
            task.is_stopped = True
            if task.is_on_show:
                self.on_progress()

    def _report(self, task: _Task, name: str, done: int, total: int) -> None:
        if task.is_stopped:
            raise StoppedError
        is_new, now = name != task.progress["task"], time.monotonic()
        task.progress = {"task": name, "done": done, "total": total}
        if is_new or now - task.reported_at >= _PATIENCE_SECONDS:
            task.reported_at, task.is_on_show = now, True
            self.on_progress()

    def _run(self, task: _Task, work: Callable[[Report], Any]) -> None:
        try:
            task.value = work(partial(self._report, task))
        except BaseException as error:
            task.error = error
        task.ended.set()
        if task.is_on_show and not task.is_stopped:
            self.on_progress()
            if self.on_end:
                self.on_end()
