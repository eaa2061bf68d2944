import pytest

from inif import InifDocument
from tests.chat.chats import SMOL
from tests.docs.pages import follow, text_in


def test_inspect(log):
    with pytest.warns(UserWarning, match="plain"):  # GPT-2 has no chat template.
        page = follow("inspect", log=log)
    assert [sample.id for sample in page.wrong] == ["plus 3"]
    assert page.doc.metadata.extra["tokenizer"]["name"] == SMOL
    assert text_in(InifDocument.load("run.inif.json"), "generated") == " 4 4"
