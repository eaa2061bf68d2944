import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import ByT5Tokenizer, LlamaTokenizer

from inif.converters.text import from_texts, from_token_ids
from inif.tokens.tokenizing import encode, load_tokenizer
from tests.chat.chats import GPT2, SMOL, awkward_text, ids_of, strings_of, tokenizer

BYTE_LEVEL = [GPT2, SMOL, "EleutherAI/pythia-70m", "FacebookAI/roberta-base"]
LOSSY = ["google-t5/t5-small", "google-bert/bert-base-uncased"]
any_text = awkward_text | st.text(max_size=20)


@pytest.mark.parametrize("name", BYTE_LEVEL + LOSSY)
@settings(max_examples=60)
@given(text=any_text)
def test_strings_join_to_the_source_and_ids_are_the_tokenizers(name, text):
    own = tokenizer(name)(text, return_special_tokens_mask=True)
    sample = from_texts([text], tokenizer(name)).samples[0]
    assert ids_of(sample) == own["input_ids"]
    tokens = list(zip(strings_of(sample), own.tokens(), own["special_tokens_mask"], strict=True))
    assert all(string == piece for string, piece, added in tokens if added)
    source = [string for string, _, added in tokens if not added]
    # BERT and T5 make no token at all of a text that is only whitespace.
    assert "".join(source) == text or (name in LOSSY and not source)
    assert sample.texts[0].value == text


@pytest.mark.parametrize("name", [GPT2, SMOL])
@settings(max_examples=100)
@given(text=awkward_text)
def test_bare_ids_get_the_strings_that_their_text_would(name, text):
    [tokens] = encode([text], tokenizer(name))
    sample = from_token_ids([tokens.ids], tokenizer(name)).samples[0]
    assert (ids_of(sample), strings_of(sample)) == (tokens.ids, tokens.strings)


@pytest.mark.parametrize("name", BYTE_LEVEL + LOSSY)
@settings(max_examples=30)
@given(ids=st.lists(st.integers(0, 300) | st.integers(0, 30_000), max_size=12))
def test_any_ids_join_to_what_the_tokenizer_decodes(name, ids):
    sample = from_token_ids([ids], tokenizer(name), attention_mask=[[1] * len(ids)]).samples[0]
    assert ids_of(sample) == ids
    assert "".join(strings_of(sample)) == tokenizer(name).backend_tokenizer.decode(ids, False)


def test_a_split_character_goes_to_its_first_token():
    sample = from_texts(["東京"], tokenizer(GPT2)).samples[0]
    assert [string for string in strings_of(sample) if string] == ["東", "京"]
    assert strings_of(sample)[:2] == ["東", ""]


def test_added_specials_show_their_names():
    sample = from_texts(["Hello  World"], tokenizer(LOSSY[1])).samples[0]
    assert strings_of(sample) == ["[CLS]", "Hello", "  World", "[SEP]"]


def test_a_folder_without_a_tokenizer_is_one_clear_error(tmp_path):
    with pytest.raises(ValueError, match=r"cannot be loaded.*a folder with a tokenizer") as raised:
        load_tokenizer(tmp_path)
    assert "\n" not in str(raised.value)
    (tmp_path / "config.json").write_text('{"model_type": "gpt2"}')
    with pytest.raises(ValueError, match=r"no vocabulary|cannot be loaded"):
        load_tokenizer(tmp_path)


def test_a_tokenizers_own_code_is_never_run(tmp_path):
    (tmp_path / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\nclass Custom: pass\n")
    config = '{"tokenizer_class": "Custom", "auto_map": {"AutoTokenizer": ["custom.Custom", null]}}'
    (tmp_path / "tokenizer_config.json").write_text(config)
    with pytest.raises(ValueError, match="cannot be loaded"):
        load_tokenizer(tmp_path)
    assert not (tmp_path / "ran").exists()


@settings(max_examples=40)
@given(text=awkward_text.filter(lambda text: "</s>" not in text))
def test_a_tokenizer_with_no_fast_form_follows_the_same_rules(text):
    byt5 = ByT5Tokenizer()
    sample = from_texts([text], byt5).samples[0]
    expected = [piece for char in text for piece in (char, *[""] * (len(char.encode()) - 1))]
    assert (ids_of(sample), strings_of(sample)) == (byt5(text)["input_ids"], [*expected, "</s>"])
    assert strings_of(from_token_ids([ids_of(sample)], byt5).samples[0]) == strings_of(sample)


def test_a_slow_tokenizer_that_drops_whitespace_still_joins_to_the_source():
    assert "".join(strings_of(from_texts(["a </s> b"], ByT5Tokenizer()).samples[0])) == "a </s> b</s>"


def test_a_lone_word_mark_takes_no_character_of_the_next_token():
    assert strings_of(from_texts(["one zebra"], tokenizer(LOSSY[0])).samples[0]) == [
        "one",
        " ",
        "ze",
        "bra",
        "</s>",
    ]
    pieces = ["<unk>", "<s>", "</s>", "▁", "7", "a", "▁a"]
    llama = LlamaTokenizer(vocab={piece: at for at, piece in enumerate(pieces)}, merges=[("▁", "a")])
    assert strings_of(from_texts(["7 a 7"], llama).samples[0]) == ["", "7", " a", " ", "7"]


def test_a_string_that_is_templated_already_has_one_bos():
    assert strings_of(from_texts(["<s>Hi"], tokenizer(BYTE_LEVEL[3])).samples[0]) == ["<s>", "Hi"]
