import inspect_ai
import pytest
import torch
from inspect_ai.dataset import Sample
from inspect_ai.model import Logprob, Logprobs, TopLogprob, get_model
from inspect_ai.solver import generate, user_message

from inif.converters.inspect_ai import from_eval_log
from inif.samples.provenance import maker_of
from tests.chat.chats import SMOL, ids_of, strings_of, with_template
from tests.converters.inspect_logs import reply, run, thought

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def logprobs_of(sample):
    values = sample.get_extras("logprob").tolist()
    return [
        (string, value) for string, value in zip(strings_of(sample), values, strict=True) if value is not None
    ]


def test_the_hf_providers_logprobs_are_the_models_own_stop_token_included():
    model = get_model(f"hf/{SMOL}", device="cpu", dtype="float32", do_sample=False)
    task = inspect_ai.Task([Sample("What is the capital of France?")])
    log = run(task, model, logprobs=True, top_logprobs=3, max_tokens=20)
    document = from_eval_log(log)
    assert (document.metadata.model.huggingface_id, document.metadata.extra) == (SMOL, {})
    [sample] = document.samples
    found = logprobs_of(sample)
    assert "".join(string for string, _ in found) == log.samples[0].output.completion + "<|im_end|>"
    ids = torch.tensor(ids_of(sample))
    with torch.no_grad():
        own = model.api.model(ids[None]).logits[0, :-1].log_softmax(-1).gather(1, ids[1:, None])[:, 0]
    assert [value for _, value in found] == pytest.approx(own[-len(found) - 1 : -1].tolist(), abs=1e-3)
    top = sample.get_extras("top_logprobs").compressed()
    assert [choices[0]["token"] for choices in top] == [string for string, _ in found]
    assert not logprobs_of(from_eval_log(log, extract_logprobs=False).samples[0])


def answered(content, steps):
    output = reply(content)
    output.choices[0].logprobs = Logprobs(content=steps)
    return output


def api_steps(*pieces):
    """As OpenAI writes them. The first step has the logprob -1, the next -2, and so on."""
    encoded = [piece if isinstance(piece, bytes) else piece.encode() for piece in pieces]
    return [
        Logprob(token=piece.decode(errors="backslashreplace"), logprob=-number, bytes=list(piece))
        for number, piece in enumerate(encoded, 1)
    ]


def converted(tokenizer, *outputs):
    solver = [generate(), *(step for _ in outputs[1:] for step in (user_message("Again"), generate()))]
    log = run(
        inspect_ai.Task([Sample("Hi")], solver=solver), get_model("mockllm/model", custom_outputs=outputs)
    )
    return from_eval_log(log, tokenizer).samples[0]


def test_only_a_token_with_the_same_text_in_the_same_place_gets_a_value(smol):
    with pytest.warns(UserWarning, match="2 logprobs could not be matched"):
        sample = converted(smol, answered("The cat the cat", api_steps("The", " c", "at", " the", " cat")))
    assert logprobs_of(sample) == [("The", -1), (" the", -4), (" cat", -5)]
    assert sample.metadata["conversion"]["unaligned_logprobs"] == 2


def test_split_characters_and_earlier_turns_are_aligned(smol):
    first = answered("a東", api_steps("a", b"\xe6\x9d", b"\xb1"))
    sample = converted(smol, first, answered("No é", api_steps("No", " é")))
    assert logprobs_of(sample) == [("a", -1), ("東", -2), ("", -3), ("No", -1), (" é", -2)]


def test_reasoning_and_its_tags_are_aligned():
    qwen = with_template("qwen3")
    pieces = [qwen.decode([own]) for own in qwen.encode("<think>\nSay Yes\n</think>\n\nYes<|im_end|>")]
    sample = converted(qwen, answered(thought("Say Yes", "Yes"), api_steps(*pieces)))
    assert logprobs_of(sample) == [(piece, -number) for number, piece in enumerate(pieces, 1)]


def test_a_drawn_token_never_gets_the_value_of_the_likeliest(smol):
    def step(*ranked):
        top = [TopLogprob(token=token, logprob=value, bytes=list(map(ord, token))) for token, value in ranked]
        return Logprob(**top[0].model_dump(), top_logprobs=top)

    steps = [
        step(("The", -0.1), ("A", -3)),
        step(("Ġdog", -0.2), ("Ġcat", -2)),
        step(("Ġran", -0.3), ("Ġis", -4)),
        step(("<|im_end|>", -0.4), (".", -5)),
    ]
    with pytest.warns(UserWarning, match="1 logprob could not be matched"):
        sample = converted(smol, answered("The cat sat", steps))
    assert logprobs_of(sample) == [("The", -0.1), (" cat", -2), ("<|im_end|>", -0.4)]


@pytest.mark.parametrize(
    "pieces",
    [("\ufffd", "\ufffd"), ("", "東"), ("bytes:\\xe6\\x9d", "bytes:\\xb1"), "ids"],
    ids=["replaced", "at the last", "escaped", "by id"],
)
def test_steps_are_aligned_as_servers_spell_them(smol, pieces):
    tokens = (
        [f"token_id:{own}" for own in smol.encode("a東 is a東")]
        if pieces == "ids"
        else ["a", *pieces, " is", " a", *pieces]
    )
    steps = [
        Logprob(token=token, logprob=-at, bytes=list(token.encode())) for at, token in enumerate(tokens, 1)
    ]
    found = logprobs_of(converted(smol, answered("a東 is a東", steps)))
    assert found == list(zip(["a", "東", "", " is", " a", "東", ""], range(-1, -8, -1), strict=True))


def test_an_answer_is_not_found_inside_its_stop_token(smol):
    sample = converted(smol, answered("end", api_steps("end", "<|im_end|>")))
    assert logprobs_of(sample) == [("end", -1), ("<|im_end|>", -2)]


def test_the_prompts_logprobs_are_on_its_tokens(smol):
    ids = smol.apply_chat_template([{"role": "user", "content": "Hi"}], add_generation_prompt=True)[
        "input_ids"
    ]
    output = answered("Yes", api_steps("Yes"))
    output.choices[0].prompt_logprobs = Logprobs(content=api_steps(*(smol.decode([own]) for own in ids[1:])))
    sample = converted(smol, output)
    assert sample.get_extras("logprob").tolist()[: len(ids) + 1] == [None, *range(-1, -len(ids), -1), -1]
    assert maker_of(sample, "logprob").label == "mockllm/model (from the provider)"
