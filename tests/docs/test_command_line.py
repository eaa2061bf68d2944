from pathlib import Path

import pytest

from inif import InifDocument
from inif.analysis import AnalysisStore
from inif.converters.text import from_texts
from tests.chat.chats import GPT2, tokenizer
from tests.docs.pages import blocks_of, follow


@pytest.mark.usefixtures("log")
def test_command_line():
    [records] = [text for language, text, _ in blocks_of("text-and-chats") if language == "json"]
    Path("chats.jsonl").write_text(records, "utf-8")
    from_texts(["A plain text."], tokenizer(GPT2)).save("run.inif")
    follow("command-line")
    first, second = InifDocument.load("chats.inif.json").samples
    assert (first.id, first.metadata["topic"], second.target) == ("q1", "demo", "Hello")
    assert len(InifDocument.load("traces/run.inif.json").samples) == 2
    assert AnalysisStore("run.store").array("hidden_states", 0).shape == (4, 2, 768)
