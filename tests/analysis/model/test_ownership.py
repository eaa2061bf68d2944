"""Each computed extra says which model made it, and two models never mix under one name."""

import copy

import pytest

from inif import InifDocument
from inif.analysis import add_logit_lens, add_logprobs, from_prompt, load_model
from inif.analysis.model.ownership import free_name
from inif.converters.text import from_token_ids
from inif.samples.provenance import RECORD, UNRECORDED, Maker, by_maker, lens_keys, maker_of, record

VERBS = [(add_logprobs, "logprob"), (add_logit_lens, "logit_lens")]


@pytest.fixture
def doc(tokenizer):
    return from_token_ids([list(range(1, 20)), list(range(30, 45))], tokenizer)


@pytest.fixture
def named(tiny, tokenizer):
    def make(name, *kind, **settings):
        model = tiny(*kind, **settings)
        model.name_or_path = name
        return load_model(model, tokenizer)

    return make


def scale(model, factor):
    return model.blocks[0].register_forward_hook(lambda _, __, output: output * factor)


@pytest.mark.parametrize("suffix", [".inif", ".json"])
def test_the_record_follows_a_sample_everywhere(doc, named, tokenizer, tmp_path, suffix):
    untouched = copy.copy(doc.samples[0])
    add_logit_lens(doc, named("org/one"), name="first")
    doc.save(tmp_path / f"run{suffix}")
    part = InifDocument.load(tmp_path / f"run{suffix}").subset(lambda sample: sample.id == "sample_1")
    other = from_token_ids([[1]], tokenizer)
    other.samples.append(part.samples[0])
    assert maker_of(other.samples[1], "first").label == "org/one"
    assert list(map(lens_keys, other.samples)) == [[], ["first"]]
    assert RECORD not in untouched.metadata


@pytest.mark.parametrize(("verb", "key"), VERBS)
def test_a_second_model_needs_its_own_name(doc, named, verb, key):
    one, two = named("org/one"), named("org/two-b", "qwen2")
    verb(doc.samples[0], one)
    before = copy.deepcopy(doc)
    for source in (doc, doc.samples[0], doc.find(where="position > 3")[-2:]):
        with pytest.raises(ValueError, match=f"values of org/one; .* name='{key}_two_b'"):
            verb(source, two)
    assert doc == before
    assert [free_name(doc.samples, model, key) for model in (one, two)] == [key, f"{key}_two_b"]
    verb(doc, two, name="second")
    assert doc.samples[0].get_extras(key).tolist() == before.samples[0].get_extras(key).tolist()
    doc.samples[0].remove_extras(key)
    verb(doc, two)
    assert list(by_maker(doc.samples, key)) == ["org/two-b"]


def test_one_model_under_two_names_is_one_model(doc, named):
    add_logprobs(doc.samples[0], named("gpt2"))
    add_logprobs(doc.find(where="position > 3")[-2:], named("openai-community/gpt2"))
    assert by_maker(doc.samples, "logprob") == {"gpt2": list(doc.samples)}


@pytest.mark.parametrize("change", ["weight", "signs", "setting", "hook"])
def test_a_changed_model_is_another_model(doc, named, change):
    model = named("one")
    add_logprobs(doc.samples[0], model)
    if change == "weight":
        model.model.lm_head.weight.data[7, 7] = 0
    elif change == "signs":
        model.model.lm_head.weight.data[7] *= -1
    elif change == "setting":
        model.blocks[1].self_attn.scaling *= 2
    else:
        scale(model, 1)
    with pytest.raises(ValueError, match="already holds the values of one"):
        add_logprobs(doc, model)
    add_logprobs(apart := copy.deepcopy(doc.samples[1]), model)
    assert list(by_maker([doc.samples[0], apart], "logprob")) == [
        "one",
        "one with hooks" if change == "hook" else "one (variant 2)",
    ]


@pytest.mark.parametrize(("verb", "key"), VERBS)
def test_another_hook_in_the_same_place_is_noticed(doc, named, verb, key):
    model = named("one")
    with scale(model, 2):
        verb(doc.samples[0], model)
        verb(doc.samples[0], model)
    with scale(model, -1), pytest.raises(ValueError, match="one with hooks, which this model does not"):
        verb(doc.find(where="position > 3")[-2:], model)


@pytest.mark.parametrize(("verb", "key"), VERBS)
@pytest.mark.parametrize("provider", [False, True])
def test_values_from_elsewhere_are_extended_only_by_a_model_that_reproduces_them(
    doc, named, verb, key, provider
):
    verb(doc.find(where="position > 9"), named("one"))
    for sample in doc.samples:
        record(sample, key, Maker("one", key, provider=True) if provider else None)
    assert list(by_maker(doc.samples, key)) == ["one (from the provider)" if provider else UNRECORDED]
    with pytest.raises(ValueError, match="which this model does not reproduce"):
        verb(doc.find(where="position < 5"), named("one", "qwen2"))
    verb(doc, named("one"))
    assert list(by_maker(doc.samples, key)) == ["one"]


def test_other_values_are_never_overwritten(doc, named):
    model = named("one")
    doc.samples[0].set_extras("note", ["mine"], [3])
    add_logprobs(doc, model, name="own")
    for verb, name in [(add_logprobs, "note"), (add_logit_lens, "note"), (add_logit_lens, "own")]:
        with pytest.raises(ValueError, match=f"'{name}' already holds"):
            verb(doc, model, name=name)


def test_a_prompts_sample_has_its_records(named):
    sample = from_prompt("import torch", named("one"), name="a", logprob_name="b")
    assert [maker_of(sample, key).kind for key in "ab"] == ["logit_lens", "logprob"]


@pytest.mark.parametrize("foreign", ["me", {"logprob": 3}, {"logprob": {"by": "me"}}])
def test_another_programs_use_of_the_key_is_no_record(doc, foreign):
    doc.samples[0].set_extras("logprob", [-1.0], [1])
    doc.samples[0].metadata = {RECORD: foreign}
    assert maker_of(doc.samples[0], "logprob") is None


@pytest.mark.parametrize(("verb", "key"), VERBS)
def test_one_sample_at_a_time_cannot_take_two_models_under_one_name(doc, named, verb, key):
    first, second = doc.samples
    verb(first, one := named("org/one"))
    other = named("org/other", "gpt_neox")
    for source in (second, [second], second.find(where="True")):
        with pytest.raises(ValueError, match="already holds the values of org/one"):
            verb(source, other)
    verb(second, one)
    assert list(by_maker(doc.samples, key)) == ["org/one"]
