"""`inif convert`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from inif.cli.options import STYLE, Force
from inif.cli.reporting import for_each, size_of
from inif.converters import evaleval, inspect_ai, jobs, legacy, text
from inif.converters.provenance import AUTO, is_auto
from inif.document import InifDocument
from inif.tokens.tokenizing import load_tokenizer

convert = typer.Typer(help="Turn texts, chats and evaluation logs into INIF files.", **STYLE)

Inputs = Annotated[list[Path], typer.Argument(metavar="INPUT", help="Files, or folders to search.")]
Output = Annotated[
    str | None,
    typer.Option(
        "--output",
        "-o",
        metavar="OUT",
        help="A folder, or a file ending in .json, .json.zst or .inif. [default: ./<stem>.inif.json]",
    ),
]
_TOKENIZER_FLAGS = ("--tokenizer", "--model", "-m")
Tokenizer = Annotated[
    str, typer.Option(*_TOKENIZER_FLAGS, metavar="NAME", help="A Hugging Face model id, or a folder.")
]
SourceTokenizer = Annotated[
    str,
    typer.Option(
        *_TOKENIZER_FLAGS,
        metavar="NAME",
        help="A Hugging Face model id or a folder; auto takes the model that the input names.",
    ),
]
Revision = Annotated[str | None, typer.Option(metavar="R", help="The tokenizer's branch, tag or commit.")]
MinLength = Annotated[
    int,
    typer.Option("--min-seq-length", min=1, metavar="N", help="The shortest run of tokens to store once."),
]
NoDedup = Annotated[bool, typer.Option("--no-dedup", help="Keep the runs that all samples share in each.")]
Glob = Annotated[
    str | None, typer.Option(metavar="PATTERN", help="Which files to take from folders, at any depth.")
]


@convert.command("txt")
def convert_text(
    inputs: Inputs,
    tokenizer: Tokenizer,
    output: Output = None,
    revision: Revision = None,
    min_seq_length: MinLength = 5,
    no_dedup: NoDedup = False,
    glob: Glob = None,
    force: Force = False,
) -> None:
    """Text files, and JSON Lines of texts or chats.

    A text file gives one sample, and a .jsonl file one for each line with "text" or "messages".
    Each INPUT becomes a document; with -o FILE, all go into that one.

    Example: inif convert txt chats.jsonl -m HuggingFaceTB/SmolLM2-135M-Instruct
    """
    planned = jobs.plan(jobs.TEXT, inputs, output, glob, force)
    _run(planned, text.from_text_files, _settings(tokenizer, revision, min_seq_length, no_dedup))


@convert.command("eval")
def convert_inspect(
    inputs: Inputs,
    tokenizer: SourceTokenizer = AUTO,
    output: Output = None,
    revision: Revision = None,
    min_seq_length: MinLength = 5,
    no_dedup: NoDedup = False,
    glob: Glob = None,
    force: Force = False,
) -> None:
    """Inspect AI logs, .eval or .json.

    Each log becomes a document. For a model with no public tokenizer, name a stand-in with -m.

    Example: inif convert eval logs/ -o traces/
    """
    _run(
        jobs.plan(jobs.INSPECT, inputs, output, glob, force),
        lambda paths, **settings: inspect_ai.from_eval_file(paths[0], **settings),
        _settings(tokenizer, revision, min_seq_length, no_dedup),
    )


@convert.command("evaleval")
def convert_evaleval(
    inputs: Inputs,
    aggregate: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The run's aggregate. [default: X.json for X_samples.jsonl]"),
    ] = None,
    tokenizer: SourceTokenizer = AUTO,
    output: Output = None,
    revision: Revision = None,
    min_seq_length: MinLength = 5,
    no_dedup: NoDedup = False,
    glob: Glob = None,
    force: Force = False,
) -> None:
    """every_eval_ever instance records.

    Each .jsonl file becomes a document. For a model with no public tokenizer, name a stand-in with -m.

    Example: inif convert evaleval run_samples.jsonl --aggregate run.json
    """

    def read(paths: list[Path], **settings: Any) -> InifDocument:
        return evaleval.from_eval_json(aggregate or jobs.aggregate_beside(paths[0]), paths[0], **settings)

    planned = jobs.plan(jobs.EVALEVAL, inputs, output, glob, force)
    _run(planned, read, _settings(tokenizer, revision, min_seq_length, no_dedup))


@convert.command("legacy")
def convert_legacy(
    inputs: Inputs,
    tokenizer: SourceTokenizer = AUTO,
    output: Output = None,
    revision: Revision = None,
    min_seq_length: MinLength = 5,
    no_dedup: NoDedup = False,
    glob: Glob = None,
    force: Force = False,
) -> None:
    """Files written by inif 0.0.1.

    The tokenizer that made a file recovers the ids that it lacks. The old file is never replaced.

    Example: inif convert legacy old.inif -o new.inif
    """
    _run(
        jobs.plan(jobs.LEGACY, inputs, output, glob, force),
        lambda paths, **settings: legacy.from_legacy_file(paths[0], **settings),
        _settings(tokenizer, revision, min_seq_length, no_dedup),
    )


def _settings(tokenizer: str, revision: str | None, min_length: int, no_dedup: bool) -> dict[str, Any]:
    return {
        "tokenizer": tokenizer if is_auto(tokenizer) else load_tokenizer(tokenizer, revision),
        "revision": revision,
        "min_sequence_length": min_length,
        "deduplicate": not no_dedup,
    }


def _run(planned: list[jobs.Job], read: Callable[..., InifDocument], settings: dict[str, Any]) -> None:
    def write(job: jobs.Job) -> None:
        document = read(job.inputs, **settings)
        job.output.parent.mkdir(parents=True, exist_ok=True)
        document.save(job.output)
        typer.echo(f"{job.output}: {size_of(document)}")

    for_each({job.inputs[0] if len(job.inputs) == 1 else job.output: job for job in planned}, write)
