import tempfile
from typing import get_args
from unittest import mock

import datasets
import numpy as np
import pyarrow.parquet
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from inif.analysis import AnalysisOp, AnalysisStore, generate_analysis_dataset, run
from inif.analysis.store import batching, writing
from inif.analysis.store.schema import ColCfg, DType
from inif.analysis.store.writing import write_store
from tests.analysis.store.samples import assert_same, sample_of

DTYPES = get_args(DType)


@st.composite
def columns(draw):
    dtype = draw(st.sampled_from(DTYPES))
    nesting = draw(st.sampled_from([None, None, "per_latent", "per_latent_model_hook", "sparse"]))
    fields = {"required": draw(st.booleans())}
    if nesting:
        fields["hooks"] = draw(st.sampled_from([["a"], ["blocks.1", "b"]]))
        fields["per_latent" if nesting == "sparse" else nesting] = True
    if nesting == "sparse":
        return ColCfg(dtype, axes=["token"], sparse=dtype != "string", **fields)
    kinds = draw(st.lists(st.sampled_from([1, 2, 3, None, "token", "source"]), max_size=5))
    moved = [axis for axis, kind in enumerate(kinds) if not isinstance(kind, int)]
    return ColCfg(
        dtype,
        axes=[kind if isinstance(kind, str) else f"axis{axis}" for axis, kind in enumerate(kinds)],
        array_shape=[kind if isinstance(kind, int) else None for kind in kinds],
        dyn_dim=draw(st.sampled_from([None, *moved])),
        **fields,
    )


@st.composite
def values_of(draw, column, sizes):
    def array():
        shape = [
            sizes.get(axis, size or draw(st.integers(0, 3)))
            for axis, size in zip(column.axes, column.shape, strict=True)
        ]
        if column.dtype == "string":
            return draw(arrays(object, shape, elements=st.text(max_size=3)))
        return draw(arrays(column.dtype, shape))

    def latents():
        return {latent: array() for latent in draw(st.lists(st.integers(0, 2**40), unique=True, max_size=3))}

    if not column.required and draw(st.booleans()):
        return None
    if not column.by_hook:
        return array()
    return {hook: latents() if column.per_latent else array() for hook in column.hooks}


@st.composite
def stores(draw):
    schema = {f"c{number}": column for number, column in enumerate(draw(st.lists(columns(), max_size=3)))}
    rows = []
    for number in range(draw(st.integers(0, 4))):
        chosen = draw(st.lists(st.booleans(), max_size=4))
        sizes = {"token": sum(chosen), "source": len(chosen)}
        values = {name: draw(values_of(column, sizes)) for name, column in schema.items()}
        positions = np.flatnonzero(chosen).astype(np.int32)
        rows.append((sample_of(len(chosen), f"s{number}"), values | {"positions": positions}))
    return schema, rows


def without_types(value):
    """As nested lists, in which NaN equals itself."""
    if isinstance(value, dict):
        return {key: without_types(own) for key, own in value.items()}
    if isinstance(value, list | np.ndarray):
        listed = value.tolist() if isinstance(value, np.ndarray) else value
        return list(map(without_types, listed)) if isinstance(listed, list) else without_types(listed)
    return "nan" if value != value else value


def test_an_empty_array_keeps_its_shape(tmp_path):
    op = AnalysisOp("own", lambda given: {"x": np.zeros((0, 5))}, {"x": ColCfg("float32", axes=("a", "b"))})
    store = run(sample_of(1), op, None, tmp_path)
    generated = generate_analysis_dataset(sample_of(1), op, None)
    for rows in (store, store.dataset, generated, AnalysisStore(generated)):
        assert rows[0]["x"].shape == (0, 5)
    assert datasets.load_from_disk(tmp_path)[0]["x"] == []


@settings(max_examples=150)
@given(stores(), st.sampled_from([1, 300, 1 << 20]), st.sampled_from([1, 1 << 20]))
def test_every_kind_of_column_comes_back_exactly(written, batch_bytes, shard_bytes):
    schema, rows = written
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(batching, "_BATCH_BYTES", batch_bytes),
        mock.patch.object(writing, "_SHARD_BYTES", shard_bytes),
    ):
        store = write_store(f"{folder}/store", schema, rows)
        stock = datasets.load_from_disk(store.path)
        store.to_parquet(f"{folder}/store.parquet")
        exported = pyarrow.parquet.read_table(f"{folder}/store.parquet").to_pylist()
        assert len(store) == len(stock) == len(exported) == len(rows)
        for row, (sample, values) in enumerate(rows):
            assert store.row_of(sample) == row
            formatted, from_dataset = store[row], store.dataset[row]
            for name in values:
                value = values[name]
                assert_same(store.array(name, row), value)
                assert_same(formatted[name], value)
                assert_same(from_dataset[name], value)
                assert_same(store[name][row], value)
                assert_same(store.dataset[:][name][row], value)
                if isinstance(value, np.ndarray) and value.size:
                    moved = store.column(name).dyn_dim
                    stored = without_types(value.swapaxes(0, moved) if moved else value)
                    assert without_types(stock[row][name]) == without_types(exported[row][name]) == stored
