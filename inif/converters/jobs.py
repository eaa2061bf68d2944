"""Which files a batch conversion reads, and where each result goes."""

import errno
import json
import os
from collections.abc import Iterable, Set
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

from inif.converters.shapes.batches import side_of
from inif.io.formats import format_of

_OUTPUT_SUFFIX = ".inif.json"
_INIF_SUFFIXES = (_OUTPUT_SUFFIX, ".inif.json.zst", ".inif")


@dataclass(frozen=True)
class InputKind:
    """A kind of input: what to take from a folder, and whether its files join into one document."""

    suffixes: tuple[str, ...]
    passed_over: tuple[str, ...] = ()
    joined: bool = False


TEXT = InputKind(
    (".txt", ".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet", ".traj"),
    (_OUTPUT_SUFFIX,),
    joined=True,
)
# Inspect keeps listings and manifests beside its logs.
INSPECT = InputKind((".eval", ".json"), (_OUTPUT_SUFFIX, "/logs.json", "/listing.json", "/eval-set.json"))
EVALEVAL = InputKind((".jsonl",))
LEGACY = InputKind((_OUTPUT_SUFFIX, ".inif"), (f".converted{_OUTPUT_SUFFIX}",))


@dataclass(frozen=True)
class Job:
    inputs: list[Path]
    output: Path


def plan(
    source: InputKind,
    inputs: list[Path],
    output: str | None,
    pattern: str | None,
    force: bool,
    also_read: Iterable[Path] = (),
) -> list[Job]:
    """Raise, before anything is converted, if an input is missing or an output would destroy a file."""
    found = {path: _files(source, path, pattern) for path in inputs}
    files = list({file.resolve(): file for file in chain(*found.values())}.values())
    groups = _with_batches_joined(found) if source.joined else [(file, [file]) for file in files]
    beside = filter(None, map(aggregate_beside, files)) if source is EVALEVAL else ()
    protected = {_identity(file) for file in chain(files, beside, also_read)} - {None}
    target = Path(output or ".").expanduser()
    if _is_folder(output):
        names = _free_names([_stem(path) for path, _ in groups], target, protected)
        jobs = [Job(members, name) for (_, members), name in zip(groups, names, strict=True)]
    elif source.joined or len(files) == 1:
        jobs = [Job(files, target)]
    else:
        raise ValueError(
            f"{len(files)} inputs give {len(files)} documents, so -o must be a folder, not {target}"
        )
    for job in jobs:
        _check_output(job.output, protected, force)
    return jobs


def _with_batches_joined(found: dict[Path, list[Path]]) -> list[tuple[Path, list[Path]]]:
    """A batch's input and its output, and its file of errors, make one document, named for the output."""
    sides = {path: _batch_side(path) for path in found}
    inputs, outputs = ([path for path in found if sides[path] == side] for side in ("input", "output"))
    if not (inputs and outputs):
        return list(found.items())
    return [(outputs[0], inputs + outputs), *(item for item in found.items() if not sides[item[0]])]


def _batch_side(path: Path) -> str | None:
    if path.suffix.lower() == ".jsonl":
        with suppress(ValueError, OSError, RecursionError), path.open(encoding="utf-8-sig") as lines:
            return side_of(json.loads(next(filter(str.strip, lines), "")))
    return None


def plan_download(name: str, output: str | None, force: bool, also_read: Iterable[Path]) -> Job:
    """The job for a dataset that is no file of ours, such as one on the Hub."""
    target = Path(output or ".").expanduser()
    if _is_folder(output):
        target /= name.replace("/", "_") + _OUTPUT_SUFFIX
    _check_output(target, set(map(_identity, also_read)) - {None}, force)
    return Job([], target)


def _is_folder(output: str | None) -> bool:
    path = Path(output or ".").expanduser()
    return output is None or output.endswith(("/", os.sep)) or path.is_dir() or not path.suffix


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every name of one file: through a link, or in another case where case is ignored."""
    if not path.exists():
        return None
    status = path.stat()
    return status.st_dev, status.st_ino


def _check_output(output: Path, inputs: Set[object], force: bool) -> None:
    if _identity(output) in inputs:
        raise ValueError(f"{output} is an input; choose another output with -o")
    format_of(output)
    check_free(output, force)


def check_free(output: Path, force: bool) -> None:
    if output.exists() and not force:
        raise ValueError(f"{output} exists; pass --force to replace it, or choose another output with -o")


def check_writable(output: Path, force: bool) -> None:
    """Find out before long work, not after it, that its result cannot be saved."""
    format_of(output)
    check_free(output, force)
    if not os.access(output.parent, os.W_OK):
        raise ValueError(f"{output.parent} is not a folder that can be written to")


def bare_stem(path: Path) -> str:
    """`run.inif.json` gives `run`."""
    return _stem(path).removesuffix(".json")


def named_after(path: Path, label: str) -> Path:
    """`run.inif` gives `run.LABEL.inif`, in the current folder."""
    stem = bare_stem(path)
    return Path(f"{stem}.{label}{path.name[len(stem) :]}")


def aggregate_beside(instances: Path) -> Path | None:
    """every_eval_ever names a run's files `X.json` and `X_samples.jsonl`."""
    aggregate = instances.with_name(instances.stem.removesuffix("_samples") + ".json")
    return aggregate if instances.stem.endswith("_samples") and aggregate.is_file() else None


def _files(source: InputKind, path: Path, pattern: str | None) -> list[Path]:
    if not path.exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
    if not path.is_dir():
        return [path]
    if pattern and Path(pattern).is_absolute():
        raise ValueError(f"--glob takes a pattern inside the folder, such as '*{source.suffixes[0]}'")
    files = [
        file
        for file in sorted(path.rglob(pattern or "*"))
        if file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
        and (pattern or _belongs(source, f"/{file.name.lower()}"))
    ]
    if not files:
        wanted = pattern or " or ".join(f"*{suffix}" for suffix in source.suffixes)
        raise ValueError(f"{path} has no files named {wanted}; choose others with --glob")
    return files


def _belongs(source: InputKind, name: str) -> bool:
    return name.endswith(source.suffixes) and not name.endswith(source.passed_over)


def _stem(path: Path) -> str:
    if path.is_dir():
        return path.resolve().name
    suffix = next((suffix for suffix in _INIF_SUFFIXES if path.name.lower().endswith(suffix)), path.suffix)
    return path.name[: len(path.name) - len(suffix)]


def _free_names(stems: list[str], folder: Path, inputs: Set[object]) -> Iterable[Path]:
    # Compared without case, as some file systems do.
    taken: set[str] = set()
    for stem in stems:
        suffix = _OUTPUT_SUFFIX
        if _identity(folder / f"{stem}{suffix}") in inputs:
            suffix = f".converted{suffix}"
        names = chain([f"{stem}{suffix}"], (f"{stem}-{number}{suffix}" for number in count(2)))
        name = next(name for name in names if name.lower() not in taken)
        taken.add(name.lower())
        yield folder / name
