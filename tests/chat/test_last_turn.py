"""The two rules: what the model wrote reaches the tokens, and the tokens are what the model saw."""

import json
import re
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers.utils.chat_template_utils import render_jinja_template

from inif.base.records import walk_texts
from inif.converters.text import from_texts, from_token_ids
from tests.chat.chats import (
    ADD,
    TEMPLATES,
    assert_well_formed,
    call,
    convert,
    ids_of,
    said,
    tagged,
    text_of,
    with_template,
)

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

ASK = said("user", "Sum them")
R1 = "deepseek_r1_distill"
ending = st.sampled_from(["", " 東京", ' say "a"', "\nnext line", " {x}", " 🙂"])


@st.composite
def agent_chats(draw):
    """Each text has a word of its own. Reasoning and arguments come in each of their forms."""
    words = (f"Word{letter}x" for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
    messages = [said("system", next(words))] * draw(st.booleans()) + [
        said("user", next(words) + draw(ending))
    ]
    for turns_left in reversed(range(draw(st.integers(1, 3)))):
        arguments = [{"a": next(words)} for _ in range(draw(st.integers(0, 2)))]
        spell = draw(st.sampled_from([dict, json.dumps]))
        calls = [call("add", spell(own), f"call0000{at}") for at, own in enumerate(arguments)]
        answer = said("assistant", "" if calls and draw(st.booleans()) else next(words) + draw(ending))
        form = draw(st.sampled_from([None, "key", "<think>\n{}\n</think>\n\n", "{}\n</think>\n\n"]))
        if form == "key":
            answer["reasoning_content"] = next(words)
        elif form:
            answer["content"] = form.format(next(words)) + answer["content"]
        messages.append(answer | ({"tool_calls": calls} if calls else {}))
        if turns_left:
            results = [said("tool", next(words), tool_call_id=own["id"], name="add") for own in calls]
            messages += results or [said("user", next(words))]
    return messages


def words_in(value):
    return re.findall("Word[A-Z]x", json.dumps(value))


def generation_prompt(messages, template):
    """What a server sends for these messages, or None if the template refuses them."""
    sent = json.loads(json.dumps(messages))
    for message in sent:
        if "reasoning_content" in message:
            message["thinking"] = message["reasoning_content"]
        for own in message.get("tool_calls", ()):
            given = own["function"]["arguments"]
            parsed = json.loads(given) if isinstance(given, str) else given
            own["function"]["arguments"] = (
                json.dumps(parsed) if "tool▁sep" in template.chat_template else parsed
            )
            if "is none" in template.chat_template and "tool▁sep" in template.chat_template:
                message["content"] = message["content"] or None
    try:
        options = {"add_generation_prompt": True, "preserve_thinking": True, **template.special_tokens_map}
        return render_jinja_template([sent], [ADD], chat_template=template.chat_template, **options)[0][0]
    except Exception:
        return None


def assert_both_rules(messages, template):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        [sample] = from_texts([messages], template, tools=[ADD]).samples
    account = sample.metadata.get("conversion", {})
    assert_well_formed(sample)
    assert words_in(tagged(sample, "generated")) == sorted(words_in(messages[-1]), key=text_of(sample).find)
    unplaced = words_in([text.value for text in walk_texts(sample.texts) if text.start is None])
    for message in messages:
        for word in words_in(message):
            assert word in "".join(tagged(sample, message["role"])) or (
                word in unplaced and caught and account["dropped"]
            )
    if "layout" not in account and not any("no form" in doubt for doubt in account.get("uncertain", ())):
        prompt = generation_prompt(messages[:-1], template)
        assert prompt is not None
        if "</think>" not in messages[-1]["content"] and "reasoning_content" not in messages[-1]:
            prompt = re.sub(r"<think>\s*\Z", "", prompt)
        assert text_of(sample).startswith(re.sub(r"(<think>\s*)?</think>\s*\Z", "", prompt))
    assert ids_of(sample) == template.encode(text_of(sample))


@pytest.mark.parametrize("name", [*TEMPLATES, R1, "qwen3_6", "olmo3_think", "glm4_7"])
@settings(max_examples=25)
@given(messages=agent_chats())
def test_both_rules_hold(name, messages):
    assert_both_rules(messages, with_template(name))


@pytest.mark.parametrize("name", [R1, "deepseekv3"])
@pytest.mark.parametrize(
    "answer",
    [
        said("assistant", "Count them up\n</think>\n\nFour"),
        said("assistant", "<think>\nCount them up\n</think>\n\nFour"),
        said("assistant", "Four", reasoning_content="Count them up"),
    ],
)
def test_reasoning_that_the_template_strips_follows_the_generation_prompt(name, answer):
    template = with_template(name)
    prompt = template.apply_chat_template([ASK], add_generation_prompt=True, tokenize=False)
    real = prompt + "Count them up\n</think>\n\nFour<｜end▁of▁sentence｜>"
    [converted] = from_texts([[ASK, answer]], template).samples
    assert (text_of(converted), converted.metadata) == (real, {})
    [sample] = from_token_ids([template.encode(real)], template).samples
    sample.tag_chat_roles([ASK, answer], template)
    for own in (converted, sample):
        assert (tagged(own, "reasoning"), tagged(own, "assistant")) == (
            ["Count them up"],
            ["Count them up", "Four"],
        )


def test_r1s_call_follows_its_reasoning():
    sample = convert([ASK, said("assistant", "Hmm\n</think>", tool_calls=[call("add", {"a": 1})])], R1)
    assert text_of(sample).endswith(
        "<think>\nHmm\n</think><｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>add\n"
        '```json\n{"a": 1}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜><｜end▁of▁sentence｜>'
    )


@pytest.mark.parametrize(
    ("rest", "tag", "part"),
    [
        ("<|channel|>final<|message|>Four<|return|>", "assistant", "Four"),
        (
            '<|channel|>commentary to=functions.add <|constrain|>json<|message|>{"a":1}<|call|>',
            "tool_call",
            '{"a":1}',
        ),
    ],
)
def test_raw_output_with_channels_stays_as_written(rest, tag, part):
    template, raw = (
        with_template("gptoss"),
        f"<|channel|>analysis<|message|>Hmm<|end|><|start|>assistant{rest}",
    )
    [sample] = from_texts([[ASK, said("assistant", raw)]], template).samples
    assert (
        text_of(sample)
        == template.apply_chat_template([ASK], add_generation_prompt=True, tokenize=False) + raw
    )
    assert (tagged(sample, "reasoning"), part in tagged(sample, tag)[-1]) == (["Hmm"], True)


def test_channels_decoded_without_their_markers_are_split():
    sample = convert([ASK, said("assistant", "analysisHmmassistantfinalFour")], "gptoss")
    assert tagged(sample, "generated") == ["Hmm", "Four"]


@pytest.mark.parametrize("name", ["llama3_1", "qwen2_5", "mistral_7b_v0_3", "gptoss"])
def test_arguments_as_text_render_as_the_dict_does(name):
    chats = [[ASK, said("assistant", "", tool_calls=[call("add", given)])] for given in ('{"a":1}', {"a": 1})]
    assert text_of(convert(chats[0], name)) == with_template(name).apply_chat_template(
        chats[1], tokenize=False
    )


@pytest.mark.parametrize("name", ["smollm2", "qwen3", R1])
@pytest.mark.parametrize(
    "reply", ["Close it with `</think>` now", "The </think> tag ends it", "See\n```\n</think>\n```"]
)
def test_a_mention_of_the_closing_tag_is_no_reasoning(name, reply):
    sample = convert([ASK, said("assistant", reply)], name)
    assert (tagged(sample, "reasoning"), tagged(sample, "generated")) == ([], [reply])
