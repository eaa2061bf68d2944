"""New samples from a place in an old one."""

import copy
import random
from collections import Counter
from contextlib import nullcontext
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import inif
from inif.analysis import Patch, Steer, add_logprobs, branch, from_prompt, load_model, resample
from inif.analysis.model import generation
from inif.base.records import PADDING, PADDING_SOURCE
from inif.converters.text import from_texts
from tests.analysis.families import FAMILIES
from tests.analysis.model.interventions.by_hand import (
    adding,
    document,
    hooked,
    ids_of,
    logprobs_of,
    random_ids,
    values,
    vector,
)

LLAMA = FAMILIES["llama"]
TEMPLATE = (
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)


@pytest.fixture(scope="module")
def model(tiny, tokenizer):
    return load_model(LLAMA.make(tiny), tokenizer)


def at(sample, *positions):
    return sample.find(where=f"position in {list(positions)}")


@torch.no_grad()
def greedy(model, ids, count):
    for _ in range(count):
        ids = [*ids, int(model(torch.tensor([ids]), use_cache=False).logits[0, -1].argmax())]
    return ids


@pytest.mark.parametrize("name", ["gpt2", "mistral", "qwen3_5"])
def test_a_branch_is_the_greedy_continuation_of_its_token(name, tiny, tokenizer, monkeypatch):
    monkeypatch.setattr(generation, "_STEP_TOKENS", 4)
    model, [sample] = FAMILIES[name].make(tiny), document(tokenizer, random_ids(14)).samples
    made = branch(sample, 10, model, token=70, max_new_tokens=6, tokenizer=tokenizer)
    assert ids_of(made) == greedy(model, [*ids_of(sample)[:10], 70], 5)
    assert made.annotation_ranges("generated") == [(10, 16)]
    assert made.metadata["origin"].items() >= {"sample": "a", "position": 10, "stopped": "length"}.items()
    assert ids_of(sample) == random_ids(14)


def test_the_seed_alone_decides_whatever_the_batching(model, tokenizer, monkeypatch):
    doc = document(tokenizer, random_ids(12), random_ids(9, 1))
    hits = doc.find(where="position in [3, 7]")
    # So many tokens end a text that continuations leave their batch at different steps.
    monkeypatch.setattr(model.model.generation_config, "eos_token_id", list(range(150)))
    before = torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()
    made = resample(hits, model, n=5, max_new_tokens=8)
    assert before == (torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate())
    assert len({sample.id for sample in made}) == 20
    assert len({len(it.tokens) for it in made[:5]}) > 1
    for sample in made:
        *body, last = ids_of(sample)[sample.metadata["origin"]["position"] :]
        assert min(body, default=150) >= 150
        assert last < 150 or len(body) == 7
    assert resample(hits[3:], model, n=2, max_new_tokens=8) == made[15:17]
    other = resample(hits, model, n=5, seed=1, max_new_tokens=8)
    assert list(map(ids_of, other)) != list(map(ids_of, made))
    assert not {sample.id for sample in other} & {sample.id for sample in made}
    monkeypatch.setattr(generation, "_BATCH_TOKENS", 30)
    assert resample(hits, model, n=5, max_new_tokens=8) == made
    with model.model.model.norm.register_forward_hook(lambda *_: None):
        assert resample(hits[:1], model, n=5, max_new_tokens=8) == made[:5]


def test_draws_follow_the_models_odds_at_the_temperature(model, tokenizer):
    [sample] = document(tokenizer, random_ids(4)).samples
    drawn = Counter(ids_of(it)[-1] for it in resample(at(sample, 3), model, 1500, 0.6, max_new_tokens=1))
    with torch.no_grad():
        odds = (model.model(torch.tensor([ids_of(sample)[:3]])).logits[0, -1] / 0.6).softmax(-1)
    for odd, token in zip(*(part.tolist() for part in odds.topk(8)), strict=True):
        assert drawn[token] == pytest.approx(1500 * odd, abs=4 * (1500 * odd) ** 0.5)


def test_each_token_of_the_sample_is_read_once(model, tokenizer, monkeypatch):
    [sample], read, part = document(tokenizer, random_ids(40)).samples, [], model.part
    monkeypatch.setattr(
        model, "part", lambda ids, *rest, **named: read.append(ids.numel()) or part(ids, *rest, **named)
    )
    resample(at(sample, 20, 30), model, n=6, max_new_tokens=2)
    assert read == [20, 6, 10, 6]


@pytest.mark.parametrize(
    ("where", "positions"),
    [
        (None, slice(None)),
        ("generated", slice(6, None)),
        ("early", [1, 2]),
        ("position in [2, 7]", [2, 7]),
        (3, [3]),
    ],
)
def test_at_means_the_same_while_generating_and_afterwards(where, positions, model, tokenizer):
    [sample] = document(tokenizer, random_ids(9)).samples
    sample.annotate("early", [(1, 3), (7, 9)])
    steered = model.with_interventions(
        Steer(vector(), layer=0, scale=5, at=at(sample, 3, 8) if where == 3 else where)
    )
    made = branch(sample, 6, steered, max_new_tokens=5)
    add_logprobs(made, steered)

    def change(states):
        adding(5 * vector(), np.intersect1d(np.arange(11)[positions], range(len(states))))(states)

    with hooked(model.model, LLAMA, 0, "output", change):
        assert ids_of(made) == greedy(model.model, ids_of(sample)[:6], 5)
        assert values(made) == logprobs_of(model.model, ids_of(made))
    assert ids_of(made) != greedy(model.model, ids_of(sample)[:6], 5)
    assert made.metadata["origin"]["interventions"] == [repr(steered.interventions[0])]


def test_a_prompt_is_continued_under_the_interventions(model):
    steered = model.with_interventions(Steer(vector(), layer=1, scale=5, at="generated"))
    made = from_prompt("def make", steered, max_new_tokens=6)
    [(start, _)] = made.annotation_ranges("generated")
    with hooked(model.model, LLAMA, 1, "output", adding(5 * vector(), slice(start, None))):
        assert ids_of(made) == greedy(model.model, ids_of(made)[:start], 6)
        assert values(made) == logprobs_of(model.model, ids_of(made))


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("genrated", "did you mean 'generated'"),
        ("nowhere", "matches no token"),
        ("position > 500", "matches no token"),
        ('next(tagged("generated"))', "depends on later tokens"),
    ],
)
def test_an_at_that_generation_cannot_follow_is_refused(where, message, model, tokenizer):
    steered = model.with_interventions(Steer(vector(), layer=1, at=where))
    with pytest.raises(ValueError, match=message):
        from_prompt("def make", steered, max_new_tokens=3)
    with pytest.raises(ValueError, match=message):
        branch(document(tokenizer, random_ids(5)).samples[0], 4, steered, max_new_tokens=3)


def test_a_patch_from_a_sample_leaves_new_tokens_alone(model, tokenizer):
    clean, corrupted = document(tokenizer, random_ids(6), random_ids(6, 1)).samples
    made = branch(corrupted, 6, model.with_interventions(Patch(clean, layer=-1)), max_new_tokens=3)
    first = greedy(model.model, ids_of(clean), 1)[-1]
    assert ids_of(made) == greedy(model.model, [*ids_of(corrupted), first], 2)


def test_padding_and_refs_change_nothing(model, tokenizer):
    ids = random_ids(12)
    doc = document(tokenizer, ids, [0, 0, *ids], [*ids, 41]).deduplicate_sequences()
    doc.samples[1].annotate(PADDING, [(0, 2)], {"source": PADDING_SOURCE})
    assert len(doc.samples[0].tokens) < 12
    plain, padded = (branch(doc.samples[n], 8 + 2 * n, model, max_new_tokens=3) for n in (0, 1))
    assert ids_of(plain) == ids_of(padded)[2:] == greedy(model.model, ids[:8], 3)
    assert padded.get_annotation(PADDING).is_padding


@pytest.fixture(scope="module")
def chatting(tiny, tokenizer):
    own = copy.deepcopy(tokenizer)
    own.add_tokens(["<|start|>", "<|end|>", "<think>", "</think>"], special_tokens=True)
    own.chat_template = TEMPLATE
    return load_model(LLAMA.make(tiny), own)


def test_a_chats_branch_keeps_what_came_before_and_ends_with_its_turn(chatting, monkeypatch, tmp_path):
    reply = "<think>Add one. Then two.</think>It is secret."
    chat = [
        {"role": "user", "content": "Sum?"},
        {"role": "assistant", "content": reply},
        {"role": "user", "content": "Ta"},
    ]
    doc = from_texts([chat], chatting.tokenizer)
    [sample] = doc.samples
    sample.target = "3"
    sample.find("one. Then").tag("step")
    sample.find("Sum").add_spans("asked", by="me")
    script = iter(chatting.tokenizer.encode(" So.</think>Three<|end|>more"))
    monkeypatch.setattr(generation.Continuer, "_drawn", lambda *_: np.array([next(script)]))
    [made] = resample(sample.find(" Then"), chatting, n=1)

    def text(tag):
        return made.find(within=tag).joined().texts

    assert text("generated") == ["Add one. So.</think>Three"]
    assert text("reasoning") == ["Add one. So."]
    assert text("assistant")[-1].endswith("Three")
    assert text("template")[-1] == "<|end|>"
    assert (text("user"), text("asked"), made.target) == (["Sum?"], ["Sum"], "3")
    assert text("step")[0].endswith("one.")
    assert [it.name for it in made.texts] == ["user_0", "assistant_0"]
    assert made.texts[1].value.endswith("Three")
    assert made.metadata["origin"]["stopped"] == "end"
    assert "secret" not in made.model_dump_json()
    doc.samples.append(made)
    doc.save(tmp_path / "branches.inif")
    assert inif.InifDocument.load(tmp_path / "branches.inif") == doc


def test_a_hits_effect_is_the_outcome_after_it_less_that_before(model, tokenizer):
    doc = document(tokenizer, [50, 51, 52, 53, 89, 54, 55, 56, 57])
    [sample] = doc.samples
    hits = inif.Hits([sample], np.zeros(3, int), np.array([1, 3, 6]), np.array([3, 5, 8]))

    def outcome(it):
        return 10 * (ids_of(it)[4:5] == [89]) + ids_of(it)[-1] % 2

    made = resample(hits, model, n=8, max_new_tokens=2, score=outcome)
    means = {
        p: np.mean(list(map(outcome, resample(at(sample, p), model, n=8, max_new_tokens=2))))
        for p in (1, 3, 5, 6, 8)
    }
    one, two, three = means[3] - means[1], means[5] - means[3], means[8] - means[6]
    assert values(sample, "effect") == pytest.approx([None, one, one, two, two, None, three, three, None])
    assert [row["effect"] for row in made.effects] == pytest.approx([one, two, three])
    assert two > 9
    assert len(made) == 24
    assert [it.scores[0].value for it in made] == list(map(outcome, made))
    assert len(doc.find(where="effect > 5")) == 2
    with pytest.raises(ValueError, match="already holds"):
        resample(hits, model.with_interventions(Steer(vector(), layer=0)), score=outcome)


@pytest.mark.parametrize(
    ("positions", "options", "message"),
    [
        ((0,), {}, "no token before position 0"),
        ((99,), {}, "no hit"),
        ((2,), {"n": 0}, "n must be at least 1"),
        ((2,), {"temperature": float("nan")}, "temperature"),
        ((2,), {"score": lambda _: None}, "gave None"),
        ((2,), {"score": len, "name": "logprob"}, "means something else"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(positions, options, message, model, tokenizer):
    doc = document(tokenizer, random_ids(5))
    with pytest.raises(ValueError, match=message):
        resample(at(doc.samples[0], *positions), model, **{"n": 2, "max_new_tokens": 2} | options)
    assert doc == document(tokenizer, random_ids(5))


def test_a_candidate_is_one_token(model, tokenizer):
    [sample] = document(tokenizer, random_ids(5)).samples
    assert branch(sample, 5, model, token="x", max_new_tokens=1, sample_id="mine").tokens[-1].token == "x"
    with pytest.raises(ValueError, match="is not one token"):
        branch(sample, 2, model, token="x y z")


def test_a_batch_that_does_not_fit_is_made_again_in_parts_with_the_same_draws(model, tokenizer, monkeypatch):
    hits, part, reports = at(document(tokenizer, random_ids(9)).samples[0], 3, 6), model.part, []
    expected, room = resample(hits, model, n=7, max_new_tokens=4), 2

    def cramped(ids, *rest, **named):
        if ids.shape[1] == 1 and len(ids) > room:
            raise torch.OutOfMemoryError("out of memory")
        return part(ids, *rest, **named)

    monkeypatch.setattr(model, "part", cramped)
    assert resample(hits, model, n=7, max_new_tokens=4, progress=lambda *it: reports.append(it)) == expected
    assert reports == sorted(reports)
    assert reports[-1] == (56, 56)
    room = 0
    with pytest.raises(MemoryError, match="not enough memory"):
        resample(hits, model, n=7, max_new_tokens=4)


def test_equal_outcomes_give_no_error_and_the_effects_show_as_a_table(model, tokenizer):
    hits = at(document(tokenizer, random_ids(9)).samples[0], 3)
    made = resample(hits, model, n=3, max_new_tokens=2, score=lambda _: 0.1)
    assert [(row["effect"], row["error"]) for row in made.effects] == [(0, None)]
    assert repr(made).splitlines()[1].split()[-2:] == ["effect", "error"]
    longer = resample(hits, model, n=3, max_new_tokens=3)
    assert not {sample.id for sample in made} & {sample.id for sample in longer}


@pytest.mark.parametrize("name", ["gpt2", "mistral", "qwen3_5"])
@pytest.mark.parametrize("ending", [1, 150])
def test_hits_that_share_a_batch_get_what_each_gets_alone(name, ending, tiny, tokenizer, monkeypatch):
    plain, [sample] = (
        load_model(FAMILIES[name].make(tiny), tokenizer),
        document(tokenizer, random_ids(14)).samples,
    )
    monkeypatch.setattr(plain.model.generation_config, "eos_token_id", list(range(ending)))
    sample.annotate("here", [(4, 8)])
    model = plain.with_interventions(
        Steer(vector(), layer=0, scale=5, at="here"), Steer(-vector(), layer=1, scale=5, at="generated")
    )
    hits, passes, part = at(sample, 3, 5, 6, 9, 13), [], model.part
    alone = [made for hit in range(5) for made in resample(hits[[hit]], model, n=3, max_new_tokens=6)]
    monkeypatch.setattr(model, "part", lambda *given, **named: passes.append(1) or part(*given, **named))
    assert resample(hits, model, n=3, max_new_tokens=6) == alone
    # One for the start of the sample, and one for each later position.
    assert len(passes) <= 1 + (13 + 5 - 3)


def test_the_effects_of_two_score_functions_do_not_share_a_name(model, tokenizer):
    doc = document(tokenizer, random_ids(9), random_ids(9))
    first, second = doc.bound_samples()

    def scored(sample, cell, **options):
        exec(cell, names := {"partial": partial})
        resample(at(sample, 3), model, n=2, max_new_tokens=2, score=names["score"], **options)

    cell = "word = 'a'\ndef has(it): return word in it.text\nscore = lambda it: has(it)"
    scored(first, cell)
    scored(first, f"\n\n{cell}")
    for other in (cell.replace("'a'", "'b'"), cell.replace(" in ", " not in "), "score = lambda it: 1"):
        with pytest.raises(ValueError, match="effects of another score function"):
            scored(second, other)
    with pytest.raises(ValueError, match="or temperature"):
        scored(second, cell, temperature=1)
    assert values(second, "effect") == [None] * 9
    scored(second, cell)
    for number, made in enumerate(["partial(lambda n, it: n, {})", "(lambda n: lambda it: n)({})"]):
        scored(first, f"score = {made.format(1)}", name=f"other_{number}")
        with pytest.raises(ValueError, match="effects of another score function"):
            scored(first, f"score = {made.format(2)}", name=f"other_{number}")


@pytest.mark.parametrize(
    ("cell", "change", "is_another"),
    [
        ("key = {'a': [{'b': 1}]}; score = lambda it: key['a'][0]['b']", "key['a'][0]['b'] = 2", True),
        ("own = SimpleNamespace(right=1); score = lambda it: own.right", "own.right = 2", True),
        ("own = SimpleNamespace(right=1, calls=0); score = lambda it: own.right", "own.calls = 2", False),
        ("seen = {}\ndef score(it):\n    seen[it.id] = 1\n    return 1", "", False),
        ("seen = {}; score = lambda it: seen.setdefault(it.id, 1)", "", False),
        ("own = SimpleNamespace(calls=0)\ndef score(it):\n    own.calls += 1\n    return 1", "", False),
    ],
)
def test_a_score_functions_settings_count_and_its_caches_do_not(model, tokenizer, cell, change, is_another):
    doc = document(tokenizer, random_ids(9), random_ids(9))
    first, second = doc.bound_samples()
    exec(cell, names := {"SimpleNamespace": SimpleNamespace})
    resample(at(first, 3), model, n=2, max_new_tokens=2, score=names["score"])
    exec(change, names)
    with pytest.raises(ValueError, match="another score function") if is_another else nullcontext():
        resample(at(second, 3), model, n=2, max_new_tokens=2, score=names["score"])
    assert (values(second, "effect")[3] is None) == is_another


def test_effects_that_a_tag_outdated_go_when_new_ones_come(model, tokenizer):
    [sample] = document(tokenizer, random_ids(9)).samples
    steered = model.with_interventions(Steer(vector(), layer=0, at="here"))
    for position in (3, 6):
        sample.annotate("here", [(position - 2, position)])
        resample(at(sample, position), steered, n=2, max_new_tokens=2, score=lambda _: 1)
    assert values(sample, "effect") == [*[None] * 6, 0, None, None]
