"""A store's columns in `where` and in `compare`."""

import numpy as np
import pytest

from inif.analysis import ColCfg, compare, tabulate, write_store
from inif.search.errors import QueryError
from tests.widget.documents import cities, document_of, sample_of
from tests.widget.stores import city_store


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return city_store(cities(), tmp_path_factory.mktemp("stores") / "cities")


def places(hits):
    return " ".join(f"{sample.id[0]}{start}" for sample, start, _ in hits)


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("surprise < 3.5", "e1 e2 l2"),
        ("not surprise > 1.5", "e1"),
        ("logprob == -1", "e2 l2 p2"),
        ("store.logprob == 103", "e3 l3"),
        ("loss == 14", "e4 l4"),
        ("prev(loss) == 14", "e5 l5"),
        ("norm(5) == 501", "e1"),
        ("store.norm(-1) == 1102", "e2 l2"),
        ('norm("max") == 1104', "e4 l4"),
        ('states(1, "norm") == 10 and states(1, 299) == 8', "e2 l2"),
        ("attention(1, 2, 0) == 144", "e3 l3"),
        ('attention(0, "mean", 4) == 21', "e4 l4"),
        ('attention(0, 0, "max") == 3', "e2 l2"),
        ("near(4) == 204", "e2 l2"),
        ("near(0) == 200", "e2"),
        ('latents("early", 7) > 0', "e2 l2"),
        ('latents("late", "max") == 8', "e3 l3"),
        ('latents("late", 5) == 0 and position == 4', "e4 l4"),
        ("norm == 1102 and states == 10 and latents == 2", "e2 l2"),
        ('shape == "upper" and store["is odd"] and position < 6', "e1"),
        ("reward > 0.5 and position < 2", "l0 l1"),
    ],
)
def test_slices_are_values_on_tokens(store, where, expected):
    assert places(cities().find(where=where, store=store)) == expected


def test_a_sample_is_searched_with_or_without_a_row(store):
    doc = cities()
    assert [places(sample.find(where="surprise == 3", store=store)) for sample in doc.samples] == [
        "e2",
        "l2",
        "",
    ]


def test_positions_are_expanded_ones(tmp_path):
    flat = document_of(*(sample_of(name, f"a b c d e f {name}") for name in "xyz"))
    shared = flat.deduplicate_sequences()
    assert len(shared.samples[0].tokens) == 2
    assert places(shared.find(where="surprise == 9", store=city_store(flat, tmp_path / "store"))) == "x6"


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("norm(0, 0) > 1", r"write norm\(layer\)"),
        ("attention(0, 0) > 1", r"write attention\(layer, head, source\)"),
        ("surprise(1) > 1", "write surprise without brackets"),
        ("norm(4) > 1", 'there is no layer 4; try 0, 5, 11, "mean"'),
        ("states(0, 300) > 1", r"there is no width 300; try 0, 1, .*7, \.\.\., 299"),
        ('latents("mid", 1) > 1', 'there is no hook "mid"; try "early", "late"'),
        ("attention(0, 0, 99) > 1", "no row of attention has a source at position 99"),
        ("norm(1.5) > 1", "a whole number or a quoted string"),
        ("suprise > 1", "did you mean surprise"),
        ("store.nrom(0) > 1", "did you mean norm"),
    ],
)
def test_a_mistake_says_what_to_write(store, where, message):
    with pytest.raises(QueryError, match=message):
        cities().find(where=where, store=store)


def test_a_latent_that_was_not_kept_is_not_taken_for_zero(tmp_path):
    doc = document_of(sample_of("x", "One two"))
    column = ColCfg("float32", axes=("token",), per_latent=True, hooks=("h",), sparse=True, latents=(4, 6))
    store = write_store(
        tmp_path / "store", {"acts": column}, [(doc.samples[0], {"acts": {"h": {4: [0.0, 1.0]}}})]
    )
    assert places(doc.find(where='acts("h", 6) == 0 and acts("h", 4) == 1', store=store)) == "x1"
    with pytest.raises(QueryError, match="there is no latent 5; try 4, 6"):
        doc.find(where='acts("h", 5) == 0', store=store)


def test_a_store_of_other_tokens_is_refused(store):
    doc = cities()
    del doc.samples[1].tokens[0]
    for other in (doc, document_of(sample_of("other", "Text"))):
        with pytest.raises(ValueError, match="does not match the document"):
            other.find(where="surprise > 1", store=store)
    with pytest.raises(ValueError, match="must be an AnalysisStore, not a str"):
        doc.find(where="surprise > 1", store="folder")
    with pytest.raises(QueryError, match="there is no store"):
        doc.find(where="store.surprise > 1")


def test_groups_are_compared_by_layer_or_in_one_slice(store):
    doc = cities()
    doc.annotate("middle", [(2, 5)])

    def means(value, **options):
        rows = compare(doc, value, within="middle", store=store, **options)
        return [(row["layer"], row["mean"], row["n_samples"]) for row in rows]

    assert means("norm") == [(0, 3, 2), (5, 503, 2), (11, 1103, 2)]
    assert means("store.norm(5)") == [(None, 503, 2)]
    assert means("loss", predicting=True) == [(None, 12.25, 2)]
    assert means("logprob") == [(None, -1.5, 3)]
    assert means("abs(norm - norm(0))") == [(0, 0, 2), (5, 500, 2), (11, 1100, 2)]


@pytest.fixture(scope="module")
def unlabelled(tmp_path_factory):
    """One sample has two layers and the other three. Neither axis has a size in the schema."""
    doc = document_of(sample_of("x", "One two"), sample_of("y", "One two"))
    rows = [
        (made, {"acts": np.arange(layers)[:, None, None] + np.zeros((layers, 2, 4))})
        for made, layers in zip(doc.samples, (2, 3), strict=True)
    ]
    schema = {"acts": ColCfg("float32", axes=("layer", "token", "width"))}
    return doc, write_store(tmp_path_factory.mktemp("stores") / "acts", schema, rows)


def test_layers_without_labels_are_all_compared_and_the_last_is_the_usual_one(unlabelled):
    doc, store = unlabelled
    rows = compare(doc, "acts", store=store)
    assert [(row["layer"], row["mean"], row["n_samples"]) for row in rows] == [
        (0, 0, 2),
        (1, 2, 2),
        (2, 4, 1),
    ]
    assert rows.sample_sets == (0, 0, 1)
    assert [row["acts"] for row in tabulate(doc, "acts", store=store)] == [2, 2, 4, 4]


@pytest.mark.parametrize(
    ("value", "message"), [("acts(3)", "no layer 3; try 0 to 2"), ("acts(0, 4)", "no width 4")]
)
def test_a_pick_that_no_row_has_is_refused(unlabelled, value, message):
    doc, store = unlabelled
    with pytest.raises(QueryError, match=message):
        tabulate(doc, value, store=store)


def test_layers_that_have_names_are_all_compared(tmp_path):
    doc = document_of(sample_of("x", "One two"))
    schema = {"acts": ColCfg("float32", axes=("token", "layer"), labels={"layer": ("late", "early")})}
    store = write_store(tmp_path / "store", schema, [(doc.samples[0], {"acts": [[1, 2], [1, 2]]})])
    assert [(row["layer"], row["mean"]) for row in compare(doc, "acts", store=store)] == [
        ("late", 1),
        ("early", 2),
    ]


def test_a_latent_beyond_all_that_are_stored_is_not_taken_for_zero(store):
    hits = cities().find(where='latents("late", 12345) == 0', store=store)
    assert not hits
    assert "no such latent" in repr(hits)


def test_a_latent_that_the_autoencoder_does_not_have_is_refused(tmp_path):
    doc = document_of(sample_of("x", "One two"))
    column = ColCfg(
        "float32", axes=("token",), per_latent=True, hooks=("h",), sparse=True, latent_counts=(1000,)
    )
    store = write_store(
        tmp_path / "store", {"acts": column}, [(doc.samples[0], {"acts": {"h": {4: [0.0, 1.0]}}})]
    )
    assert places(doc.find(where='acts("h", 999) == 0', store=store)) == "x0 x1"
    with pytest.raises(QueryError, match="there is no latent 5000; try 0 to 999"):
        doc.find(where='acts("h", 5000) == 0', store=store)
