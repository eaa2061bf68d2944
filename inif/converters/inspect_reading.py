"""Reading an Inspect log with Inspect's own reader, a batch of samples at a time."""

import codecs
import io
import json
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from inif.base.optional import require
from inif.converters.drafts import Draft, Unreadable, cause_of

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
            return _open_json(logs, file.read().removeprefix(codecs.BOM_UTF8))
        except Exception as error:  # Its zip, zstd and JSON readers have no common error type.
            raise ValueError(f"{path}: not an Inspect log, or a damaged one ({cause_of(error)})") from error


def whole(log: Any) -> OpenLog:
    return OpenLog(log, log.samples or [], len(log.samples or []))


def _open_json(logs: Any, encoded: bytes) -> OpenLog:
    with suppress(Exception):
        return whole(logs.read_eval_log(io.BytesIO(encoded), format="json"))
    fields = json.loads(encoded)

    def with_only(samples: list[Any]) -> Any:
        return logs.read_eval_log(
            io.BytesIO(json.dumps(fields | {"samples": samples}).encode()), format="json"
        )

    header, records = with_only([]), fields["samples"]
    return OpenLog(header, _sound(lambda batch: with_only(batch).samples, records), len(records))


def _open_archive(logs: Any, location: str, members: int) -> OpenLog:
    summaries = logs.read_eval_log_sample_summaries(location, format="eval")
    keys = sorted({(summary.id, summary.epoch) for summary in summaries}, key=_inspect_order)
    if len(keys) != members:
        # The summaries of a run that was killed can lag behind its samples.
        return whole(logs.read_eval_log(location, format="eval"))

    def read(batch: list[Any]) -> Any:
        wanted = [(record["id"], record["epoch"]) for record in batch]
        return logs.read_eval_log_samples_by_id(location, wanted, format="eval")

    records = [{"id": name, "epoch": epoch} for name, epoch in keys]
    size = max(_MIN_BATCH, len(keys) // _BATCHES)
    samples = (_sound(read, records[start : start + size]) for start in range(0, len(records), size))
    header = logs.read_eval_log(location, header_only=True, format="eval")
    return OpenLog(header, chain.from_iterable(samples), len(records))


def _inspect_order(key: tuple[str | int, int]) -> tuple[int, str]:
    name, epoch = key
    return epoch, name if isinstance(name, str) else f"{name:020d}"


def _sound(read: Callable[[list[Any]], Any], records: list[Any]) -> Iterator[Any]:
    """Inspect refuses a batch for one damaged sample, so it is halved until that one is alone."""
    try:
        samples = read(records)
    except Exception as error:
        if len(records) > 1:
            yield from _sound(read, records[: len(records) // 2])
            yield from _sound(read, records[len(records) // 2 :])
        else:
            record = records[0] if isinstance(records[0], dict) else {"sample": records[0]}
            yield Draft(str(record.get("id")), Unreadable(cause_of(error), record), epoch=record.get("epoch"))
    else:
        yield from samples
