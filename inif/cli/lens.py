"""`inif lens`."""

from pathlib import Path
from typing import Annotated

import typer

from inif import analysis
from inif.cli.options import File, Force, Model, Within
from inif.cli.reporting import say, size_of
from inif.converters import jobs
from inif.document import InifDocument


def lens(
    file: File,
    model: Model,
    within: Within = None,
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
        say("warning", "interrupted; only the samples that were finished have their lens", target)
        raise
    document.save(target)
    with_lens = len(document.find(where='has("logit_lens")'))
    typer.echo(f"{target}: {size_of(document)}, {with_lens:,} with a lens")
