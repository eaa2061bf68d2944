"""`inif analyze`. It imports `inif.analysis` late, so that other commands start sooner."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from inif.base.errors import naming
from inif.base.model import counted
from inif.base.safe_yaml import parsed
from inif.cli.options import File, SpansBy, Within
from inif.cli.reporting import say, warn_of_unsaved_edits
from inif.converters import jobs
from inif.document import InifDocument

if TYPE_CHECKING:
    from inif.analysis import AnalysisOp


def analyze(
    file: File,
    op: Annotated[
        list[str],
        typer.Option(
            "--op",
            metavar="OP",
            help="logprobs, logit_lens, hidden_states, attention, sae_latents, or a loaded op; repeat it.",
        ),
    ],
    model: Annotated[
        str | None,
        typer.Option("--model", "-m", metavar="MODEL", help="A Hugging Face causal model id, or a folder."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="OP.OPTION=VALUE", help="An option of an op, in YAML; repeat it."),
    ] = None,
    within: Within = None,
    by: SpansBy = None,
    ops_from: Annotated[
        list[str] | None,
        typer.Option(metavar="SOURCE", help="Load ops from a YAML file, a folder or a Hub repository."),
    ] = None,
    trust_remote_code: Annotated[
        bool, typer.Option("--trust-remote-code", help="Let loaded ops run their Python.")
    ] = False,
    shard_size: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Samples in a shard. [default: about 128 MB]")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FOLDER", help="[default: ./<stem>.store]")
    ] = None,
    parquet: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also export the store to this Parquet file.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", "-f", help="Start afresh, and replace the store once that is done.")
    ] = False,
) -> None:
    """Compute dense results, such as hidden states, into a store.

    The same command resumes a run that was cut short.

    Example: inif analyze run.inif -m openai-community/gpt2 --op hidden_states --set hidden_states.layers=6
    """
    from inif import analysis

    stem = jobs.named_after(file, "store").name.rpartition(".store")[0]
    target = output.expanduser() if output else Path(f"{stem}.store")
    if parquet and parquet.suffix.lower() != ".parquet":
        raise ValueError(f"{parquet} must end in .parquet")
    if parquet and not parquet.expanduser().parent.is_dir():
        raise ValueError(f"{parquet.parent} is not a folder")
    if parquet and parquet.expanduser().exists() and not force:
        raise ValueError(f"{parquet} exists; choose another name, or replace it with --force")
    document = InifDocument.load(file)
    warn_of_unsaved_edits(file)
    for source in ops_from or ():
        analysis.load_ops(source, trust_remote_code=trust_remote_code)
    ops = _with_settings(op, settings or [])
    try:
        store = analysis.run(
            document, ops, model, target, within=within, by=by, shard_size=shard_size, overwrite=force
        )
    except KeyboardInterrupt:
        say("warning", f"interrupted; {_how_to_go_on(ops, force, parquet)}", target)
        raise
    typer.echo(f"{target}: {counted(len(store), 'row')} of {', '.join(store.schema)}")
    if parquet:
        store.to_parquet(parquet)
        typer.echo(f"{parquet}: {counted(len(store), 'row')}")


def _how_to_go_on(ops: list["AnalysisOp"], force: bool, parquet: Path | None) -> str:
    from inif.analysis.ops.identity import is_vouched_for

    if unversioned := [stage.name for op in ops for stage in op.stages if not is_vouched_for(stage)]:
        return f"op {unversioned[0]!r} has no version, so the same command starts afresh"
    is_taken = parquet is not None and parquet.expanduser().exists()
    return f"repeat the command{' without --force' * force}{' and --parquet' * is_taken} to resume"


def _with_settings(names: list[str], settings: list[str]) -> list["AnalysisOp"]:
    """A setting may name an op that was asked for, or a stage of one, by any of its names."""
    from inif import analysis

    ops = [analysis.get_op(name) for joined in names for name in joined.replace(",", ".").split(".")]
    for setting in settings:
        with naming(f"--set {setting}"):
            key, has_value, text = setting.partition("=")
            name, _, option = key.strip().partition(".")
            if not (has_value and option):
                raise ValueError("expected OP.OPTION=VALUE, such as logit_lens.top_k=3")
            changed = [_with_option(op, analysis.get_op(name).name, {option: parsed(text)}) for op in ops]
            if changed == ops:
                raise ValueError(f"{name} is not among the ops that --op names")
            ops = changed
    return ops


def _with_option(op: "AnalysisOp", name: str, option: dict[str, Any]) -> "AnalysisOp":
    from inif import analysis

    if op.name == name:
        return op.with_options(**option)
    stages = [_with_option(stage, name, option) for stage in op.composition]
    return op if stages == list(op.composition) else analysis.compose(op.name, stages)
