"""What is deleted or masked in the tokens is in nothing that is saved."""

import copy
import json
import pickle

import pytest

from inif import IndexedInifWriter, InifDocument, Text, TokenOrSeqRef, iter_samples
from tests.builders import document, sample, sequence, tokens

MASK = {"token": "*", "id": 42}


def chat(name="s", tail="one"):
    """The secret 917 is at positions 7 to 9, inside a template's markers."""
    call = Text(
        name="call",
        value='{"k": "917"}',
        start=3,
        end=11,
        metadata={"function": {"arguments": {"k": "917"}}},
    )
    texts = [
        Text(name="user", value="key:917 " + tail, start=0, end=18, children=[call]),
        Text(name="unplaced", value="key:917"),
        Text(name="dropped", value="9 lives"),
    ]
    return sample(f"<u>key:917 {tail}</u>", name, texts=texts)


@pytest.mark.parametrize(
    ("edit", "left"),
    [
        ("del s.tokens[7:10]", ""),
        ("for _ in range(3): s.tokens.pop(7)", ""),
        ("s.tokens[7:10] = [MASK]", "*"),
        ("for at in range(7, 10): s.tokens[at] = MASK", "***"),
        ("for it in s.tokens[7:10]: it.token = '*'", "***"),
        ("s.tokens = [it for it in s.tokens if not it.token.isdigit()]", ""),
        ("s.tokens = tokens('<u>key:** one</u>')", "**"),
        ("del s.tokens[8]; s.texts; del s.tokens[7:9]", ""),
    ],
)
def test_each_route_takes_the_characters_out_of_every_text(edit, left):
    made = chat()
    exec(edit, {"s": made, "MASK": MASK, "tokens": tokens})
    assert [text.value for text in made.texts] == [f"key:{left} one", f"key:{left}", "9 lives"]
    [call] = made.texts[0].children
    assert not set("917") & set(call.value + json.dumps(call.metadata))


def through_file(doc, path):
    doc.save(path)
    return InifDocument.load(path).to_dict()


def through_writer(doc, path):
    with IndexedInifWriter(path, doc.metadata) as writer:
        writer.write_sample(doc.samples[0])
    return [it.model_dump() for it in iter_samples(path)]


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize(
    "output",
    [
        lambda doc, _: doc.to_dict(),
        lambda doc, _: doc.model_dump_json(),
        lambda doc, _: doc.samples[0].model_dump(),
        lambda doc, _: copy.deepcopy(doc).to_dict(),
        lambda doc, _: copy.deepcopy(doc.samples[0]).texts[0].value,
        lambda doc, _: pickle.loads(pickle.dumps(doc)).to_dict(),
        lambda doc, _: doc.expand_sequences().to_dict(),
        lambda doc, _: doc.subset(bool).to_dict(),
        lambda doc, _: document(doc.samples[0]).to_dict(),
        lambda doc, _: doc.tag_by_regex("k", "k") or doc.to_dict(),
        lambda doc, _: doc.render_html() and [it.__dict__["texts"][0].value for it in doc.samples],
        lambda doc, folder: through_file(doc, folder / "a.inif"),
        lambda doc, folder: through_writer(doc, folder / "a.inif"),
    ],
)
def test_no_way_out_has_the_secret(output, shared, tmp_path):
    doc = document(chat("a"), chat("b", "two"))
    if shared:
        doc = doc.deduplicate_sequences()
        doc.sequences[0].text = "key:917 "
    for holder in doc.sequences if shared else doc.samples:
        for token in holder.tokens:
            if token.token.isdigit():
                token.token = "*"
    written = str(output(doc, tmp_path))
    assert "917" not in written
    assert "key:*** one" in written


@pytest.mark.parametrize(
    "edit",
    [
        "del doc.sequences[0].tokens[4:7]",
        "doc.sequences[0].tokens = tokens('key: ')",
        "doc.sequences[0] = sequence('seq_0', 'key: ')",
        "doc.find('917').tag('x'); [it.tokens.__delitem__(slice(7, 10)) for it in doc.samples]",
        "for it in doc.samples: it.tokens = [t for t in it.get_expanded_tokens() if not t.token.isdigit()]",
    ],
)
def test_a_shared_secret_leaves_the_texts_and_the_sequences(edit):
    doc = document(chat("a"), chat("b", "two")).deduplicate_sequences()
    exec(edit, {"doc": doc, "tokens": tokens, "sequence": sequence})
    saved = doc.to_dict()
    assert [it["texts"][0]["value"] for it in saved["samples"]] == ["key: one", "key: two"]
    assert not any(token["token"] == "9" for it in saved.get("sequences", []) for token in it["tokens"])


def test_a_sequence_that_no_ref_has_used_yet_is_saved():
    assert len(document("a", sequences=[sequence("r", "bc")]).to_dict()["sequences"]) == 1


def test_a_text_keeps_what_its_tokens_spell_otherwise():
    made = sample(
        ["[CLS]", "dear", "zoe", "bye", "[SEP]"],
        texts=[Text(name="t", value="Dear Zoë, Bye", start=0, end=5)],
    )
    del made.tokens[0]
    assert made.texts[0].value == "Dear Zoë, Bye"
    made.tokens[1] = TokenOrSeqRef(token=" [MASK] ", id=1)
    assert made.texts[0].value == "Dear [MASK] Bye"


def test_samples_with_the_same_edit_are_equal_whether_or_not_their_texts_were_read():
    read, unread = chat(), chat()
    del read.tokens[7:10], unread.tokens[7:10]
    assert dict(read)["texts"][0].value == "key: one"
    assert read == unread
