"""Tables and BIO tags, read by pandas and `datasets`."""

import csv

import datasets
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from inif import Span
from inif.converters.text import from_texts
from tests.builders import document, json_values, sample
from tests.chat.chats import GPT2, tokenizer

CELLS = [
    "=1+1",
    "'=x",
    "'",
    " -a",
    "@b",
    "+",
    "\tc",
    "007",
    "1.0",
    "True",
    'a,"b"\nc',
    "d\r\n",
    "[1]",
    "東京",
]
cells = st.sampled_from(CELLS)


def blank():
    texts = [f'=SUM(A1) 🙂 "東京",\r\n-1{end}' for end in (" @", "")]
    return from_texts(texts, tokenizer(GPT2), ["007", "=7"])


spans = st.builds(
    Span,
    name=cells.filter(lambda name: "\r" not in name),
    positions=st.sets(st.integers(0, 17), max_size=4).map(sorted),
    tags=st.lists(cells, max_size=1).flatmap(lambda own: st.sampled_from([own, [*own, "rejected"]])),
    metadata=st.dictionaries(
        st.sampled_from(["by", "at", "note", "confidence", "name", "start", "metadata", "other"]),
        cells | json_values,
        max_size=3,
    ),
)


def records(doc):
    return [
        sorted((repr([it.name, it.positions, it.tags, sorted(it.metadata.items())])) for it in own.spans)
        for own in doc.expand_sequences().samples
    ]


@settings(max_examples=60, phases=[Phase.generate])
@given(st.lists(spans, min_size=1, max_size=3, unique_by=lambda span: span.name), st.integers(0, 1))
def test_a_table_comes_back_exactly(tmp_path_factory, spans, number):
    doc, folder = blank(), tmp_path_factory.mktemp("table")
    for span in spans:
        doc.samples[number].add_span(span.name, span.positions, span.tags, span.metadata, expanded=True)
    for name in ("spans.csv", "spans.jsonl"):
        doc.export_spans(folder / name, status="any")
    for rows in (doc.span_table(status="any"), folder / "spans.csv", folder / "spans.jsonl"):
        other = blank()
        assert other.import_spans(rows).added == len(spans)
        assert records(other) == records(doc)
        assert doc.import_spans(rows).present == len(spans)
    with (folder / "spans.csv").open(encoding="utf-8-sig", newline="") as file:
        for cell in (cell for row in csv.reader(file, quoting=csv.QUOTE_NONNUMERIC) for cell in row):
            assert not (
                isinstance(cell, str) and cell.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r"))
            )


def test_a_table_has_both_kinds_of_offset_and_survives_pandas(tmp_path):
    doc = from_texts(["I 🙂 Paris, really."], tokenizer(GPT2), ["007"])
    doc.find("Paris").add_spans("city", by="reviewer", confidence=0.5, metadata={"why": "a name"})
    doc.find("really").add_spans("city", by="judge", status="suggested")
    [row] = doc.span_table()
    assert doc.samples[0].text[row["start"] : row["end"]] == row["text"] == " Paris"
    assert doc.find("Paris")[0][1:] == (row["token_start"], row["token_end"])
    doc.export_spans(tmp_path / "spans.csv")
    for frame in (pd.DataFrame([row]), pd.read_csv(tmp_path / "spans.csv")):
        other = from_texts(["I 🙂 Paris, really."], tokenizer(GPT2), ["007"])
        other.import_spans(frame)
        assert other.span_table() == [row]
    other = document(sample("I 🙂 Paris, really.", "007"))
    other.import_spans([row])
    assert other.find_spans().texts == [" Paris"]


def test_an_export_replaces_only_an_export(tmp_path):
    doc = document("ab")
    (rows := tmp_path / "judge.csv").write_text("sample_id,name,quote\n0,x,ab\n")
    doc.import_spans(rows)
    with pytest.raises(ValueError, match="holds other data"):
        doc.export_spans(rows)
    with pytest.raises(ValueError, match="use a name such as"):
        doc.export_spans(tmp_path / "run.inif.json")
    for name, form in 2 * [("a.csv", None), ("a.jsonl", None), ("b.jsonl", "bio"), ("a.json", None)]:
        doc.export_spans(tmp_path / name, form)
    assert rows.read_text() == "sample_id,name,quote\n0,x,ab\n"


def labelled():
    doc = from_texts(["Go to New York Boston now", "Nothing here", "Not read"], tokenizer(GPT2))
    doc.import_spans(
        [{"sample_id": "sample_0", "name": "city", "quote": it} for it in ("New York", "Boston")], "a"
    )
    doc.samples[1].finish("a")
    return doc


def test_bio_columns_make_a_dataset(tmp_path):
    doc, names = labelled(), ["O", "B-city", "I-city"]
    doc.export_spans(tmp_path / "bio.jsonl", "bio")
    loaded = datasets.Dataset.from_json(str(tmp_path / "bio.jsonl"), cache_dir=str(tmp_path))
    assert loaded.to_dict() == doc.to_bio()
    data = datasets.Dataset.from_dict(doc.to_bio()).cast_column(
        "ner_tags", datasets.List(datasets.ClassLabel(names=names))
    )
    assert data[0]["ner_tags"] == [0, 0, 1, 2, 1, 0]
    assert data[0]["input_ids"] == tokenizer(GPT2).encode("Go to New York Boston now")
    assert list(data["labelled"]) == [True, True, False]
    assert doc.to_bio(unit="word")["tokens"][1] == ["Nothing", "here"]


def test_bio_refuses_what_it_cannot_say():
    doc = labelled()
    doc.find("Boston").add_spans("city", by="b")
    with pytest.raises(ValueError, match=r"several authors; choose among \['a', 'b'\]"):
        doc.to_bio()
    assert doc.to_bio(by=["a", "b"])["ner_tags"] == doc.to_bio(by="a")["ner_tags"]
    doc.find("York").add_spans("old", by="a")
    with pytest.raises(ValueError, match="'city' and 'old' share ' York'"):
        doc.to_bio(by="a")
    assert doc.to_bio("old")["ner_tags"][0] == ["O", "O", "O", "B-old", "O", "O"]
    with pytest.warns(UserWarning, match="leave out 1 span with no word within 'old'"):
        doc.to_bio("city", by="a", unit="word", within="old")


def test_a_public_corpus_gets_its_own_tags_back(shared_data):
    """WNUT 2017, as its authors labelled it. Its words are imported by offset and come back by token."""
    blocks = (shared_data / "labels" / "wnut17-dev.conll").read_text("utf-8").strip().split("\n\n")[:300]
    posts = [[line.split("\t") for line in block.strip().split("\n")] for block in blocks]
    doc = from_texts([" ".join(word for word, _ in post) for post in posts], tokenizer(GPT2))
    rows = []
    for own, post in zip(doc.samples, posts, strict=True):
        offset = 0
        for word, tag in post:
            if tag.startswith("B-"):
                rows.append({"sample_id": own.id, "name": tag[2:], "start": offset})
            if tag != "O":
                rows[-1]["end"] = offset + len(word)
            offset += len(word) + 1
    assert doc.import_spans(rows).added == len(rows) > 100
    columns = doc.to_bio()
    for post, pieces, tags in zip(posts, columns["tokens"], columns["ner_tags"], strict=True):
        firsts = [
            tag
            for at, (piece, tag) in enumerate(zip(pieces, tags, strict=True))
            if not at or piece[:1] == " "
        ]
        if " " not in pieces:
            assert firsts == [tag for _, tag in post]
