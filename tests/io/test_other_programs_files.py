import json
import math
import zipfile

import pytest

import inif
from inif import InifDocument
from inif.base.values import same


@pytest.fixture
def folder(shared_data):
    return shared_data / "inif"


def members(path):
    with zipfile.ZipFile(path) as archive:
        return [
            [info.filename, info.compress_type, json.loads(archive.read(info))] for info in archive.infolist()
        ]


@pytest.mark.parametrize(("stem", "compact"), [("full", True), ("full.noncompact", False)])
def test_the_full_document_loads_alike_and_saves_to_the_same_values(folder, tmp_path, stem, compact):
    doc = InifDocument.load(folder / f"{stem}.inif")
    assert (
        doc == InifDocument.load(folder / f"{stem}.inif.json") == InifDocument.load(folder / "full.inif.json")
    )
    for suffix, read in [(".inif", members), (".inif.json", lambda path: json.loads(path.read_bytes()))]:
        doc.save(tmp_path / f"a{suffix}", compact=compact)
        assert same(read(tmp_path / f"a{suffix}"), read(folder / f"{stem}{suffix}"))


def test_deduplication_agrees_in_both_directions(folder):
    flat, shared = (InifDocument.load(folder / f"{name}.inif.json") for name in ("flat", "deduplicated"))
    assert [len(made.tokens) for made in (*flat.samples, *shared.samples)] == [63, 60, 104, 25, 22, 44]
    assert shared.expand_sequences() == flat
    assert flat.deduplicate_sequences() == shared


@pytest.mark.parametrize(("name", "count"), [("unclosed.inif", 2), ("crashed-after-flush.inif", 3)])
def test_incomplete_archives_give_their_samples_with_a_warning(folder, name, count):
    expected = InifDocument.load(folder / "full.inif").samples[:count]
    for read in (lambda path: InifDocument.load(path).samples, lambda path: list(inif.iter_samples(path))):
        with pytest.warns(UserWarning, match="incomplete"):
            assert read(folder / name) == expected


def test_bare_nan_and_infinity_load(folder):
    [made] = InifDocument.load(folder / "nonfinite.inif.json").samples
    assert same([made.scores[0].value, made.total_time], [math.nan, math.inf])


@pytest.mark.parametrize("name", ["pypi-0.0.1.inif", "pypi-0.0.1.inif.json", "pypi-0.0.1.expanded.inif.json"])
def test_the_old_layout_points_to_its_converter(folder, name):
    with pytest.raises(ValueError, match="inif convert legacy"):
        InifDocument.load(folder / name)
