from pathlib import Path

import inspect_ai
import ipywidgets
import pytest
from inspect_ai.model import get_model
from inspect_ai.scorer import match

from tests.chat.chats import GPT2
from tests.converters import inspect_logs


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    ipywidgets.Widget.close_all()


@pytest.fixture
def log():
    """`logs/run.eval`, of a scripted model that answers 4 to everything."""
    sums = [inspect_ai.dataset.Sample(f"2 + {n}?", target=str(2 + n), id=f"plus {n}") for n in (2, 3)]
    model = get_model(f"mockllm/{GPT2}", custom_outputs=lambda *_: inspect_logs.reply("4"))
    log = inspect_logs.run(inspect_ai.Task(sums, scorer=match()), model, "logs")
    next(Path("logs").glob("*.eval")).rename("logs/run.eval")
    return log
