"""A lens under any name gives the same values from a model, a file and a store."""

import numpy as np
import pytest

from inif import InifDocument, QueryError
from inif.analysis import compare, tabulate
from inif.view.coloring import Coloring
from tests.builders import document
from tests.lens.made_up import add_lens, label, ranks_of, store_of

LAYERS = [0, 2, 3, 7]
TEXTS = ["abcdefghijklmnopqrstu", "vwxyz"]
TARGETS = [6, 9]


def made():
    doc = document(*TEXTS)
    by_sample = []
    for seed, (sample, target) in enumerate(zip(doc.samples, TARGETS, strict=True)):
        add_lens(sample, seed=seed + 10)
        by_sample.append(add_lens(sample, "tuned_lens", seed, layers=LAYERS, track=[4, 5], target=target))
    return doc, np.concatenate(by_sample)


@pytest.fixture(scope="module", params=["model", "run.inif.json", "run.inif", "store"])
def source(request, tmp_path_factory):
    """A document, the options that find its lenses, and the log-probabilities behind `tuned_lens`."""
    (doc, logprobs), path = made(), tmp_path_factory.mktemp("lens") / request.param
    if request.param == "store":
        return document(*TEXTS), {"store": store_of(doc, path, "tuned_lens", "logit_lens")}, logprobs
    if request.param != "model":
        doc.save(path)
        doc = InifDocument.load(path)
    return doc, {}, logprobs


def right_values(logprobs):
    targets = np.repeat(TARGETS, list(map(len, TEXTS)))
    ranks, tops, rows = ranks_of(logprobs), logprobs.argmax(axis=-1), np.arange(len(logprobs))

    def first(by_layer):
        return [next((layer for layer, it in zip(LAYERS, own, strict=True) if it), None) for own in by_layer]

    return {
        "top(2)": list(map(label, tops[:, 1])),
        "top": list(map(label, tops[:, -1])),
        "prob(-5)": np.exp(logprobs[:, 2].max(axis=-1)),
        "entropy(0)": -(np.exp(logprobs) * logprobs).sum(axis=-1)[:, 0],
        "depth": first([(own[at:] == own[-1]).all() for at in range(4)] for own in tops),
        'prob(2, " w4")': np.exp(logprobs[:, 1, 4]),
        "logprob(3, 5)": logprobs[:, 2, 5],
        'rank(" w5")': ranks[:, -1, 5],
        "rank(0, target)": ranks[rows, 0, targets],
        "correct(2, target)": (tops[:, 1] == targets).tolist(),
        'first_layer(" w4")': first(tops == 4),
        "first_layer(target)": first(tops == targets[:, None]),
        'logit_diff(2, " w4", " w5")': logprobs[:, 1, 4] - logprobs[:, 1, 5],
        'logit_diff(target, " w5")': logprobs[rows, -1, targets] - logprobs[:, -1, 5],
    }


def test_every_value_is_right_in_a_table_a_search_and_a_heat_map(source):
    doc, options, logprobs = source
    for written, right in right_values(logprobs).items():
        value = f"tuned_lens.{written}"
        found = [row[value] for row in tabulate(doc, value, **options)]
        if isinstance(right, np.ndarray):
            right = pytest.approx(right.tolist(), rel=6e-5, abs=1e-5 * ("diff" in value))
        assert found == right, value
        known = [it for it in found if it is not None]
        assert len(doc.find(where=f"{value} == {known[0]!r}", **options)) == known.count(known[0])
        assert Coloring(value, doc.samples, **options).column().to_list() == known


def test_saving_changes_no_value(tmp_path):
    doc, logprobs = made()
    values = [f"tuned_lens.{it}" for it in [*right_values(logprobs), "kl(2)", "target_prob(0)", "rank(3)"]]
    doc.save(tmp_path / "run.inif")
    assert list(tabulate(InifDocument.load(tmp_path / "run.inif"), *values)) == list(tabulate(doc, *values))


def test_a_comparison_follows_a_tracked_token_through_the_layers(source):
    doc, options, logprobs = source
    rows = compare(doc, 'tuned_lens.logit_diff(" w4", " w5")', **options)
    by_sample = np.split(logprobs[..., 4] - logprobs[..., 5], [len(TEXTS[0])])
    assert [row["layer"] for row in rows] == LAYERS
    means = np.mean([it.mean(axis=0) for it in by_sample], axis=0)
    assert [row["mean"] for row in rows] == pytest.approx(means, abs=1e-5)
    assert [row["layer"] for row in compare(doc, "lens.entropy", **options)] == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("tuend_lens.entropy(3)", "unknown lens 'tuend_lens'; did you mean tuned_lens"),
        ("tuend_lens.depth", "did you mean tuned_lens"),
        ('extra("tuend_lens").depth', "did you mean 'tuned_lens'"),
        ("tuned_lens.entrpy", "did you mean entropy"),
        ("tuned_lens.entropy(1)", "layer 1 of the lens was not kept; it has the layers 0, 2, 3, 7"),
        (
            'tuned_lens.rank(2, " w1")',
            r"""' w1' was not tracked; .* track=\[" w1"\]; the lens tracks .*' w4'""",
        ),
        ('tuned_lens.first_layer("W4")', "did you mean ' w4'"),
        ('tuned_lens.first_layer("target")', "write target without quotes"),
        ("tuned_lens.first_layer(1)", "the id 1 was not tracked"),
        ("lens.first_layer(target)", 'target was not tracked; compute the lens with track="target"'),
        ("tuned_lens.first_layer", r'write tuned_lens.first_layer\(" word"\)'),
        ('tuned_lens.logit_diff(2, " w4")', r'write tuned_lens.logit_diff\(layer, " word", target\)'),
        ('tuned_lens.entropy(2, " w4")', r"write tuned_lens.entropy\(layer\)"),
    ],
)
def test_a_mistake_is_an_error_with_advice(source, value, cause):
    doc, options, _ = source
    with pytest.raises(QueryError, match=cause):
        tabulate(doc, value, **options)


def test_a_token_that_only_some_samples_track_is_noted(source):
    doc, options, _ = source
    hits = doc.find(where='tuned_lens.rank(" w9") > 0', **options)
    assert "".join(hits.texts) == TEXTS[1]
    assert hits.notes == ("Where the lens did not track ' w9', there is no value.",)


def test_tracked_tokens_that_read_alike_are_named_by_id():
    doc = document("a")
    tracking = [{"token": "�", "id": it, "logprob": -1.0, "rank": it} for it in (7, 8)]
    doc.samples[0].set_extras("logit_lens", [{"layer_0": {"tracking": tracking}}])
    assert len(doc.find(where="lens.rank(0, 8) == 8")) == 1
    with pytest.raises(QueryError, match=r"name one by its id, of \[7, 8\]"):
        doc.find(where='lens.rank("�") > 1')


def test_a_store_gives_back_the_lens_that_it_was_given(tmp_path):
    doc, _ = made()
    stored = store_of(doc, tmp_path, "tuned_lens").lenses["tuned_lens"]
    own = doc.samples[0].expanded_columns().extras["tuned_lens"]
    assert stored.column(0) == own
    assert stored.column(0, 5, 9).to_list() == own.to_list()[5:9]


def test_a_mean_of_the_target_is_read_where_the_prompt_ends_unless_tokens_are_chosen(source):
    doc, options, logprobs = source
    ranks = right_values(logprobs)["rank(0, target)"]
    [row] = rows = compare(doc, "tuned_lens.rank(0, target)", **options)
    assert (row["mean"], row["n_tokens"]) == (ranks[[20, 25]].mean(), 2)
    assert rows.notes == ("The target is read at the last token of each prompt.",)
    [row] = compare(doc.find(where="position == 0"), "tuned_lens.rank(0, target)", **options)
    assert row["mean"] == ranks[[0, 21]].mean()


def test_a_mean_says_how_many_samples_it_leaves_out():
    doc, logprobs = made()
    layers = right_values(logprobs)["first_layer(target)"]
    found, never = next(n for n in range(21) if layers[n] is not None), layers.index(None, 21)
    doc.samples[0].annotate("read", [(found, found + 1)])
    doc.samples[1].annotate("read", [(never - 21, never - 20)])
    [row] = rows = compare(doc, "tuned_lens.first_layer(target)", within="read")
    assert row["mean"] == layers[found]
    assert rows.notes == (
        "Where the sample's target never ranks first, there is no first layer.",
        "The means leave out 1 of the 2 samples, for lack of a number.",
    )


def test_a_lens_does_not_answer_for_a_target_that_has_changed(source, monkeypatch):
    doc, options, _ = source
    monkeypatch.setattr(doc.samples[1], "target", "w9")
    assert tabulate(doc, "target", "tuned_lens.rank(target)", **options)[-1]["target"] == "w9"
    doc.samples[1].target = "w8"
    with pytest.raises(
        QueryError, match=r"followed ' w9' in sample .* whose target has since become 'w8'; compute it again"
    ):
        compare(doc, "tuned_lens.rank(target)", **options)
