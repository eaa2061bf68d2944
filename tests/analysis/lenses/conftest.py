import pytest

import inif
from inif.converters.text import from_texts


@pytest.fixture(autouse=True)
def checkpoints(tmp_path, monkeypatch):
    """Lists the unfinished fits."""
    monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", str(tmp_path / "assets"))
    return lambda: list((tmp_path / "assets").rglob("*.pt"))


@pytest.fixture(scope="package")
def texts():
    """The example's questions and answers, without the template that all share."""
    samples = inif.example().samples
    return [" ".join(text.value for text in sample.texts[-2:]) for sample in samples]


@pytest.fixture
def doc(texts, tokenizer):
    return from_texts(texts, tokenizer)
