"""A large lens from a file takes little memory, and stays just what its writer wrote."""

import json
import pickle

import pytest

from inif import InifDocument
from inif.analysis import tabulate
from inif.base.limits import MAX_NESTING
from tests.builders import METADATA, document
from tests.lens.made_up import add_lens


def foreign(**more):
    top_k = [{"token": text, "prob": 0.1234567890123456} for text in ['"}]', "\\", "[é{"]]
    return {f"layer_{layer}": {"top_k": top_k, "own": 10**30} | more for layer in range(50)}


def written(path, samples, **options):
    rows = [[{"token": "a", "id": 1, "other": value} for value in values] for values in samples]
    listed = [{"id": str(number), "tokens": tokens} for number, tokens in enumerate(rows)]
    path.write_text(json.dumps({"metadata": METADATA, "samples": listed}, **options), "utf-8")
    return path


@pytest.mark.parametrize("name", ["run.inif", "run.inif.json"])
def test_our_own_lens_of_thirty_layers_is_compact_once_loaded(tmp_path, name):
    doc = document("abc", "abcdefghij" * 3, "ab")
    for sample in doc.samples:
        add_lens(sample, layers=range(30))
    doc.save(tmp_path / name)
    loaded = InifDocument.load(tmp_path / name)
    for sample in loaded.samples:
        column = sample.expanded_columns().extras["logit_lens"]
        assert len(pickle.dumps(column)) < len(pickle.dumps(column.as_json())) / 3
    for layer in (0, 9, 10, 29):
        assert list(tabulate(loaded, f"lens.kl({layer})")) == list(tabulate(doc, f"lens.kl({layer})"))
    assert loaded == doc == pickle.loads(pickle.dumps(loaded))


@pytest.mark.parametrize("options", [{}, {"separators": (",", ":")}, {"indent": 1, "ensure_ascii": False}])
@pytest.mark.parametrize("more", [{}, {"entropy": float("inf")}])
def test_another_writer_s_lens_survives_a_search_and_a_save(tmp_path, options, more):
    samples = [[foreign(**more), 1, [2], foreign(n=count)] * count for count in (1, 12, 0, 2)]
    doc = InifDocument.load(written(tmp_path / "in.json", samples, **options))
    # The later searches use what the first found out about where the layers lie.
    for layer in (7, 0, 49):
        assert len(doc.find(where=f"other.prob({layer}) == 0.1234567890123456")) == 30
    doc.save(tmp_path / "out.json")
    saved = json.loads((tmp_path / "out.json").read_bytes())["samples"]
    assert [[token["other"] for token in sample.get("tokens", [])] for sample in saved] == samples


def test_nesting_is_limited_inside_a_large_lens_too(tmp_path):
    def load(depth):
        deep = json.loads("[" * (depth - 2) + "]" * (depth - 2))
        return InifDocument.load(written(tmp_path / "in.json", [[foreign()] * 12, [foreign(deep=deep)]]))

    assert load(MAX_NESTING).total_samples == 2
    with pytest.raises(ValueError, match="nest"):
        load(MAX_NESTING + 1)
