import gzip
import json
from pathlib import Path

import pytest

from inif import InifDocument
from tests.chat.chats import SMOL, tokenizer
from tests.converters.records import legacy_document
from tests.docs.pages import follow, text_in


def test_legacy_files():
    Path("old.inif").write_bytes(gzip.compress(json.dumps(legacy_document(tokenizer(SMOL))).encode()))
    with pytest.warns(UserWarning, match="approximate"):
        page = follow("legacy-files")
    assert text_in(page.doc, "time") == " today again"
    assert InifDocument.load("new.inif").samples == page.doc.samples
