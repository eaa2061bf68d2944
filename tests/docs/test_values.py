import numpy as np

import inif
from inif.analysis import ColCfg, write_store
from tests.docs.pages import follow


def test_values(tmp_path):
    sample = inif.example().samples[0]
    states = np.zeros((1, len(sample.get_expanded_tokens()), 2))
    states[0, 5] = 500
    schema = {"hidden_states": ColCfg("float32", axes=("layer", "token", "width"), labels={"layer": (20,)})}
    page = follow(
        "values", store=write_store(tmp_path / "store", schema, [(sample, {"hidden_states": states})])
    )
    assert len(page.table) == len(page.unsure) > 0
    assert all(row["logprob"] < -2 for row in page.table)
    assert all(row["low"] >= 0 for row in page.by_verdict)
    assert len(page.settled) > 0
    assert [start for _, start, _ in page.large] == [5]
    assert len(page.depths) == len(page.todo) > 0
    _, _, _, first_layer, prob = page.appears[-1].values()
    assert 0 <= first_layer <= 5
    assert prob > 0.5
    assert [row["layer"] for row in page.by_layer] == list(range(6))
