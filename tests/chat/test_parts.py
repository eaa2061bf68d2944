"""Reasoning, tool calls, and what templates drop or refuse."""

import json

import pytest

from inif.converters.text import from_texts
from tests.chat.chats import (
    ADD,
    GPT2,
    assert_well_formed,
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

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

ASK = said("user", "Sum them")
CALLS = [call("add", {"a": 1}), call("negate", {}, "call00002")]


def test_reasoning_content_and_calls_are_children_and_also_assistant():
    answer = said("assistant", "On it", reasoning_content="Two steps", tool_calls=CALLS)
    sample = convert([ASK, answer], "qwen3", tools=[ADD])
    parent = sample.texts[1]
    assert parent.value == ""
    assert [child.name for child in parent.children] == ["reasoning", "content", "tool_calls"]
    assert [rendered(sample, child) for child in parent.children[:2]] == ["Two steps", "On it"]
    calls = parent.children[2].children
    assert [(text.name, text.value, text.metadata) for text in calls] == [
        ("add", '{"a": 1}', CALLS[0]),
        ("negate", "{}", CALLS[1]),
    ]
    written = ['{"name": "add", "arguments": {"a": 1}}', '{"name": "negate", "arguments": {}}']
    assert tagged(sample, "tool_call") == [rendered(sample, text) for text in calls] == written
    assert tagged(sample, "reasoning") == ["Two steps"]
    assert tagged(sample, "assistant") == tagged(sample, "generated") == ["Two steps", "On it", *written]
    assert sample.metadata == {"tools": [ADD]}


@pytest.mark.parametrize("name", ["qwen3", "smollm2"])
@pytest.mark.parametrize(
    ("content", "parts"),
    [
        ("<think>\nHmm\n</think>\n\nSix", ["Hmm", "Six"]),
        ("Hmm\n</think>\nSix", ["Hmm", "Six"]),
        ("<think>\nHmm", ["Hmm"]),
    ],
)
def test_inline_reasoning_is_split_out_and_the_ids_stay_the_tokenizers(name, content, parts):
    messages = [ASK, said("assistant", content)]
    sample = convert(messages, name)
    assert ids_of(sample) == with_template(name).apply_chat_template(messages)["input_ids"]
    assert [child.value for child in sample.texts[1].children] == tagged(sample, "assistant") == parts
    assert tagged(sample, "reasoning") == ["Hmm"]


@pytest.mark.parametrize("key", ["reasoning_content", "thinking", "reasoning"])
def test_reasoning_is_read_under_each_of_its_names(key):
    assert tagged(convert([ASK, said("assistant", "Six", **{key: "Hmm"})], "qwen3"), "reasoning") == ["Hmm"]


def test_earlier_reasoning_is_preserved_where_the_template_can():
    messages = [ASK, said("assistant", "Six", reasoning_content="Hmm"), ASK, said("assistant", "Ten")]
    assert tagged(convert(messages, "qwen3_6"), "reasoning") == ["Hmm"]


@pytest.mark.parametrize(
    ("name", "messages", "dropped"),
    [
        ("qwen3", [ASK, said("assistant", "Six", reasoning_content="Lost"), ASK], "assistant_0/reasoning"),
        ("deepseekv3", [ASK, said("assistant", "<think>Lost</think>Six"), ASK], "assistant_0/reasoning"),
        ("llama3_1", [ASK, said("assistant", "Lost", tool_calls=CALLS[:1]), ASK], "assistant_0/content"),
        (
            "gptoss",
            [ASK, said("assistant", "", tool_calls=[CALLS[0], call("Lost", {})]), ASK],
            "assistant_0/tool_calls/Lost",
        ),
        ("phi3", [ASK, said("tool", "Lost")], "tool_0"),
    ],
)
def test_what_the_template_drops_stays_in_texts_without_a_range(name, messages, dropped):
    with pytest.warns(UserWarning, match=f"1 sample had text that the chat template leaves out.*{dropped}"):
        sample = convert(messages, name)
    assert sample.metadata["conversion"] == {"dropped": [dropped]}
    assert "Lost" not in text_of(sample)
    texts = sample.texts
    for step in dropped.split("/"):
        [text] = [text for text in texts if text.name == step]
        texts = text.children
    assert text.start is None
    assert "Lost" in (text.name, text.value)
    assert_well_formed(sample)


def test_content_that_the_template_cuts_is_reported_and_its_rest_is_tagged():
    with pytest.warns(UserWarning, match="leaves out"):
        sample = convert([ASK, said("assistant", "Write <think> and </think> Six"), ASK], "deepseekv3")
    assert tagged(sample, "assistant") == [" Six"]
    assert sample.metadata["conversion"] == {"dropped": ["assistant_0"]}


def test_refused_chats_get_a_plain_layout_and_one_warning():
    chats = [[ASK, ASK], [ASK], [said("assistant", "Hi", reasoning_content="Hmm", tool_calls=CALLS[:1])]]
    with pytest.warns(UserWarning, match="2 samples got a plain.*must alternate") as caught:
        first, second, third = from_texts(chats, with_template("gemma3")).samples
    assert len(caught) == 1
    assert [rendered(first, text) for text in first.texts] == ["user: Sum them\n"] * 2
    assert first.metadata["conversion"]["layout"] == "plain"
    assert second.metadata == {}
    assert text_of(third) == (
        'assistant: <think>Hmm</think>Hi<tool_call>{"name": "add", "arguments": {"a": 1}}</tool_call>\n'
    )
    assert tagged(third, "reasoning") == ["Hmm"]


@pytest.mark.parametrize(("name", "added"), [(GPT2, []), ("FacebookAI/roberta-base", ["<s>", "</s>"])])
def test_a_base_model_gets_the_plain_layout_with_its_own_specials(name, added):
    with pytest.warns(UserWarning, match="no chat template"):
        sample = from_texts([[ASK, said("assistant", "Six")]], tokenizer(name)).samples[0]
    assert text_of(sample) == "".join([*added[:1], "user: Sum them\nassistant: Six\n", *added[1:]])
    assert (tagged(sample, "user"), tagged(sample, "assistant")) == ([" Sum them"], [" Six"])
    assert_well_formed(sample)


def test_a_templated_chat_gets_no_second_bos(monkeypatch):
    roberta = tokenizer("FacebookAI/roberta-base")
    monkeypatch.setattr(roberta, "chat_template", "{{ bos_token }}{{ messages[0].content }}")
    assert strings_of(from_texts([[ASK]], roberta).samples[0]) == ["<s>", "Sum", " them"]


def test_tool_results_written_as_user_messages_are_placed():
    # Qwen 3 looks at how a user message starts and ends, to decide which reasoning to keep.
    result = "<tool_response>\nSix\n</tool_response>"
    step = [said("assistant", "Wait", reasoning_content="Hmm"), said("user", result)]
    sample = convert([ASK, *step, *step], "qwen3")
    assert tagged(sample, "user") == ["Sum them", result, result]
    assert tagged(sample, "reasoning") == ["Hmm", "Hmm"]


def test_a_message_that_markers_would_disturb_is_placed_without_them():
    template = with_template("smollm2")
    template.chat_template = (
        "{% for m in messages %}{{ m.content.startswith('Sum') }}:{{ m.content }};{% endfor %}"
    )
    sample = from_texts([[ASK, said("assistant", "True")]], template).samples[0]
    assert text_of(sample) == "True:Sum them;False:True;"
    assert (sample.annotation_ranges("user"), sample.annotation_ranges("assistant")) == ([(2, 4)], [(7, 8)])


@pytest.mark.parametrize("name", ["smollm2", "gemma3", "qwen3"])
@pytest.mark.parametrize("blank", ["", " \n", None])
def test_an_empty_message_has_its_own_turn(name, blank):
    sample = convert([ASK, said("assistant", blank), ASK], name)
    assert all(text.end > text.start for text in sample.texts)
    assert_well_formed(sample)


def test_a_template_without_calls_gets_them_in_tags():
    with pytest.warns(UserWarning, match="no form for"):
        sample = convert([ASK, said("assistant", None, tool_calls=CALLS), said("tool", "2")])
    assert [json.loads(text) for text in tagged(sample, "tool_call")] == [own["function"] for own in CALLS]
    assert "no form" in sample.metadata["conversion"]["uncertain"][0]


def test_a_system_prompt_that_the_template_moves_is_followed():
    sample = convert([said("system", "Be brief"), ASK, said("assistant", "Six"), ASK], "mistral_7b_v0_3")
    assert tagged(sample, "system") == [" Be brief"]
    assert sample.texts[0].start == sample.texts[2].end


@pytest.mark.parametrize("name", ["smollm2", "idefics3"])
def test_blocks_become_text_with_a_placeholder_for_an_image(name):
    blocks = [
        {"type": "text", "text": "What is it?"},
        {"type": "image_url", "image_url": {"url": "data:AAAA"}},
    ]
    sample = convert([said("user", blocks)], name)
    assert sample.texts[0].value == "What is it?\n[image]"
    assert sample.texts[0].value in tagged(sample, "user")[0]


def test_roles_are_tagged_under_their_usual_names():
    sample = convert([said("developer", "Be brief"), said("User", "Hi")])
    assert [text.name for text in sample.texts] == ["system_0", "user_0"]
    assert "<|im_start|>developer" in text_of(sample)


def test_template_options_reach_the_template():
    sample = convert([ASK], template_options={"add_generation_prompt": True})
    assert tagged(sample, "template")[-1] == "<|im_end|>\n<|im_start|>assistant\n"
