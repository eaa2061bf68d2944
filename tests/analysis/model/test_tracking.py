import copy
import random
import zlib

import pytest
import transformers
from tokenizers import SentencePieceBPETokenizer

from inif.analysis import TARGET, add_logit_lens, from_prompt, get_op, load_model, run, tabulate
from inif.converters.text import from_texts, from_token_ids
from tests.analysis.conftest import GPT2
from tests.analysis.oracle import assert_matches, assert_tracked, plain_logprobs

QUESTION = [{"role": "user", "content": "The capital of France?"}]
OPENING = {"add_generation_prompt": True}


@pytest.fixture(scope="module")
def models(tiny):
    text = ["The capital of France is Paris", "(Paris) [INST] Paris.Paris, Paris'Paris?\nParis 4"] * 9
    pieces = SentencePieceBPETokenizer()
    pieces.train_from_iterator([*text, "(Paris", "?Paris", "]Paris"], 200, 1, show_progress=False)
    pieces = transformers.PreTrainedTokenizerFast(tokenizer_object=pieces._tokenizer, unk_token="<unk>")
    # As in Llama 2, the template writes the space before a reply, and only when there is one.
    pieces.chat_template = (
        "{% for m in messages %}"
        "{{'[INST] ' + m.content + ' [/INST]' if m.role == 'user' else ' ' + m.content}}{% endfor %}"
    )
    loaded = {}
    for name, given in {
        "gpt2": GPT2,
        "smol": "HuggingFaceTB/SmolLM2-135M-Instruct",
        "pieces": pieces,
    }.items():
        model = tiny()
        model.resize_token_embeddings(51_000, mean_resizing=False)
        loaded[name] = load_model(model, given)
    return loaded


def tracked(sample):
    return sample.get_expanded_tokens()[-1].logit_lens["layer_2"]["tracking"]


def test_tracked_words_have_their_exact_probability_and_rank_everywhere(models):
    model = models["gpt2"]
    [sample] = from_texts(["The capital of France is"], model.tokenizer).samples
    add_logit_lens(sample, model, track=[" Paris", "Paris", 10598, " Paris"])
    assert [entry["token"] for entry in tracked(sample)] == [" Paris", "Paris", " Rome"]
    ids = [token.id for token in sample.tokens]
    assert_tracked(sample, plain_logprobs(model.model, ids), [6342, 40313, 10598])
    assert_matches(sample, model.model, tracked=[6342, 40313, 10598])


def test_a_word_keeps_its_leading_space_in_sentencepiece(models):
    model = models["pieces"]
    [sample] = from_texts(["The capital"], model.tokenizer).samples
    add_logit_lens(sample, model, track=[" Paris", "Paris"])
    assert model.tokenizer.convert_ids_to_tokens([it["id"] for it in tracked(sample)]) == ["▁Paris", "Paris"]


@pytest.mark.parametrize(
    ("name", "prompt", "options", "target", "piece"),
    [
        ("gpt2", "The capital is", {}, "Paris", "ĠParis"),
        ("gpt2", "The capital is", {}, " Paris", "ĠParis"),
        ("gpt2", "The tower is the", {}, "Eiffel Tower", "ĠE"),
        ("gpt2", "The capital is ", {}, " Paris", "Paris"),
        ("gpt2", "Capital:\n\n", {}, "Paris", "Paris"),
        ("gpt2", 'It is "', {}, "Paris", "Paris"),
        ("gpt2", 'They call it "France"', {}, "Paris", "ĠParis"),
        ("gpt2", "2+2=", {}, "4", "4"),
        ("gpt2", "2 + 2 =", {}, "4", "Ġ4"),
        ("gpt2", "首都は", {}, "Paris", "Paris"),
        ("gpt2", "The end", {}, ".", "."),
        ("smol", QUESTION, OPENING, "Paris", "Paris"),
        ("smol", [*QUESTION, {"role": "assistant", "content": "It is Rome"}], {}, "Paris", "Paris"),
        (
            "smol",
            [*QUESTION, {"role": "assistant", "content": "It is"}],
            {"continue_final_message": True},
            "Paris",
            "ĠParis",
        ),
        ("smol", "Two and two make ", {}, "42", "4"),
        ("pieces", "The capital of France is", {}, "Paris", "▁Paris"),
        ("pieces", "The capital (", {}, "Paris", "Paris"),
        ("pieces", QUESTION, OPENING, "Paris", "▁Paris"),
    ],
)
def test_a_target_is_followed_as_it_would_come_after_the_prompt(models, name, prompt, options, target, piece):
    model = models[name]
    [sample] = from_texts([prompt], model.tokenizer, template_options=options).samples
    sample.target, length = target, len(sample.tokens)
    add_logit_lens(sample, model, track="target", layers=[])
    [entry] = tracked(sample)
    assert model.tokenizer.convert_ids_to_tokens(entry["id"]) == piece
    assert entry["target"] == zlib.crc32(target.encode())
    assert len(sample.tokens) == length


def test_samples_that_share_a_prefix_each_follow_their_own_target(tiny, tokenizer, monkeypatch):
    rng, model, counts = random.Random(0), load_model(tiny(), tokenizer), []
    stem, branch = (rng.choices(range(40, 90), k=20) for _ in range(2))
    [newline] = tokenizer.encode("\n")
    rows = [[*row, newline] for row in ([*stem, 50], stem + branch, [*stem, *branch, 51], [*stem, 52], [53])]
    doc, part = from_token_ids(rows, tokenizer), model.part
    for sample, target in zip(doc.samples, "zbazc", strict=True):
        sample.target = target
    monkeypatch.setattr(
        model, "part", lambda ids, *rest, **named: counts.append(ids.numel()) or part(ids, *rest, **named)
    )
    add_logit_lens(doc, model, track=["a", TARGET])
    assert counts.count(19) == counts.count(20) == 1
    for sample, row in zip(doc.samples, rows, strict=True):
        assert_tracked(
            sample, plain_logprobs(model.model, row), tokenizer.convert_tokens_to_ids([sample.target, "a"])
        )
        assert ["target" in entry for entry in tracked(sample)] == [True, False]


@pytest.mark.parametrize("is_stored", [False, True])
@pytest.mark.parametrize(("old", "new"), [("India", "Indiana"), ("turkey", "Turkey")])
def test_a_target_that_changes_only_a_little_is_noticed(models, tmp_path, is_stored, old, new):
    model = models["gpt2"]
    doc = from_texts(["We flew to" + " and to" * 10] * 2, model.tokenizer)
    doc.samples[0].target = doc.samples[1].target = old

    def computed():
        if is_stored:
            return run(doc, get_op("lens", track="target"), model, tmp_path / "run.store")
        return add_logit_lens(doc, model, track="target")

    store = computed()
    doc.samples[1].target = new
    with pytest.raises(ValueError, match=f"followed ' {old}' in sample .* has since become '{new}'"):
        tabulate(doc, "lens.rank(-1, target)", store=store)
    store = computed()
    for sample in doc.samples:
        values = ["lens.rank(-1, target)", f'lens.rank(-1, " {sample.target}")']
        assert all(row[values[0]] == row[values[1]] >= 1 for row in tabulate(sample, *values, store=store))


def test_a_prompts_target_comes_before_its_reply(models):
    model = models["smol"]
    sample = from_prompt("The capital?", model, chat=True, max_new_tokens=2, target="Paris", track="target")
    assert (sample.target, tracked(sample)[0]["token"]) == ("Paris", "Paris")
    with pytest.raises(ValueError, match="no target to track"):
        from_prompt("The capital?", model, track="target")


def test_what_cannot_be_tracked_is_refused_before_anything_is_written(models):
    model = models["smol"]
    doc = from_texts(["One is", "Two is"], model.tokenizer, ["one", "two"])
    doc.samples[0].target = "odd"
    for target, track, cause in [
        (None, "target", "sample 'two' has no target"),
        (" ", "target", "sample 'two' has no target"),
        ("42", "target", "sample 'two'.* end the prompt with that space"),
        (None, [" Paris", " Eiffel Tower"], r"' Eiffel Tower' is not one token .*' Tower'\]"),
        (None, "targets", r"'target' or a list of tokens, such as \['targets'\]"),
        (None, 7, "a list of tokens"),
        (None, [""], "some text or an id"),
        (None, [-1], "ids 0 to 50,999, not -1"),
    ]:
        doc.samples[1].target = target
        before = copy.deepcopy(doc)
        with pytest.raises(ValueError, match=cause):
            add_logit_lens(doc, model, track=track)
        assert doc == before
