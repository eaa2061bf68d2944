import copy
import random
import subprocess
import sys

import pytest
import torch
import transformers

from inif import InifDocument
from inif.analysis import add_logit_lens, add_logprobs, from_prompt, load_model
from inif.analysis.model import forward
from inif.converters.text import from_texts, from_token_ids
from tests.analysis.conftest import GPT2
from tests.analysis.oracle import assert_logprobs_match, assert_matches

SHARED = "Landmarks of Europe, by city and by country, one to a line, for revision. The"
TEXTS = [f"{SHARED} Eiffel Tower is in the city of", f"{SHARED} 東京 🙂"]


@pytest.mark.parametrize("name", [GPT2, "EleutherAI/pythia-70m", "HuggingFaceTB/SmolLM2-135M-Instruct"])
def test_real_models_match_the_plain_computation_flat_or_deduplicated(name):
    model = load_model(name)
    if "pythia" in name:
        # Its attention scores are so large that in float32 its own probabilities are 1% off.
        model.model.double()
    layers = [0, model.layer_count // 2, model.layer_count - 2, model.layer_count - 1]
    shared = from_texts(TEXTS, model.tokenizer)
    flat = shared.expand_sequences()
    assert shared.sequences
    for doc in (shared, flat):
        add_logit_lens(doc, model, layers=layers)
        add_logprobs(doc, model)
    assert shared.expand_sequences() == flat
    for sample in flat.samples:
        assert_matches(sample, model.model, layers=layers)
        assert_logprobs_match(sample, model.model)


def test_gpt2_by_name_knows_where_the_eiffel_tower_is():
    [sample] = from_texts(["The Eiffel Tower is located in the city of"], GPT2).samples
    add_logit_lens(sample.find(" of"), GPT2)
    top = sample.tokens[-1].logit_lens["layer_11"]["top_k"][0]
    assert (top["token"], top["id"]) == (" Paris", 6342)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("gpt2", {}),
        ("gpt_neox", {}),
        ("llama", {}),
        ("qwen2", {}),
        ("qwen3", {}),
        ("gemma2", {"final_logit_softcapping": 3.0, "sliding_window": 8}),
        ("gemma3_text", {"sliding_window": 8}),
    ],
)
def test_each_architecture_matches_the_plain_computation(tiny, tokenizer, kind, settings):
    model, doc = tiny(kind, **settings), from_texts(TEXTS, tokenizer)
    add_logit_lens(doc, model, tokenizer=tokenizer, top_k=3)
    assert model.training
    for sample in doc.samples:
        assert_matches(sample, model, top_k=3)


@pytest.mark.parametrize("seed", range(6))
def test_batches_chunks_and_nested_prefixes_do_not_change_results(tiny, tokenizer, monkeypatch, seed):
    monkeypatch.setattr(forward, "_STEP_TOKENS", 12)
    monkeypatch.setattr(forward, "_MIN_PREFIX", 3)
    rng, rows = random.Random(seed), [[1]]
    for _ in range(8):
        stem = rng.choice(rows)
        rows.append(
            stem[: rng.randint(len(stem) // 2, len(stem))]
            + rng.choices(range(40, 43), k=rng.choice([0, 2, 9]))
        )
    doc, model, seen = from_token_ids(rows, tokenizer), tiny(), []
    for sample, row in zip(doc.samples, rows, strict=True):
        sample.annotate_positions(
            "some", rng.sample(range(len(row)), rng.randint(0, len(row))), expanded=True
        )
    add_logit_lens(
        doc, model, tokenizer=tokenizer, within="some", layers=[-3], progress=lambda *both: seen.append(both)
    )
    add_logprobs(doc, model, tokenizer=tokenizer, within="some")
    for sample in filter(lambda sample: len(sample.tokens), doc.samples):
        chosen = sample.annotation_positions("some", expanded=True)
        assert_matches(
            sample, model, positions=sorted({*chosen, *(at - 1 for at in chosen if at)}), layers=[0, 2]
        )
        assert_logprobs_match(sample, model, set(chosen) - {0})
    assert seen == sorted(seen)
    assert seen[-1] == (len(doc.find(where='has("logit_lens")')),) * 2


def test_a_shared_prefix_goes_through_the_model_once(tiny, tokenizer, monkeypatch):
    model, counts = load_model(tiny(), tokenizer), []
    part = model.part
    monkeypatch.setattr(
        model, "part", lambda ids, *rest, **named: counts.append(ids.numel()) or part(ids, *rest, **named)
    )
    add_logit_lens(from_token_ids([[*range(1, 101), end] for end in range(1, 11)], tokenizer), model)
    assert counts[-2:] == [99, 10 * 2]


def test_a_half_precision_model_gets_float32_statistics(tiny, tokenizer):
    model, doc = tiny().to(torch.bfloat16), from_texts(TEXTS[:1], tokenizer)
    add_logit_lens(doc, model, tokenizer=tokenizer)
    assert_matches(doc.samples[0], model)


def test_ids_beyond_the_tokenizer_get_a_label(tiny, tokenizer):
    [sample] = from_texts(["a"], tokenizer).samples
    add_logit_lens(sample, tiny(), tokenizer=tokenizer, top_k=1000, layers=[])
    labels = {top["id"]: top["token"] for top in sample.tokens[0].logit_lens["layer_2"]["top_k"]}
    assert (labels[999], labels[tokenizer.encode(" ")[0]]) == ("<id 999>", " ")


def test_ctrl_c_keeps_finished_samples_and_leaves_none_half_done(tiny, tokenizer):
    def interrupt(done, total):
        if done > 100:
            raise KeyboardInterrupt

    doc, model = from_token_ids([[1] * 700, [2] * 10], tokenizer), tiny()
    with pytest.raises(KeyboardInterrupt):
        add_logit_lens(doc, model, tokenizer=tokenizer, progress=interrupt)
    assert [sample.get_extras("logit_lens").count() for sample in doc.samples] == [0, 10]
    assert model.training


def test_mistakes_are_refused_before_anything_is_written(tiny, tokenizer):
    doc = from_texts(["fine", "also fine " * 30], tokenizer, ["short", "long"])
    before = copy.deepcopy(doc)
    masked = transformers.BertLMHeadModel(
        transformers.BertConfig(vocab_size=1000, hidden_size=12, num_hidden_layers=1)
    )
    for model, options, cause in [
        (tiny(max_position_embeddings=20), {}, "sample 'long' needs .* has 20"),
        (tiny(), {"layers": [3]}, "layers 0 to 2"),
        (tiny(), {"top_k": 0}, "top_k"),
        (tiny(), {"tokenizer": None}, "tokenizer="),
        (tiny(), {"tokenizer": GPT2}, "sample '.*' does not have the tokens of .*: id"),
        (tiny(), {"name": "my lens"}, "letters, digits"),
        (tiny(), {"name": "logprob"}, "means something else"),
        (masked, {}, "BertLMHeadModel is not supported"),
        (tiny().base_model, {}, "not supported"),
        (object(), {}, "must be a Hugging Face causal model"),
        ("./no/such/folder", {}, "cannot be loaded"),
    ]:
        with pytest.raises(ValueError, match=cause):
            add_logit_lens(doc, model, **{"tokenizer": tokenizer} | options)
    with pytest.raises(ValueError, match="the model has 1,000 tokens"):
        add_logprobs(from_texts(["Paris"], GPT2), tiny(), tokenizer=tokenizer)
    with pytest.warns(UserWarning, match="has the tag 'typo'"):
        add_logprobs(doc, tiny(), tokenizer=tokenizer, within="typo")
    assert doc == before


def test_early_tokens_of_an_over_long_sample_can_be_chosen(tiny, tokenizer):
    [sample] = from_token_ids([[50] * 30], tokenizer).samples
    add_logit_lens(sample.find(where="position < 20"), tiny(max_position_embeddings=20), tokenizer=tokenizer)
    assert sample.get_extras("logit_lens").count() == 20


@pytest.mark.parametrize("chat", [False, True])
def test_a_prompt_becomes_a_sample_with_the_models_own_continuation(tiny, tokenizer, chat):
    tokenizer = copy.deepcopy(tokenizer)
    tokenizer.chat_template = (
        "{% for m in messages %}<{{m.role}}>{{m.content}}\n{% endfor %}"
        "{{'<assistant>' * add_generation_prompt}}"
    )
    model = tiny().eval()
    sample = from_prompt("import", model, tokenizer=tokenizer, max_new_tokens=4, chat=chat)
    ids = [token.id for token in sample.tokens]
    assert tokenizer.decode(ids[:-4]) == ("<user>import\n<assistant>" if chat else "import")
    assert model.generate(torch.tensor([ids[:-4]]), max_new_tokens=4, do_sample=False)[0].tolist() == ids
    assert sample.annotation_ranges("generated") == [(len(ids) - 4, len(ids))]
    assert sample.texts[-1].end == len(ids)
    assert_matches(sample, model)
    assert_logprobs_match(sample, model)
    InifDocument(metadata={"model": {"name": "tiny"}}, samples=[sample]).to_dict()


@pytest.mark.parametrize("reply", ["Hello there", ""])
def test_a_chats_reply_is_described_as_a_converted_one(tiny, reply):
    tokenizer = transformers.AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    messages = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": reply}]
    [converted] = from_texts([messages], tokenizer).samples
    del converted.tokens[-1]  # The template ends with a newline, which no model generates.
    ids, model = torch.tensor([token.id for token in converted.tokens]), tiny()
    model.resize_token_embeddings(len(tokenizer), mean_resizing=False)

    def recite(_, __, logits):
        logits[0, -1, ids[logits.shape[1] % len(ids)]] = 100

    model.lm_head.register_forward_hook(recite)
    sample = from_prompt("Hi", model, tokenizer=tokenizer, max_new_tokens=9, chat=True, layers=[])
    assert [token.id for token in sample.tokens] == ids.tolist()
    assert sample.texts == converted.texts
    assert {tag.name: tag for tag in sample.annotations} == {tag.name: tag for tag in converted.annotations}


def test_a_prompt_reports_progress_throughout_and_can_be_stopped_at_each_report(tiny, tokenizer):
    model, seen = load_model(tiny(), tokenizer), []
    sample = from_prompt("import", model, max_new_tokens=3, progress=lambda *both: seen.append(both))
    assert seen == sorted(seen)
    assert seen[:4] == [(done, len(sample.tokens) + 3) for done in range(4)]
    assert seen[-1][0] == seen[-1][1]
    for last in range(len(seen)):
        calls = iter(range(last))
        with pytest.raises(ZeroDivisionError):
            from_prompt("import", model, max_new_tokens=3, progress=lambda *_, c=calls: 1 / (next(c, -1) + 1))
        assert (model.hooks(), model.model.training, torch.is_grad_enabled()) == ((), True, True)


def test_the_token_that_predicts_a_one_token_answer_gets_a_lens(tiny, tokenizer):
    doc, model = from_token_ids([[5, 6, 7, 8]], tokenizer, prompt_length=3), tiny()
    add_logit_lens(doc, model, tokenizer=tokenizer, within="generated")
    assert_matches(doc.samples[0], model, positions=[2, 3])


def test_a_tokenizer_without_a_fast_form_labels_the_candidates(tiny):
    [sample] = from_texts(["hi"], transformers.ByT5Tokenizer()).samples
    add_logit_lens(sample, tiny(), tokenizer=transformers.ByT5Tokenizer(), top_k=1000, layers=[])
    labels = {top["id"]: top["token"] for top in sample.tokens[0].logit_lens["layer_2"]["top_k"]}
    assert (labels[999], labels[sample.tokens[0].id]) == ("<id 999>", "h")


def test_without_torch_the_error_gives_the_install_command():
    program = (
        "import sys; sys.modules['torch'] = None; import inif, inif.analysis as analysis\n"
        "print(len(analysis.compare(inif.example(), 'logprob')))\n"
        "analysis.add_logprobs(inif.example(), 'gpt2')"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "1\n"
    assert done.stderr.endswith('pip install ".[models]"\n')
