"""`inif lens`. It imports `inif.analysis` late, so that other commands start sooner."""

from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from inif.cli.options import File, Force, Model, SpansBy, Within
from inif.cli.reporting import say, size_of, warn_of_unsaved_edits
from inif.converters import jobs
from inif.document import InifDocument
from inif.io.origin import FileVersion, may_replace
from inif.samples.provenance import by_maker, maker_of, record
from inif.samples.sample import Sample
from inif.tokens.extra_column import NO_VALUES, Column


def lens(
    file: File,
    model: Model,
    within: Within = None,
    by: SpansBy = None,
    fitted: Annotated[
        str | None,
        typer.Option("--lens", metavar="SOURCE", help="A tuned or Jacobian lens, by path or repository."),
    ] = None,
    lens_file: Annotated[
        str | None, typer.Option(metavar="PATH", help="The lens's file or folder in that repository.")
    ] = None,
    transfer: Annotated[
        bool, typer.Option("--transfer", help="Use the lens on another model of its shape.")
    ] = False,
    track: Annotated[
        list[str] | None,
        typer.Option(metavar="TOKEN", help="Keep this token's probability and rank; repeat it."),
    ] = None,
    track_target: Annotated[
        bool, typer.Option("--track-target", help="The same for the first token of each sample's target.")
    ] = False,
    top_k: Annotated[int, typer.Option(min=1, metavar="K", help="Candidates to keep at each layer.")] = 5,
    layer: Annotated[
        list[int] | None, typer.Option(metavar="N", help="A layer to keep; repeat it. [default: all]")
    ] = None,
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", help="The extra to write. A second model needs its own."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="[default: ./<stem>.lens.<FILE's suffix>]"),
    ] = None,
    force: Force = False,
) -> None:
    """Add a logit lens: what each layer predicts for the next token.

    With --within, the token that predicts a tagged one gets a lens too. After Ctrl-C or SIGTERM, the
    samples that were finished are saved.

    Example: inif lens run.inif -m openai-community/gpt2 --within generated
    """
    from inif import analysis
    from inif.analysis.model.lens_options import TARGET, lens_name

    target = output.expanduser() if output else jobs.named_after(file, "lens")
    jobs.check_writable(target, force)
    if track == [TARGET.value] and not track_target:
        raise ValueError("--track takes a token; for each sample's own target, give --track-target")
    if fitted is None and (lens_file or transfer):
        raise ValueError("--lens-file and --transfer need --lens")
    maps = None if fitted is None else analysis.load_lens(fitted, lens_file, transfer=transfer)
    name = lens_name(name, maps)
    replaceable = _version(target)
    document = InifDocument.load(file)
    warn_of_unsaved_edits(file)
    if within is not None and not len(document.find(within=within, by=by)):
        raise ValueError(f"{file}: no token has the tag {within!r}; 'inif info' lists the tags")
    loaded = analysis.load_model(model)
    before = [_column(sample, name) for sample in document.samples]

    def save() -> tuple[InifDocument, Path]:
        if _version(target) in (replaceable, None):
            result: InifDocument | None = document
        else:
            result = _merged(document, before, name, target) if target.samefile(file) else None
        path = _beside(target) if result is None else target
        (result or document).save(path)
        if result is None:
            say("warning", f"it changed during the run and is left alone; the lens is in {path}", target)
        return result or document, path

    try:
        analysis.add_logit_lens(
            document,
            loaded,
            lens=maps,
            track=[*[TARGET] * track_target, *(track or ())],
            top_k=top_k,
            layers=layer or None,
            within=within,
            by=by,
            name=name,
        )
    except BaseException:
        # Running out of memory on a late sample must not cost the finished ones either.
        if any(_column(sample, name) != old for sample, old in zip(document.samples, before, strict=True)):
            say("warning", "interrupted; only the samples that were finished have their lens", save()[1])
        raise
    saved, path = save()
    with_lens = sum(len(_column(sample, name)) for sample in saved.samples)
    typer.echo(f"{path}: {size_of(saved)}, {with_lens:,} with a lens")


def _version(path: Path) -> FileVersion | None:
    return FileVersion.of(path) if path.exists() else None


def _column(sample: Sample, name: str) -> Column:
    return sample.expanded_columns().extras.get(name, NO_VALUES)


def _merged(ours: InifDocument, before: list[Column], name: str, path: Path) -> InifDocument | None:
    """What somebody saved to the file during the run, with our lens. None if the two do not fit together."""
    try:
        theirs = InifDocument.load(path)
    except ValueError:
        return None
    unmatched: dict[tuple[str, bytes], list[Sample]] = {}
    for sample in reversed(theirs.samples):
        unmatched.setdefault(_identity(sample), []).append(sample)
    for sample, old in zip(ours.samples, before, strict=True):
        twins, new = unmatched.get(_identity(sample)), _column(sample, name)
        twin = twins.pop() if twins else None
        if new == old:
            continue
        if twin is None or (_column(twin, name) != old and len(by_maker([sample, twin], name)) > 1):
            return None
        record(twin, name, maker_of(sample, name))
        twin.write_extra(name, new.positions, new)
    is_mixed = len(by_maker(theirs.samples, name)) > len(by_maker(ours.samples, name))
    return theirs if may_replace(theirs, path) and not is_mixed else None


def _identity(sample: Sample) -> tuple[str, bytes]:
    """What a sample's lens depends on."""
    from inif.analysis.model.padding import padding_mask

    codes = sample.expanded_columns(extras=False).codes
    return sample.id, codes.tobytes() + padding_mask(sample).tobytes()


def _beside(path: Path) -> Path:
    labels = ("lens" if number == 1 else f"lens{number}" for number in count(1))
    paths = (path.parent / jobs.named_after(path, label) for label in labels)
    return next(free for free in paths if not free.exists())
