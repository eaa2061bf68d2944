"""From a prompt to a sample with its lens."""

import copy
from collections.abc import Callable, Iterable
from operator import index
from typing import TYPE_CHECKING, Any

import numpy as np

from inif.analysis.model.interventions.new_tokens import LOOKS_AHEAD, Growth, check_early
from inif.analysis.model.interventions.reach import acting_in
from inif.analysis.model.lens_options import LayerMaps, Track, lens_name
from inif.analysis.model.ownership import LOGPROB, check_name
from inif.analysis.model.runs import add_logprobs, load_model, write_lens
from inif.analysis.model.sample_jobs import check_fit
from inif.analysis.model.tracking import Answers
from inif.base.progress import Progress, advancing
from inif.base.records import ROLE_SOURCE, Text
from inif.converters.assembly import GENERATED
from inif.converters.text import from_texts
from inif.samples import roles
from inif.samples.sample import Sample
from inif.tokens.columns import Columns
from inif.tokens.list import TokenList
from inif.tokens.table import TABLE
from inif.tokens.tokenizing import decode

if TYPE_CHECKING:
    from inif.analysis.model.language_model import LanguageModel


def from_prompt(
    prompt: str,
    model: Any,
    *,
    max_new_tokens: int = 0,
    chat: bool = False,
    sample_id: str = "prompt",
    target: str | None = None,
    lens: LayerMaps | None = None,
    track: Track = None,
    top_k: int = 5,
    layers: Iterable[int] | None = None,
    name: str | None = None,
    logprob_name: str = LOGPROB,
    tokenizer: Any = None,
    progress: Progress | None = None,
) -> Sample:
    """Make a sample from a prompt and the model's greedy continuation, with logprobs and a lens.

    Args:
        prompt: The text.
        model: A Hugging Face causal model, its name, or what `load_model` returned.
        max_new_tokens: The most tokens to generate. The reply is tagged `generated`.
        chat: Whether the prompt is a user's message in the model's chat template.
        sample_id: The new sample's id.
        target: The right answer, which the sample keeps as its `target`.
        lens: A tuned or Jacobian lens, from `load_lens` or `fit_lens`. By default, the plain logit lens.
        track: Tokens or ids whose probability and rank to keep at every layer, or `"target"`.
        top_k: How many candidates the lens keeps at each layer.
        layers: The layers that the lens keeps, by default all.
        name: The extra for the lens, in place of `logit_lens`, `tuned_lens` or `jacobian_lens`.
        logprob_name: The extra for the logprobs.
        tokenizer: The model's tokenizer, if the model was not loaded by name.
        progress: Called with `(done, total)` tokens in place of the progress bar. It may raise to stop.

    Returns:
        A sample that belongs to no document yet.

    Raises:
        ValueError: The prompt is empty or too long, or `chat` is set and the model has no template.

    Example:
        >>> from inif.analysis import from_prompt
        >>> from_prompt("The United States of", "distilbert/distilgpt2", max_new_tokens=1).texts[0].value
        'The United States of America'
    """
    if not isinstance(prompt, str) or not prompt:
        raise ValueError("the prompt must be some text")
    if index(max_new_tokens) < 0:
        raise ValueError(f"max_new_tokens cannot be {max_new_tokens}")
    name = lens_name(name, lens)
    check_name(logprob_name, LOGPROB)
    model = load_model(model, tokenizer)
    from inif.analysis.model.lens_reader import LensReader

    reader = LensReader(model, top_k, layers, lens, track)
    if chat and not model.tokenizer.chat_template:
        raise ValueError(f"{model.name} has no chat template, so give it the prompt as plain text")
    text = [{"role": "user", "content": prompt}] if chat else prompt
    options = {"add_generation_prompt": True}
    [sample] = from_texts([text], model.tokenizer, [sample_id], template_options=options).samples
    sample.target, start = target, len(sample.tokens)
    # It is found first, since a reply that is cut short would pass for a part of the prompt.
    answer = Answers(model).of(sample) if reader.follows_answers else None
    check_fit(sample, start + max_new_tokens, model)
    # Each new token is worked on twice: it is generated, and then it gets its lens.
    with advancing(start + 2 * max_new_tokens, name, progress) as advance:
        if max_new_tokens:
            sample = _continued(sample, model, max_new_tokens, prompt if chat else None, advance)
            advance(start + max_new_tokens - len(sample.tokens))
        chosen = [(sample, np.ones(len(sample.tokens), np.bool_))]
        write_lens(
            sample, chosen, reader, name, _forwarding(advance), None if answer is None else lambda _: answer
        )
        add_logprobs(sample, model, name=logprob_name, progress=lambda *_: advance(0))
    return sample


def _forwarding(advance: Callable[[int], object]) -> Progress:
    reported = 0

    def progress(done: int, _total: int) -> None:
        nonlocal reported
        advance(done - reported)
        reported = done

    return progress


def _continued(
    prompt: Sample,
    model: "LanguageModel",
    count: int,
    chat_prompt: str | None,
    advance: Callable[[int], object],
) -> Sample:
    """The prompt with up to `count` tokens more, each the top one in the last layer of a lens."""
    from inif.analysis.model.generation import Continuer, Draws, Start, short_chat, stop_ids

    columns, start, opening = prompt.tokens.columns(), len(prompt.tokens), None
    if chat_prompt is not None:
        # The reply's turn begins with its header, as in a converted chat.
        opening = min(short_chat(chat_prompt, model).texts[-1].start or start, start)
    ids, stops = TABLE.ids(columns.codes).tolist(), stop_ids(model, in_chat=opening is not None)

    def grown(new: list[int]) -> Sample:
        sample = copy.deepcopy(prompt)
        added = Columns.from_pairs(decode(ids + new, model.tokenizer)[start:], new)
        sample.tokens = TokenList(Columns.join([columns, added]))
        _describe_reply(sample, start, len(sample.tokens) - (new[-1] in stops), opening)
        return sample

    growth = Growth(prompt, grown, frozenset([GENERATED] if opening is None else [GENERATED, "assistant"]))
    check_early([growth], model.interventions)
    with model.inferring():
        continuer = Continuer(prompt, model, advance)
        [new] = continuer.continued([Start(start, count, growth, [np.random.default_rng(0)])], Draws(stops))
    sample = grown(new)
    if (
        model.interventions
        and (acting_in([sample], model.interventions)[0][:start] != continuer.acting).any()
    ):
        raise ValueError(LOOKS_AHEAD)
    return sample


def _describe_reply(sample: Sample, start: int, end: int, opening: int | None) -> None:
    """Give the reply the tags and the text that a converted one has. Plain text has no `opening`."""
    length = len(sample.tokens)
    reply = "".join(TABLE.strings(sample.tokens.columns().codes[start:end]))
    content, marker = [(start, end)] * (start < end), [(end, length)] * (end < length)
    if opening is None:
        sample.annotate(GENERATED, [(start, length)])
        sample.texts[0].value += reply
        sample.texts[0].end = length
        return
    roles.add_part_tag(sample, GENERATED, content)
    sample.annotate("assistant", content, {"source": ROLE_SOURCE})
    sample.annotate("template", marker, {"source": ROLE_SOURCE})
    sample.texts[-1].end = opening
    sample.texts.append(Text(name="assistant_0", value=reply, start=opening, end=length))
