"""Stand-ins have the attributes of nnsight 0.8 and TransformerLens 4.5, which need their own environments."""

import pytest
import torch

from inif.analysis import Ablate, add_logprobs, load_model
from inif_widget import Explorer
from tests.analysis.model.interventions.by_hand import document, random_ids, values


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


class Bridged(torch.nn.Module):
    """As TransformerLens wraps a block."""

    def __init__(self, block):
        super().__init__()
        self._original_component = block

    def __getattr__(self, name):
        block = self._modules["_original_component"]
        return block if name == "_original_component" else getattr(block, name)

    def forward(self, *given, **named):
        return self._original_component(*given, **named)


def test_heads_and_mlps_are_found_inside_wrapped_blocks(tiny, tokenizer):
    bare, bridged, doc = tiny(), tiny(), document(tokenizer, random_ids(6))
    bridged.model.layers = torch.nn.ModuleList(map(Bridged, bridged.model.layers))
    ablations = Ablate(layer=0, head=1), Ablate(layer=1, part="mlp")
    for name, model in (("bare", bare), ("bridged", bridged)):
        add_logprobs(doc, load_model(model, tokenizer).with_interventions(*ablations), name=name)
    assert values(doc.samples[0], "bridged") == pytest.approx(values(doc.samples[0], "bare"), abs=1e-4)
