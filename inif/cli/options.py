"""Arguments and settings that several commands share."""

import glob
from pathlib import Path
from typing import Annotated, Any

import typer

STYLE: dict[str, Any] = {
    "rich_markup_mode": None,
    "no_args_is_help": True,
    "context_settings": {"help_option_names": ["-h", "--help"]},
}


def with_wildcards(paths: list[Path] | None) -> list[Path]:
    """Windows shells leave wildcards to the program. Typer would also expand those in options' values."""
    expanded = []
    for path in map(Path.expanduser, paths or ()):
        found = [] if path.exists() else sorted(glob.glob(str(path), recursive=True))
        expanded += list(map(Path, found)) or [path]
    return expanded


def _one_file(path: Path) -> Path:
    first, *others = with_wildcards([path])
    if others:
        raise typer.BadParameter(f"{path} names {len(others) + 1} files, and this command takes one")
    return first


File = Annotated[
    Path,
    typer.Argument(metavar="FILE", callback=_one_file, help="A file ending in .json, .json.zst or .inif."),
]
Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE", callback=with_wildcards, help="Files ending in .json, .json.zst or .inif."
    ),
]
Model = Annotated[
    str, typer.Option("--model", "-m", metavar="MODEL", help="A Hugging Face causal model id, or a folder.")
]
Within = Annotated[str | None, typer.Option(metavar="NAME", help="Only the tokens of this tag or span.")]
SpansBy = Annotated[str | None, typer.Option("--by", metavar="AUTHOR", help="Only this author's spans.")]
Force = Annotated[bool, typer.Option("--force", "-f", help="Replace existing files.")]
