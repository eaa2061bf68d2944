"""The `inif` command."""

import json
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from inif import analysis, overview
from inif.base import counted
from inif.converters import evaleval, inspect_ai, jobs, legacy, text
from inif.converters.building import VERSION
from inif.converters.drafts import cause_of
from inif.converters.provenance import AUTO, is_auto
from inif.document import InifDocument
from inif.schema import get_schema, write_schema
from inif.tokenizing import load_tokenizer

_STYLE: dict[str, Any] = {
    "rich_markup_mode": None,
    "no_args_is_help": True,
    "context_settings": {"help_option_names": ["-h", "--help"]},
}
_FAILURES = (ValueError, OSError, ImportError)

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, **_STYLE)
convert = typer.Typer(help="Turn texts, chats and evaluation logs into INIF files.", **_STYLE)
app.add_typer(convert, name="convert")

Inputs = Annotated[list[Path], typer.Argument(metavar="INPUT", help="Files, or folders to search.")]
Files = Annotated[
    list[Path], typer.Argument(metavar="FILE", help="Files ending in .json, .json.zst or .inif.")
]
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
Force = Annotated[bool, typer.Option("--force", "-f", help="Replace existing files.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"inif-widget {VERSION}")
        raise typer.Exit


@app.callback()
def _main(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Convert, describe, check and analyse tokenized LLM traces."""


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


@app.command()
def info(files: Files) -> None:
    """Show a file's model, samples, tags and scores."""

    def describe(path: Path) -> None:
        rows = overview.facts(InifDocument.load(path))
        typer.echo("\n".join([str(path), *(f"  {label:<10} {value}" for label, value in rows)]))

    _for_each({path: path for path in files}, describe)


@app.command()
def validate(files: Files) -> None:
    """Check that files are valid INIF, refs and ranges included."""

    def check(path: Path) -> None:
        typer.echo(f"{path}: valid, {_size(InifDocument.load(path))}")

    _for_each({path: path for path in files}, check)


@app.command()
def lens(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file ending in .json, .json.zst or .inif.")],
    model: Annotated[
        str,
        typer.Option("--model", "-m", metavar="MODEL", help="A Hugging Face causal model id, or a folder."),
    ],
    within: Annotated[str | None, typer.Option(metavar="TAG", help="Only the tokens of this tag.")] = None,
    top_k: Annotated[int, typer.Option(min=1, metavar="K", help="Candidates to keep at each layer.")] = 5,
    layer: Annotated[
        list[int] | None, typer.Option(metavar="N", help="A layer to keep; repeat it. [default: all]")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="[default: ./<stem>.lens.<FILE's suffix>]"),
    ] = None,
    force: Force = False,
) -> None:
    """Add a logit lens: what each layer predicts for the next token.

    After Ctrl-C, the samples that were finished are saved.

    Example: inif lens run.inif -m openai-community/gpt2 --within generated
    """
    target = output.expanduser() if output else jobs.named_after(file, "lens")
    jobs.check_writable(target, force)
    document = InifDocument.load(file)
    if within is not None and not len(document.find(within=within)):
        raise ValueError(f"{file}: no token has the tag {within!r}; 'inif info' lists the tags")
    loaded = analysis.load_model(model)
    try:
        analysis.add_logit_lens(document, loaded, top_k=top_k, layers=layer or None, within=within)
    except KeyboardInterrupt:
        document.save(target)
        _say("warning", "interrupted; only the samples that were finished have their lens", target)
        raise
    document.save(target)
    with_lens = len(document.find(where='has("logit_lens")'))
    typer.echo(f"{target}: {_size(document)}, {with_lens:,} with a lens")


@app.command()
def schema(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write it here.")
    ] = None,
    force: Force = False,
) -> None:
    """Print the JSON schema of a document."""
    if output is None:
        typer.echo(json.dumps(get_schema(), indent=2))
    else:
        jobs.check_free(output.expanduser(), force)
        write_schema(output)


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
        typer.echo(f"{job.output}: {_size(document)}")

    _for_each({job.inputs[0] if len(job.inputs) == 1 else job.output: job for job in planned}, write)


def _size(document: InifDocument) -> str:
    return f"{counted(document.total_samples, 'sample')}, {counted(overview.token_count(document), 'token')}"


def _for_each(items: dict[Path, Any], act: Callable[[Any], None]) -> None:
    """One file's failure does not stop the others, but it does set the exit status."""
    failed = False
    for path, item in items.items():
        try:
            with _warnings_as_lines(path):
                act(item)
        except _FAILURES as error:
            _say("error", _described(error), None if isinstance(error, OSError) else path)
            failed = True
    if failed:
        raise typer.Exit(1)


@contextmanager
def _warnings_as_lines(path: Path) -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield
    for warning in caught:
        _say("warning", str(warning.message), path)


def _described(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return cause_of(error) if isinstance(error, ValidationError) else str(error)


def _say(kind: str, message: str, path: Path | None = None) -> None:
    place = "" if path is None or message.startswith(str(path)) else f"{path}: "
    typer.echo(f"{kind}: {place}{' '.join(message.splitlines())}", err=True)


def main(arguments: list[str] | None = None) -> int:
    """Run the command and return its exit status. A failure is one line, without a traceback."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments in ([], ["convert"]):
        arguments = [*arguments, "--help"]
    try:
        status: int | None = app(arguments, "inif", standalone_mode=False)
    except typer.TyperException as error:
        command = context.command_path if (context := getattr(error, "ctx", None)) else "inif"
        _say("error", f"{error.format_message()} See '{command} --help'.")
        return error.exit_code
    except _FAILURES as error:
        _say("error", _described(error))
        return 1
    return status or 0
