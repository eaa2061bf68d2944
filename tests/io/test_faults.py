"""Crashes, full disks and damage: the old file stays whole, and what was flushed stays readable."""

import os
import random
import signal
import stat
import subprocess
import sys
import textwrap
import warnings

import pytest

import inif
from inif import IndexedInifWriter, InifDocument, Span
from inif.io import encoding
from tests.builders import METADATA, document, sample, shared_pair

NAMES = ["a.json", "a.json.zst", "a.inif"]
PRELUDE = """
import os, random, resource, signal, sys
from inif import *
from inif.io import encoding
from tests.builders import *
path = sys.argv[1]
def noise(name): return sample(random.choices("abcdefgh", k=2000), str(name))
def die(): os.kill(os.getpid(), signal.SIGKILL)
def fill_disk_at(size):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
"""


def run(program, path):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(program), str(path)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture(params=NAMES)
def old_file(request, tmp_path):
    path = tmp_path / request.param
    shared_pair().save(path)
    return path


def is_whole_and_alone(path):
    return InifDocument.load(path) == shared_pair() and list(path.parent.iterdir()) == [path]


def recovered(path):
    with pytest.warns(UserWarning, match="incomplete"):
        return InifDocument.load(path)


def test_killing_the_process_during_save(old_file):
    program = """
        arrays = encoding.Encoder._arrays
        def dying(self, runs):
            for number, array in enumerate(arrays(self, runs)):
                yield array if number < 150 else die()
        encoding.Encoder._arrays = dying
        document(*map(noise, range(200))).save(path)
    """
    assert run(program, old_file).returncode == -signal.SIGKILL
    assert InifDocument.load(old_file) == shared_pair()


def test_a_full_disk_during_save(old_file):
    done = run("fill_disk_at(20_000); document(*map(noise, range(200))).save(path)", old_file)
    assert done.stderr.splitlines()[-1] == f"OSError: [Errno 27] File too large: '{old_file}'"
    assert is_whole_and_alone(old_file)


def test_ctrl_c_during_save(old_file, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(encoding.Encoder, "_batch_arrays", interrupt)
        with pytest.raises(KeyboardInterrupt):
            document("xyz").save(old_file)
    assert is_whole_and_alone(old_file)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda doc: doc.samples[1].metadata.update(x=object()), "cannot be saved"),
        (lambda doc: doc.samples[1].tokens[1].model_extra.update(x={1}), "cannot be saved"),
        (lambda doc: doc.samples[1].tokens.append({"token": "gone"}), "'gone'"),
        (lambda doc: doc.samples[1].spans.append(Span(name="s", positions=[9])), "position 9"),
        (lambda doc: doc.samples[1].spans.append("a span"), "Span"),
        (lambda doc: doc.samples[1].references.append(5), "str"),
        (lambda doc: setattr(doc.samples[1], "target", "\ud800"), "surrogate|unicode"),
        (lambda doc: setattr(doc.sequences[0], "n_tokens", 1), "n_tokens"),
    ],
)
def test_a_document_that_could_not_be_loaded_is_not_saved(old_file, spoil, cause):
    doc = shared_pair()
    with pytest.raises(ValueError, match=cause):  # noqa: PT012
        spoil(doc)
        doc.save(old_file)
    assert is_whole_and_alone(old_file)


def test_saving_keeps_permissions_and_links(old_file):
    old_file.chmod(0o640)
    link = old_file.with_name(f"link-{old_file.name}")
    link.symlink_to(old_file)
    document("xyz").save(link)
    assert (link.is_symlink(), stat.S_IMODE(old_file.stat().st_mode)) == (True, 0o640)
    assert InifDocument.load(old_file) == document("xyz")


def test_a_new_file_follows_the_umask(tmp_path):
    before = os.umask(0o027)
    try:
        document().save(tmp_path / "a.json")
    finally:
        os.umask(before)
    assert stat.S_IMODE((tmp_path / "a.json").stat().st_mode) == 0o640


def test_a_missing_folder_is_named_by_the_path_that_was_given(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"nowhere/a\.json"):
        document().save(tmp_path / "nowhere" / "a.json")


def test_flushed_samples_survive_a_kill(tmp_path):
    program = """
        writer = IndexedInifWriter(path, METADATA)
        for number in range(30): writer.write_sample(noise(number))
        writer.flush()
        writer.write_sample(noise(30))
        die()
    """
    assert run(program, tmp_path / "a.inif").returncode == -signal.SIGKILL
    assert [made.id for made in recovered(tmp_path / "a.inif").samples][:30] == list(map(str, range(30)))


def test_flushed_samples_survive_a_full_disk(tmp_path):
    program = """
        fill_disk_at(30_000)
        with IndexedInifWriter(path, METADATA) as writer:
            for number in range(100):
                writer.write_sample(noise(number))
                writer.flush()
                print(number)
    """
    done = run(program, tmp_path / "a.inif")
    assert "File too large" in done.stderr.splitlines()[-1]
    flushed = done.stdout.split()
    assert len(flushed) > 3
    assert [made.id for made in recovered(tmp_path / "a.inif").samples][: len(flushed)] == flushed


@pytest.mark.parametrize("filler", [b"", b"\0"])
def test_an_archive_cut_at_any_byte_gives_every_sample_before_the_cut(tmp_path, filler):
    path, samples, sizes = tmp_path / "a.inif", [sample("abc" * n, str(n)) for n in range(3)], []
    with IndexedInifWriter(path, METADATA) as writer:
        first = path.stat().st_size
        for made in samples:
            writer.write_sample(made)
            writer.flush()
            sizes.append(path.stat().st_size)
    whole = path.read_bytes()
    for cut in range(first, sizes[-1] + 1):
        path.write_bytes(whole[:cut] + filler * 500)
        found = recovered(path).samples
        assert found == samples[: len(found)]
        assert len(found) >= sum(size <= cut for size in sizes)
        with warnings.catch_warnings(action="ignore"):
            assert [summary["id"] for summary in inif.read_info(path).samples] == [made.id for made in found]


@pytest.mark.parametrize("name", NAMES[1:])
def test_damage_to_a_checksummed_file_is_never_misread(tmp_path, name):
    path, rng, refused = tmp_path / name, random.Random(0), 0
    shared_pair().save(path)
    whole = path.read_bytes()
    for _ in range(600):
        damaged = bytearray(whole[: rng.choice([len(whole), rng.randrange(1, len(whole))])])
        for _ in range(rng.randint(1, 3)):
            damaged[rng.randrange(len(damaged))] = rng.choice([0, 255, rng.randrange(256)])
        path.write_bytes(damaged)
        refused += not opens_truthfully(path, shared_pair())
    assert refused > 100


def opens_truthfully(path, original):
    with warnings.catch_warnings(record=True, action="always") as warned:
        try:
            doc = InifDocument.load(path)
        except ValueError as error:
            assert path.name in str(error)  # noqa: PT017
            return False
    assert doc == original or (warned and all(made in original.samples for made in doc.samples))
    return True
