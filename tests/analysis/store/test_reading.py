import json
import pickle
import subprocess
import sys
from pathlib import Path
from typing import Protocol

import datasets
import duckdb
import numpy as np
import pytest
import torch

from inif import InifDocument
from inif.analysis import (
    AnalysisBackend,
    AnalysisFormatter,
    AnalysisStore,
    ColCfg,
    read_graph,
    tabulate,
    write_graphs,
    write_store,
)
from tests.analysis.graph.graphs import random_graph
from tests.analysis.store.samples import sample_of

SCHEMA = {
    "score": ColCfg("float64"),
    "counts": ColCfg("int16", sequence_type=True, non_tensor=True),
    "state": ColCfg("float16", axes=("layer", "token"), labels={"layer": (3, 9)}, dyn_dim=1),
    "fired": ColCfg("float32", axes=("token",), per_latent=True, sparse=True, hooks=("h",)),
}


@pytest.fixture
def doc():
    document = InifDocument(
        metadata={"model": {"name": "m"}}, samples=[sample_of(3, "a"), sample_of(2, "b", 7)]
    )
    document.annotate("late", [(1, 2)])
    document.samples[0].annotate("late", [(2, 3)])
    return document


@pytest.fixture
def store(doc, tmp_path):
    first = {
        "score": 0.1,
        "counts": [1],
        "state": [[0, 1, 2], [3, 4, 5]],
        "fired": {"h": {8: [0, 0, 2], 4: [1, 0, 0]}},
    }
    second = {"score": 0.2, "counts": [], "state": [[6], [7]], "fired": {"h": {5: [-3]}}, "positions": [1]}
    return write_store(tmp_path / "store", SCHEMA, zip(doc.samples, [first, second], strict=True))


def in_new_process(code, *arguments):
    done = subprocess.run([sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_rows_columns_and_batches(store, doc):
    assert store["score"].tolist() == store.score.tolist() == [0.1, 0.2]
    assert store.counts == [[1], []]
    assert store[-1]["state"].tolist() == store[doc.samples[1]]["state"].tolist() == [[6], [7]]
    assert store[1:]["sample_id"] == store[np.array([1])]["sample_id"] == store[[-1]]["sample_id"] == ["b"]
    assert [row["token_count"] for row in store] == [3, 2]
    assert type(store[0]["fired"]["h"]) is dict
    assert "state   float16 [layer=2, token]" in repr(store)
    with pytest.raises(KeyError, match="no column 'scores'"):
        store["scores"]
    with pytest.raises(IndexError, match="row 2 is outside the 2 rows"):
        store[2]


def test_views_are_read_only_and_tensors_are_copies(store):
    assert np.shares_memory(store.array("state", 0), store.array("state", 0))
    assert not store.array("state", 0).flags.writeable
    store[0]["state"].zero_()
    assert store[0]["state"].sum() == 15


def test_a_protocol_decides_the_attributes(store):
    class Scored(Protocol):
        score: torch.Tensor
        absent: torch.Tensor

    for limited in (opened := AnalysisStore(store.path, protocol=Scored), pickle.loads(pickle.dumps(opened))):
        assert [name for name in ("score", "absent", "state") if hasattr(limited, name)] == ["score"]
        assert len(limited["state"]) == 2


def test_the_formatter_is_registered_under_both_names(store):
    """It fails when datasets changes its private `_register_formatter`."""
    stock = datasets.load_from_disk(store.path).add_column("other", [[1.5], [2.5]])
    assert issubclass(AnalysisFormatter, datasets.formatting.TorchFormatter)
    for name in ("inif", "interpretune"):
        formatted = stock.with_format(name, col_cfg=store.schema.to_dict())
        assert formatted[0]["state"].dtype == torch.float16
        assert formatted[0]["other"].tolist() == [1.5]
        assert formatted.select([1, 0])["state"][1].tolist() == [[0, 1, 2], [3, 4, 5]]
        assert formatted[:]["other"].tolist() == [[1.5], [2.5]]
    assert stock.with_format("inif", col_cfg=SCHEMA, dtype=torch.float64)[0]["state"].dtype == torch.float64
    assert AnalysisStore(store.dataset.select([1])).counts == [[]]


def test_a_backend_hydrates_rows_and_batches(store):
    class Totals(AnalysisBackend):
        def hydrate(self, row):
            return {"total": int(row["state"].sum())}

    hydrated = AnalysisStore(store.path, backend=Totals())
    assert (hydrated[0]["total"], hydrated[:]["total"], hydrated.dataset[1]["total"]) == (15, [15, 13], 13)


def test_graphs_are_hydrated_and_tied_to_their_tokens(tmp_path):
    graphs = [random_graph(seed) for seed in range(2)]
    samples = [
        graph.to_sample().model_copy(update={"id": name}) for graph, name in zip(graphs, "ab", strict=True)
    ]
    store = write_graphs(tmp_path / "graphs", zip(samples, graphs, strict=True))
    assert store[:]["graph"] == store["graph"] == [store.dataset[0]["graph"], read_graph(store, 1)] == graphs
    with pytest.raises(ValueError, match="sample 'a' has the id 5000 at position 0, and its graph has"):
        write_graphs(tmp_path / "other", [(sample_of(50, first=5000), graphs[0])])


def test_selecting_by_annotation(store, doc):
    selection = store.select(doc, "late", "state")
    assert selection.values.tolist() == [[1, 4], [2, 5], [6, 7]]
    assert (selection.sample_ids.tolist(), selection.positions.tolist()) == (["a", "a", "b"], [1, 2, 1])
    assert store.select(doc.find(" t8"), None, "state", layer=9).values.tolist() == [7]
    fired = store.select(doc, "late", "fired")
    assert (fired.latents.tolist(), fired.values.tolist()) == ([4, 5, 8], [[0, 0, 0], [0, 0, 2], [0, -3, 0]])
    assert store.select(doc, "late", "fired", hook="h", latents=[8, 99]).values.tolist() == [
        [0, 0],
        [2, 0],
        [0, 0],
    ]
    assert [cell["h"].peaks().tolist() for cell in (store.array("fired", 0), store.array("fired", 1))] == [
        [2, 1],
        [-3],
    ]


def test_values_of_different_shapes_are_selected_one_by_one(doc, tmp_path):
    rows = [(sample, {"x": np.eye(len(sample.tokens))}) for sample in doc.samples]
    store = write_store(tmp_path, {"x": ColCfg("float32", axes=("token", "source"))}, rows)
    assert [value.tolist() for value in store.select(doc, "late", "x").values] == [
        [0, 1, 0],
        [0, 0, 1],
        [0, 1],
    ]


@pytest.mark.parametrize(
    ("tag", "column", "options", "cause"),
    [
        ("lat", "state", {}, "'late'"),
        ("typo", "state", {}, "no token has the tag 'typo'"),
        (None, "state", {}, "sample 'b' was made for other positions, and lacks 0"),
        ("late", "score", {}, "no axis 'token'"),
        ("late", "state", {"layer": 0}, r"has no layer 0, only \[3, 9\]"),
        ("late", "state", {"head": 0}, "no axis 'head'"),
        ("late", "fired", {"hook": "g"}, "has the hooks"),
    ],
)
def test_a_selection_is_whole_or_refused(tag, column, options, cause, store, doc):
    with pytest.raises(ValueError, match=cause):
        store.select(doc, tag, column, **options)


def test_a_document_that_does_not_match_is_refused(store, doc):
    store.check(doc.subset(lambda sample: sample.id == "b"))
    doc.samples.append(sample_of(2, "new"))
    store.check(doc)
    doc.samples[2].annotate("late", [(0, 1)])
    with pytest.raises(ValueError, match="no row for sample 'new'"):
        store.select(doc, "late", "state")
    with pytest.raises(ValueError, match="none of its samples"):
        store.check(doc.samples[2])
    doc.samples[0].tokens[0].id = 99
    for action in (
        store.check,
        lambda doc: store.select(doc, "late", "state"),
        lambda doc: store[doc.samples[0]],
    ):
        with pytest.raises(ValueError, match="does not match the document: sample 'a' has other tokens"):
            action(doc)


def test_stock_datasets_opens_it_without_inif(store):
    code = "import sys, json, datasets; row = datasets.load_from_disk(sys.argv[1])[1]"
    row, has_inif = in_new_process(code + "; print(json.dumps([row, 'inif' in sys.modules]))", store.path)
    assert (row["sample_id"], row["positions"], row["state"], has_inif) == ("b", [1], [[6, 7]], False)


def test_views_need_neither_torch_nor_datasets(store):
    code = """
import json, sys
import inif.analysis
loaded = lambda: sorted({"torch", "datasets", "pyarrow", "yaml"} & set(sys.modules))
before = loaded()
state = inif.analysis.AnalysisStore(sys.argv[1]).array("state", 1).tolist()
print(json.dumps([before, loaded(), state]))"""
    assert in_new_process(code, store.path) == [[], ["pyarrow"], [[6], [7]]]


def test_duckdb_queries_the_parquet_export(store, doc, tmp_path):
    store.to_parquet(tmp_path / "store.parquet", ["state", "fired"])
    with duckdb.connect() as database:
        database.register("tokens", doc.to_arrow())
        query = """
            select token, state[2], latents from tokens join (
                select sample_id, unnest(positions) as position, unnest(state) as state, fired.h.latents
                from read_parquet(?)
            ) using (sample_id, position) where 'late' in annotations order by all"""
        found = database.execute(query, [str(tmp_path / "store.parquet")]).fetchall()
    assert found == [(" t1", 4, [8, 4]), (" t2", 5, [8, 4]), (" t8", 7, [5])]


@pytest.mark.parametrize(
    ("file", "change", "cause"),
    [
        ("data-00000.arrow", lambda data: data[: len(data) - 50], r"data-00000\.arrow is damaged"),
        ("data-00000.arrow", lambda data: b"", r"data-00000\.arrow is damaged"),
        ("inif_store.json", lambda data: data.replace(b'version": 1', b'version": 3'), "needs a newer"),
        ("inif_store.json", lambda data: b"[]", "not the manifest of a store"),
        ("inif_store.json", lambda data: data[:20], r"inif_store\.json: "),
        ("inif_store.json", lambda data: data.replace(b'"score"', b'"other"'), "no column 'other'"),
        ("inif_store.json", lambda data: data.replace(b"float64", b"float32"), "column 'score' is not what"),
    ],
)
def test_damage_is_named(file, change, cause, store, tmp_path):
    (tmp_path / "new").write_bytes(change((store.path / file).read_bytes()))
    (tmp_path / "new").replace(store.path / file)
    with pytest.raises(ValueError, match=cause):
        AnalysisStore(store.path)[0]


def test_other_paths_are_refused(tmp_path):
    with pytest.raises(FileNotFoundError, match="there is no store at"):
        AnalysisStore(tmp_path / "missing")
    with pytest.raises(ValueError, match="is not an analysis store"):
        AnalysisStore(tmp_path)


def test_format_version_1_still_opens():
    """The stored folder is never rewritten. A new version of the format gets its own."""
    stored = Path(__file__).parent / "stored"
    store, doc = AnalysisStore(stored / "1.store"), InifDocument.load(stored / "1.inif.json")
    store.check(doc)
    [row] = store
    assert row["positions"].tolist() == [1, 2]
    assert row["logprob"].tolist() == pytest.approx(
        doc.samples[0].get_extras("logprob").compressed().tolist()
    )
    assert (
        store.lenses["logit_lens"].column(0).to_list()
        == doc.samples[0].get_extras("logit_lens").compressed().tolist()
    )
    values = tabulate(doc.find(where="position > 0"), "lens.entropy", "lens.prob(-1)", store=store)
    assert [it["lens.entropy"] for it in values] == row["lens_entropy"][:, -1].tolist()
    assert [it["lens.prob(-1)"] for it in values] == pytest.approx(row["lens_top_logprobs"][:, -1, 0].exp())
    assert row["hidden_states"].shape == (2, 1, 8)
    assert row["attention"].sum(dim=-1).flatten().tolist() == pytest.approx([1] * 8)
    assert {latent: value.tolist() for latent, value in row["sae_latents"]["layer_0"].items()} == {1: [2, 2]}
    assert (row["swapped"].tolist(), row["note"], row["absent"]) == ([[1, 2], [3, 4], [5, 6]], "é", None)
    assert datasets.load_from_disk(store.path)[0]["swapped"] == [[1, 3, 5], [2, 4, 6]]


def test_format_version_2_still_opens():
    """It has replaced another store, counts its latents, and has padding, an empty array and a named lens."""
    stored = Path(__file__).parent / "stored"
    store, doc = AnalysisStore(stored / "2.store"), InifDocument.load(stored / "2.inif.json")
    assert json.loads((store.path / "inif_store.json").read_bytes())["format_version"] == 2
    store.check(doc)
    [row] = store
    assert row["positions"].tolist() == [1, 2]
    assert store.select(doc, None, "fired", latents=[1, 2]).values.tolist() == [[0, 0], [2, 0]]
    with pytest.raises(ValueError, match="latent"):
        store.select(doc, None, "fired", latents=[3])
    assert row["none"].shape == (0, 5)
    assert store.lenses["tuned_lens"].column(0) == doc.samples[0].expanded_columns().extras["tuned_lens"]
    assert datasets.load_from_disk(store.path)[0]["positions"] == [1, 2]
