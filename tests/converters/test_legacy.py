import gzip
import json
from contextlib import nullcontext

import pytest

import inif
from inif import InifDocument
from inif.converters.legacy import from_legacy_file
from tests.chat.chats import GPT2, assert_survives_saving, ids_of, said, tagged, tokenizer
from tests.converters.records import SHARED, legacy_document

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def write(tmp_path):
    def write(fields, name="old.inif.json"):
        encoded = json.dumps(fields).encode()
        (tmp_path / name).write_bytes(gzip.compress(encoded) if name.endswith(".inif") else encoded)
        return tmp_path / name

    return write


@pytest.mark.parametrize("name", ["old.inif.json", "old.inif"])
def test_every_difference_of_the_old_layout_is_converted(smol, write, tmp_path, name):
    path = write(legacy_document(smol), name)
    with pytest.raises(ValueError, match="inif convert legacy"):
        InifDocument.load(path)
    with pytest.warns(UserWarning, match="2 tags on a shared run.*approximate"):
        document = from_legacy_file(path, smol)
    sample = document.get_sample(7)
    assert (sample.tokens[0].token, sample.tokens[0].is_sequence_ref) == ("sequence_0", True)
    assert ids_of(sample) == smol.encode(SHARED + " today")
    assert sample.tokens[1].extras == {"logprob": -0.5}
    assert tagged(sample, "time") == tagged(sample, "user") == [" today"]
    assert sample.get_annotation("user").is_role
    assert [(span.name, span.positions, span.metadata) for span in sample.spans] == [
        ("when", [1], {}),
        ("place", [0], {"approximate": True}),
    ]
    assert [(text.name, text.value) for text in sample.texts] == [("text_0", SHARED + " today")]
    assert sample.scores[0].value == 1
    assert_survives_saving(document, tmp_path)


def test_an_expanded_file_gets_its_ids_back_and_its_spans_moved(smol, write):
    sample = from_legacy_file(write(legacy_document(smol, expanded=True)), deduplicate=False).samples[0]
    assert [token.id for token in sample.tokens] == smol.encode(SHARED + " today")
    assert [token.token for token in sample.select_by_span("when").tokens] == [" today"]


def test_what_cannot_be_recovered_is_named(smol, write):
    fields = legacy_document(smol, expanded=True)
    for old in fields["samples"]:
        old["texts"], old["spans"][0]["tags"] = [], []
    with pytest.warns(UserWarning, match="token ids could not be recovered.*2 spans may count"):
        document = from_legacy_file(write(fields), smol)
    lost = [token.token for token in document.samples[0].get_expanded_tokens() if token.id == -1]
    assert lost
    assert all("\ufffd" in string for string in lost)
    assert document.metadata.extra["unrecovered_ids"] == {"7": lost}


def test_a_file_without_shared_runs_needs_no_tokenizer_and_loads_afterwards(write, tmp_path):
    tokens = [{"id": 0, "token": "!", "tags": ["mark"]}]
    metadata = {"model": {"name": "private"}, "packages": {"inif": "0.0.1"}, "total_samples": 1}
    document = from_legacy_file(
        write({"metadata": metadata, "samples": [{"id": 1, "tokens": tokens, "texts": ["!"]}]})
    )
    assert (ids_of(document.samples[0]), document.samples[0].texts[0].end) == ([0], 1)
    document.samples[0].tokens[0].set_extra("role", "mine")
    assert_survives_saving(document, tmp_path)


def test_a_damaged_sample_does_not_stop_the_others(smol, write):
    fields = legacy_document(smol)
    fields["samples"][0]["tokens"][0]["sequence_id"] = "absent"
    with pytest.warns(UserWarning, match="1 sample could not be read.*absent"):
        assert [bool(sample.error) for sample in from_legacy_file(write(fields), smol).samples] == [
            True,
            False,
        ]


def test_the_wrong_file_or_tokenizer_is_one_clear_error(smol, write, tmp_path):
    with pytest.raises(ValueError, match="name the tokenizer that made it"):
        from_legacy_file(write(legacy_document(smol)), tokenizer(GPT2))
    with pytest.raises(ValueError, match=r"not a file of inif 0\.0\.1"):
        from_legacy_file(write([1]))
    for name in ("new.inif", "new.json"):
        inif.example().save(tmp_path / name)
        with pytest.raises(ValueError, match="current layout already"):
            from_legacy_file(tmp_path / name)
    path = write(legacy_document(smol), "cut.inif")
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(ValueError, match="gzip stream is damaged"):
        from_legacy_file(path)


@pytest.mark.parametrize("name", ["pypi-0.0.1.inif.json", "pypi-0.0.1.inif", "pypi-0.0.1.expanded.inif.json"])
def test_real_files_convert(shared_data, smol, tmp_path, name):
    with nullcontext() if "expanded" in name else pytest.warns(UserWarning, match="persona"):
        document = from_legacy_file(shared_data / "inif" / name, smol)
    assert [sample.id for sample in document.samples] == ["sample_0", "7"]
    sample = document.samples[0]
    chat = [
        said("system", "You are a careful tutor. Keep every reply short and plain."),
        said("user", sample.texts[0].value),
        said("assistant", "Adding gives 42, so the final answer is 42."),
    ]
    assert ids_of(sample) == smol.apply_chat_template(chat)["input_ids"]
    assert "".join(token.token for token in sample.select_by_span("digits").tokens) == "12304242"
    assert_survives_saving(document, tmp_path)
