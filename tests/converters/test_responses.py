import math

import pytest

from inif.analysis import add_logprobs
from inif.converters.text import from_text_files, from_texts
from inif.view.notices import notices_of
from tests.chat.chats import (
    SMOL,
    assert_survives_saving,
    assert_well_formed,
    ids_of,
    said,
    strings_of,
    tagged,
    text_of,
    with_template,
)
from tests.converters.records import write_lines
from tests.converters.responses import (
    anthropic_message,
    batch_input,
    batch_output,
    chat_completion,
    completion,
    responses_api,
    steps,
)

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

ASK = [said("user", "Where?")]


def test_listed_tokens_need_no_tokenizer_and_their_alternatives_are_a_lens(tmp_path):
    document = from_texts([chat_completion("In", " Par", "is")], None)
    [sample] = document.samples
    assert (strings_of(sample), sample.get_extras("logprob").tolist()) == (["In", " Par", "is"], [-1, -2, -3])
    assert sample.tokens[0].logit_lens == {
        "layer_0": {
            "top_k": [{"token": " Par", "prob": math.exp(-2)}, {"token": " other", "prob": math.exp(-9)}],
            "target_prob": math.exp(-2),
            "target_rank": 1,
        }
    }
    assert (sample.id, document.metadata.model.name, sample.output_tokens) == ("c1", "gpt-4o", 2)
    assert max(ids_of(sample)) < -1
    made_up, doubt = notices_of(sample)
    assert ("ids are not the model's" in made_up, "no prompt" in doubt) == (True, True)
    assert_survives_saving(document, tmp_path)


def test_a_model_run_refuses_ids_that_are_made_up():
    with pytest.raises(ValueError, match=r"sample 'c1'.*is not known"):
        add_logprobs(from_texts([chat_completion("In", " Paris")]), "distilbert/distilgpt2")


def test_listed_tokens_follow_their_request_with_their_tags_and_stop_token():
    tokens = ["<think>", "Hmm", "</think>", "In", " \ufffd", "\ufffd", "<|im_end|>"]
    response = chat_completion(*tokens, content="In 東", reasoning_content="Hmm")
    request = {"messages": ASK, "api_key": "SECRET", "temperature": 0}
    [sample] = from_texts([{"request": request, "response": response}]).samples
    assert strings_of(sample)[-7:] == [*tokens[:4], " 東", "", "<|im_end|>"]
    assert (tagged(sample, "user"), tagged(sample, "generated")) == ([" Where?"], ["Hmm", "In 東"])
    assert sample.get_extras("logprob").tolist()[-8:] == [None, *range(-1, -8, -1)]
    assert sample.metadata["request"] == {"api_key": "<redacted>", "temperature": 0}
    assert_well_formed(sample)


def test_with_a_tokenizer_the_chat_is_templated_and_the_values_aligned(smol):
    [sample] = from_texts(
        [{"messages": ASK, "response": chat_completion("In", " Paris", model=SMOL)}], smol
    ).samples
    assert ids_of(sample) == smol.apply_chat_template([*ASK, said("assistant", "In Paris")])["input_ids"]
    assert (sample.get_extras("logprob").compressed().tolist(), notices_of(sample)) == ([-1, -2], [])


def test_a_hosted_model_gets_a_named_stand_in_that_drops_nothing():
    call = {"id": "c", "type": "custom", "custom": {"name": "run", "input": "ls -l"}}
    response = chat_completion(listed=False, content=None, refusal="I cannot", tool_calls=[call])
    with pytest.warns(UserWarning, match=f"{SMOL} stands in"):
        document = from_texts([{"messages": ASK, "response": response}])
    assert document.metadata.extra["tokenizer"] == {"name": SMOL, "stand_in": True}
    [sample] = document.samples
    assert text_of(sample).startswith("user: Where?\nassistant: I cannot")
    assert ("ls -l" in text_of(sample), "stand-in" in notices_of(sample)[0]) == (True, True)


def test_each_choice_is_a_sample():
    response = chat_completion("Yes")
    response["choices"] += [chat_completion("No")["choices"][0] | {"index": 1}]
    samples = from_texts([response]).samples
    assert [(sample.id, text_of(sample)) for sample in samples] == [
        ("c1_choice1", "Yes"),
        ("c1_choice2", "No"),
    ]


def test_the_mark_for_no_value_is_no_logprob():
    response = chat_completion("A", "B")
    response["choices"][0]["logprobs"]["content"][1]["logprob"] = -9999.0
    assert from_texts([response]).samples[0].get_extras("logprob").tolist() == [-1, None]


@pytest.mark.parametrize("echo", [False, True])
@pytest.mark.parametrize("has_tokenizer", [False, True])
def test_a_completion_goes_on_from_its_prompt(smol, echo, has_tokenizer):
    response = completion(["The", " sky", " is", " blue"][2 - 2 * echo :], [None, -1, -2, -3][2 - 2 * echo :])
    [sample] = from_texts(
        [{"prompt": "The sky", "response": response}], smol if has_tokenizer else None
    ).samples
    assert (text_of(sample), tagged(sample, "generated")) == ("The sky is blue", [" is blue"])
    assert sample.get_extras("logprob").tolist() == [None, -1 if echo else None, -2, -3]


def test_the_ids_that_vllm_lists_are_kept_exactly(smol):
    prompt = smol.apply_chat_template(ASK, add_generation_prompt=True)["input_ids"]
    answer = [*(smol.encode(piece)[0] for piece in ("P", "ar", "is")), smol.eos_token_id]
    served = chat_completion("Paris", model="mine") | {"prompt_token_ids": prompt}
    served["choices"][0] |= {
        "token_ids": answer,
        "logprobs": {"content": steps(*(f"token_id:{own}" for own in answer))},
    }
    ranked = [
        {own: {"logprob": -at, "decoded_token": smol.decode([own])}} for at, own in enumerate(answer, 1)
    ]
    offline = {
        "prompt_token_ids": prompt,
        "outputs": [{"text": "Paris", "token_ids": answer, "logprobs": ranked}],
    }
    for sample in from_texts([served, offline], smol).samples:
        assert ids_of(sample) == prompt + answer
        assert (tagged(sample, "user"), tagged(sample, "generated"), notices_of(sample)) == (
            ["Where?"],
            ["Paris"],
            [],
        )
        assert sample.get_extras("logprob").compressed().tolist() == [-1, -2, -3, -4]


def test_the_responses_api_is_one_answer():
    record = {"request": {"input": "Where?"}, "response": responses_api("Here")}
    [sample] = from_texts([record], with_template("qwen3")).samples
    assert tagged(sample, "generated") == ["Hmm", "Here", '{"name": "add", "arguments": {"a": 1}}']
    assert (tagged(sample, "system"), tagged(sample, "user")) == (["Be brief"], ["Where?"])


def test_a_file_of_anthropics_responses_is_not_one_chat(smol, tmp_path):
    path = write_lines(
        tmp_path / "a.jsonl", [anthropic_message({"type": "text", "text": text}) for text in "AB"]
    )
    samples = from_text_files(path, smol).samples
    assert [(text_of(sample), sample.input_tokens) for sample in samples] == [("A", 5), ("B", 5)]


def test_an_answer_with_citations_gets_no_line_breaks(smol):
    blocks = [{"type": "text", "text": "It is "}, {"type": "text", "text": "blue", "citations": [{"n": 1}]}]
    assert text_of(from_texts([anthropic_message(*blocks)], smol).samples[0]) == "It is blue"


def test_a_batchs_output_is_joined_to_its_input(smol):
    failure = batch_output("c", {"error": {"message": "too long"}}, 400)
    outputs = [batch_output("b", chat_completion("Two")), failure, batch_output("a", chat_completion("One"))]
    inputs = [batch_input(name, name.upper()) for name in "abcd"]
    with pytest.warns(UserWarning, match="1 sample of a batch's input had no output"):
        samples = from_texts(outputs + inputs, smol).samples
    assert [
        (sample.id, tagged(sample, "user"), tagged(sample, "generated"), sample.error) for sample in samples
    ] == [
        ("a", ["A"], ["One"], None),
        ("b", ["B"], ["Two"], None),
        ("c", ["C"], [], "too long"),
        ("d", ["D"], [], None),
    ]
    with pytest.warns(UserWarning, match="3 samples of a batch's output had no request"):
        assert [sample.id for sample in from_texts(outputs, smol).samples] == ["b", "c", "a"]


def test_an_output_is_never_joined_to_one_of_two_requests(smol):
    records = [batch_input("a", "A"), batch_input("a", "B"), batch_output("a", chat_completion("One"))]
    with pytest.warns(UserWarning, match="several requests"):
        assert text_of(from_texts(records, smol).samples[-1]) == "One"


def test_anthropics_batches_are_joined_too(smol):
    result = {"type": "succeeded", "message": anthropic_message({"type": "text", "text": "Here"})}
    records = [
        {"custom_id": "a", "result": result},
        {"custom_id": "a", "params": {"system": "Be brief", "messages": ASK}},
    ]
    [sample] = from_texts(records, smol).samples
    assert [text.value for text in sample.texts] == ["Be brief", "Where?", "Here"]


def test_a_chunk_of_a_stream_is_named():
    with pytest.raises(ValueError, match="chunk of a stream"):
        from_texts([{"choices": [{"index": 0, "delta": {"content": "A"}}]}])
