import pytest

from inif import InifDocument
from inif.base import progress
from tests.builders import document
from tests.lens.made_up import add_lens

NAMES = ["run.inif", "run.inif.json", "run.json.zst"]


@pytest.mark.parametrize("name", NAMES)
def test_saving_and_loading_tell_how_far_they_are(tmp_path, name):
    doc, saved, loaded = document(*["ab" * 10_000] * 5), [], []
    doc.save(tmp_path / name, progress=lambda *counts: saved.append(counts))
    InifDocument.load(tmp_path / name, progress=lambda *counts: loaded.append(counts))
    assert saved[-1] == (100_000, 100_000)
    for calls in (saved, loaded):
        assert calls == sorted(calls)
        assert calls[-1][0] == calls[-1][1]
        assert len({done for done, total in calls if 0 < done < total}) > 1


def test_one_long_sample_with_a_lens_is_saved_in_steps(tmp_path):
    doc, calls = document("ab" * 700), []
    add_lens(doc.samples[0], layers=[0])
    doc.save(tmp_path / "run.inif", progress=lambda done, _: calls.append(done))
    assert len(calls) > 3
    assert InifDocument.load(tmp_path / "run.inif") == doc


def test_a_bar_appears_only_when_it_takes_long(tmp_path, capsys, monkeypatch):
    document("abc").save(path := tmp_path / "run.inif")
    doc = InifDocument.load(path)
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    doc.save(path)
    InifDocument.load(path)
    shown = capsys.readouterr().err
    assert "Saving run.inif: 100%" in shown
    assert "Loading run.inif: 100%" in shown
