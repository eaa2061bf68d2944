"""A writer never costs anybody samples: not the old file's, another writer's, or its own flushed ones."""

import signal
import subprocess
import sys

import pytest

import inif
from inif import IndexedInifWriter, InifDocument
from tests.builders import METADATA, document, sample


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.inif"


def ids_in(path):
    return [made.id for made in InifDocument.load(path).samples]


def names_beside(path):
    return sorted(file.name for file in path.parent.iterdir())


@pytest.mark.parametrize("exists", [False, True])
def test_an_open_writer_keeps_out_other_writers_and_saves(path, exists):
    if exists:
        document("old").save(path)
    with IndexedInifWriter(path, METADATA) as writer:
        writer.write_sample(sample("abc", "first"))
        writer.flush()
        for intrude in (lambda: IndexedInifWriter(path, METADATA), lambda: document("x").save(path)):
            with pytest.raises(FileExistsError, match="is being written"):
                intrude()
        writer.write_sample(sample("abc", "second"))
    assert ids_in(path) == ["first", "second"]
    assert names_beside(path) == ["run.inif"]


def test_interrupting_a_writer_over_its_own_source_keeps_both(path):
    doc = document(*["abc"] * 100)
    doc.save(path)

    def rewrite():
        with IndexedInifWriter(path, METADATA) as writer:
            for made in inif.iter_samples(path):
                if made.id == "3":
                    raise KeyboardInterrupt
                writer.write_sample(made)
                writer.flush()

    for partial in ("run.partial.inif", "run.partial-2.inif"):
        with pytest.warns(UserWarning, match=f"flushed are in .*{partial}"), pytest.raises(KeyboardInterrupt):
            rewrite()
        assert InifDocument.load(path) == doc
        with pytest.warns(UserWarning, match="3 samples recovered"):
            assert ids_in(path.with_name(partial)) == ["0", "1", "2"]


def test_a_writer_in_another_process_holds_the_path_until_it_dies(path):
    document("old").save(path)
    code = f"""
from inif import IndexedInifWriter
from tests.builders import METADATA, sample
writer = IndexedInifWriter({str(path)!r}, METADATA)
writer.write_sample(sample("abc", "flushed"))
writer.flush()
print(flush=True)
input()
"""
    with subprocess.Popen(
        [sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        with pytest.raises(FileExistsError):
            IndexedInifWriter(path, METADATA)
        other.send_signal(signal.SIGKILL)
    assert InifDocument.load(path) == document("old")
    IndexedInifWriter(path, METADATA).close()
    with pytest.warns(UserWarning, match="incomplete"):
        assert ids_in(path.with_name("run.partial.inif")) == ["flushed"]


def test_a_flush_does_not_claim_success_once_the_file_has_been_replaced(path):
    writer = IndexedInifWriter(path, METADATA)
    path.unlink()
    path.write_text("another program's")
    with pytest.raises(FileExistsError, match="replaced by another program"):
        writer.flush()
    assert path.read_text() == "another program's"


def test_a_mistyped_folder_is_not_made(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"typo/run\.inif"):
        IndexedInifWriter(tmp_path / "typo" / "run.inif", METADATA)
    assert not list(tmp_path.iterdir())
