import pytest

from inif.converters.text import from_texts, from_token_ids
from inif.view.structure import MessageBlocks
from tests.chat.chats import TEMPLATES, said, strings_of, with_template

CHAT = [said("user", "One"), said("assistant", "Two"), said("user", "Three"), said("assistant", "Four")]


def blocks_of(sample):
    ranges = {tag.name: sample.annotation_ranges(tag.name, expanded=True) for tag in sample.annotations}
    messages = MessageBlocks(sample, sample.position_map(), ranges).messages
    return [(block.label, "".join(strings_of(sample)[block.start : block.end])) for block in messages]


def tagged_ids(chat, template, padding=()):
    ids = template.apply_chat_template(chat)["input_ids"]
    document = from_token_ids([[*padding, *ids]], template)
    document.tag_chat_roles([chat], template)
    return document.samples[0]


@pytest.mark.parametrize("name", ["smollm2", "qwen2_5", "llama3_1", "gptoss"])
def test_a_default_system_prompt_has_its_own_block(name):
    (label, prompt), (_, first), *others = blocks_of(from_texts([CHAT], with_template(name)).samples[0])
    assert (label, len(others)) == ("system", 3)
    assert "system" in prompt
    assert "system" not in first
    assert "One" in first


@pytest.mark.parametrize("name", TEMPLATES)
def test_roles_alone_give_the_blocks_that_converting_does(name):
    template = with_template(name)
    assert blocks_of(tagged_ids(CHAT, template, [2, 2])) == blocks_of(from_texts([CHAT], template).samples[0])


def test_reasoning_and_its_answer_are_one_block():
    chat = [CHAT[0], said("assistant", "Two", reasoning_content="Hmm")]
    assert [label for label, _ in blocks_of(tagged_ids(chat, with_template("qwen3")))] == [
        "user",
        "assistant",
    ]
