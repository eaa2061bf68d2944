import csv
import json
import warnings

import pytest

from inif.converters.text import from_text_files, from_texts
from tests.chat.chats import (
    ADD,
    GPT2,
    assert_survives_saving,
    assert_well_formed,
    call,
    said,
    tagged,
    text_of,
    tokenizer,
    with_template,
)
from tests.converters.records import write_lines

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

FUNCTION = ADD["function"]
CALL = {"name": "add", "arguments": {"a": 1}}
AGENT = [
    said("system", "Be exact"),
    said("user", "Add"),
    said("assistant", "", reasoning_content="Hmm", tool_calls=[call("add", {"a": 1})]),
    said("tool", "Two"),
    said("assistant", "It is two"),
]


def blocks(role, *pairs, key="value"):
    return said(role, [{"type": kind, key: text} for kind, text in pairs])


SPELLINGS = {
    "sharegpt": {
        "system": "Be exact",
        "tools": json.dumps([FUNCTION]),
        "conversations": [
            {"from": "human", "value": "Add"},
            {"from": "function_call", "value": f"<think>\nHmm\n</think>\n\n{json.dumps(CALL)}"},
            {"from": "observation", "value": "Two"},
            {"from": "gpt", "value": "It is two"},
        ],
    },
    "value blocks": {
        "tools": json.dumps([ADD]),
        "messages": [
            blocks("system", ("text", "Be exact")),
            blocks("user", ("text", "Add")),
            blocks("assistant", ("reasoning", "Hmm"), ("tool_call", json.dumps(CALL))),
            blocks("tool", ("text", "Two")),
            {"role": "assistant", "text": "It is two"},
        ],
    },
    "function_call": {
        "functions": [FUNCTION],
        "messages": [
            *AGENT[:2],
            {
                "role": "assistant",
                "reasoning": "Hmm",
                "function_call": {"name": "add", "arguments": '{"a":1}'},
            },
            said("function", "Two", name="add"),
            AGENT[4],
        ],
    },
    "anthropic": {
        "system": [{"type": "text", "text": "Be exact"}],
        "tools": [
            {"name": "add", "description": FUNCTION["description"], "input_schema": FUNCTION["parameters"]}
        ],
        "messages": [
            AGENT[1],
            said(
                "assistant",
                [
                    {"type": "thinking", "thinking": "Hmm", "signature": "x"},
                    {"type": "tool_use", "id": "t", "name": "add", "input": {"a": 1}},
                ],
            ),
            said(
                "user",
                [{"type": "tool_result", "tool_use_id": "t", "content": [{"type": "text", "text": "Two"}]}],
            ),
            blocks("assistant", ("text", "It is two"), key="text"),
        ],
    },
    "parts": {
        "systemInstruction": {"parts": [{"text": "Be exact"}]},
        "tools": [ADD],
        "contents": [
            {"role": "user", "parts": ["Add"]},
            {
                "role": "model",
                "parts": [
                    {"text": "Hmm", "thought": True},
                    {"functionCall": {"name": "add", "args": {"a": 1}}},
                ],
            },
            {"role": "user", "parts": [{"functionResponse": {"name": "add", "response": "Two"}}]},
            {"role": "model", "parts": [{"type": "text", "content": "It is two"}]},
        ],
    },
    "history": {"history": AGENT, "tools": [ADD]},
    "prompt and completion": {"prompt": AGENT[:2], "completion": AGENT[2:], "tools": [ADD]},
    "in a cell": {"messages": repr(AGENT), "tools": json.dumps([ADD])},
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_each_spelling_of_a_chat_gives_the_same_tokens_and_roles(name):
    qwen = with_template("qwen3")
    [sample] = from_texts([SPELLINGS[name]], qwen).samples
    assert text_of(sample) == qwen.apply_chat_template(AGENT, tools=[ADD], tokenize=False)
    assert [
        tagged(sample, tag) for tag in ("system", "user", "reasoning", "tool_call", "tool", "generated")
    ] == [[text] for text in ("Be exact", "Add", "Hmm", json.dumps(CALL), "Two", "It is two")]
    assert sample.metadata == {"tools": [ADD]}


def test_text_beside_a_tools_result_stays_the_users():
    result = {"type": "tool_result", "tool_use_id": "t", "content": "No", "is_error": True}
    messages = [*AGENT[1:3], said("user", [result, {"type": "text", "text": "Again"}])]
    with pytest.warns(UserWarning, match="leaves out"):
        [sample] = from_texts([messages], with_template("qwen3")).samples
    assert (tagged(sample, "tool"), tagged(sample, "user")) == (["No"], ["Add", "Again"])
    assert sample.texts[2].metadata["error"] == "No"


def test_what_cannot_be_placed_is_counted_and_never_a_placeholder(smol):
    chats = [[AGENT[1], said("assistant", [{"type": "dance", "moves": 3}])], [{"role": "user", "body": "Hi"}]]
    with pytest.warns(UserWarning, match="blocks of an unknown kind.*it has no content; its keys are"):
        unknown, unread = from_texts(chats, smol).samples
    assert "dance" not in text_of(unknown)
    assert ("dance" in unknown.texts[1].children[0].value, bool(unread.error)) == (True, True)


def test_alpaca_has_its_history_and_its_input(smol):
    record = {
        "instruction": "Add",
        "input": "1, 2",
        "output": "3",
        "history": [["Hi", "Hello"]],
        "system": "Be exact",
    }
    [sample] = from_texts([record], smol).samples
    assert [text.value for text in sample.texts] == ["Be exact", "Hi", "Hello", "Add\n1, 2", "3"]


def test_a_completion_goes_on_from_its_prompt_and_a_response_is_a_turn(smol):
    records = [{"prompt": "The sky is", key: " blue", "target": 7.0} for key in ("completion", "response")]
    joined, chat = from_texts(records, smol).samples
    assert (text_of(joined), "<|im_start|>assistant\n blue" in text_of(chat)) == ("The sky is blue", True)
    assert tagged(joined, "generated") == [" blue"]
    assert (joined.target, joined.metadata) == ("7", {})
    assert "laid out" in chat.metadata["conversion"]["uncertain"][0]
    assert text_of(from_texts(records[1:], tokenizer(GPT2)).samples[0]) == "The sky is blue"


def test_options_name_the_fields_of_any_other_shape(smol):
    record = {"key": 4, "log": {"turns": AGENT[:2], "kept": 1}, "said": "Two", "gold": [2, "two"]}
    with pytest.raises(ValueError, match=r"keys are \['key', 'log', 'said', 'gold'\].*messages=.*--messages"):
        from_texts([record], smol)
    [sample] = from_texts(
        [record], smol, messages="log.turns", response="said", id="key", target="gold"
    ).samples
    assert (sample.id, sample.references, sample.metadata) == ("4", ["2", "two"], {"log": {"kept": 1}})
    assert (tagged(sample, "user"), tagged(sample, "generated")) == (["Add"], ["Two"])
    assert text_of(from_texts([record], smol, text="log.turns.1.content").samples[0]) == "Add"
    with pytest.raises(ValueError, match="no record has the field 'sayd'"):
        from_texts([record], smol, messages="log.turns", response="sayd")


def test_a_chat_is_found_under_any_suffix_and_other_json_stays_text(smol, tmp_path):
    (tmp_path / "a.traj").write_text(json.dumps({"history": AGENT[:2]}, indent=1))
    (tmp_path / "b.txt").write_text('{"a": [1]}')
    chat, text = from_text_files(sorted(tmp_path.iterdir()), smol).samples
    assert (tagged(chat, "user"), text_of(text)) == (["Add"], '{"a": [1]}')


def test_a_damaged_trajectory_is_no_text_and_a_letter_is_no_chat(smol, tmp_path):
    (tmp_path / "a.traj").write_text(json.dumps({"history": AGENT}, indent=1)[:-9])
    with pytest.raises(ValueError, match=r"a\.traj: not valid JSON"):
        from_text_files(tmp_path / "a.traj", smol)
    letters = write_lines(tmp_path / "b.jsonl", [{"from": "Ann", "text": text} for text in "AB"])
    assert list(map(text_of, from_text_files(letters, smol).samples)) == ["A", "B"]


def harness_sample(arguments, resps, **keys):
    listed = {
        f"gen_args_{at}": {"arg_1": second, "arg_0": first} for at, (first, second) in enumerate(arguments)
    }
    return {"doc_id": 3, "doc": {}, "arguments": listed, "resps": resps, "filter": "none", **keys}


def test_the_harnesss_filters_are_scores_of_one_sample(smol):
    records = [
        harness_sample(
            [("1+1=", {"until": ["\n"]})],
            [[" two"]],
            target="2",
            filter=name,
            metrics=["match"],
            match=value,
            filtered_resps=[name],
        )
        for name, value in (("strict", 0.0), ("loose", 1.0))
    ]
    [sample] = from_texts(records, smol).samples
    assert (sample.id, text_of(sample), tagged(sample, "generated"), sample.target) == (
        "3",
        "1+1= two",
        [" two"],
        "2",
    )
    assert [(score.scorer, score.value, score.answer) for score in sample.scores] == [
        ("match,strict", 0, "strict"),
        ("match,loose", 1, "loose"),
    ]


def test_the_harnesss_likeliest_choice_is_not_generated(smol):
    resps = [[["-3.5", "False"]], [["-0.5", "True"]]]
    [sample] = from_texts(
        [harness_sample([("Sky:", " red"), ("Sky:", " blue")], resps, target="0", acc=0.0)], smol
    ).samples
    assert (text_of(sample), tagged(sample, "generated")) == ("Sky: blue", [])
    assert (sample.choices, sample.target, sample.metadata["loglikelihoods"]) == (
        ["red", "blue"],
        "red",
        [-3.5, -0.5],
    )
    assert [(score.scorer, score.value) for score in sample.scores] == [("acc", 0)]


def turns_of(name, record):
    """The role and text of all that a real record says, read without the converter."""
    if name.startswith("sharegpt"):
        roles = {"human": "user", "gpt": "assistant", "observation": "tool"}
        return [
            (roles[turn["from"]], turn["value"])
            if turn["from"] in roles
            else ("tool_call", json.loads(turn["value"])["name"])
            for turn in record["conversations"]
        ]
    if name.startswith("alpaca"):
        return [("user", record["instruction"]), ("user", record["input"]), ("generated", record["output"])]
    if name.startswith("questions"):
        return [("user", record["query"]), ("generated", record["response"])]
    if name.startswith("samples"):
        return [("user", record["arguments"]["gen_args_0"]["arg_0"]), ("generated", record["resps"][0][0])]
    turns = []
    for message in record.get("messages") or record["history"]:
        content = message.get("content") or []
        for block in [{"type": "text", "value": content}] if isinstance(content, str) else content:
            is_call = block["type"] == "tool_call"
            turns.append(
                ("tool_call", json.loads(block["value"])["name"])
                if is_call
                else (message["role"], block["value"])
            )
        calls = [own["function"] for own in message.get("tool_calls", ())] + [message.get("function_call")]
        turns += [("tool_call", own["name"]) for own in calls if own]
    return turns


@pytest.mark.parametrize(
    "name",
    [
        "sharegpt_tools.json",
        "alpaca.json",
        "value_blocks.jsonl",
        "function_call.jsonl",
        "questions.csv",
        "samples_math.jsonl",
        "agent.traj",
    ],
)
@pytest.mark.parametrize("template", ["qwen3_6", "smollm2"])
def test_real_files_have_each_message_under_its_role(shared_data, tmp_path, name, template):
    path = shared_data / "records" / name
    text = path.read_text("utf-8-sig")
    if path.suffix == ".csv":
        records = list(csv.DictReader(text.splitlines()))
    else:
        records = list(map(json.loads, text.splitlines())) if path.suffix == ".jsonl" else json.loads(text)
    warnings.filterwarnings("ignore", ".*no form for")
    document = from_text_files(path, with_template(template))
    assert_survives_saving(document, tmp_path)
    for sample, record in zip(
        document.samples, [records] if isinstance(records, dict) else records, strict=True
    ):
        assert_well_formed(sample)
        for role, said_there in turns_of(name, record):
            assert said_there.strip() in "".join(tagged(sample, role))


def test_a_real_batch_is_joined(shared_data, smol):
    files = [shared_data / f"records/batch_{side}.jsonl" for side in ("output", "input")]
    outputs, inputs = (
        {own["custom_id"]: own for own in map(json.loads, file.read_text("utf-8").splitlines())}
        for file in files
    )
    samples = from_text_files(files, smol).samples
    assert [sample.id for sample in samples] == list(inputs)
    for sample in samples:
        assert tagged(sample, "user") == [inputs[sample.id]["body"]["messages"][1]["content"]]
        assert tagged(sample, "generated") == [
            outputs[sample.id]["response"]["body"]["choices"][0]["message"]["content"]
        ]
