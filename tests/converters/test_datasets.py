"""Model-written records in the layouts of well-known datasets."""

import json

import pandas as pd
import pytest

from inif.converters.text import from_texts
from tests.chat.chats import ADD, call, said, tagged, text_of, with_template

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

ASKED, ANSWER, SYSTEM = said("user", "Add"), said("assistant", "Two"), said("system", "Be exact")


def turns(sample):
    return [text.value for text in sample.texts]


@pytest.mark.parametrize("key", ["context", "input"])
def test_what_an_instruction_is_about_is_in_the_prompt(smol, key):
    records = [{"instruction": "Add", key: given, "response": "Two"} for given in ("1, 1", "")]
    assert list(map(turns, from_texts(records, smol).samples)) == [["Add\n1, 1", "Two"], ["Add", "Two"]]


@pytest.mark.parametrize(
    "record",
    [
        {"prompt": "Add", "chosen": [SYSTEM, ASKED, ANSWER]},
        {"prompt": "Add", "system_message": "Be exact", "chosen": [ASKED, ANSWER]},
        {"prompt": [SYSTEM, ASKED], "chosen": [SYSTEM, ASKED, ANSWER]},
        {"prompt": [SYSTEM, ASKED], "chosen": [ASKED, ANSWER]},
        {"prompt": [SYSTEM, ASKED], "chosen": [ANSWER]},
    ],
)
def test_a_preferred_answer_that_repeats_the_prompt_has_it_once(smol, record):
    [sample] = from_texts([record], smol, prompt="prompt", response="chosen").samples
    assert turns(sample) == ["Be exact", "Add", "Two"]


def test_bare_strings_take_turns(smol):
    [sample] = from_texts([{"data": ["Add", "Two", "Again", "Four"]}], smol, messages="data").samples
    assert (tagged(sample, "user"), tagged(sample, "assistant")) == (["Add", "Again"], ["Two", "Four"])


def test_each_of_several_generations_is_a_sample(smol):
    record = {"id": "q", "system": "Be exact", "problem": "Add", "generations": ["Two", "Three"]}
    doc = from_texts([record], smol, prompt="problem", response="generations")
    assert {it.id: turns(it) for it in doc.samples} == {
        "q_choice1": ["Be exact", "Add", "Two"],
        "q_choice2": ["Be exact", "Add", "Three"],
    }


def test_reasoning_beside_a_response_is_in_the_tokens():
    record = {"prompt": "Add", "reasoning_content": "Hmm", "response": "Two"}
    [sample] = from_texts([record], with_template("qwen3")).samples
    assert tagged(sample, "reasoning") == ["Hmm"]


@pytest.mark.parametrize(
    ("key", "record"),
    [
        ("chosen", {"conversations": [ASKED], "chosen": ANSWER}),
        ("output", {"messages": [ASKED], "output": "Two"}),
        ("response", {"text": "Add", "response": "Two"}),
        ("reasoning", {"question": "Add", "reasoning": "Hmm", "response": "Two"}),
        ("context", {"question": "Add", "context": "1, 1", "response": "Two"}),
    ],
)
def test_a_field_that_may_be_part_of_the_chat_is_not_left_out_silently(smol, key, record):
    with pytest.warns(UserWarning, match=f"1 sample had a field '{key}'"):
        [sample] = from_texts([record], smol).samples
    assert sample.metadata[key] == record[key]


def test_hermes_tags_are_written_once_and_its_calls_are_calls():
    written = json.dumps({"name": "add", "arguments": {"a": 1}})
    said_there = [
        ("system", f"Use <tools>{json.dumps([ADD])}</tools>"),
        ("human", "Add"),
        ("gpt", f"<tool_call>\n{written}\n</tool_call>\n" * 2),
        ("tool", "<tool_response>\nOne\n</tool_response>\n<tool_response>\nTwo\n</tool_response>"),
        ("gpt", "A <tool_call> tag"),
    ]
    record = {"tools": json.dumps([ADD]), "conversations": [{"from": a, "value": b} for a, b in said_there]}
    [sample] = from_texts([record], with_template("qwen3")).samples
    assert (tagged(sample, "tool_call"), tagged(sample, "tool")) == ([written] * 2, ["One", "Two"])
    assert (text_of(sample).count("<tool_response>"), text_of(sample).count("<tools>")) == (2, 1)
    assert (tagged(sample, "generated"), sample.metadata["tools"]) == (["A <tool_call> tag"], [ADD])


def test_a_frame_from_parquet_keeps_each_calls_own_arguments(tmp_path):
    chats = [[ASKED, said("assistant", "", tool_calls=[call("add", {key: "x"})])] for key in "ab"]
    pd.DataFrame({"messages": chats}).to_parquet(tmp_path / "a.parquet")
    doc = from_texts(pd.read_parquet(tmp_path / "a.parquet"), with_template("qwen3"))
    assert [json.loads(tagged(it, "tool_call")[0])["arguments"] for it in doc.samples] == [
        {"a": "x"},
        {"b": "x"},
    ]
