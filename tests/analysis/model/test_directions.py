"""A difference of mean states, from a model or from a store."""

import pytest
import torch

from inif.analysis import direction, load_model, run
from tests.analysis.families import FAMILIES
from tests.analysis.model.interventions.by_hand import document, ids_of, random_ids, states_of


def test_a_token_with_both_names_counts_for_the_first_alone(tiny, tokenizer, tmp_path):
    model = load_model(FAMILIES["llama"].make(tiny), tokenizer)
    doc = document(tokenizer, random_ids(9), random_ids(6, 1), random_ids(4, 2))
    doc.find(where="position > 3").tag("generated")
    doc.samples[0].annotate("hedge", [(2, 6)])
    a, b, c = (states_of(model.model, FAMILIES["llama"], 1, "output", ids_of(it)) for it in doc.samples)
    store = run(doc, "hidden_states", model, tmp_path / "store")
    for against, others in (("generated", [a[6:], b[4:]]), (None, [a[1:2], a[6:], b[1:], c[1:]])):
        expected = pytest.approx((a[2:6].mean(0) - torch.cat(others).mean(0)).tolist(), abs=1e-4)
        assert store.direction(doc, "hedge", against=against, layer=1).tolist() == expected
        assert direction(doc, "hedge", against, layer=-2, model=model).tolist() == expected
    for name, against, layer, message in (
        ("hedgee", None, 1, "did you mean 'hedge'"),
        ("hedge", "user", 1, "no token has 'user'"),
        ("hedge", "hedge", 1, "none is left"),
        ("hedge", None, 7, "no layer 7"),
    ):
        with pytest.raises(ValueError, match=message):
            direction(doc, name, against, layer=layer, store=store)
