"""Running a model over samples, and writing what it predicts on their tokens."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from inif.analysis.chosen_tokens import Source, chosen_tokens, samples_of
from inif.analysis.model.interventions.outdated import reached_in
from inif.analysis.model.lens_options import LayerMaps, Track, lens_name
from inif.analysis.model.ownership import (
    LOGPROB,
    check_name,
    claim,
    neighbours,
    other_owner,
    refusal,
    warn_of_outdated,
)
from inif.analysis.model.padding import with_predictors, without_padding
from inif.analysis.model.sample_jobs import Chosen, SampleJobs, check_readable
from inif.analysis.model.tracking import Answers, Followed
from inif.base.optional import require
from inif.base.progress import Progress, advancing
from inif.base.span_details import Authors, StatusChoice
from inif.samples.hits import Hits
from inif.samples.provenance import Maker
from inif.samples.sample import Sample

if TYPE_CHECKING:
    from inif.analysis.model.forward import Read
    from inif.analysis.model.intervened import LoadedModel
    from inif.analysis.model.language_model import LanguageModel
    from inif.analysis.model.lens_reader import LensReader


def load_model(model: Any, tokenizer: Any = None) -> "LoadedModel":
    """Load a causal model by name, or take a loaded one, and check that its layers can be read.

    A name is loaded onto the CUDA GPUs or Apple's GPU in its own precision, or else onto the processor in
    float32, and never with remote code.

    Args:
        model: A Hugging Face causal model, its name or its folder.
        tokenizer: The model's tokenizer or its name, if the model was not loaded by name.

    Returns:
        What serves as `model=` in many calls. It has `model`, `tokenizer`, `name`, `layer_count`
        and `with_interventions`.

    Raises:
        ValueError: The model cannot be loaded, or its last layer does not read out as its own logits.

    Example:
        >>> from inif.analysis import load_model
        >>> load_model("distilbert/distilgpt2").layer_count
        6
    """
    require("torch", extra="models")
    from inif.analysis.model.intervened import LoadedModel

    return model if isinstance(model, LoadedModel) else LoadedModel(model, tokenizer)


def add_logprobs(
    source: Source,
    model: Any,
    *,
    within: str | None = None,
    by: Authors = None,
    status: StatusChoice = "labelled",
    name: str = LOGPROB,
    tokenizer: Any = None,
    progress: Progress | None = None,
) -> None:
    """Give each token the model's log-probability of it. The first token and padding get none.

    Each sample records which model made its values. If interrupted, finished samples keep them.

    Args:
        source: A document, a sample, a list of samples, or hits.
        model: A Hugging Face causal model, its name, or what `load_model` returned.
        within: The name of a tag or of spans.
            Only its tokens get values, though the model reads everything before them.
        by: The author, or authors, whose spans count. By default, anyone's.
        status: Which spans count: `"labelled"`, `"suggested"`, `"rejected"` or `"any"`.
        name: The extra to write. A second model needs its own.
        tokenizer: The model's tokenizer, if the model was not loaded by name.
        progress: Called with `(done, total)` tokens in place of the progress bar. It may raise to stop.

    Raises:
        ValueError: The extra holds another model's values, or a sample has another tokenizer's tokens or
            is too long for the model. Nothing is written then.

    Example:
        >>> from inif.analysis import add_logprobs
        >>> from inif.converters.text import from_texts
        >>> doc = from_texts(["One, two, three"], "distilbert/distilgpt2")
        >>> add_logprobs(doc, "distilbert/distilgpt2")
        >>> doc.samples[0].tokens[-1].logprob > -2
        True
    """
    check_name(name, LOGPROB)
    chosen = without_padding(chosen_tokens(source, within, by=by, status=status))
    model = load_model(model, tokenizer)
    from inif.analysis.model.lens_statistics import Statistics

    statistics = Statistics(model)

    def read(activations: Any, targets: Any) -> Any:
        return statistics.logprobs(activations, targets).tolist()

    if chosen:
        _run(source, chosen, model, [], read, model.maker(LOGPROB), name, progress)


def add_logit_lens(
    source: Source,
    model: Any,
    *,
    lens: LayerMaps | None = None,
    track: Track = None,
    top_k: int = 5,
    layers: Iterable[int] | None = None,
    within: str | None = None,
    by: Authors = None,
    status: StatusChoice = "labelled",
    name: str | None = None,
    tokenizer: Any = None,
    progress: Progress | None = None,
) -> None:
    """Give each token what every layer predicts for the next one. Padding gets no lens.

    Each sample records which model, and which fitted lens, made its values. If interrupted, finished
    samples keep them.

    Args:
        source: A document, a sample, a list of samples, or hits.
        model: A Hugging Face causal model, its name, or what `load_model` returned.
        lens: A tuned or Jacobian lens, from `load_lens` or `fit_lens`. By default, the plain logit lens.
        track: Tokens or ids, such as `[" Paris", " Rome"]`, whose probability and rank to keep at every
            layer. Or `"target"`, for the first token of each sample's `target` as it would follow the prompt.
            In a list, `TARGET` stands for that.
        top_k: How many candidates to keep at each layer.
        layers: The layers to keep, by default all that the lens has. Negative ones count from the end.
            The last is always kept, and is the model's own prediction.
        within: The name of a tag or of spans.
            Only its tokens get a lens, and the token before each, whose lens predicts it.
        by: The author, or authors, whose spans count. By default, anyone's.
        status: Which spans count: `"labelled"`, `"suggested"`, `"rejected"` or `"any"`.
        name: The extra to write, in place of `logit_lens`, `tuned_lens` or `jacobian_lens`.
            A second model, or a second lens of one kind, needs its own.
        tokenizer: The model's tokenizer, if the model was not loaded by name.
        progress: Called with `(done, total)` tokens in place of the progress bar. It may raise to stop.

    Raises:
        ValueError: The extra holds the values of another model or lens; the lens is for another model; a
            tracked word is not one token; or a sample has no target to track, has another tokenizer's
            tokens or is too long for the model. Nothing is written then.

    Example:
        >>> from inif.analysis import add_logit_lens
        >>> from inif.converters.text import from_texts
        >>> doc = from_texts(["The United States of"], "distilbert/distilgpt2")
        >>> add_logit_lens(doc, "distilbert/distilgpt2")
        >>> doc.samples[0].tokens[-1].logit_lens["layer_5"]["top_k"][0]["token"]
        ' America'
    """
    name = lens_name(name, lens)
    chosen = (without_padding if within is None else with_predictors)(
        chosen_tokens(source, within, by=by, status=status)
    )
    model = load_model(model, tokenizer)
    from inif.analysis.model.lens_reader import LensReader

    reader = LensReader(model, top_k, layers, lens, track)
    answer = Answers(model).of if reader.follows_answers else None
    write_lens(source, chosen, reader, name, progress, answer)


def write_lens(
    source: Source,
    chosen: Chosen,
    reader: "LensReader",
    name: str,
    progress: Progress | None,
    answer: Callable[[Sample], Followed] | None,
) -> None:
    """`answer` gives what a sample follows, for a reader that follows answers."""
    if chosen:
        _run(
            source, chosen, reader.model, reader.outputs, reader.read, reader.maker(), name, progress, answer
        )


def _run(
    source: Source,
    chosen: Chosen,
    model: "LanguageModel",
    layers: list[int],
    read: "Read",
    maker: Maker,
    name: str,
    progress: Progress | None,
    answer: Callable[[Sample], Followed] | None = None,
) -> None:
    check_readable(chosen, model)
    jobs = SampleJobs(chosen, int(maker.kind == LOGPROB), answer)
    written = [sample for sample, _ in chosen]
    others = neighbours(list(source.samples) if isinstance(source, Hits) else samples_of(source), name)
    reached = dict(zip(map(id, written), reached_in(written, maker.at), strict=True))
    with advancing(jobs.total, name, progress) as advance, model.inferring():
        if owner := other_owner(written, others, name, model, maker, lambda: advance(0)):
            raise refusal(name, owner, maker)
        for sample, values in jobs.run(model, layers, read, advance):
            # The record goes first, so that an interrupt leaves no values without one.
            claim(sample, name, maker, reached[id(sample)])
            sample.write_extra(name, values.positions, values)
    warn_of_outdated(written, others, name)
