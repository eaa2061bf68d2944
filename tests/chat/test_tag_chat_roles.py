import json

import pytest

from inif import InifDocument, Metadata, ModelInfo, Sample
from inif.converters.text import from_texts, from_token_ids
from tests.chat.chats import (
    ADD,
    ROLES,
    SMOL,
    TEMPLATES,
    call,
    ids_of,
    said,
    strings_of,
    tagged,
    tokenizer,
    with_template,
)

SYSTEM = said("system", "You are a careful tutor who keeps every reply short.")
CHATS = [
    [SYSTEM, said("user", "Where is 東京?"), said("assistant", "In Japan")],
    [SYSTEM, said("user", "AI"), said("assistant", "Yes"), said("user", "a"), said("assistant", "No")],
]


def ids_for(messages, template=None, **options):
    return (template or tokenizer(SMOL)).apply_chat_template(messages, **options)["input_ids"]


def sample_of(ids):
    return from_token_ids([ids], tokenizer(SMOL)).samples[0]


def roles_of(sample):
    return {role: sample.annotation_positions(role, expanded=True) for role in ROLES}


@pytest.mark.filterwarnings("ignore:.*leaves out")
@pytest.mark.parametrize("name", TEMPLATES)
@pytest.mark.parametrize("deduplicate", [False, True])
def test_it_gives_the_roles_that_converting_does(name, deduplicate):
    template = with_template(name)
    converted = from_texts(CHATS, template).samples
    document = from_token_ids(list(map(ids_of, converted)), template, deduplicate=deduplicate)
    document.tag_chat_roles(CHATS, template)
    assert list(map(roles_of, document.samples)) == list(map(roles_of, converted))


def test_the_templates_own_render_fits_too_where_it_is_not_what_the_model_saw():
    mistral, qwen = with_template("mistral_7b_v0_3"), with_template("qwen2_5")
    sample = sample_of(ids_for(CHATS[0], mistral))
    with pytest.warns(UserWarning, match="leaves out"):
        sample.tag_chat_roles(CHATS[0], mistral)
    assert tagged(sample, "assistant") == [" In Japan"]
    chat = [said("user", "Add"), said("assistant", "", tool_calls=[call("add", '{"a": 1}')])]
    sample = sample_of(ids_for(chat, qwen))
    sample.tag_chat_roles(chat, qwen)
    assert json.loads(*tagged(sample, "tool_call"))["arguments"] == '{"a": 1}'


@pytest.mark.parametrize(
    "change",
    [lambda ids: [1, *ids], lambda ids: ids[:-1], lambda ids: ids[:-2], lambda ids: [2, 2, *ids[:-1], 2, 2]],
    ids=["second BOS", "as generated", "cut off", "padded"],
)
def test_specials_around_the_chat_do_not_matter(change):
    sample = sample_of(change(ids_for(CHATS[0])))
    sample.tag_chat_roles(CHATS[0], tokenizer(SMOL))
    assert (tagged(sample, "user"), tagged(sample, "assistant")) == (["Where is 東京?"], ["In Japan"])


def test_tokens_may_end_in_a_generation_prompt():
    sample = sample_of(ids_for(CHATS[0][:2], add_generation_prompt=True))
    sample.tag_chat_roles(CHATS[0][:2], tokenizer(SMOL))
    assert tagged(sample, "template")[-1] == "<|im_end|>\n<|im_start|>assistant\n"


def test_garbled_strings_and_an_unusual_tokenization_are_aligned():
    smol = tokenizer(SMOL)
    ids = ids_for(CHATS[0][:2], add_generation_prompt=True) + [smol.encode(char)[0] for char in "In Japan"]
    sample = Sample(id="s", tokens=[{"token": smol.decode([own]), "id": own} for own in ids])
    sample.tag_chat_roles(CHATS[0], smol)
    assert sample.annotation_ranges("assistant") == [(len(ids) - 8, len(ids))]


@pytest.mark.parametrize("wrong", [CHATS[0], CHATS[1][:3], [*CHATS[1], said("user", "More")], []])
def test_tokens_of_another_chat_are_an_error_and_nothing_is_tagged(wrong):
    document = from_token_ids(list(map(ids_for, CHATS)), tokenizer(SMOL))
    with pytest.raises(ValueError, match=r"sample 'sample_1'.*at token \d+"):
        document.tag_chat_roles([CHATS[0], wrong], tokenizer(SMOL))
    assert not any(sample.annotations for sample in document.samples)


def test_there_must_be_a_chat_for_each_sample():
    with pytest.raises(ValueError, match="1 message list for 2 samples"):
        from_texts(CHATS, tokenizer(SMOL)).tag_chat_roles(CHATS[:1], tokenizer(SMOL))


def test_tagging_again_changes_nothing_and_expands_no_ref():
    document = from_texts(CHATS, tokenizer(SMOL))
    before = [
        (len(sample.tokens), roles_of(sample), tagged(sample, "generated")) for sample in document.samples
    ]
    document.tag_chat_roles(CHATS, tokenizer(SMOL))
    assert document.sequences
    assert before == [(len(s.tokens), roles_of(s), tagged(s, "generated")) for s in document.samples]


def test_a_detached_sample_needs_its_sequences():
    document = from_token_ids(list(map(ids_for, CHATS)), tokenizer(SMOL))
    sample = Sample(**document.to_dict()["samples"][0])
    with pytest.warns(UserWarning, match="skipped"), pytest.raises(ValueError, match="sequences"):
        sample.tag_chat_roles(CHATS[0], tokenizer(SMOL))
    sample.tag_chat_roles(CHATS[0], tokenizer(SMOL), document.sequences)
    home = InifDocument(
        metadata=Metadata(model=ModelInfo(name="m")), sequences=document.sequences, samples=[sample]
    )
    assert tagged(home.samples[0], "system") == [SYSTEM["content"]]


def test_reasoning_and_calls_are_tagged_too():
    qwen = with_template("qwen3")
    chat = [said("user", "Add"), said("assistant", "", reasoning_content="Hmm", tool_calls=[call("add", {})])]
    sample = sample_of(ids_for(chat, qwen, tools=[ADD]))
    sample.tag_chat_roles(chat, qwen, tools=[ADD])
    assert tagged(sample, "reasoning") + tagged(sample, "tool_call") == [
        "Hmm",
        '{"name": "add", "arguments": {}}',
    ]


def test_the_references_chats_get_the_same_tokens_texts_and_roles(shared_data):
    chats = json.loads((shared_data / "inif/flat.messages.json").read_text("utf-8"))
    ours = from_texts(chats, tokenizer(SMOL), deduplicate=False)
    theirs = InifDocument.load(shared_data / "inif/deduplicated.inif.json")
    theirs.tag_chat_roles(chats, tokenizer(SMOL))
    flat = InifDocument.load(shared_data / "inif/flat.inif.json")
    for own, other in zip(ours.samples, flat.samples, strict=True):
        assert (strings_of(own), ids_of(own), own.texts) == (strings_of(other), ids_of(other), other.texts)
    assert list(map(roles_of, theirs.samples)) == list(map(roles_of, ours.samples))


def test_tagging_roles_again_changes_nothing():
    document = from_texts(CHATS, tokenizer(SMOL))
    document.find("Japan").tag("place")
    before = document.to_dict()
    document.tag_chat_roles(CHATS, tokenizer(SMOL))
    assert document.to_dict() == before
