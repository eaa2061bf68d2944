from pathlib import Path

from inif import InifDocument
from tests.docs.pages import blocks_of, text_in


def test_the_first_document_loads():
    Path("first.inif.json").write_text(blocks_of("format")[0][1], "utf-8")
    assert text_in(InifDocument.load("first.inif.json"), "noun") == " world"
