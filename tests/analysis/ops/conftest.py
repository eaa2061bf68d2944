import pytest

from inif.analysis import load_model
from inif.analysis.ops import registry
from inif.converters.text import from_texts

SHARED = "import pytest, torch and transformers, to make a random model of some architecture: "
TEXTS = [SHARED + "it has more logits", "tiny", SHARED + "fresh norms do nothing", "as real ones have"]


@pytest.fixture
def doc(tokenizer):
    """Two of its samples open alike, for long enough that this is computed once."""
    document = from_texts(TEXTS, tokenizer)
    document.tag_by_regex("r", "r")
    return document


@pytest.fixture(scope="package")
def model(tiny, tokenizer):
    return load_model(tiny(max_position_embeddings=2048), tokenizer)


@pytest.fixture(scope="package")
def model_folder(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    model.model.save_pretrained(folder)
    model.tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture
def no_added_ops(monkeypatch):
    monkeypatch.setattr(registry, "_added", {})
