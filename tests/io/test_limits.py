"""Input past a limit is refused by a process that has too little memory to take it in."""

import json
import os
import subprocess
import sys
import zipfile

import pytest
import zstandard

from inif.base import limits
from tests.builders import METADATA, document, sequence

CAPPED = """
import resource, sys, inif
resource.setrlimit(resource.RLIMIT_AS, (2**29, 2**29))
try:
    inif.InifDocument.load(sys.argv[1])
except ValueError as error:
    print(error)
"""
MEBIBYTE = b" " * 2**20


def refusal(path):
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    return subprocess.check_output([sys.executable, "-c", CAPPED, str(path)], text=True, env=environment)


@pytest.mark.parametrize("depth", [limits.MAX_NESTING + 1, 500, 1_000_000])
@pytest.mark.parametrize("place", ['"metadata": {"m": %s}', '"tokens": [{"token": "a", "id": 1, "p": %s}]'])
def test_deep_nesting(tmp_path, place, depth):
    value = place % ("[" * depth + "]" * depth)
    (tmp_path / "a.json").write_text(
        f'{{"metadata": {json.dumps(METADATA)}, "samples": [{{"id": "s", {value}}}]}}'
    )
    assert "at most 100 levels" in refusal(tmp_path / "a.json")


def test_a_zstd_bomb(tmp_path):
    (tmp_path / "a.json.zst").write_bytes(zstandard.compress(MEBIBYTE * 64) * 1000)
    assert "inflate past the limit" in refusal(tmp_path / "a.json.zst")


@pytest.mark.parametrize(("declared", "cause"), [(2**31, "inflate past the limit"), (10, "size or checksum")])
def test_a_zip_bomb_whether_or_not_it_admits_its_size(tmp_path, declared, cause):
    with zipfile.ZipFile(tmp_path / "a.inif", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open("_journal/start.json", "w") as member:
            for _ in range(520):
                member.write(MEBIBYTE)
        archive.infolist()[0].file_size = declared
    assert cause in refusal(tmp_path / "a.inif")


@pytest.mark.parametrize(
    ("samples", "refs", "cause"), [(1, 20_000, "100,000,000"), (50, 5_000, "2,000,000,000")]
)
def test_refs_that_expand_without_bound(tmp_path, samples, refs, cause):
    data = document(sequences=[sequence("r", "a" * 10_000)]).to_dict()
    data["samples"] = [{"id": "s", "tokens": [{"token": "r"}] * refs}] * samples
    (tmp_path / "a.json").write_text(json.dumps(data))
    assert f"the limit is {cause}" in refusal(tmp_path / "a.json")


@pytest.mark.parametrize("name", ["a.json.zst", "a.inif"])
def test_a_file_that_would_be_refused_is_not_written(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "INFLATION_ALLOWANCE", 1000)
    monkeypatch.setattr(limits, "MAX_INFLATION_RATIO", 5)
    with pytest.raises(ValueError, match="inflate past the limit"):
        document("a" * 10_000).save(tmp_path / name)
    assert list(tmp_path.iterdir()) == []
