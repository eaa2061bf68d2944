import codecs
import gzip
import json
import math

import numpy as np
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

import inif
from inif import InifDocument, Sample, SampleScore, Text
from inif.base.values import same
from tests.builders import METADATA, document, json_values, sample, shared_pair

SUFFIXES = [".json", ".json.zst", ".inif"]


def reloaded(doc, path, **options):
    doc.save(path, **options)
    return InifDocument.load(path)


def file_of(path, data):
    path.write_text(json.dumps(data))
    return path


@pytest.mark.parametrize("name", ["a.json", "a.inif.json", "A.JSON", "a.Json.Zst", "a.INIF"])
def test_the_suffix_picks_the_format_in_any_case(tmp_path, name):
    assert reloaded(inif.example(), str(tmp_path / name)) == inif.example()
    magic = {"json": b"{", "zst": b"\x28", "inif": b"P"}[name.lower().rpartition(".")[2]]
    assert (tmp_path / name).read_bytes().startswith(magic)


@pytest.mark.parametrize(
    ("name", "compress", "advice"),
    [
        ("a.dat", None, r"\.json.*\.json\.zst or \.inif"),
        ("a.json", True, r"use \.inif"),
        ("a.json.zst", False, r"use \.json"),
    ],
)
def test_a_wrong_suffix_is_an_error_that_names_the_right_one(tmp_path, name, compress, advice):
    for action in (shared_pair().save, InifDocument.load):
        with pytest.raises(ValueError, match=advice):
            action(tmp_path / name, compress=compress)
    assert list(tmp_path.iterdir()) == []


def test_compact_leaves_out_only_nulls_and_defaults():
    made = Sample(
        id="s", choices=[], input_tokens=0, scores=[SampleScore(scorer="x", value=False)], unknown=None
    )
    made.tokens.append({"token": "", "id": 0, "p": None})
    assert document(made).to_dict() == {
        "metadata": METADATA,
        "samples": [
            {
                "id": "s",
                "tokens": [{"token": "", "id": 0, "p": None}],
                "scores": [{"scorer": "x", "value": False}],
                "choices": [],
                "input_tokens": 0,
                "unknown": None,
            }
        ],
    }
    assert shared_pair().to_dict()["samples"][0]["tokens"][0] == {"token": "seq_0"}
    assert shared_pair().to_dict(compact=False) == shared_pair().model_dump(mode="json")


def test_the_text_is_readable(tmp_path):
    doc = document("東%", "")
    doc.save(tmp_path / "a.json", compact=False, indent=2)
    text = (tmp_path / "a.json").read_text("utf-8")
    lines = ['"tokens": [', '  {"token": "東", "id": 26481},', '  {"token": "%", "id": 37}', "],"]
    assert "".join(f"      {line}\n" for line in lines) in text
    doc.samples[0].set_extras("p", [{"a": [1]}], [0])
    indented = file_of(tmp_path / "b.json", {})
    indented.write_text(json.dumps(doc.to_dict(), indent=4))
    InifDocument.load(indented).save(tmp_path / "a.json", indent=None)
    assert (tmp_path / "a.json").read_text("utf-8") == json.dumps(
        doc.to_dict(), ensure_ascii=False, separators=",:"
    )


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_nan_and_infinities_come_back_wherever_they_are(tmp_path, suffix):
    odd = [math.nan, math.inf, -math.inf]
    made = sample(
        "abc", total_time=math.inf, metadata={"m": odd}, scores=[SampleScore(scorer="s", value=math.nan)]
    )
    made.set_extras("logprob", odd)
    made.set_extras("mixed", [odd, math.nan, 1])
    back = reloaded(document(made), tmp_path / f"a{suffix}").samples[0]
    assert same([token.logprob for token in back.tokens], odd)
    assert same([token.mixed for token in back.tokens], [odd, math.nan, 1])
    assert same([back.total_time, back.metadata, back.scores[0].value], [math.inf, {"m": odd}, math.nan])


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_unknown_keys_survive_on_every_model(tmp_path, suffix):
    new = {"new": {"a": [None]}}
    data = {
        "metadata": {"model": {"name": "m"} | new, "source_eval": {"framework": "f"} | new} | new,
        "sequences": [{"id": "r", "n_tokens": 1, "tokens": [{"token": "a", "id": 1} | new]} | new],
        "samples": [
            {
                "id": "s",
                "tokens": [{"token": "r"} | new],
                "texts": [{"name": "t", "start": 0, "end": 1, "children": [{"name": "c"} | new]} | new],
                "annotations": [{"name": "a", "ranges": [[0, 1]]} | new],
                "spans": [{"name": "s"} | new],
                "scores": [{"scorer": "s", "value": 1} | new],
            }
            | new
        ],
    } | new
    doc = InifDocument.load(file_of(tmp_path / "in.json", data))
    assert reloaded(doc, tmp_path / f"a{suffix}").to_dict() == data
    assert json.dumps(doc.expand_sequences().to_dict()).count('"new"') == json.dumps(data).count('"new"') - 2


keys = st.text(max_size=3).filter(lambda key: key != "id") | st.sampled_from(
    ["logprob", "extra_0", "`", "%b,"]
)
token_entries = st.builds(
    lambda text, token_id, extras: {"token": text, "id": token_id, **extras},
    st.text(max_size=3),
    st.integers(-1, 2**62),
    st.dictionaries(keys, json_values, max_size=4),
)


@given(st.lists(st.lists(token_entries, max_size=5), max_size=3), st.sampled_from([None, 1]), st.booleans())
def test_pythons_json_and_ours_read_each_other(tmp_path_factory, samples, indent, escaped):
    path = tmp_path_factory.getbasetemp() / "exchange.json"
    data = {"metadata": METADATA, "samples": [{"id": "s", "tokens": tokens} for tokens in samples]}
    path.write_text(json.dumps(data, indent=indent, ensure_ascii=escaped), "utf-8")
    InifDocument.load(path).save(path, compact=False, indent=indent)
    assert same([made["tokens"] for made in json.loads(path.read_bytes())["samples"]], samples)


def test_a_file_as_an_editor_saves_it_reads_the_same(tmp_path):
    path = tmp_path / "a.json"
    inif.example().save(path)
    path.write_bytes(codecs.BOM_UTF8 + b"\r\n" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert InifDocument.load(path) == inif.example()


def test_a_zstd_file_may_have_several_frames(tmp_path):
    text = json.dumps(shared_pair().to_dict()).encode()
    (tmp_path / "a.json.zst").write_bytes(zstandard.compress(text[:50]) + zstandard.compress(text[50:]))
    assert InifDocument.load(tmp_path / "a.json.zst") == shared_pair()


OPENING = b'{"metadata": {"model": {"name": "m"}}, "samples": [{"id": "s", "tokens": ['


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", b" \n", "empty"),
        ("a.json", b'{"metadata":\n  {,}}', "line 2 column 4"),
        ("a.json", OPENING, "the file ends"),
        ("a.json", "{}".encode("utf-16"), "not UTF-8"),
        ("a.json", OPENING + b'{"token": "a", "id": 1, "p": ["\xff"]}]}]}', "not UTF-8"),
        ("a.json", OPENING + b'{"token": "a", "id": 1, "p": ["\\ud800"]}]}]}', "line 1"),
        ("a.json", b"PK\x03\x04", r"ends in \.inif"),
        ("a.json", gzip.compress(b"{}"), "gzip"),
        ("a.json", b"1", "dictionary"),
        (
            "a.json",
            OPENING + b'{"token": "a", "id": 1}, {"id": 2}]}]}',
            r"samples\.0\.tokens\.1\.token\s+Field required",
        ),
        ("a.json", OPENING + b'{"token": "gone"}]}]}', "sample 's'.*'gone'"),
        ("a.json.zst", b"{}   ", "not a zstd stream"),
        ("a.json.zst", zstandard.compress(OPENING)[:-5], "cut short"),
        ("a.inif", b"{}", r"should end in \.json"),
        ("a.inif", b"", "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_file_is_an_error_that_names_it_and_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=cause) as caught:
        InifDocument.load(tmp_path / name)
    assert str(tmp_path / name) in str(caught.value)


def test_an_invalid_model_in_a_file_is_a_short_validation_error(tmp_path):
    with pytest.raises(ValidationError) as caught:
        InifDocument.load(file_of(tmp_path / "a.json", {"metadata": METADATA, "samples": [{}] * 1000}))
    assert len(str(caught.value)) < 1000


@pytest.mark.parametrize(
    "fields",
    [
        {"sequences": [{"id": "r", "tokens": ["a"], "n_tokens": 1}]},
        {"samples": [{"id": "s", "texts": ["a"]}]},
        {"samples": [{"id": "s", "tokens": [{"id": -1, "sequence_id": "r"}]}]},
        {
            "metadata": METADATA | {"total_samples": 1},
            "samples": [{"id": "s", "tokens": [{"id": 1, "token": "a", "tags": ["t"]}]}],
        },
    ],
)
def test_the_old_layout_is_never_misread(tmp_path, fields):
    data = {"metadata": METADATA} | fields
    (tmp_path / "old.inif").write_bytes(gzip.compress(json.dumps(data).encode()))
    for path in (file_of(tmp_path / "old.json", data), tmp_path / "old.inif"):
        with pytest.raises(ValueError, match="inif convert legacy"):
            InifDocument.load(path)


def test_our_own_extras_may_have_the_old_names(tmp_path):
    doc = document("a")
    doc.samples[0].set_extras("role", ["user"])
    assert reloaded(doc, tmp_path / "a.json") == doc


def test_a_value_put_in_place_is_converted_on_saving(tmp_path):
    doc = document(sample("a", texts=[Text(name="t")]))
    doc.samples[0].metadata["m"] = np.float32(0.5)
    doc.samples[0].tokens[0].p = []
    doc.samples[0].tokens[0].p.append(np.int8(1))
    back = reloaded(doc, tmp_path / "a.json").samples[0]
    assert same([back.metadata, back.tokens[0].p], [{"m": 0.5}, [1]])


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_samples_can_be_read_by_id_from_any_format(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    doc = document(
        "abcdeXY", "abcdeZ", sample("abcde", "twice"), sample("abcde", "twice")
    ).deduplicate_sequences()
    doc.save(path)
    assert list(inif.iter_samples(path)) == doc.samples
    assert inif.read_samples(path, ["1", 0]) == [doc.samples[n] for n in (1, 0)]
    with pytest.raises(ValueError, match="'1' is asked for more than once"):
        inif.read_samples(path, ["1", 0, 1])
    [first] = inif.read_samples(path, "0")
    assert first.find("eX").texts == next(inif.iter_samples(path)).find("eX").texts == ["eX"]
    info = inif.read_info(path)
    assert (info.metadata, [summary["n_tokens"] for summary in info.samples]) == (doc.metadata, [3, 2, 1, 1])
    with pytest.raises(KeyError, match="'never'"):
        inif.read_samples(path, ["0", "never"])
    with pytest.raises(ValueError, match="2 samples"):
        inif.read_samples(path, "twice")


def test_ranges_and_positions_appended_in_place_are_saved(tmp_path):
    doc = document("abcde")
    doc.samples[0].annotate("a", [(0, 1)]).ranges.append([np.int64(4), 5])
    doc.samples[0].annotate("a", [(1, 4)])
    doc.samples[0].annotate("b", [(0, 1)]).ranges.append([2, 3])
    doc.samples[0].add_span("s", []).positions.append(np.int64(1))
    back = reloaded(doc, tmp_path / "a.json").samples[0]
    assert ([tag.ranges for tag in back.annotations], back.spans[0].positions) == (
        [[(0, 5)], [(0, 1), (2, 3)]],
        [1],
    )


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("nested_from", [0, 12_000, 30_000])
def test_a_long_sample_loads_whole_wherever_its_text_looks_like_the_gap_between_tokens(
    tmp_path, indent, nested_from
):
    tokens = [{"token": '},{"token"', "id": number % 7, "logprob": -number / 8} for number in range(20_000)]
    for token in tokens[nested_from:]:
        token["rivals"] = [{"token": "a"}, {"token": "b"}, {"token": "c"}]
    data = document(sample("a")).to_dict() | {"samples": [{"id": "long", "tokens": tokens}]}
    path = tmp_path / "long.json"
    path.write_text(json.dumps(data, indent=indent))
    assert InifDocument.load(path).to_dict()["samples"][0]["tokens"] == tokens
