import io
import json
import zipfile

import pytest

import inif
from inif import IndexedInifWriter, InifDocument, Sample, SampleScore, Text
from inif.io.zips import ZipAppender
from tests.builders import METADATA, calls_made, document, sample, sequence, shared_pair, spelled, stored

HEADER = {
    "format": "inif-indexed",
    "version": 1,
    "metadata_path": "metadata.json",
    "sequences_path": "sequences.json",
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.inif"


def rewritten(path, changes, method=zipfile.ZIP_DEFLATED):
    """The archive as another zip tool would write it, with some members changed or, for None, left out."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()} | changes
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in sorted(members.items(), reverse=True):
            if content is not None:
                archive.writestr(name, json.dumps(content) if isinstance(content, dict) else content)
    return path


def test_any_zip_reader_finds_the_documented_members(path):
    texts = [Text(name="a", value="x" * 600), Text(name="b", value="y" * 600)]
    doc = shared_pair(
        texts=texts, target="t", output_tokens=0, scores=[SampleScore(scorer="s", value=1, answer="a")]
    )
    doc.save(path)
    with zipfile.ZipFile(path) as archive:
        assert archive.testzip() is None
        assert [(info.filename, info.compress_type) for info in archive.infolist()] == [
            ("_journal/start.json", 0),
            ("metadata.json", 0),
            ("sequences.json", 8),
            ("samples/00000000.json", 8),
            ("_journal/summaries/00000000.json", 0),
            ("samples/00000001.json", 8),
            ("_journal/summaries/00000001.json", 0),
            ("manifest.json", 0),
        ]
        start, metadata, sequences, first, summary, _, other, manifest = map(
            json.loads, map(archive.read, archive.namelist())
        )
    assert (start, manifest) == (HEADER, HEADER | {"total_samples": 2, "samples": [summary, other]})
    assert [metadata, sequences, first] == [METADATA, doc.to_dict()["sequences"], doc.to_dict()["samples"][0]]
    assert summary == {
        "id": "0",
        "n_tokens": 3,
        "n_texts": 2,
        "n_spans": 0,
        "scores": [{"scorer": "s", "value": 1, "answer": "a"}],
        "text_preview": "x" * 600 + "\n" + "y" * 399,
        "target": "t",
        "output_tokens": 0,
        "path": "samples/00000000.json",
        "index": 0,
    }


def test_members_can_be_left_uncompressed(path):
    shared_pair().save(path, compress=False)
    with zipfile.ZipFile(path) as archive:
        assert {info.compress_type for info in archive.infolist()} == {zipfile.ZIP_STORED}
    assert InifDocument.load(path) == shared_pair()


def test_many_members_and_far_offsets_use_zip64(tmp_path):
    appender = ZipAppender()
    with (tmp_path / "big.zip").open("w+b") as file:
        for number in range(70_000):
            appender.add(file, str(number), b"near")
        appender.end = file.seek(2**32, io.SEEK_CUR)
        appender.add(file, "last", b"far")
        appender.finish(file)
        with zipfile.ZipFile(file) as archive:
            assert (len(archive.namelist()), archive.read("69999"), archive.read("last")) == (
                70_001,
                b"near",
                b"far",
            )
    (tmp_path / "big.zip").unlink()


def test_an_archive_repacked_by_another_tool_opens(path):
    shared_pair().save(path)
    assert InifDocument.load(rewritten(path, {"__MACOSX/x": b"x"})) == shared_pair()


def test_reading_one_sample_parses_no_other(path):
    shared_pair().save(path)
    rewritten(path, {"samples/00000001.json": b"not JSON"})
    samples = inif.iter_samples(path)
    assert [next(samples)] == inif.read_samples(path, 0) == shared_pair().samples[:1]
    assert inif.read_info(path).total_samples == 2
    with pytest.raises(ValueError, match=r"a\.inif, member samples/00000001\.json: not valid JSON"):
        next(samples)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"_journal/start.json": HEADER | {"version": 2}}, "version 2.*upgrade"),
        ({"manifest.json": HEADER | {"version": 2}}, "version 2.*upgrade"),
        ({"_journal/start.json": HEADER | {"format": "other"}}, "its format is 'other'"),
        ({"_journal/start.json": None, "manifest.json": None}, "this zip has no"),
        ({"samples/00000001.json": None}, "00000001.json: it is missing"),
        ({"sequences.json": b"[]"}, "'seq_0'"),
        ({"sequences.json": b"{}"}, "sequences.json"),
        ({"manifest.json": HEADER | {"total_samples": 2, "samples": []}}, "counts 2 samples but lists 0"),
        ({"manifest.json": b"[]"}, "manifest.json"),
    ],
)
def test_a_faulty_archive_is_an_error_that_names_the_cause(path, changes, cause):
    shared_pair().save(path)
    rewritten(path, changes)
    for read in (InifDocument.load, lambda path: list(inif.iter_samples(path))):
        with pytest.raises(ValueError, match=cause):
            read(path)


def test_an_unknown_compression_method_is_named(path):
    shared_pair().save(path)
    with pytest.raises(ValueError, match="compression method 12"):
        InifDocument.load(rewritten(path, {}, zipfile.ZIP_BZIP2))


def test_the_writer_makes_what_save_makes(path):
    doc = shared_pair(texts=[Text(name="t", value="preview")])
    with IndexedInifWriter(path, doc.metadata, doc.sequences, max_preview_chars=3) as writer:
        for made in doc.samples:
            writer.write_sample(made)
    writer.close()
    assert InifDocument.load(path) == doc
    assert inif.read_info(path).samples[0]["text_preview"] == "pre"
    with pytest.raises(ValueError, match="closed"):
        writer.write_sample(doc.samples[0])


@pytest.mark.parametrize("sequences", [None, [sequence("seq_0", "other")]])
def test_the_writer_expands_a_ref_that_it_has_no_sequence_for(path, sequences):
    first = shared_pair().samples[0]
    with IndexedInifWriter(path, METADATA, sequences) as writer:
        writer.write_sample(first)
    assert stored(InifDocument.load(path).samples[0]) == list("abcdeXY")
    assert stored(first) == ["seq_0", "X", "Y"]


def test_a_refused_sample_does_not_harm_the_archive(path):
    unsavable, stale = sample("a"), sample("ab", spans=[{"name": "s", "positions": [1]}])
    unsavable.metadata["x"] = object()
    stale.spans[0].positions.append(2)
    with IndexedInifWriter(path, METADATA, [sequence("r", "xy")]) as writer:
        for bad, cause in [
            (unsavable, "saved"),
            (stale, "span"),
            (Sample(id="s", tokens=[{"token": "q"}]), "'q'"),
        ]:
            with pytest.raises(ValueError, match=cause):
                writer.write_sample(bad)
        writer.write_sample(Sample(id="s", tokens=[{"token": "r"}]))
    assert list(map(spelled, InifDocument.load(path).samples)) == ["xy"]


def test_a_writer_that_cannot_start_leaves_the_old_file(path):
    shared_pair().save(path)
    with pytest.raises(ValueError, match="two sequences"):
        IndexedInifWriter(path, METADATA, [sequence("r", "a")] * 2)
    with pytest.raises(ValueError, match="model"):
        IndexedInifWriter(path, {})
    assert InifDocument.load(path) == shared_pair()


def test_leaving_by_an_exception_keeps_the_samples_but_writes_no_manifest(path):
    with pytest.raises(KeyboardInterrupt), IndexedInifWriter(path, METADATA) as writer:  # noqa: PT012
        writer.write_sample(sample("abc", "0"))
        raise KeyboardInterrupt
    with zipfile.ZipFile(path) as archive:
        assert "manifest.json" not in archive.namelist()
    with pytest.warns(UserWarning, match="incomplete.*1 sample recovered"):
        assert InifDocument.load(path) == document("abc")


def test_flushing_after_every_sample_is_linear(path):
    def work(count):
        def write():
            for number in range(count):
                writer.write_sample(sample("abc", str(number)))
                writer.flush()

        with IndexedInifWriter(path, METADATA) as writer:
            return calls_made(write), path.stat().st_size

    (few_calls, few_bytes), (calls, size) = work(20), work(200)
    assert calls < 11 * few_calls
    assert size < 11 * few_bytes


def test_an_archive_can_be_rewritten_in_place(path):
    doc = shared_pair()
    doc.save(path)
    with IndexedInifWriter(path, doc.metadata, doc.sequences) as writer:
        for made in inif.iter_samples(path):
            writer.write_sample(made)
            writer.flush()
    assert InifDocument.load(path) == doc


def test_a_writer_that_fails_before_its_first_flush_leaves_the_old_file(path):
    shared_pair().save(path)
    with pytest.raises(KeyError), IndexedInifWriter(path, METADATA) as writer:  # noqa: PT012
        writer.write_sample(sample("abc"))
        raise KeyError
    assert InifDocument.load(path) == shared_pair()
    assert list(path.parent.iterdir()) == [path]
