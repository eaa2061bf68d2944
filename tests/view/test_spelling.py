import pytest

from inif import Sample
from inif.view.spelling import Spelling
from tests.chat.chats import SMOL, tokenizer
from tests.widget.documents import sample_of

TEXT = "So I think\nthe Café is shut (1+1)"


@pytest.fixture(scope="module")
def raw():
    smol = tokenizer(SMOL)
    ids = smol.encode(TEXT)
    pieces = zip(smol.convert_ids_to_tokens(ids), ids, strict=True)
    return Sample(id="raw", tokens=[{"token": piece, "id": id} for piece, id in pieces])


@pytest.mark.parametrize("text", ["i THINK", "think\nthe", "CAFÉ is", "(1+1)"])
def test_a_search_finds_what_is_shown_whichever_way_it_is_stored(raw, text):
    spelling = Spelling(tokenizer(SMOL))
    for sample in (raw, sample_of("plain", TEXT)):
        [(_, start, end)] = sample.find(regex=spelling.pattern(text))
        parts = spelling.around(sample.expanded_columns().codes, start, end, 24)
        assert ("".join(parts), parts[1].strip().lower()) == (TEXT, text.lower())


def test_the_candidates_of_a_lens_are_spelled_too():
    smol = tokenizer(SMOL)
    keys = [f"#{smol.convert_tokens_to_ids('Ġthink')}", "=Ġthink"]
    spelled = Spelling(smol).in_lens({"candidates": [{"key": key, "token": "Ġthink"} for key in keys]})
    assert spelled["candidates"] == [{"key": key, "token": " think"} for key in keys]
