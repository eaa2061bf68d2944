import zipfile

import pytest

import inif
from inif import InifDocument
from inif.indexed import IndexedInifWriter, load_indexed, save_indexed
from inif.io import DocumentInfo, iter_samples, read_info, read_samples
from tests.builders import calls_made, document, shared_pair, spelled

each_format = pytest.mark.parametrize("name", ["a.inif", "a.json", "a.json.zst"])


@each_format
def test_a_loop_over_ids_is_linear(tmp_path, name):
    def work(count):
        path = tmp_path / f"{count}{name}"
        document(*["abc"] * count).save(path)
        return calls_made(lambda: [read_samples(path, number) for number in range(count)])

    assert work(200) < 11 * work(20)


@each_format
def test_each_read_gives_the_file_as_it_is_now(tmp_path, name):
    path = tmp_path / name
    shared_pair().save(path)
    for _ in range(3):
        [first] = read_samples(path, 0)
        assert spelled(first) == "abcdeXY"
        InifDocument(metadata=shared_pair().metadata, samples=[first]).sequences[0].tokens[0].token = "!"
    document("other").save(path)
    assert [spelled(made) for made in read_samples(path, 0)] == ["other"]


def test_summaries_are_the_same_from_every_format(tmp_path):
    for name in ("a.inif", "a.json"):
        inif.example().save(tmp_path / name)
    info = read_info(tmp_path / "a.inif")
    assert info == read_info(tmp_path / "a.json")
    assert not {"path", "index"} & info.samples[0].keys()


def test_loading_some_samples_leaves_out_the_sequences_of_others(tmp_path):
    path, doc = tmp_path / "a.inif", shared_pair()
    doc.samples.append(document("flat", "flat", "alone").samples[2])
    save_indexed(doc, path, compression=zipfile.ZIP_STORED)
    assert load_indexed(path) == doc
    assert load_indexed(path, ["2", "0"]).samples == [doc.samples[2], doc.samples[0]]
    assert load_indexed(path, ["0"]).sequences == doc.sequences
    assert load_indexed(path, sample_ids=["2"]).sequences == []


def test_the_references_paths_give_the_same_objects():
    assert (IndexedInifWriter, DocumentInfo) == (inif.IndexedInifWriter, inif.DocumentInfo)
    assert (iter_samples, read_info, read_samples) == (inif.iter_samples, inif.read_info, inif.read_samples)
