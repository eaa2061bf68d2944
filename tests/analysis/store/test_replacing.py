"""A folder holds the old store or the new one, whatever happens while it is written."""

import itertools
import os
import pickle
import shutil

import datasets
import pytest

from inif.analysis import AnalysisOp, AnalysisStore, ColCfg, run, write_store
from inif.analysis.store import opening
from tests.analysis.store.samples import sample_of

SAMPLES = [sample_of(2, name) for name in "ab"]
OLD, NEW = [{"x": 1}] * 2, [{"y": 0.5}] * 2


def by_run(path, values, dtype, **options):
    op = AnalysisOp(
        "own", lambda given: values(given.sample), {"x" if dtype == "int8" else "y": ColCfg(dtype)}
    )
    return run(SAMPLES, op, None, path, shard_size=1, **options)


def by_writing(path, values, dtype, **options):
    rows = ((sample, values(sample)) for sample in SAMPLES)
    return write_store(path, {"x" if dtype == "int8" else "y": ColCfg(dtype)}, rows, **options)


def old_store(path):
    return by_run(path, lambda _: OLD[0], "int8")


def replace(write, path):
    return write(path, lambda _: NEW[0], "float32", overwrite=True)


def values_in(rows):
    return [{name: float(row[name]) for name in "xy" if name in row} for row in rows]


def contents(path):
    return {file.name: file.read_bytes() for file in path.iterdir()}


@pytest.fixture(params=[by_run, by_writing])
def write(request):
    return request.param


def test_a_failure_leaves_the_folder_as_it_was(write, tmp_path):
    before = contents(old_store(tmp_path).path)
    with pytest.raises(ZeroDivisionError):
        write(tmp_path, lambda sample: {"y": 1 / (sample.id == "a")}, "float32", overwrite=True)
    assert contents(tmp_path) == before


def test_a_kill_at_any_moment_leaves_one_store_whole(write, tmp_path, monkeypatch):
    """A copy of the folder, taken before each rename and removal, is what a kill there would leave."""
    path, numbers = old_store(tmp_path / "store").path, itertools.count()

    def after_a_copy(step):
        return lambda *names, **options: (
            shutil.copytree(path, tmp_path / f"killed-{next(numbers):02}"),
            step(*names, **options),
        )

    with monkeypatch.context() as patch:
        for name in ("replace", "unlink"):
            patch.setattr(os, name, after_a_copy(getattr(os, name)))
        replace(write, path)
    found = []
    for killed in sorted(tmp_path.glob("killed-*")):
        found.append(values_in(AnalysisStore(killed)))
        assert values_in(datasets.load_from_disk(killed)) in (OLD, NEW)
        assert values_in(replace(write, killed)) == values_in(datasets.load_from_disk(killed)) == NEW
        assert len(contents(killed)) == len(contents(path))
    assert [values for values, _ in itertools.groupby(found)] == [OLD, NEW]


def test_an_open_store_keeps_its_own_rows(write, tmp_path):
    old = old_store(tmp_path)
    sent = pickle.dumps(old)
    replace(write, tmp_path)
    assert values_in(old) == values_in(old.dataset) == OLD
    with pytest.raises(ValueError, match="was replaced after this store was opened"):
        pickle.loads(sent)


def test_a_store_that_is_replaced_while_it_opens_is_the_new_one(tmp_path, monkeypatch):
    old_store(tmp_path)
    read_shard = opening.read_shard

    def replacing_meanwhile(*arguments):
        monkeypatch.undo()
        shard = read_shard(*arguments)
        replace(by_run, tmp_path)
        return shard

    monkeypatch.setattr(opening, "read_shard", replacing_meanwhile)
    assert values_in(AnalysisStore(tmp_path)) == NEW


def test_of_two_writers_the_later_takes_over(write, tmp_path):
    def overtaken(sample):
        if sample.id == "b":
            replace(write, tmp_path)
        return OLD[0]

    with pytest.raises(ValueError, match="another run has taken over"):
        write(tmp_path, overtaken, "int8")
    assert values_in(AnalysisStore(tmp_path)) == NEW


def test_mapped_files_may_stay_as_on_windows(write, tmp_path, monkeypatch):
    old, mapped = old_store(tmp_path), set(map(str, tmp_path.glob("*.arrow")))

    def refusing(step):
        def guarded(*names, **options):
            if mapped & set(map(str, names)):
                raise PermissionError(13, "The file is in use")
            return step(*names, **options)

        return guarded

    for name in ("replace", "unlink"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    assert (values_in(replace(write, tmp_path)), values_in(old)) == (NEW, OLD)
    assert values_in(datasets.load_from_disk(tmp_path)) == NEW
    left, mapped = mapped, set()
    replace(write, tmp_path)
    assert not any(map(os.path.exists, left))


@pytest.mark.parametrize("damage", [os.unlink, lambda path: path.write_text("{")])
def test_a_store_without_a_sound_manifest_can_be_overwritten(damage, write, tmp_path):
    damage(old_store(tmp_path).path / "inif_store.json")
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ValueError, match=r"inif_store\.json"):
        AnalysisStore(tmp_path)
    with pytest.raises((ValueError, FileExistsError), match=r"inif_store\.json|overwrite it"):
        write(tmp_path, lambda _: OLD[0], "int8")
    assert values_in(replace(write, tmp_path)) == NEW
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_another_dataset_is_never_overwritten(write, tmp_path):
    datasets.Dataset.from_list(OLD).save_to_disk(tmp_path)
    next(tmp_path.glob("*.arrow")).rename(tmp_path / "data-00000.arrow")
    with pytest.raises(FileExistsError, match="exists and is not a store"):
        replace(write, tmp_path)


def test_parquet_replaces_only_parquet_and_only_when_whole(tmp_path, monkeypatch):
    store = old_store(tmp_path / "store")
    with pytest.raises(FileExistsError, match="is not a Parquet file"):
        store.to_parquet(store.path / "data-00000.arrow")
    store.to_parquet(tmp_path / "out.parquet")
    before = (tmp_path / "out.parquet").read_bytes()
    monkeypatch.setattr("pyarrow.parquet.ParquetWriter.write_table", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        store.to_parquet(tmp_path / "out.parquet")
    assert (tmp_path / "out.parquet").read_bytes() == before
