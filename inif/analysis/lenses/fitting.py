"""Fitting a tuned or Jacobian lens to a model, on the tokens of a document."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from operator import index
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import msgspec

from inif.analysis.chosen_tokens import samples_of
from inif.analysis.lenses.files import check_destination, read_lens, write_lens
from inif.analysis.lenses.fitted import FittedLens
from inif.analysis.lenses.maps import LensKind, probe_of
from inif.analysis.lenses.prompts import drawn_prompts
from inif.analysis.lenses.resuming import Fit, checkpoint_path, complete
from inif.analysis.model.lens_options import layer_numbers
from inif.analysis.model.runs import load_model
from inif.base.progress import Progress, advancing
from inif.base.ranges import Ints
from inif.document import InifDocument
from inif.samples.sample import Sample

if TYPE_CHECKING:
    from inif.analysis.model.language_model import LanguageModel


def fit_lens(
    source: InifDocument | Sample | list[Sample],
    model: Any,
    kind: LensKind = "jacobian",
    *,
    path: str | os.PathLike[str] | None = None,
    prompts: int = 1000,
    length: int = 128,
    layers: Iterable[int] | None = None,
    steps: int | None = None,
    seed: int = 0,
    tokenizer: Any = None,
    progress: Progress | None = None,
) -> FittedLens:
    """Fit a lens to a model on some text. If it is interrupted, the same call goes on where it stopped.

    Args:
        source: A document, a sample or a list of samples, with the model's tokens.
        model: A Hugging Face causal model, its name, or what `load_model` returned.
        kind: `"jacobian"` or `"tuned"`.
        path: Where to save the lens, as `FittedLens.save` does. If this very fit is there, it is loaded.
        prompts: The most prompts to use. They are the openings of samples drawn at random, and then
            further stretches of long samples.
        length: The most tokens in a prompt.
        layers: The layers of a Jacobian lens, by default all before the last.
        steps: The training steps of a tuned lens, by default enough to read the prompts once.
        seed: Decides which prompts are drawn, and their order.
        tokenizer: The model's tokenizer, if the model was not loaded by name.
        progress: Called with `(done, total)` steps in place of the progress bar. It may raise to stop.

    Returns:
        What serves as `lens=` in `add_logit_lens`.

    Raises:
        ValueError: The samples are too short or have another tokenizer's tokens, or an option is not for
            this kind of lens.

    Example:
        >>> from inif.analysis import fit_lens
        >>> from inif.converters.text import from_texts
        >>> doc = from_texts(["One, two, three. " * 3], "EleutherAI/pythia-70m")
        >>> fit_lens(doc, "EleutherAI/pythia-70m", kind="jacobian", layers=[4]).matrix(4).shape
        torch.Size([512, 512])
    """
    _check_options(kind, layers, {"prompts": prompts, "length": length, "steps": steps})
    samples, target = samples_of(source), None if path is None else Path(path).expanduser()
    if target:
        check_destination(kind, target)
    model = load_model(model, tokenizer)
    if model.interventions:
        raise ValueError("fit the lens to model.plain; it then reads the model with interventions too")
    numbers = _layers(model, layers)
    length = min(length, model.context_length or length)
    rows = _rows(samples, model, kind, count=prompts, length=length, seed=seed)
    digest = _digest(model, rows, [kind, numbers, steps, seed])
    if target and target.exists():
        with suppress(ValueError):  # Whatever else is there is replaced, as by `save`.
            if (known := read_lens(target)).fit == digest:
                return FittedLens(known)
    fit = _fit(model, kind, rows, numbers, steps, seed)
    # Another device takes steps of another size.
    checkpoint = checkpoint_path(f"{digest}-{fit.steps}")
    with advancing(fit.steps, f"{kind} lens", progress, "step") as advance, model.inferring():
        complete(fit, checkpoint, advance)
        maps = fit.maps()
    if not all(matrix.isfinite().all() for matrix in maps.matrices.values()):
        checkpoint.unlink(missing_ok=True)
        raise ValueError(f"the fit overflowed in {model.model.dtype}; load the model in bfloat16 or float32")
    maps = replace(
        maps,
        prompts=len(rows),
        model=model.model.name_or_path,
        layer_count=model.layer_count,
        probe=probe_of(model),
        fit=digest,
    )
    if target:
        write_lens(maps, target)
    checkpoint.unlink(missing_ok=True)
    return FittedLens(maps)


def _check_options(kind: str, layers: object, counts: dict[str, int | None]) -> None:
    if kind not in get_args(LensKind):
        raise ValueError(f"kind must be 'jacobian' or 'tuned', not {kind!r}")
    if kind == "tuned" and layers is not None:
        raise ValueError("a tuned lens has every layer, since its files must; leave out layers=")
    if kind == "jacobian" and counts["steps"] is not None:
        raise ValueError("a Jacobian lens is a mean and takes no steps; choose prompts= instead")
    for name, count in counts.items():
        if count is not None and index(count) < 1:
            raise ValueError(f"{name} must be 1 or more, not {count}")


def _layers(model: "LanguageModel", layers: Iterable[int] | None) -> list[int]:
    if not model.anatomy.has_layers:
        raise ValueError(f"the blocks of {model.name} do not give one state for each token, as a lens needs")
    last = model.layer_count - 1
    if not (numbers := [layer for layer in layer_numbers(layers, model.layer_count) if layer != last]):
        raise ValueError(f"a lens maps layers before the last, which is {last}, and none is chosen")
    return numbers


def _rows(samples: list[Sample], model: "LanguageModel", kind: LensKind, **drawing: int) -> list[Ints]:
    from inif.analysis.lenses import jacobian, tuned

    shortest = jacobian.SHORTEST if kind == "jacobian" else tuned.SHORTEST
    if drawing["length"] < shortest:
        raise ValueError(f"length must be {shortest} or more for a {kind} lens, not {drawing['length']}")
    if not (rows := drawn_prompts(samples, model, shortest=shortest, **drawing)):
        raise ValueError(f"a {kind} lens needs samples of {shortest} tokens or more, and there are none")
    return rows


def _digest(model: "LanguageModel", rows: list[Ints], settings: list[Any]) -> str:
    maker = msgspec.structs.replace(model.maker(), model="", probe=())
    # The probe is left out, since its last digits change with the number of threads.
    config = model.model.config.to_json_string()
    described = [maker, config, settings, [row.tolist() for row in rows]]
    return hashlib.sha256(msgspec.json.encode(described)).hexdigest()[:32]


def _fit(
    model: "LanguageModel", kind: LensKind, rows: list[Ints], layers: list[int], steps: int | None, seed: int
) -> Fit:
    from inif.analysis.lenses.jacobian import JacobianFit
    from inif.analysis.lenses.tuned import TunedFit

    return JacobianFit(model, rows, layers) if kind == "jacobian" else TunedFit(model, rows, steps, seed)
