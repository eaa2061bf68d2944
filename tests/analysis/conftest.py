import pytest
import torch
import transformers

GPT2 = "openai-community/gpt2"
SIZES = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 3, "num_attention_heads": 4}


@pytest.fixture(scope="package")
def tokenizer():
    """Small enough for tiny models to be quick, and with byte tokens as real ones have."""
    gpt2 = transformers.AutoTokenizer.from_pretrained(GPT2)
    return gpt2.train_new_from_iterator([open(__file__).read()], 900, show_progress=False)


@pytest.fixture(scope="package")
def tiny(tokenizer):
    """Makes a random model of some architecture. It has more logits than its tokenizer has tokens."""

    def make(kind="llama", **settings):
        torch.manual_seed(0)
        settings = SIZES | {"num_key_value_heads": 2, "head_dim": 8, "initializer_range": 0.3} | settings
        special = dict.fromkeys(["pad_token_id", "bos_token_id", "eos_token_id"], 0)
        config = transformers.AutoConfig.for_model(kind, vocab_size=1000, **special, **settings)
        model = transformers.AutoModelForCausalLM.from_config(config)
        # Fresh norms do nothing when applied twice, which would hide that mistake.
        for name, weight in model.named_parameters():
            if weight.ndim == 1:
                weight.data += torch.randn_like(weight) / 4 if "bias" not in name else 0.1
        return model

    return make
