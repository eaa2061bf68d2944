"""No model run reads the filler of a batch."""

import pytest
import torch

from inif.analysis import add_logit_lens, add_logprobs, load_model
from inif.base.records import PADDING, PADDING_SOURCE
from inif.converters.text import from_token_ids
from tests.analysis.conftest import GPT2


def test_a_left_padded_batch_gets_the_values_that_generate_saw():
    model = load_model(GPT2)
    model.tokenizer.pad_token = model.tokenizer.eos_token
    prompts = ["The Eiffel Tower is located in the city of", "Hello"]
    batch = model.tokenizer(prompts, padding=True, padding_side="left", return_tensors="pt")
    made = model.model.generate(**batch, max_new_tokens=3, output_logits=True, return_dict_in_generate=True)
    doc = from_token_ids(made, model.tokenizer, prompt_length=batch.input_ids.shape[1])
    add_logprobs(doc, model)
    expected = torch.stack(made.logits, 1).log_softmax(-1).gather(2, made.sequences[:, -3:, None])[..., 0]
    for sample, own in zip(doc.samples, expected.tolist(), strict=True):
        assert sample.get_extras("logprob")[-3:].tolist() == pytest.approx(own, abs=1e-3)
    assert doc.samples[1].get_extras("logprob").count() == 3


@pytest.mark.parametrize("within", [None, "answer"])
def test_padding_on_either_side_or_in_the_middle_changes_nothing(tiny, tokenizer, within):
    model = load_model(tiny("gpt2", max_position_embeddings=6), tokenizer)
    padded, bare = (
        from_token_ids([row], tokenizer).samples[0] for row in ([9, 9, 1, 2, 3, 9, 4, 5, 9], [1, 2, 3, 4, 5])
    )
    padded.annotate_positions(PADDING, [0, 1, 5, 8], {"source": PADDING_SOURCE})
    padded.annotate("answer", [(6, 9)])
    bare.annotate("answer", [(3, 5)])
    for verb, key in [(add_logprobs, "logprob"), (add_logit_lens, "logit_lens")]:
        verb(padded, model, within=within)
        verb(bare, model, within=within)
        values = bare.get_extras(key).tolist()
        assert padded.get_extras(key).tolist() == [None, None, *values[:3], None, *values[3:], None]


def test_a_tag_that_is_only_named_padding_is_read(tiny, tokenizer):
    [sample] = from_token_ids([[1, 2, 3]], tokenizer).samples
    sample.annotate(PADDING, [(0, 2)])
    add_logit_lens(sample, tiny(), tokenizer=tokenizer)
    assert sample.get_extras("logit_lens").count() == 3
