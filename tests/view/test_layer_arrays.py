"""Numbers by layer, as the grid is sent them."""

import numpy as np
import pytest

from inif.analysis import ColCfg, write_store
from inif_widget import Explorer
from tests.lens.made_up import add_lens, ranks_of, store_of
from tests.widget.browser import Browser, Refused
from tests.widget.conftest import _close_widgets
from tests.widget.documents import document_of, sample_of

__all__ = ["_close_widgets"]
NAN = np.nan


def asker(doc, **options):
    browser = Browser(Explorer(doc, **options))
    return browser, lambda kind, name, **more: browser.request(kind, sample=browser.key(0), name=name, **more)


def test_only_lists_of_numbers_are_offered_and_what_is_missing_is_a_gap():
    sample = sample_of("a", "one two three four five")
    sample.set_extras("effect", [[1, -2.5, NAN], [0.5, None], "odd", [[1, 2], [3, 4]]], [1, 2, 3, 4])
    others = {"words": ["a", "b"], "flags": [True, False], "one": [1], "vector": [0] * 300, "torn": [[1], 2]}
    for key, value in others.items():
        sample.set_extras(key, [value], [0])
    browser, ask = asker(document_of(sample))
    note = browser.part("lens")
    assert (note["names"], note["arrays"], note["readable"]) == ([], ["effect"], False)
    numbers = {"low": -2.5, "high": 1, "layers": None, "heads": None, "onTokens": True}
    assert ask("outline", "effect") == {"layers": [0, 1, 2], "first": 1, "last": 4, "numbers": numbers}
    expected = np.full((16, 3), NAN)
    expected[1:3] = [[1, -2.5, NAN], [0.5, NAN, NAN]]
    np.testing.assert_array_equal(ask("values", "effect", start=0), expected.ravel())
    with pytest.raises(Refused, match="no numbers by layer"):
        ask("values", "words", start=0)


def test_a_list_of_lists_is_by_layer_and_head_and_follows_a_change():
    sample = sample_of("a", "one two")
    sample.set_extras("heads", [[[1, 2, 3], [4, 5, 6]]], [1])
    explorer = Explorer(sample)
    browser = Browser(explorer)
    question = {"sample": browser.key(0), "name": "heads"}
    assert browser.request("outline", **question)["numbers"]["heads"] == ["0", "1", "2"]
    assert browser.request("values", **question, start=0)[6:12] == [1, 4, 2, 5, 3, 6]
    version = browser.part("lens")["version"]
    sample.set_extras("heads", [[[7, 8], [9, 0]]], [1])
    explorer.refresh()
    assert browser.part("lens")["version"] != version
    assert browser.request("values", **question, start=0)[4:8] == [7, 9, 8, 0]


def test_a_stores_columns_keep_their_labels_whatever_the_order_of_their_axes(tmp_path):
    doc = document_of(sample_of("a", " ".join("w" * 20)))
    rng, positions = np.random.default_rng(0), [2, 17, 19]
    cells = {
        "effect": rng.normal(size=(2, 3)),
        "heads": rng.normal(size=(2, 4)),
        "all": rng.normal(size=(2, 3, 4)),
    }
    schema = {
        "effect": ColCfg("float32", axes=["layer", "token"], labels={"layer": [3, 6]}),
        "heads": ColCfg(
            "float32", axes=["layer", "head"], labels={"layer": ["in", "out"], "head": [1, 3, 5, 7]}
        ),
        "all": ColCfg("float32", axes=["layer", "token", "head"]),
    }
    store = write_store(tmp_path / "store", schema, [(doc.samples[0], cells | {"positions": positions})])
    browser, ask = asker(doc, store=store)
    assert browser.part("lens")["arrays"] == ["store.effect", "store.heads", "store.all"]
    assert ask("outline", "store.effect")["layers"] == [3, 6]
    numbers = ask("outline", "store.heads")["numbers"]
    assert (numbers["layers"], numbers["heads"]) == (["in", "out"], ["1", "3", "5", "7"])

    def tile(name):
        return np.reshape(ask("values", f"store.{name}", start=16), (16, -1, 2))

    assert tile("effect")[[1, 3], 0] == pytest.approx(cells["effect"].T[1:])
    assert np.isnan(tile("effect")[[0, 2, 4]]).all()
    assert tile("heads")[5] == pytest.approx(cells["heads"].T)
    assert tile("all")[3] == pytest.approx(cells["all"][:, 2].T)


@pytest.mark.parametrize("is_stored", [False, True])
def test_each_lens_gives_its_own_tracked_ranks(tmp_path, is_stored):
    doc = document_of(sample_of("a", "one two three"))
    add_lens(doc.samples[0])
    logprobs = add_lens(doc.samples[0], "tuned_lens", seed=1, layers=[1, 3], track=[7], target=4)
    store = store_of(doc, tmp_path / "store", "tuned_lens") if is_stored else None
    if is_stored:
        doc.samples[0].remove_extras("tuned_lens")
    browser, ask = asker(doc, store=store)
    assert browser.part("lens")["names"] == ["logit_lens", "tuned_lens"]
    assert ask("outline", "tuned_lens")["layers"] == [1, 3]
    for key, token_id in (("#7", 7), ("target", 4)):
        ranks = np.reshape(ask("tile", "tuned_lens", start=0, layers=[0, 1, 3], tracked=key)["rank"], (16, 3))
        np.testing.assert_array_equal(ranks[:3, 1:], ranks_of(logprobs)[..., token_id])
        assert np.isnan(ranks[:, 0]).all()
    assert np.isnan(ask("tile", "logit_lens", start=0, layers=[0], tracked="#7")["rank"]).all()

    found = ask("prediction", "tuned_lens", position=1)
    assert [found["candidates"][at]["key"] for at in found["tracked"]] == ["#7", "#4"]
    assert found["sampleTarget"] == found["tracked"][1]
    probs, ranks = (np.reshape(found[name], (-1, 2))[found["tracked"]].T for name in ("probs", "ranks"))
    assert probs == pytest.approx(np.exp(logprobs[1][:, [7, 4]]), rel=1e-4)
    np.testing.assert_array_equal(ranks, ranks_of(logprobs)[1][:, [7, 4]])
