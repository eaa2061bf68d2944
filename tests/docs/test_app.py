import json
from pathlib import Path

import pytest

import inif
from inif.app import local
from tests.docs.pages import blocks_of, follow


@pytest.mark.usefixtures("log")
def test_app(monkeypatch):
    [records] = [text for language, text, _ in blocks_of("text-and-chats") if language == "json"]
    Path("chats.jsonl").write_text(records, "utf-8")
    Path("codes.json").write_text(json.dumps({"claim": "States a fact"}))
    inif.example().save("run.inif")
    served = []
    monkeypatch.setattr(local, "serve", lambda file, *_, **__: served.append(file.path.name))
    follow("app")
    assert served == ["run.inif", "ana.inif", "run-2.inif", "chats.inif"]
    assert [inif.read_info(name).total_samples for name in ("run.inif", "run-2.inif")] == [12, 2]
