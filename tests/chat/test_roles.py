"""Each role covers exactly its message, in any template."""

import warnings
from itertools import accumulate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inif.base.records import walk_texts
from inif.chat.messages import CALL
from inif.chat.reading import read_chat
from inif.chat.rendering import Renderer
from inif.converters.text import from_texts
from tests.chat.chats import (
    ADD,
    SMOL,
    TEMPLATE_FOLDER,
    TEMPLATES,
    assert_well_formed,
    awkward_text,
    call,
    convert,
    ids_of,
    rendered,
    said,
    strings_of,
    tagged,
    text_of,
    tokenizer,
    with_template,
)

content = awkward_text.filter(str.strip)


@st.composite
def conversations(draw):
    system = [said("system", draw(content))] if draw(st.booleans()) else []
    turns = draw(st.lists(content, min_size=1, max_size=4))
    return system + [said(("user", "assistant")[number % 2], text) for number, text in enumerate(turns)]


def true_ranges(messages, template):
    """An independent witness: swap one message for a word, and see which characters of the render change."""

    def render(number, text):
        swapped = [*messages[:number], said(messages[number]["role"], text), *messages[number + 1 :]]
        return template.apply_chat_template(swapped, tokenize=False)

    whole = template.apply_chat_template(messages, tokenize=False)
    for number, message in enumerate(messages):
        before, found, after = render(number, "WITNESS").partition("WITNESS")
        if found:
            assert whole[len(before) : len(whole) - len(after)].strip() == message["content"].strip()
            yield message["role"], len(before), len(whole) - len(after)


@pytest.mark.filterwarnings("ignore:.*leaves out")
@pytest.mark.parametrize("name", TEMPLATES)
@settings(max_examples=40)
@given(messages=conversations())
def test_each_role_covers_exactly_the_tokens_that_share_a_character_with_its_messages(name, messages):
    template = with_template(name)
    if name == "mistral_7b_v0_3" and messages[-1]["role"] == "assistant":
        # Its render of a finished chat lacks the system prompt that the model saw; see test_last_turn.py.
        messages = [message for message in messages if message["role"] != "system"]
    sample = from_texts([messages], template).samples[0]
    assert text_of(sample) == template.apply_chat_template(messages, tokenize=False)
    assert ids_of(sample) == template.apply_chat_template(messages)["input_ids"]
    assert [text.value for text in sample.texts] == [message["content"] for message in messages]
    assert_well_formed(sample)
    expected = []
    ranges = sorted(true_ranges(messages, template), key=lambda found: found[1])
    for string, end in zip(strings_of(sample), accumulate(map(len, strings_of(sample))), strict=True):
        touched = [role for role, first, last in ranges if first < end and end - len(string) < last]
        expected.append((touched or ["template"])[-1] if string else expected[-1])
    for role in ("system", "user", "assistant", "template"):
        assert sample.annotation_positions(role) == [at for at, own in enumerate(expected) if own == role]
    assert sum(text.start is not None for text in sample.texts) == len(ranges)


@pytest.mark.parametrize("word", ["AI", "a", "user"])
def test_content_is_not_mistaken_for_its_twin_in_the_template(word):
    sample = from_texts([[said("user", word)]], tokenizer(SMOL)).samples[0]
    assert sample.annotation_positions("user") == [len(sample.tokens) - 3]
    assert sample.get_annotation("user").metadata == {"source": "message_role"}


@pytest.mark.parametrize(
    ("name", "ends"),
    [
        ("smollm2", ["<|im_end|>"] * 3),
        ("llama3_1", ["<|eot_id|>"] * 3),
        ("gemma3", ["<end_of_turn>"] * 3),
        ("phi3", ["<|end|>"] * 3),
        ("gptoss", ["<|end|>"] * 3),
        ("mistral_7b_v0_3", ["[/INST]", "<|im_end|>", "[/INST]"]),
        ("deepseekv3", ["One", "<｜end▁of▁sentence｜>", "Three"]),
    ],
)
def test_a_text_ends_after_its_end_of_turn_token(name, ends):
    messages = [
        said(("user", "assistant")[n % 2], text) for n, text in enumerate(["One", "Two", "Three", "Four"])
    ]
    sample = convert(messages, name)
    assert [text.name for text in sample.texts] == ["user_0", "assistant_0", "user_1", "assistant_1"]
    strings = strings_of(sample)
    for text, end in zip(sample.texts, ends, strict=False):
        # The stand-in's last token may reach into the next header.
        assert end in rendered(sample, text)[-len(end) - len(strings[text.end - 1]) + 1 :]
    assert [text.strip() for text in tagged(sample, "generated")] == ["Four"]


def test_a_shared_system_prompt_is_one_ref():
    system = said("system", "You are a careful tutor who keeps every reply short.")
    document = from_texts([[system, said("user", text)] for text in ("Why?", "How so")], tokenizer(SMOL))
    for sample in document.samples:
        [ref] = sample.select_by_annotation("system").tokens
        assert "".join(token.token for token in document.sequence_map[ref.token].tokens) == system["content"]


def test_every_shipped_template_keeps_or_reports_every_part_of_an_agents_chat():
    messages = [
        said("system", "Be exact."),
        said("user", "Sum please"),
        said("assistant", "", reasoning_content="Use the tool", tool_calls=[call("add", {"a": 17})]),
        said("tool", "Result 34", tool_call_id="call00001", name="add"),
        said("assistant", "It makes 34", reasoning_content="Report it"),
    ]
    names = [path.stem for path in TEMPLATE_FOLDER.glob("*.jinja") if "training" not in path.stem]
    assert set(TEMPLATES) <= set(names)
    for name in sorted(names):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            sample = convert(messages, name, tools=[ADD])
        leaves = [text for text in walk_texts(sample.texts) if not text.children]
        assert len(leaves) == 7, name
        for text in leaves:
            wanted = "17" if text.name == "add" else text.value
            assert wanted in (rendered(sample, text) or "") or wanted not in text_of(sample), (name, text)
        losses = sample.metadata.get("conversion", {})
        assert len(losses.get("dropped", [])) == sum(text.start is None for text in leaves), name
        improvised = any("no form" in doubt for doubt in losses.get("uncertain", ()))
        assert len(caught) == bool(improvised or losses.keys() & {"dropped", "layout"}), name
        assert_well_formed(sample)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("qwen3", '{"name": "add", "arguments": {"a": 1, "b": "}<"}}'),
        ("qwen2_5", '{"name": "add", "arguments": {"a": 1, "b": "}<"}}'),
        ("llama3_1", '{"name": "add", "parameters": {"a": 1, "b": "}<"}}'),
        ("mistral_7b_v0_3", '{"name": "add", "arguments": {"a": 1, "b": "}<"}, "id": "0000000c1"}'),
        ("deepseekv3", 'add\n```json\n{"a": 1, "b": "}<"}'),
        ("gptoss", 'add<|channel|>commentary json<|message|>{"a": 1, "b": "}<"}'),
        ("olmo3_instruct", 'add(a=1, b="}<")'),
        (
            "qwen3_coder",
            "<function=add>\n<parameter=a>\n1\n</parameter>\n<parameter=b>\n}<\n</parameter>\n</function>",
        ),
    ],
)
def test_a_call_reaches_from_its_name_to_the_end_of_its_arguments(name, expected):
    messages = [
        said("user", "add"),
        said("assistant", None, tool_calls=[call("add", {"a": 1, "b": "}<"}, "c1")]),
        said("tool", "add", tool_call_id="c1"),
    ]
    rendering = Renderer(with_template(name)).render(read_chat(messages, [ADD]))
    calls = [
        rendering.text[slice(*pair)] for part, pair in rendering.places.ranges.items() if part.kind == CALL
    ]
    assert calls == [expected]
