"""Real tokenizers and templates, model-written chats, and ways to read a converted sample."""

import copy
import functools
from importlib.metadata import distribution

from hypothesis import strategies as st

from inif.converters.text import from_texts
from inif.tokens.tokenizing import load_tokenizer

GPT2 = "openai-community/gpt2"
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ROLES = ("system", "user", "assistant", "tool", "template")
TEMPLATES = [
    *("llama3_1", "qwen2_5", "qwen3", "gemma3", "mistral_7b_v0_3", "mistral"),
    *("deepseekv3", "gptoss", "phi3", "smollm2"),
]
TEMPLATE_FOLDER = distribution("trl").locate_file("trl/chat_templates")
ADD = {
    "type": "function",
    "function": {
        "name": "add",
        "description": "Add two numbers.",
        "parameters": {"type": "object", "properties": {"a": {"type": "integer", "description": "First."}}},
    },
}

tokenizer = functools.cache(load_tokenizer)

# Twins of what templates write, split characters, and whitespace that templates trim.
awkward_text = st.lists(
    st.sampled_from(
        [
            *(
                "a",
                "AI",
                "user",
                "assistant",
                "system",
                "model",
                "Hello",
                "42",
                ".",
                "?",
                '"',
                "\\",
                "{",
                "<",
            ),
            *(
                "<b>",
                "</b>",
                " ",
                "  ",
                "\n",
                "\n\n",
                "\t",
                "\r\n",
                "\u00a0",
                "\u200d",
                "\ufffd",
                "\ue000",
                "\ue0000\ue000",
            ),
            *(
                "東京",
                "🙂",
                "👩‍🔬",
                "é",
                "e\u0301",
                "ﬁ",
                "Кремль",
                "الحمراء",
                "<|im_end|>",
                "<|endoftext|>",
                "</s>",
            ),
        ]
    ),
    max_size=8,
).map("".join)


def with_template(name):
    """SmolLM2's tokenizer with another model's chat template."""
    twin = copy.copy(tokenizer(SMOL))
    twin.chat_template = (TEMPLATE_FOLDER / f"{name}.jinja").read_text("utf-8")
    return twin


def said(role, content, **keys):
    return {"role": role, "content": content, **keys}


def call(name, arguments, call_id="call00001"):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def convert(messages, template="smollm2", **options):
    return from_texts([messages], with_template(template), **options).samples[0]


def strings_of(sample):
    return [token.token for token in sample.get_expanded_tokens()]


def ids_of(sample):
    return [token.id for token in sample.get_expanded_tokens()]


def text_of(sample):
    return "".join(strings_of(sample))


def tagged(sample, name):
    """The text of each range of a tag."""
    strings = strings_of(sample)
    return ["".join(strings[start:end]) for start, end in sample.annotation_ranges(name, expanded=True)]


def rendered(sample, text):
    """What the tokens of a `Text` spell, or None if it has no range."""
    if text.start is None:
        return None
    start, end = map(sample.position_map().expand, (text.start, text.end))
    return "".join(strings_of(sample)[start:end])


def assert_well_formed(sample):
    """Every token has one role, and the texts with a range tile the sample."""
    flat = sample.expanded()
    positions = sorted(position for role in ROLES for position in flat.annotation_positions(role))
    assert positions == list(range(len(flat.tokens)))
    tiles = sorted((text.start, text.end) for text in flat.texts if text.start is not None)
    assert [start for start, _ in tiles] + [len(flat.tokens)] == [0] + [end for _, end in tiles]


def assert_survives_saving(document, folder):
    assert len({sample.id for sample in document.samples}) == document.total_samples
    for name in ("saved.inif.json", "saved.inif"):
        document.save(folder / name)
        assert type(document).load(folder / name).to_dict() == document.to_dict()
