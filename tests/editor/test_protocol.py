"""Every part and answer that a test reads is also checked against its type, by `Requester`."""

import typing

import pytest

from inif.editor.protocol import parts, questions, replies
from scripts.protocol_types import TARGET, TypeScriptWriter
from tests.editor.conformance import check
from tests.editor.page import Page
from tests.widget.documents import chats


def test_the_typescript_is_not_stale():
    assert TARGET.read_text(encoding="utf-8") == TypeScriptWriter().source(), (
        "run python -m scripts.protocol_types"
    )


def test_every_question_has_a_typed_answer():
    kinds = {
        typing.get_args(it.model_fields["kind"].annotation)[0] for it in typing.get_args(questions.Question)
    }
    assert kinds == set(replies.AnswersPayload.__annotations__)


def test_all_parts_are_published_as_they_are_typed():
    page = Page(chats(), color_by="position")
    page.request("select", target=page.place((1, 2)), cursor=1)
    page.request("add_span", target=page.place((1, 2)), name="s")
    page.search("a")
    assert {
        name: page.part(name) for name in page.parts
    }.keys() == parts.SnapshotPayload.__annotations__.keys()


@pytest.mark.parametrize(
    "text", ['{"id": "a"}', '{"id": "a", "text": 1}', '{"id": "a", "text": "", "more": 1}']
)
def test_a_payload_that_differs_from_its_type_is_noticed(text):
    with pytest.raises(AssertionError):
        check(text, parts.ListedEditPayload)
