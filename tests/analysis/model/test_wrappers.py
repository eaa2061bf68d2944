"""Stand-ins have the attributes of nnsight 0.8 and TransformerLens 4.5, which need their own environments."""

import pytest
import torch

from inif.analysis import load_model
from inif_widget import Explorer
from tests.analysis.model.interventions.by_hand import document, random_ids


def wrapper(package, **held):
    base = type("Wrapper", (), {"__module__": f"{package}.models"})
    return type("Subclass", (base,), held)()


@pytest.mark.parametrize(
    ("package", "name"), [("nnsight", "_module"), ("transformer_lens", "original_model")]
)
def test_the_model_inside_is_used(package, name, tiny, tokenizer):
    inner = tiny()
    wrapped = wrapper(
        package, tokenizer=tokenizer, get_output_embeddings=inner.get_output_embeddings, **{name: inner}
    )
    assert load_model(wrapped).model is inner
    Explorer(document(tokenizer, random_ids(3)), model=wrapped).close()


def test_a_wrapper_that_would_give_other_values_is_refused(tiny):
    for given, message in (
        (wrapper("nnsight", _module=tiny(), dispatched=False), "has not loaded its weights"),
        (wrapper("nnsight", _module=torch.nn.Linear(2, 2)), "holds no Hugging Face causal model"),
        (wrapper("transformer_lens"), "holds no Hugging Face causal model"),
        (wrapper("transformer_lens", original_model=tiny(), _weights_processed=True), "folded and centred"),
    ):
        with pytest.raises(ValueError, match=message):
            load_model(given)
