"""Labels follow their text into other tokens. Converting the same source afresh is the oracle."""

import copy
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import processors

import inif
from inif.converters.text import from_texts, from_token_ids
from tests.builders import document, sample
from tests.chat.chats import (
    ADD,
    GPT2,
    SMOL,
    TEMPLATES,
    assert_survives_saving,
    assert_well_formed,
    awkward_text,
    call,
    ids_of,
    said,
    tagged,
    tokenizer,
    with_template,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CHATS = [
    [said("system", "Be brief."), said("user", "Où est 東京?"), said("assistant", "In Japan 🙂")],
    [said("user", "2 + 2?"), said("assistant", "Four.", reasoning_content="Let me add. Wait, yes.")],
    [
        said("user", "Add 12."),
        said("assistant", "", tool_calls=[call("add", {"a": 12345})]),
        said("tool", "twelve", tool_call_id="call00001"),
        said("assistant", "It is twelve."),
    ],
]


@pytest.fixture(scope="module")
def with_specials():
    """It puts a BOS and an EOS around each text."""
    twin = copy.deepcopy(tokenizer(GPT2))
    twin.add_special_tokens({"bos_token": "<s>", "eos_token": "</s>"})
    specials = [(name, twin.convert_tokens_to_ids(name)) for name in ("<s>", "</s>")]
    twin.backend_tokenizer.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", special_tokens=specials
    )
    return twin


def layout(doc):
    """The ids, tags and texts of each sample."""
    return [
        (ids_of(it), {tag.name: (tag.ranges, tag.metadata) for tag in it.annotations}, it.texts)
        for it in doc.expand_sequences().samples
    ]


@pytest.mark.parametrize("template", TEMPLATES)
def test_chats_are_as_if_converted_with_the_new_template(template):
    other, qwen = with_template(template), with_template("qwen3")
    docs = [from_texts(CHATS, it, tools=[ADD]) for it in (qwen, other)]
    moved = docs[0].retokenize(other)
    for number in (0, 2):
        assert layout(moved)[number] == layout(docs[1])[number]
        assert layout(docs[1].retokenize(qwen))[number] == layout(docs[0])[number]
    for own in (moved.samples[1], docs[1].retokenize(qwen).samples[1]):
        assert_well_formed(own)
        # To this tokenizer, the markers of other templates are text that can share a token with a full stop.
        assert [it.strip(" <") for it in tagged(own, "reasoning")] == ["Let me add. Wait, yes."]
        assert [it.strip(" <") for it in tagged(own, "generated")] == ["Let me add. Wait, yes.", "Four."]


@settings(max_examples=40)
@given(
    st.lists(awkward_text.filter(str.strip), min_size=2, max_size=2),
    st.sampled_from([None, *TEMPLATES]),
    st.data(),
)
def test_the_text_under_every_span_is_the_same_up_to_token_edges(texts, template, data):
    chat = [said("user", texts[0]), said("assistant", texts[1])]
    old = copy.copy(tokenizer(GPT2))
    old.chat_template = with_template("qwen2_5").chat_template
    doc = from_texts([chat if template else "".join(texts)], old)
    [source] = doc.samples
    stretches = [*source.annotation_ranges("user"), *source.annotation_ranges("assistant")] or [
        (0, len(source.tokens))
    ]
    for number, (first, last) in enumerate(stretches * 2):
        start = data.draw(st.integers(first, last - 1))
        source.add_span(str(number), range(start, data.draw(st.integers(start + 1, last))))
    moved = doc.retokenize(with_template(template or "smollm2"))
    after, pieces = (
        {row["name"]: row for row in moved.span_table()},
        [it.token for it in moved.samples[0].tokens],
    )
    noted = {it["span"] for own in moved.samples[0].metadata.get("retokenized", {}).values() for it in own}
    for row in doc.span_table():
        if row["name"] in noted:
            # A template may trim the one, and the other is in a token that the old template shares.
            assert not row["text"].strip() or row["text"].strip() not in "\0".join(texts)
        elif row["text"].strip():
            new = after[row["name"]]
            own = [piece for piece in pieces[new["token_start"] : new["token_end"]] if piece]
            assert row["text"].strip() in new["text"]
            assert "".join(own[1:-1]) in row["text"]


def test_all_else_is_kept_and_what_cannot_follow_is_reported(tmp_path):
    doc = inif.example()
    doc.codebook = {"city": "A town"}
    doc.find("Paris").add_spans("city", by="reviewer", note="n", status="suggested")
    doc.find("Tower").tag("building", {"kind": "mine"})
    doc.find(regex=r"<\|im_end\|>")[:1].add_spans("stop", by="judge")
    doc.samples[0].finish("reviewer")
    before = doc.to_dict()
    with pytest.warns(
        UserWarning, match=r"left behind: .*logprob.*; 1 span could not follow \(first: stop in"
    ):
        moved = doc.retokenize(with_template("llama3_1"))
    assert doc.to_dict() == before
    assert (moved.codebook, moved.samples[0].finished_by) == (doc.codebook, ["reviewer"])
    assert [(it.id, it.scores, it.target) for it in moved.samples] == [
        (it.id, it.scores, it.target) for it in doc.samples
    ]
    kept = ("name", "text", "by", "status", "note", "at")
    assert [[row[key] for key in kept] for row in moved.span_table(status="any")] == [
        [row[key] for key in kept] for row in doc.span_table("city", status="any")
    ]
    assert tagged(moved.samples[0], "building") == tagged(doc.samples[0], "building")
    assert moved.samples[0].get_annotation("building").metadata == {"kind": "mine"}
    assert moved.samples[0].metadata["retokenized"]["lost"][0]["by"] == "judge"
    assert moved.metadata.extra["retokenized"]["from"]["name"] == doc.metadata.model.name
    assert moved.sequences
    assert not any(it.expanded_columns().extras or "computed_by" in it.metadata for it in moved.samples)
    assert_survives_saving(moved, tmp_path)


def test_a_span_follows_into_a_call_and_across_parts():
    doc = from_texts(CHATS[1:], with_template("qwen3"), tools=[ADD])
    doc.find("12345").add_spans("argument")
    doc.find(regex=r"(?s)Wait.*Four").add_spans("across")
    moved = doc.retokenize(with_template("gptoss"))
    assert moved.find_spans("argument").texts == ["12345"]
    [across] = moved.find_spans("across").texts
    assert across.startswith(" Wait, yes.<|end|>")
    assert across.endswith("Four")
    assert moved.samples[0].metadata["retokenized"]["changed"][0]["span"] == "across"


def test_reasoning_that_the_new_template_drops_is_reported():
    chat = [*CHATS[1], said("user", "Sure?"), said("assistant", "Yes.")]
    chat[1] = said("assistant", "<think>Let me add.</think>Four.")
    doc = from_texts([chat], tokenizer(SMOL))
    doc.find("Let me add").add_spans("plan")
    with warnings.catch_warnings(action="error"):
        assert layout(doc.retokenize(tokenizer(SMOL))) == layout(doc)
    with pytest.warns(UserWarning, match="left out some text of 1 sample.*1 span could not follow"):
        assert not doc.retokenize(with_template("qwen3")).span_table()


def test_a_generation_prompt_is_kept():
    docs = [
        from_texts([CHATS[0][:2]], with_template(name), template_options={"add_generation_prompt": True})
        for name in ("smollm2", "llama3_1")
    ]
    assert layout(docs[0].retokenize(with_template("llama3_1"))) == layout(docs[1])


def test_texts_and_bare_prompts_get_the_new_specials_in_place_of_the_old(with_specials):
    items = ["It costs 1250 euros.", {"prompt": "The Louvre is in", "completion": " Paris"}]
    bare, framed = (from_texts(items, it) for it in (tokenizer(GPT2), with_specials))
    assert layout(bare.retokenize(with_specials)) == layout(framed)
    assert layout(framed.retokenize(tokenizer(GPT2))) == layout(bare)
    assert bare.retokenize(tokenizer(SMOL)).samples[1].text == "The Louvre is in Paris"


def test_padding_is_left_out():
    ids = [[464, 3797, 3332], [50256, 15496, 995]]
    doc = from_token_ids(ids, tokenizer(GPT2), attention_mask=[[1, 1], [0, 1]])
    short = doc.retokenize(tokenizer(SMOL)).samples[1]
    assert (short.text, tagged(short, "generated"), tagged(short, "padding")) == (
        "Hello world",
        [" world"],
        [],
    )


def test_neighbours_do_not_come_to_share_a_token_for_its_whitespace():
    doc = document("One.  \n  Two.")
    doc.samples[0].add_span("first", range(5))
    doc.samples[0].add_span("second", range(5, 13))
    first, second = doc.retokenize(tokenizer(SMOL)).samples[0].spans
    assert not set(first.positions) & set(second.positions)


def test_tokens_that_other_programs_spelled_badly():
    text = inif.Text(name="text_0", value="I 🙂 Paris", start=0, end=4)
    doc = document(sample(["I", " \ufffd", "\ufffd", " Paris"], texts=[text]))
    doc.samples[0].add_span("city", [3])
    moved = doc.retokenize(tokenizer(SMOL))
    assert (moved.samples[0].text, moved.find_spans().texts) == ("I 🙂 Paris", [" Paris"])
    with pytest.raises(ValueError, match="raw pieces"):
        document(sample(["I", "Ġlike", "ĠParis"])).retokenize(tokenizer(SMOL))
