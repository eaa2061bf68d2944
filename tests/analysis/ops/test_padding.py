import numpy as np
import pytest

from inif import Sample
from inif.analysis import AnalysisOp, AnalysisStore, ColCfg, generate_analysis_dataset, run
from inif.base.records import PADDING, PADDING_SOURCE

IDS = [70, 81, 66, 90]
REAL = [2, 3, 5, 6]


def ids_and_tags(given):
    tagged = given.sample.annotation_positions("late")
    return {"seen": given.ids, "is_late": np.isin(given.positions, tagged)}


OWN = {"seen": ColCfg("int64", axes=["source"]), "is_late": ColCfg("bool", axes=["token"])}
OPS = ["predictions.hidden_states.attention", AnalysisOp("own", ids_and_tags, OWN, version=1)]


def sample_with(ids, model, late):
    sample = Sample(id="a", tokens=[{"token": model.label(it), "id": it} for it in ids])
    sample.annotate("late", [(late, len(ids))])
    return sample


@pytest.fixture
def padded(model):
    sample = sample_with([0, 0, *IDS[:2], 0, *IDS[2:], 0], model, 5)
    sample.annotate(PADDING, [(0, 2), (4, 5), (7, 8)], metadata={"source": PADDING_SOURCE})
    return sample


def test_a_padded_sample_has_the_values_of_its_real_tokens(padded, model, tmp_path):
    plain = run(sample_with(IDS, model, 2), OPS, model, tmp_path / "plain")
    generated = AnalysisStore(generate_analysis_dataset(padded, OPS, model))
    for store in (run(padded, OPS, model, tmp_path / "padded"), generated):
        assert (store.positions(0).tolist(), store.row_of(padded)) == (REAL, 0)
        for name, column in plain.schema.items():
            ours = store.array(name, 0)
            if "source" in column.axes:
                assert not np.delete(ours, REAL, axis=-1).any()
                ours = ours[..., REAL]
            np.testing.assert_array_equal(ours, plain.array(name, 0))
        assert store.select(padded, None, "logprob").positions.tolist() == REAL
        assert store.select(padded, "late", "is_late").values.tolist() == [True, True]
    assert len(padded.tokens) == 8
    with pytest.raises(ValueError, match="only padding to select"):
        generated.select(padded, PADDING, "logprob")


def test_other_padding_is_another_sample(padded, model, tmp_path):
    store = run(padded, "logprobs", model, tmp_path, within="late")
    padded.annotate(PADDING, [(2, 3)], metadata={"source": PADDING_SOURCE})
    with pytest.raises(ValueError, match="other tokens or padding"):
        store.select(padded, "late", "logprob")
    with pytest.raises(ValueError, match="other samples or positions"):
        run(padded, "logprobs", model, tmp_path, within="late")
