from inif import InifDocument, Span, Text, TokenAnnotation
from inif.view.annotations import Annotations
from inif.view.wire import encode
from tests.widget.browser import decode
from tests.widget.documents import chats, sample_of


def drawn(sample):
    packet = encode(Annotations(sample).payload())
    return decode(packet.json, packet.buffers)


def blocks(sample):
    return [
        (
            message.label,
            message.start,
            message.end,
            [(fold.label, fold.start, fold.end) for fold in message.folds],
        )
        for message in Annotations(sample).structure.messages
    ]


CHAT = [("system", 0, 10, []), ("user", 10, 15, []), ("assistant", 15, 25, [("reasoning", 15, 24)])]


def test_messages_are_in_expanded_positions_and_roles_are_not_tags():
    sample = chats().samples[0]
    assert blocks(sample) == CHAT
    assert (drawn(sample)["tags"], drawn(sample)["shared"]) == ([], [0, 10])


def test_roles_alone_give_the_same_blocks():
    sample = chats().samples[0]
    sample.texts = []
    assert blocks(sample) == CHAT


def test_a_structural_name_is_drawn_once_it_covers_more_than_its_block():
    sample = chats().samples[0]
    sample.annotate("reasoning", [(11, 12)], expanded=True)
    assert [(tag["name"], tag["ranges"]) for tag in drawn(sample)["tags"]] == [
        ("reasoning", [11, 12, 15, 24])
    ]


def test_generated_marks_its_message():
    sample = chats().samples[0]
    sample.annotate("generated", [(15, 25)], expanded=True)
    assert [message.generated for message in Annotations(sample).structure.messages] == [False, False, True]
    assert drawn(sample)["tags"] == []


def test_a_plain_text_gets_no_heading_and_overlapping_texts_get_one():
    assert blocks(sample_of("a", "a b c", texts=[Text(name="text_0", start=0, end=3)])) == []
    texts = [Text(name="whole", start=0, end=3), Text(name="part", start=1, end=2), Text(name="note")]
    assert blocks(sample_of("a", "a b c", texts=texts)) == [("whole", 0, 3, [])]


def test_records_beyond_the_tokens_are_clipped():
    sample = sample_of("a", "e f")
    sample.texts.append(Text(name="user_0", start=0, end=4))
    sample.annotations.append(TokenAnnotation(name="x", ranges=[(1, 4)]))
    sample.spans.append(Span(name="s", positions=[3, 0]))
    assert blocks(sample) == [("user", 0, 2, [])]
    assert (drawn(sample)["tags"][0]["ranges"], drawn(sample)["spans"][0]["ranges"]) == ([1, 2], [0, 1])


def test_tool_calls_of_a_foreign_file_fold(shared_data):
    sample = InifDocument.load(shared_data / "inif" / "full.inif.json").samples[0]
    assert blocks(sample)[2][3] == [("reasoning", 22, 36), ("tool call lookup", 36, 44)]
    assert [tag["name"] for tag in drawn(sample)["tags"]] == ["place"]


def test_headings_say_what_was_dropped_redacted_or_failed():
    calls = Text(name="tool_calls", children=[Text(name="f", value="1"), Text(name="f", value="2")])
    thought = Text(name="reasoning", value="Hmm")
    texts = [
        Text(name="system_0", value="Be brief."),
        Text(name="assistant_0", start=0, end=1, children=[thought, calls]),
        Text(name="tool_0", start=1, end=2, metadata={"name": "f", "error": {"message": "no"}}),
        Text(name="assistant_1", start=2, end=3, metadata={"reasoning_redacted": True}),
        Text(name="user_0", value="Thanks"),
    ]
    messages = Annotations(sample_of("a", "a b c", texts=texts)).structure.messages
    assert [(it.label, it.start, it.end, it.note, it.failure, it.dropped) for it in messages] == [
        ("system", 0, 0, "", "", "the whole message"),
        ("assistant", 0, 1, "", "", "reasoning, 2 tool calls"),
        ("tool", 1, 2, "f", "no", ""),
        ("assistant", 2, 3, "reasoning redacted", "", ""),
        ("user", 3, 3, "", "", "the whole message"),
    ]
