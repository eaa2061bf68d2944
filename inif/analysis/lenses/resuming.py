"""Taking a fit's steps so that an interrupted one goes on where it stopped."""

import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from inif.analysis.lenses.files import tensors_in, write_tensors

if TYPE_CHECKING:
    from inif.analysis.lenses.maps import LensMaps

_SECONDS_BETWEEN_SAVES = 5
# A large lens takes long to write, which must stay a small part of the time.
_WORK_PER_SAVE = 20

_log = logging.getLogger(__name__)


class Fit(Protocol):
    """Each step depends only on its number and on the state."""

    steps: int

    def step(self, number: int) -> None: ...
    def state(self) -> dict[str, Any]: ...
    def restore(self, state: dict[str, Any]) -> None: ...
    def maps(self) -> "LensMaps": ...


def checkpoint_path(digest: str) -> Path:
    import huggingface_hub

    return huggingface_hub.cached_assets_path("inif", "lenses", "unfinished") / f"{digest}.pt"


def complete(fit: Fit, checkpoint: Path, advance: Callable[[int], object]) -> None:
    """Take the steps that remain."""
    done = _restored(fit, checkpoint)
    advance(done)
    next_save = time.monotonic() + _SECONDS_BETWEEN_SAVES
    while done < fit.steps:
        # An interrupt inside a step leaves half of it in the state, so the last save stands.
        fit.step(done)
        done += 1
        if (now := time.monotonic()) >= next_save:
            write_tensors({"done": done, "state": fit.state()}, checkpoint)
            took = time.monotonic() - now
            next_save = now + max(_SECONDS_BETWEEN_SAVES, _WORK_PER_SAVE * took)
        try:
            advance(1)
        except BaseException:
            write_tensors({"done": done, "state": fit.state()}, checkpoint)
            raise


def _restored(fit: Fit, checkpoint: Path) -> int:
    if not checkpoint.exists():
        return 0
    try:
        saved = tensors_in(checkpoint)
    except ValueError:
        _log.warning("the fit starts again, because %s is damaged", checkpoint, exc_info=True)
        return 0
    fit.restore(saved["state"])
    return int(saved["done"])
