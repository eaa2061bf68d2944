"""Arguments and settings that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

STYLE: dict[str, Any] = {
    "rich_markup_mode": None,
    "no_args_is_help": True,
    "context_settings": {"help_option_names": ["-h", "--help"]},
}

File = Annotated[Path, typer.Argument(metavar="FILE", help="A file ending in .json, .json.zst or .inif.")]
Files = Annotated[
    list[Path], typer.Argument(metavar="FILE", help="Files ending in .json, .json.zst or .inif.")
]
Model = Annotated[
    str, typer.Option("--model", "-m", metavar="MODEL", help="A Hugging Face causal model id, or a folder.")
]
Within = Annotated[str | None, typer.Option(metavar="TAG", help="Only the tokens of this tag.")]
Force = Annotated[bool, typer.Option("--force", "-f", help="Replace existing files.")]
