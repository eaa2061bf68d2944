"""Where the Python of a declared op comes from: a folder, or a repository on the Hugging Face Hub."""

import hashlib
import importlib
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.machinery import ModuleSpec
from importlib.util import cache_from_source, module_from_spec
from pathlib import Path
from typing import Any, NamedTuple

from inif.tokens.tokenizing import first_line


class Origin(NamedTuple):
    """Enough for a worker on another machine to find the same code."""

    location: str
    commit: str | None = None
    """Set for a repository."""

    def folder(self) -> Path:
        return Path(self.location) if self.commit is None else downloaded(self.location, self.commit)


def downloaded(repository: str, revision: str | None) -> Path:
    """The repository's YAML and Python, in a folder that is named after its commit."""
    import huggingface_hub

    try:
        patterns = ["*.yaml", "*.yml", "*.py"]
        return Path(huggingface_hub.snapshot_download(repository, revision=revision, allow_patterns=patterns))
    except Exception as error:  # The Hub client has no common error type.
        raise ValueError(
            f"{repository!r} is no file or folder, nor a repository that can be fetched ({first_line(error)})"
        ) from error


def imported(path: str, origin: Origin | None) -> Callable[..., Any]:
    """What a dotted path names, looked for in the op's own folder first."""
    module, _, name = path.rpartition(".")
    if not module or not all(path.split(".")):
        raise ValueError(f"its implementation {path!r} is not of the form module.function")
    if origin is not None:
        folder, top = origin.folder(), module.partition(".")[0]
        if (folder / f"{top}.py").is_file() or any((folder / top).glob("*.py")):
            module = f"{_package_of(folder)}.{module}"
    try:
        function: Callable[..., Any] = getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError, SyntaxError) as error:
        raise ValueError(f"its implementation {path!r} cannot be imported ({error})") from error
    return function


def _package_of(folder: Path) -> str:
    """Make the folder a package, so that its modules hide no others. Edited code gets a new name."""
    digest = hashlib.sha256(bytes(folder))
    packages = {file.parent for file in folder.glob("*/*.py")}
    files = sorted([*folder.glob("*.py"), *(file for package in packages for file in package.rglob("*.py"))])
    for file in files:
        digest.update(file.read_bytes())
    name = f"inif_ops_{digest.hexdigest()[:16]}"
    if name not in sys.modules:
        # Python takes cached bytecode for current if an edit kept the file's size and second.
        for file in files:
            with suppress(OSError):
                Path(cache_from_source(str(file))).unlink()
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [str(folder)]
        sys.modules[name] = module_from_spec(spec)
        importlib.invalidate_caches()
    return name
