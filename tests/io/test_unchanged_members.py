"""Saving an archive copies the members that have not changed, and no others."""

import os
import zipfile

import pytest

from inif import InifDocument
from inif.io.zips import ZipAppender
from tests.builders import document

SHARED = "".join(map(chr, range(200, 500)))


@pytest.fixture
def path(tmp_path):
    doc = document(*(SHARED + chr(97 + number) * 300 for number in range(3))).deduplicate_sequences()
    for sample in doc.samples:
        sample.metadata["notes"] = [1]
        sample.annotate("first", [(1, 2)])
        sample.set_extras("probe", [[0.5]], [-1])
    doc.save(tmp_path / "run.inif")
    return tmp_path / "run.inif"


@pytest.fixture
def copied(monkeypatch, path):
    names, add_copy = [], ZipAppender.add_copy

    def noting(self, file, name, *rest):
        names.append(name.removesuffix(".json").removeprefix("samples/0000000"))
        return add_copy(self, file, name, *rest)

    monkeypatch.setattr(ZipAppender, "add_copy", noting)
    return names


def assert_as_if_new(doc, path, **options):
    doc.model_copy(deep=True).save(anew := path.with_name("anew.inif"), **options)
    with zipfile.ZipFile(path) as ours, zipfile.ZipFile(anew) as theirs:
        members = [
            [(it.filename, it.compress_type, zip.read(it)) for it in zip.infolist()] for zip in (ours, theirs)
        ]
    assert members[0] == members[1]


@pytest.mark.parametrize(
    "change",
    [
        lambda sample: sample.annotate("new", [(2, 3)]),
        lambda sample: sample.annotations[0].ranges.append((7, 8)),
        lambda sample: sample.metadata["notes"].__setitem__(0, 1.0),
        lambda sample: sample.tokens[-1].probe.append(1),
        lambda sample: setattr(sample.tokens[5], "id", 7),
        lambda sample: sample.tokens.pop(),
        lambda sample: sample.add_span("step", [3, 4]),
        lambda sample: setattr(sample, "target", "x"),
        lambda sample: setattr(sample, "id", "other"),
    ],
)
def test_only_a_changed_sample_is_written_anew(path, copied, change):
    doc = InifDocument.load(path)
    change(doc.samples[1])
    doc.save(path)
    assert copied == ["sequences", "0", "2"]
    assert_as_if_new(doc, path)


def test_copies_follow_samples_to_other_places_and_files(path, copied):
    doc = InifDocument.load(path)
    doc.samples[0].annotate("new", [(2, 3)])
    doc.save(path)
    doc.samples = doc.samples[::-2]
    doc.sequences[0].text = "renamed"
    copied.clear()
    doc.save(other := path.with_name("other.inif"))
    assert copied == ["0", "1"]
    assert_as_if_new(doc, other)


def damage_unnoticeably(path):
    status, content = path.stat(), bytearray(path.read_bytes())
    with zipfile.ZipFile(path) as archive:
        content[archive.getinfo("samples/00000001.json").header_offset + 80] ^= 1
    path.write_bytes(content)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize("spoil", [damage_unnoticeably, os.remove, document(*["z" * 900] * 3).save])
def test_nothing_stale_is_copied_from_a_file_that_has_changed(path, copied, spoil):
    doc = InifDocument.load(path)
    spoil(path)
    doc.save(path)
    assert "1" not in copied
    assert_as_if_new(doc, path)


@pytest.mark.parametrize("options", [{"compact": False}, {"compress": False}])
def test_other_options_write_every_member_anew(path, options):
    for own in (options, {}):
        doc = InifDocument.load(path)
        doc.save(path, **own)
        assert_as_if_new(doc, path, **own)
