"""Reading an Inspect log with Inspect's own reader, a batch of samples at a time."""

import codecs
import io
import json
import math
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from inif.base.optional import require
from inif.converters.drafts import Draft, cause_of
from inif.io.tables import Unreadable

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
                    # Absolute, or Inspect would take a name with a colon for a URL.
                    return _open_archive(logs, str(path.absolute()), archive)
            return _open_json(logs, file.read().removeprefix(codecs.BOM_UTF8))
        except Exception as error:  # Its zip, zstd and JSON readers have no common error type.
            raise ValueError(f"{path}: not an Inspect log, or a damaged one ({cause_of(error)})") from error


def whole(log: Any) -> OpenLog:
    return OpenLog(log, log.samples or [], len(log.samples or []))


def _open_json(logs: Any, encoded: bytes) -> OpenLog:
    with suppress(Exception):
        return whole(logs.read_eval_log(io.BytesIO(encoded), format="json"))
    fields = json.loads(encoded)
    header, records = _with_only(logs, fields, []), fields.get("samples") or []
    bare = fields | {"results": None}
    return OpenLog(header, _sound(lambda batch: _with_only(logs, bare, batch).samples, records), len(records))


def _with_only(logs: Any, fields: dict[str, Any], samples: list[Any]) -> Any:
    """Inspect writes a metric that is not a number as null, and then refuses to read it."""
    for score in (fields.get("results") or {}).get("scores") or ():
        for metric in (score.get("metrics") or {}).values():
            metric["value"] = math.nan if metric.get("value") is None else metric["value"]
    encoded = json.dumps(fields | {"samples": samples, "reductions": None}).encode()
    return logs.read_eval_log(io.BytesIO(encoded), format="json")


def _header(logs: Any, location: str, archive: zipfile.ZipFile) -> Any:
    try:
        return logs.read_eval_log(location, header_only=True, format="eval")
    except ValidationError:
        return _with_only(logs, json.loads(archive.read("header.json")), [])


def _open_archive(logs: Any, location: str, archive: zipfile.ZipFile) -> OpenLog:
    summaries = logs.read_eval_log_sample_summaries(location, format="eval")
    keys = sorted({(summary.id, summary.epoch) for summary in summaries}, key=_inspect_order)
    if len(keys) != len({name for name in archive.namelist() if name.startswith("samples/")}):
        # The summaries of a run that was killed can lag behind its samples.
        return whole(logs.read_eval_log(location, format="eval"))

    def read(batch: list[Any]) -> Any:
        wanted = [(record["id"], record["epoch"]) for record in batch]
        return logs.read_eval_log_samples_by_id(location, wanted, format="eval")

    records = [{"id": name, "epoch": epoch} for name, epoch in keys]
    size = max(_MIN_BATCH, len(keys) // _BATCHES)
    samples = (_sound(read, records[start : start + size]) for start in range(0, len(records), size))
    return OpenLog(_header(logs, location, archive), chain.from_iterable(samples), len(records))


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
