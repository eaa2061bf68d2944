"""From a prompt to a sample with its lens."""

from collections.abc import Iterable
from operator import index
from typing import TYPE_CHECKING, Any

from inif.analysis.model.runs import Progress, add_logit_lens, add_logprobs, check_fit, load_model
from inif.base.records import ROLE_SOURCE, Text
from inif.converters.text import from_texts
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
    top_k: int = 5,
    layers: Iterable[int] | None = None,
    tokenizer: Any = None,
    progress: Progress | None = None,
) -> Sample:
    """A new sample with its logprobs and lens: the prompt, and the model's greedy continuation of it.

    With `chat`, the prompt is a user's message in the model's chat template.
    """
    if not isinstance(prompt, str) or not prompt:
        raise ValueError("the prompt must be some text")
    if index(max_new_tokens) < 0:
        raise ValueError(f"max_new_tokens cannot be {max_new_tokens}")
    model = load_model(model, tokenizer)
    if chat and not model.tokenizer.chat_template:
        raise ValueError(f"{model.name} has no chat template, so give it the prompt as plain text")
    messages = [{"role": "user", "content": prompt}]
    options = {"add_generation_prompt": True}
    document = from_texts(
        [messages if chat else prompt], model.tokenizer, [sample_id], template_options=options
    )
    [sample] = document.samples
    if max_new_tokens:
        check_fit(sample, len(sample.tokens) + max_new_tokens, model)
        _continue(sample, model, max_new_tokens, chat)
    add_logit_lens(sample, model, top_k=top_k, layers=layers, progress=progress)
    add_logprobs(sample, model, progress=lambda *_: None)
    return sample


def _continue(sample: Sample, model: "LanguageModel", count: int, chat: bool) -> None:
    prompt = sample.tokens.columns()
    ids = model.continued(TABLE.ids(prompt.codes).tolist(), count)
    start, end = len(prompt), len(ids)
    new = Columns.from_pairs(decode(ids, model.tokenizer)[start:], ids[start:])
    sample.tokens = TokenList(Columns.join([prompt, new]))
    sample.annotate("generated", [(start, end)])
    reply = "".join(TABLE.strings(new.codes))
    if chat:
        sample.annotate("assistant", [(start, end)], {"source": ROLE_SOURCE})
        opened = max(text.end or 0 for text in sample.texts)
        sample.texts.append(Text(name="assistant_0", value=reply, start=opened, end=end))
    else:
        sample.texts[0].value += reply
        sample.texts[0].end = end
