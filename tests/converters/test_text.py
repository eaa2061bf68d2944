import json

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM, GPT2Config

from inif.converters.text import from_text_files, from_texts, from_token_ids
from tests.chat.chats import ADD, GPT2, SMOL, assert_survives_saving, ids_of, said, tagged, text_of, tokenizer
from tests.converters.records import write_lines

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

PREFIX = "Answer the question in one short word: "
CHAT = [said("user", "Hi"), said("assistant", "Hello")]
RECORDS = [
    {"text": "One\u2028line", "target": "1", "level": 3},
    {"id": 9.0, "messages": CHAT, "tools": [ADD], "text": None},
    "Bare",
    CHAT,
]


def test_texts_and_chats_mix_and_keep_their_order(smol, tmp_path):
    document = from_texts(iter(["One", CHAT, "", [], "Two"]), smol)
    assert [sample.id for sample in document.samples] == [f"sample_{number}" for number in range(5)]
    chat = smol.apply_chat_template(CHAT, tokenize=False)
    assert list(map(text_of, document.samples)) == ["One", chat, "", "", "Two"]
    assert [(text.name, text.start, text.end) for text in document.samples[0].texts] == [("text_0", 0, 1)]
    assert (document.metadata.model.name, document.metadata.model.huggingface_id) == (SMOL, SMOL)
    assert_survives_saving(document, tmp_path)


def test_many_batches_keep_their_order(smol):
    texts = [f"{number} " + "word " * 2000 for number in range(60)]
    assert list(map(text_of, from_texts(texts, smol, deduplicate=False).samples)) == texts


def test_deduplication_is_on_by_default_and_invisible(smol):
    texts = [PREFIX + "why?", PREFIX + "how!"]
    flat = from_texts(texts, smol, deduplicate=False)
    assert not flat.sequences
    assert not from_texts(texts, smol, min_sequence_length=50).sequences
    folded = from_texts(texts, smol)
    assert len(folded.sequences) == 1
    assert folded.expand_sequences().to_dict()["samples"] == flat.to_dict()["samples"]


def test_a_tokenizer_may_be_a_folder(smol, tmp_path):
    smol.save_pretrained(tmp_path)
    document = from_texts([CHAT], tmp_path, [5])
    assert ids_of(document.get_sample("5")) == smol.apply_chat_template(CHAT)["input_ids"]
    assert document.metadata.model.huggingface_id is None


@pytest.mark.parametrize(
    ("texts", "options", "cause"),
    [
        ("One", {}, r"pass \[text\]"),
        (CHAT, {}, r"pass \[messages\]"),
        ([[{"content": "Hi"}]], {}, "message 0: it must be a dict with a role"),
        ([{"prompt": "Hi"}], {}, r"its keys are \['prompt'\]"),
        (["a", "b"], {"sample_ids": ["x"]}, "1 sample ids for 2"),
        (["a", "b"], {"sample_ids": [1, "1"]}, "more than once"),
        (["a"], {"min_sequence_length": 0}, "at least 1"),
    ],
)
def test_bad_input_names_its_cause(smol, texts, options, cause):
    with pytest.raises(ValueError, match=cause):
        from_texts(texts, smol, **options)


def test_odd_samples_stay_and_share_one_warning(smol, tmp_path):
    with pytest.warns(UserWarning, match="2 samples could not be read.*1 sample had values") as caught:
        document = from_texts(["Fine", float("nan"), [{"content": "Who?"}], "Half \ud83d"], smol)
    assert len(caught) == 1
    assert caught[0].filename == __file__
    assert [bool(sample.error) for sample in document.samples] == [False, True, True, False]
    assert "Who?" in document.samples[2].texts[0].value
    assert text_of(document.samples[3]) == "Half \ufffd"
    assert_survives_saving(document, tmp_path)


def test_files_give_samples_named_for_them(smol, tmp_path):
    (tmp_path / "other").mkdir()
    paths = [tmp_path / "a.txt", tmp_path / "other" / "a.txt"]
    for path in paths:
        path.write_bytes(b"\xef\xbb\xbfOne\r\nTwo")
    document = from_text_files([*paths, write_lines(tmp_path / "b.jsonl", RECORDS)], smol)
    assert [sample.id for sample in document.samples] == ["a.txt", "a.txt_2", "b_0", "9", "b_2", "b_3"]
    text, _, record, chat, *_ = document.samples
    assert text_of(text) == "One\nTwo"
    assert (text_of(record), record.target, record.metadata) == ("One\u2028line", "1", {"level": 3})
    assert (tagged(chat, "generated"), chat.metadata["tools"]) == (["Hello"], [ADD])


def test_records_read_the_same_however_they_were_saved(smol, tmp_path):
    clean = write_lines(tmp_path / "b.jsonl", RECORDS)
    (tmp_path / "b.JSONL").write_bytes(b"\xef\xbb\xbf" + clean.read_bytes().replace(b"\n", b"\r\n \r\n"))
    (tmp_path / "b.json").write_text(json.dumps(RECORDS, indent=1))
    (tmp_path / "b.ndjson").write_text(json.dumps(RECORDS, indent=1))
    first, *others = (
        from_text_files(tmp_path / name, smol).to_dict()["samples"]
        for name in ("b.jsonl", "b.JSONL", "b.json", "b.ndjson")
    )
    assert others == [first, first, first]


def test_a_damaged_line_or_file_is_named(smol, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "Fine"}\n{"text": "Cut')
    with pytest.warns(UserWarning, match="line 2 of a.jsonl is not JSON"):
        assert from_text_files(tmp_path / "a.jsonl", smol).samples[1].texts[0].value == '{"text": "Cut'
    (tmp_path / "b.txt").write_bytes("café".encode("latin-1"))
    with pytest.raises(ValueError, match=r"b\.txt: byte 3 is not UTF-8"):
        from_text_files(tmp_path / "b.txt", smol)


def test_what_generate_returns_keeps_its_exact_ids():
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_config(GPT2Config(n_layer=1, n_head=1, n_embd=8))
    prompts = torch.tensor([[50256, 32, 33], [34, 35, 36]])
    output = model.generate(prompts, max_new_tokens=5, do_sample=True, return_dict_in_generate=True)
    for given in (output, output.sequences, output.sequences.numpy(), list(output.sequences)):
        samples = from_token_ids(given, tokenizer(GPT2), prompt_length=3).samples
        assert list(map(ids_of, samples)) == output.sequences.tolist()
        assert samples[0].annotation_ranges("generated") == [(3, 8)]
    assert text_of(samples[0]).startswith("<|endoftext|>AB")


def test_one_row_of_ids_is_one_sample_and_a_foreign_id_is_named(smol):
    assert list(map(ids_of, from_token_ids(np.array([5, 6]), smol).samples)) == [[5, 6]]
    with pytest.raises(ValueError, match="-100 is not a token id"):
        from_token_ids([[5, -100]], smol)


def test_an_id_that_the_tokenizer_lacks_is_kept(smol):
    with pytest.warns(UserWarning, match="1 id that the tokenizer lacks"):
        [sample] = from_token_ids([[*smol.encode("One"), len(smol) + 3, *smol.encode(" two")]], smol).samples
    assert (ids_of(sample)[1], text_of(sample), sample.error) == (len(smol) + 3, "One two", None)


def test_the_references_arguments_work(smol):
    texts = [PREFIX + "why?", PREFIX + "how!"]
    assert not from_texts(texts, smol, ["a", "b"], 50).sequences
    assert [tag.name for tag in from_texts([CHAT], smol, tag_chat_roles=False).samples[0].annotations] == [
        "generated"
    ]
