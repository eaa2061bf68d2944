"""Reading an Inspect log with Inspect's own reader, a batch of samples at a time."""

import codecs
import io
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from inif.converters.drafts import Draft, Unreadable, cause_of
from inif.optional import require

# Inspect reads the zip's directory again for each batch, so their number is fixed to keep time linear.
_BATCHES = 20
_MIN_BATCH = 100


class OpenLog(NamedTuple):
    header: Any
    samples: Iterable[Any]
    """Inspect's samples, with a draft in place of each that is damaged."""
    total: int


def open_log(path: Path) -> OpenLog:
    logs = require("inspect_ai.log", extra="inspect")
    with path.open("rb") as file:
        if path.suffix.lower() not in (".eval", ".json"):
            raise ValueError(f"{path}: the name of an Inspect log ends in .eval or .json")
        try:
            if path.suffix.lower() == ".eval":
                with zipfile.ZipFile(file) as archive:
                    members = {name for name in archive.namelist() if name.startswith("samples/")}
                # Absolute, or Inspect would take a name with a colon for a URL.
                return _open_archive(logs, str(path.absolute()), len(members))
            return whole(
                logs.read_eval_log(io.BytesIO(file.read().removeprefix(codecs.BOM_UTF8)), format="json")
            )
        except Exception as error:  # Its zip, zstd and JSON readers have no common error type.
            raise ValueError(f"{path}: not an Inspect log, or a damaged one ({cause_of(error)})") from error


def whole(log: Any) -> OpenLog:
    return OpenLog(log, log.samples or [], len(log.samples or []))


def _open_archive(logs: Any, location: str, members: int) -> OpenLog:
    summaries = logs.read_eval_log_sample_summaries(location, format="eval")
    keys = sorted({(summary.id, summary.epoch) for summary in summaries}, key=_inspect_order)
    if len(keys) != members:
        # The summaries of a run that was killed can lag behind its samples.
        return whole(logs.read_eval_log(location, format="eval"))
    header = logs.read_eval_log(location, header_only=True, format="eval")
    size = max(_MIN_BATCH, len(keys) // _BATCHES)
    batches = (keys[start : start + size] for start in range(0, len(keys), size))
    return OpenLog(
        header, (sample for batch in batches for sample in _read(logs, location, batch)), len(keys)
    )


def _inspect_order(key: tuple[str | int, int]) -> tuple[int, str]:
    name, epoch = key
    return epoch, name if isinstance(name, str) else f"{name:020d}"


def _read(logs: Any, location: str, keys: list[tuple[str | int, int]]) -> Iterator[Any]:
    try:
        samples = logs.read_eval_log_samples_by_id(location, keys, format="eval")
    except Exception as error:
        if len(keys) == 1:
            yield Draft(str(keys[0][0]), Unreadable(cause_of(error)), epoch=keys[0][1])
        else:
            yield from _read(logs, location, keys[: len(keys) // 2])
            yield from _read(logs, location, keys[len(keys) // 2 :])
    else:
        yield from samples
