"""Ops by name and alias: the native ones, and those that were loaded or registered."""

from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from inif.analysis.ops import declarations
from inif.analysis.ops.declarations import Declared, Plain
from inif.analysis.ops.hub import Origin, downloaded
from inif.analysis.ops.op import AnalysisOp, compose
from inif.base.errors import naming
from inif.io.formats import PathLike, as_path

Ops = str | AnalysisOp | Mapping[str, Mapping[str, Any] | None] | Iterable["Ops"]
"""A name, names joined by dots, an op, options by name, or a list of any of these."""

_SUFFIXES = (".yaml", ".yml")
_added: dict[str, AnalysisOp] = {}


@cache
def _native() -> dict[str, AnalysisOp]:
    ops = _built(declarations.read(Path(__file__).with_name("native.yaml")), None, {})
    return {name: op for op in ops for name in (op.name, *op.aliases)}


def list_ops() -> dict[str, AnalysisOp]:
    """List the native ops, and those that were loaded or registered.

    Returns:
        Each op by its name.
    """
    return {name: op for name, op in (_native() | _added).items() if name == op.name}


def get_op(name: str, /, **options: Any) -> AnalysisOp:
    """Look up an op.

    Args:
        name: Its name or alias. "a.b" is the composite of a and b.
        **options: Options to set on it.

    Returns:
        The op, or a copy with these options.

    Raises:
        ValueError: There is no such op, or it has no such option.

    Example:
        >>> from inif.analysis import get_op
        >>> get_op("hidden_states", layers=[3, 6]).options
        {'layers': [3, 6]}
    """
    known = _native() | _added
    ops = [_named(part.strip(), known) for part in name.split(".")]
    op = ops[0] if len(ops) == 1 else compose("+".join(op.name for op in ops), ops)
    return op.with_options(**options) if options else op


def _named(name: str, known: Mapping[str, AnalysisOp]) -> AnalysisOp:
    if name not in known:
        raise ValueError(
            f"there is no op {name!r}; known are {', '.join({op.name: 0 for op in known.values()})}"
        )
    return known[name]


def resolved(ops: Ops) -> list[AnalysisOp]:
    if isinstance(ops, AnalysisOp):
        return [ops]
    if isinstance(ops, str):
        return [get_op(ops)]
    if isinstance(ops, Mapping):
        return [
            options if isinstance(options, AnalysisOp) else get_op(name, **(options or {}))
            for name, options in ops.items()
        ]
    if not isinstance(ops, Iterable):
        raise ValueError(f"an op is a name or an AnalysisOp, not a {type(ops).__name__}")
    return [op for item in ops for op in resolved(item)]


def register_op(*ops: AnalysisOp) -> None:
    """Make ops known by their names and aliases, in this process.

    Args:
        *ops: The ops. They replace earlier ones of the same names.

    Raises:
        ValueError: A name is that of a native op.
    """
    names = {name: op for op in ops for name in (op.name, *op.aliases)}
    if taken := [name for name in names if name in _native()]:
        raise ValueError(f"{taken[0]!r} is the name of a native op")
    for name in [name for name, op in _added.items() if op.name in names]:
        del _added[name]
    _added.update(names)


def load_ops(
    source: PathLike, *, trust_remote_code: bool = False, revision: str | None = None
) -> dict[str, AnalysisOp]:
    """Register the ops that YAML files declare.

    Args:
        source: A YAML file, a folder, or a repository on the Hugging Face Hub.
        trust_remote_code: Allow ops that run Python. Only a single file of composites loads without it.
        revision: The repository's branch, tag or commit.

    Returns:
        The new ops by name.

    Raises:
        ValueError: The source needs trust, cannot be fetched, or declares an op wrongly.
    """
    path = as_path(source).absolute()
    is_file = path.is_file() or (path.suffix.lower() in _SUFFIXES and not path.is_dir())
    declared = declarations.read(path) if is_file else []
    if trust_remote_code is not True and (
        not is_file or any(isinstance(entry.fields, Plain) for entry in declared)
    ):
        raise ValueError(
            f"the ops of {source} run the Python that they name; if you trust it, "
            "pass trust_remote_code=True (on the command line, --trust-remote-code)"
        )
    origin = Origin(str(path.parent if is_file else path))
    if not is_file:
        if not path.is_dir():
            if not isinstance(source, str):
                raise FileNotFoundError(f"there is no file or folder {source}")
            path = downloaded(str(source), revision)
            origin = Origin(str(source), path.name)
        files = sorted(file for file in path.glob("[!.]*") if file.suffix.lower() in _SUFFIXES)
        if not files:
            raise ValueError(f"{source} has no YAML file of ops")
        declared = [entry for file in files for entry in declarations.read(file)]
    ops = _built(declared, origin, _native() | _added)
    with naming(str(source)):
        register_op(*ops)
    return {op.name: op for op in ops}


def _built(declared: list[Declared], origin: Origin | None, known: dict[str, AnalysisOp]) -> list[AnalysisOp]:
    """Composites may name ops that are declared later, or in another file."""
    entries: dict[str, Declared] = {}
    for entry in declared:
        for name in dict.fromkeys([entry.name, *entry.fields.aliases]):
            if name in entries:
                raise ValueError(
                    f"{entry.file}: {name!r} names both {entries[name].name!r} and {entry.name!r}"
                )
            entries[name] = entry
    built: dict[str, AnalysisOp] = {}

    def op_of(name: str, open_names: tuple[str, ...]) -> AnalysisOp:
        if name not in entries:
            return _named(name, known | built)
        _, name, fields = entries[name]
        if name in open_names:
            raise ValueError(f"op {name!r} is composed of itself")
        if name not in built and isinstance(fields, Plain):
            built[name] = AnalysisOp(name, **dict(fields), origin=origin)
        elif name not in built and not isinstance(fields, Plain):
            names = [part.strip() for joined in fields.composition for part in joined.split(".")]
            stages = [op_of(stage, (*open_names, name)) for stage in names]
            with naming(f"op {name!r}"):
                whole = compose(name, stages, description=fields.description, aliases=fields.aliases)
            built[name] = whole.with_options(**fields.options)
        return built[name]

    ops = []
    for entry in declared:
        with naming(str(entry.file)):
            ops.append(op_of(entry.name, ()))
    return ops
