import copy

import pytest
import torch
from transformers import AutoModelForCausalLM, GPT2Config

from inif.converters.text import from_token_ids
from tests.chat.chats import GPT2, ROLES, ids_of, said, tagged, tokenizer

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

E = 50256


def ranges(document, name):
    return [sample.annotation_ranges(name, expanded=True) for sample in document.samples]


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("with_mask", [False, True])
def test_what_generate_padded_is_padding_and_its_end_token_is_generated(side, with_mask):
    gpt2 = copy.deepcopy(tokenizer(GPT2))
    gpt2.pad_token = gpt2.eos_token
    inputs = gpt2(["One two three four", "Five six"], padding=True, padding_side=side, return_tensors="pt")
    model = AutoModelForCausalLM.from_config(GPT2Config(n_layer=1, n_head=1, n_embd=8))
    output = model.generate(
        **inputs,
        max_new_tokens=4,
        pad_token_id=E,
        prefix_allowed_tokens_fn=lambda row, ids: [E if row == 1 and len(ids) == 5 else 13],
    )
    given = {"attention_mask": inputs["attention_mask"]} if with_mask else {"prompt_length": 4}
    document = from_token_ids(output, tokenizer(GPT2), **given)
    assert list(map(ids_of, document.samples)) == output.tolist()
    assert ranges(document, "padding") == [[], [(0, 2) if side == "left" else (2, 4), (6, 8)]]
    assert ranges(document, "generated") == [[(4, 8)], [(4, 6)]]
    short = document.samples[1]
    assert short.get_annotation("padding").is_padding
    assert "".join(text.value for text in short.texts) == "Five six.<|endoftext|>"
    assert sum(text.end - text.start for text in short.texts) == 4


@pytest.mark.parametrize(
    ("rows", "padding"),
    [
        ([[E, 5, 6]], [[]]),
        ([[E, 5, 6], [E, E, 7]], [[], [(0, 1)]]),
        ([[4, 5, 6], [E, 6, 7]], [[], [(0, 1)]]),
        ([[E, E, 6], [E, E, 7]], [[(0, 2)], [(0, 2)]]),
        ([[4, 5, E], [4, E, E]], [[], [(2, 3)]]),
    ],
)
def test_a_lone_bos_and_a_first_eos_are_no_padding(rows, padding):
    assert ranges(from_token_ids(rows, tokenizer(GPT2)), "padding") == padding


def test_a_pad_of_its_own_is_always_padding():
    roberta = tokenizer("FacebookAI/roberta-base")
    inputs = roberta(["One two three", "Four"], padding=True)
    for given in (inputs, inputs["input_ids"]):
        assert ranges(from_token_ids(given, roberta), "padding") == [[], [(3, 5)]]


def test_a_model_may_stop_at_one_end_token_and_be_padded_with_another(smol):
    rows = [[9, 9, 2, 0, 0], [9, 9, 0, 0, 0], [9, 9, 9, 9, 2]]
    assert ranges(from_token_ids(rows, smol, prompt_length=1), "padding") == [[(3, 5)], [(3, 5)], []]


def test_a_mask_decides_and_serves_all_answers_to_its_prompt():
    rows = torch.tensor([[E, 5, 6], [E, 5, 7], [9, 5, 6], [9, 5, 7]])
    document = from_token_ids(rows, tokenizer(GPT2), attention_mask=torch.tensor([[1, 1], [0, 1]]).bool())
    assert ranges(document, "padding") == [[], [], [(0, 1)], [(0, 1)]]


@pytest.mark.parametrize(
    ("mask", "cause"), [([[1, 1, 1]], "3 entries for 2 ids"), ([[1], [1]], "2 rows"), ([[1, 2]], "0 and 1")]
)
def test_a_mask_that_does_not_fit_is_refused(smol, mask, cause):
    with pytest.raises(ValueError, match=cause):
        from_token_ids([[5, 6]], smol, attention_mask=mask)


def test_padding_survives_deduplication_and_gets_no_role(smol):
    chats = [[said("user", text), said("assistant", "Yes")] for text in ("Is it so, or not?", "So?")]
    rows = [smol.apply_chat_template(chat)["input_ids"][:-1] for chat in chats]
    document = from_token_ids([[2] * (60 - len(row)) + row + [2] * 6 for row in rows], smol)
    document.tag_chat_roles(chats, smol)
    document = document.deduplicate_sequences()
    assert document.sequences
    assert ranges(document, "padding") == [[(0, 60 - len(row)), (60, 66)] for row in rows]
    for sample, chat, row in zip(document.samples, chats, rows, strict=True):
        with_role = sorted(at for role in ROLES for at in sample.annotation_positions(role, expanded=True))
        assert with_role == list(range(60 - len(row), 60))
        assert tagged(sample, "user") == [chat[0]["content"]]
