"""`inif convert`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from inif.base.model import counted
from inif.cli.options import STYLE, Force, with_wildcards
from inif.cli.reporting import for_each, size_of
from inif.converters import evaleval, inspect_ai, jobs, legacy, text
from inif.converters.provenance import AUTO, is_auto
from inif.document import InifDocument
from inif.io.record_files import read_json
from inif.tokens.tokenizing import load_tokenizer

convert = typer.Typer(help="Turn texts, chats and evaluation logs into INIF files.", **STYLE)

Inputs = Annotated[
    list[Path], typer.Argument(metavar="INPUT", callback=with_wildcards, help="Files, or folders to search.")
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
TagRoles = Annotated[bool, typer.Option(help="Tag each token of a chat with its role.")]
Verbose = Annotated[bool, typer.Option("--verbose", "-v", help="Say what is read, and with which tokenizer.")]
Glob = Annotated[
    str | None, typer.Option(metavar="PATTERN", help="Which files to take from folders, at any depth.")
]


def _field(name: str, holds: str) -> Any:
    return typer.Option(f"--{name}", metavar="FIELD", help=f"The field of a record that holds {holds}.")


@convert.command("txt")
def convert_text(
    inputs: Inputs,
    tokenizer: SourceTokenizer = AUTO,
    output: Output = None,
    text_field: Annotated[str | None, _field("text", "its text")] = None,
    messages: Annotated[str | None, _field("messages", "its chat")] = None,
    prompt: Annotated[str | None, _field("prompt", "its prompt")] = None,
    response: Annotated[str | None, _field("response", "the answer")] = None,
    id_field: Annotated[str | None, _field("id", "its id")] = None,
    target: Annotated[str | None, _field("target", "the right answer")] = None,
    revision: Revision = None,
    min_seq_length: MinLength = 5,
    no_dedup: NoDedup = False,
    tag_chat_roles: TagRoles = True,
    glob: Glob = None,
    force: Force = False,
    verbose: Verbose = False,
) -> None:
    """Texts, chats, tables and saved responses.

    A text file gives one sample. A JSON, JSON Lines, CSV, TSV or Parquet file gives one for each record:
    a text, messages, ShareGPT, Alpaca, a prompt and completion, a response of OpenAI, Anthropic or vLLM,
    or a sample of lm-evaluation-harness. For any other shape, name its fields.

    Each INPUT becomes a document, and a batch's input and output one; with -o FILE, all go into that one.

    Example: inif convert txt chats.jsonl -m HuggingFaceTB/SmolLM2-135M-Instruct
    """
    planned = jobs.plan(jobs.TEXT, inputs, output, glob, force, _files_in(tokenizer))
    settings = _settings(tokenizer, revision, min_seq_length, no_dedup, tag_chat_roles=tag_chat_roles)
    fields = {
        "text": text_field,
        "messages": messages,
        "prompt": prompt,
        "response": response,
        "id": id_field,
        "target": target,
    }
    _run(planned, text.from_text_files, settings | fields, verbose)


@convert.command("eval")
def convert_inspect(
    inputs: Inputs,
    tokenizer: SourceTokenizer = AUTO,
    output: Output = None,
    revision: Revision = None,
    min_seq_length: MinLength = 5,
    no_dedup: NoDedup = False,
    tag_chat_roles: TagRoles = True,
    glob: Glob = None,
    force: Force = False,
    verbose: Verbose = False,
) -> None:
    """Inspect AI logs, .eval or .json.

    Each log becomes a document. A model with no public tokenizer gets a stand-in, or the one named with -m.

    Example: inif convert eval logs/ -o traces/
    """
    _run(
        jobs.plan(jobs.INSPECT, inputs, output, glob, force, _files_in(tokenizer)),
        lambda paths, **settings: inspect_ai.from_eval_file(paths[0], **settings),
        _settings(tokenizer, revision, min_seq_length, no_dedup, tag_chat_roles=tag_chat_roles),
        verbose,
    )


@convert.command("evaleval")
def convert_evaleval(
    inputs: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[INPUT]", callback=with_wildcards, help="Files, or folders to search."),
    ] = None,
    aggregate: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The run's aggregate. [default: X.json for X_samples.jsonl]"),
    ] = None,
    hf_config: Annotated[
        str | None, typer.Option(metavar="NAME", help="In place of files, this configuration of a dataset.")
    ] = None,
    hf_split: Annotated[
        str, typer.Option(metavar="NAME", help="The split of that configuration.")
    ] = "samples",
    hf_repo: Annotated[
        str, typer.Option(metavar="NAME", help="The dataset's id on the Hub, or its folder.")
    ] = evaleval.DATASTORE,
    hf_aggregate_config: Annotated[
        str | None, typer.Option(metavar="NAME", help="The configuration with the run's aggregate.")
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the first N records.")] = None,
    tokenizer: SourceTokenizer = AUTO,
    output: Output = None,
    revision: Revision = None,
    min_seq_length: MinLength = 5,
    no_dedup: NoDedup = False,
    tag_chat_roles: TagRoles = True,
    glob: Glob = None,
    force: Force = False,
    verbose: Verbose = False,
) -> None:
    """every_eval_ever instance records.

    Each .jsonl file becomes a document. A model with no public tokenizer gets a stand-in, or the one
    named with -m.

    Example: inif convert evaleval run_samples.jsonl --aggregate run.json
    """
    if bool(inputs) == bool(hf_config):
        raise typer.BadParameter("give either files or --hf-config")
    if inputs and (hf_aggregate_config or hf_split != "samples" or hf_repo != evaleval.DATASTORE):
        raise typer.BadParameter("the --hf- options go with --hf-config, not with files")

    def read(paths: list[Path], **settings: Any) -> InifDocument:
        if not hf_config:
            return evaleval.from_eval_json(aggregate or jobs.aggregate_beside(paths[0]), paths[0], **settings)
        return evaleval.from_hf_dataset(
            hf_config,
            hf_split,
            repo=hf_repo,
            aggregate_config=hf_aggregate_config,
            aggregate=aggregate and read_json(aggregate),
            **settings,
        )

    also_read = [*_files_in(tokenizer), *filter(None, [aggregate])]
    if hf_config:
        planned = [jobs.plan_download(hf_config, output, force, [*also_read, *_files_in(hf_repo, "**/*")])]
    else:
        planned = jobs.plan(jobs.EVALEVAL, inputs or [], output, glob, force, also_read)
    settings = _settings(
        tokenizer, revision, min_seq_length, no_dedup, tag_chat_roles=tag_chat_roles, limit=limit
    )
    _run(planned, read, settings, verbose)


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
    verbose: Verbose = False,
) -> None:
    """Files written by inif 0.0.1.

    The tokenizer that made a file recovers the ids that it lacks. The old file is never replaced.

    Example: inif convert legacy old.inif -o new.inif
    """
    _run(
        jobs.plan(jobs.LEGACY, inputs, output, glob, force, _files_in(tokenizer)),
        lambda paths, **settings: legacy.from_legacy_file(paths[0], **settings),
        _settings(tokenizer, revision, min_seq_length, no_dedup),
        verbose,
    )


def _files_in(name: str, pattern: str = "*") -> list[Path]:
    """What is read of a tokenizer or a dataset, if it is a folder."""
    files = Path(name).expanduser().glob(pattern) if name else ()
    return [file for file in files if ".inif" not in file.suffixes]


def _settings(
    tokenizer: str, revision: str | None, min_length: int, no_dedup: bool, **others: Any
) -> dict[str, Any]:
    return {
        "tokenizer": tokenizer if is_auto(tokenizer) else load_tokenizer(tokenizer, revision),
        "revision": revision,
        "min_sequence_length": min_length,
        "deduplicate": not no_dedup,
        **others,
    }


def _run(
    planned: list[jobs.Job], read: Callable[..., InifDocument], settings: dict[str, Any], verbose: bool
) -> None:
    def write(job: jobs.Job) -> None:
        for path in job.inputs if verbose else ():
            typer.echo(f"reading {path}", err=True)
        document = read(job.inputs, **settings)
        if verbose:
            stand_in = document.metadata.extra.get("tokenizer", {}).get("name")
            source = f"the stand-in {stand_in}" if stand_in else document.metadata.model.name
            typer.echo(f"tokens of {source}; {counted(len(document.sequences), 'shared run')}", err=True)
        job.output.parent.mkdir(parents=True, exist_ok=True)
        document.save(job.output)
        typer.echo(f"{job.output}: {size_of(document)}")

    for_each({job.inputs[0] if len(job.inputs) == 1 else job.output: job for job in planned}, write)
