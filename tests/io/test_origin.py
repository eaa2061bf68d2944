import copy
import pickle

import pytest

import inif
from inif import InifDocument
from inif.io.origin import known_files, may_replace
from tests.builders import document


@pytest.fixture(params=["a.inif", "a.json", "a.json.zst"])
def path(request, tmp_path):
    return tmp_path / request.param


def test_a_document_may_replace_what_it_read_or_wrote_until_somebody_else_saves(path):
    mine = document("abc")
    assert may_replace(mine, path)
    mine.save(path)
    theirs = InifDocument.load(path)
    assert may_replace(mine, path)
    assert may_replace(theirs, path)
    theirs.save(path)
    assert not may_replace(mine, path)
    assert may_replace(theirs, path)


def test_a_copy_or_a_part_has_no_claim_on_the_file(path):
    document("abc", "def").save(path)
    doc = InifDocument.load(path)
    twins = [copy.copy(doc), copy.deepcopy(doc), pickle.loads(pickle.dumps(doc)), doc.subset(lambda _: True)]
    assert all(twin == doc and not may_replace(twin, path) for twin in twins)


def test_files_are_known_through_links_and_the_latest_comes_last(path):
    doc, link, other = document("abc"), path.with_name(f"link-{path.name}"), path.with_name("other.json")
    link.symlink_to(path)
    for target in (path, other, link):
        doc.save(target)
    assert list(known_files(doc)) == [other, path]


def test_the_example_belongs_to_no_file():
    assert known_files(inif.example()) == {}
