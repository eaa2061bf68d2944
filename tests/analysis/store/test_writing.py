import numpy as np
import pytest
import torch

from inif.analysis import AnalysisStore, ColCfg, write_store
from tests.analysis.store.samples import sample_of

PER_TOKEN = ColCfg("float32", axes=("token",))
LATENTS = ColCfg("float32", axes=("token",), per_latent=True, hooks=("h",))


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        (PER_TOKEN, [1.0, 2.0], r"expected the shape \(token=3\), not the shape \(2,\)"),
        (PER_TOKEN, np.zeros((3, 1)), "expected the shape"),
        (PER_TOKEN, None, "it is required"),
        (PER_TOKEN, ["1", "2", "3"], "expected float32, not strings"),
        (PER_TOKEN, [1.0, None, 2.0], "expected float32, not objects"),
        (ColCfg("float32", array_shape=(None, 3)), np.zeros((3, 2)), r"expected the shape \(any, 3\)"),
        (ColCfg("float32", array_shape=(None, None)), [[1.0], []], "its lists differ in length"),
        (ColCfg("float32", axes=("token",), array_shape=(2,)), [1.0, 2.0], "its axis 'token' is declared"),
        (ColCfg("float32"), [1.0], "expected one value"),
        (ColCfg("float32"), 2**24 + 1, "16777217 does not fit float32"),
        (ColCfg("float16"), 1e5, "100000.0 does not fit float16"),
        (ColCfg("int64", sequence_type=True), [1.5], "expected int64, not floats"),
        (ColCfg("int64"), True, "expected int64, not booleans"),
        (ColCfg("int64"), 2**63, "9223372036854775808 does not fit int64"),
        (ColCfg("uint64"), -1, "-1 does not fit uint64"),
        (ColCfg("int8"), 128, "128 does not fit int8"),
        (ColCfg("int8", sequence_type=True), np.ma.masked_equal([1, 2], 1), "it has masked values"),
        (ColCfg("bool"), 1, "expected bool, not integers"),
        (ColCfg("string"), b"bytes", "expected strings, not a bytes"),
        (LATENTS, {"other": {}}, r"expected a dict with the hooks \['h'\]"),
        (LATENTS, {"h": {"first": [0, 0, 0]}}, "hook 'h': its latents: expected int64"),
        (LATENTS, {"h": {7: [0.0]}}, "hook 'h': latent 7: expected the shape"),
    ],
)
def test_a_wrong_value_names_its_column_and_sample(column, value, cause, tmp_path):
    with pytest.raises(ValueError, match=f"^sample 'a': column 'x': {cause}"):
        write_store(tmp_path / "store", {"x": column}, [(sample_of(3), {"x": value})])
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([(sample_of(1), {"y": 1})], "the schema has no column 'y'"),
        ([(sample_of(1), {})] * 2, "two samples have the id 'a'"),
        ([(sample_of(2), {"positions": [1, 0]})], "sample 'a': its positions must ascend"),
        ([(sample_of(2), {"positions": [2]})], "sample 'a': position 2 is outside"),
        ([{"x": 1}], "a pair of a sample and a dict"),
    ],
)
def test_a_refused_row_leaves_the_old_store(rows, cause, tmp_path):
    schema = {"x": ColCfg("int8", default=5)}
    write_store(tmp_path, schema, [(sample_of(1), {})])
    with pytest.raises(ValueError, match=cause):
        write_store(tmp_path, schema, rows, overwrite=True)
    assert AnalysisStore(tmp_path).scalars("x") == [5]


def test_tensors_lists_and_masked_arrays_are_taken(tmp_path):
    values = [
        torch.tensor([0.5, 3e38], dtype=torch.bfloat16, requires_grad=True),
        [torch.tensor(1.0, requires_grad=True)] * 2,
        [1, 2],
        np.ma.masked_equal([1.0, 2.0], 1),
        np.array([1, 2], ">f4"),
    ]
    rows = [(sample_of(2, str(number)), {"x": value}) for number, value in enumerate(values)]
    expected = [values[0].tolist(), [1, 1], [1, 2], [np.nan, 2], [1, 2]]
    np.testing.assert_array_equal(torch.stack(write_store(tmp_path, {"x": PER_TOKEN}, rows).x), expected)


def test_an_array_may_be_filled_again_for_the_next_row(tmp_path):
    def rows():
        buffer = np.zeros(2, np.float32)
        for number in range(3):
            buffer[:] = number
            yield sample_of(2, str(number)), {"x": buffer, "y": {"h": {1: buffer}}}

    store = write_store(tmp_path, {"x": PER_TOKEN, "y": LATENTS}, rows())
    assert [(row["x"][0], row["y"]["h"][1][0]) for row in store] == [(0, 0), (1, 1), (2, 2)]


def test_nothing_is_replaced_unasked_and_other_files_never(tmp_path):
    old = write_store(tmp_path, {"x": PER_TOKEN}, [(sample_of(1), {"x": [1]})])
    with pytest.raises(FileExistsError, match="already holds a store"):
        write_store(tmp_path, {}, [])
    (tmp_path / "notes.txt").write_text("mine")
    new = write_store(tmp_path, {"x": PER_TOKEN}, [(sample_of(1), {"x": old.x[0] + 1})], overwrite=True)
    assert (old.x[0], new.x[0], (tmp_path / "notes.txt").read_text()) == (1, 2, "mine")
    for own in tmp_path.glob("*.arrow"):
        own.unlink()
    (tmp_path / "inif_store.json").unlink()
    for taken in (tmp_path, tmp_path / "notes.txt"):
        with pytest.raises(FileExistsError, match="exists and is not a store"):
            write_store(taken, {}, [], overwrite=True)
