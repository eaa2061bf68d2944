import pytest
import torch

from inif.analysis import fit_lens, load_lens, load_model
from inif.analysis.lenses import resuming, tuned
from inif.analysis.lenses.prompts import drawn_prompts
from inif.converters.text import from_texts
from tests.analysis.families import FAMILIES

OPTIONS = {"jacobian": {"prompts": 4, "length": 24}, "tuned": {"steps": 6, "length": 24}}
each_kind = pytest.mark.parametrize("kind", OPTIONS)


def ids_of(sample):
    return [token.id for token in sample.get_expanded_tokens()]


def autograd_jacobian(model, blocks, ids, layer):
    """From the whole derivative, as [target position, width, source position, width]."""
    kept = {}

    def first(output):
        return output[0] if isinstance(output, tuple) else output

    def last_output(states):
        def put(_, __, output):
            return (states[None], *output[1:]) if isinstance(output, tuple) else states[None]

        with (
            blocks[layer].register_forward_hook(put),
            blocks[-1].register_forward_hook(lambda _, __, output: kept.update(last=first(output))),
        ):
            model(torch.tensor([ids]))
        return kept["last"][0, 16:-1]

    with blocks[layer].register_forward_hook(lambda _, __, output: kept.update(own=first(output))):
        model(torch.tensor([ids]))
    whole = torch.autograd.functional.jacobian(last_output, kept["own"][0].detach())
    return whole[:, :, 16:-1].sum(0).mean(1)


@pytest.mark.parametrize("name", ["gpt2", "gpt_neox", "llama", "gemma2", "bloom"])
def test_the_jacobian_is_autograds(tiny, tokenizer, doc, name):
    model, family = FAMILIES[name].make(tiny), FAMILIES[name]
    rows = [ids_of(sample)[:length] for sample, length in zip(doc.samples, (18, 21, 12), strict=False)]
    short = from_texts([tokenizer.decode(row) for row in rows], tokenizer)
    rows = [ids_of(sample) for sample in short.samples if len(ids_of(sample)) >= 18]
    assert len(rows) == 2
    lens = fit_lens(short, model, kind="jacobian", tokenizer=tokenizer)
    assert lens.layers == [0, 1]
    for layer in lens.layers:
        each = [autograd_jacobian(model, model.get_submodule(family.blocks), row, layer) for row in rows]
        torch.testing.assert_close(lens.matrix(layer), torch.stack(each).mean(0), rtol=1e-3, atol=1e-4)


def test_a_model_that_reads_one_sample_at_a_time_gives_the_same_jacobian(tiny, tokenizer, doc):
    model = tiny()
    batched = fit_lens(doc, model, tokenizer=tokenizer, **OPTIONS["jacobian"])
    with model.model.layers[0].register_forward_hook(lambda *_: None):
        alone = fit_lens(doc, model, tokenizer=tokenizer, **OPTIONS["jacobian"])
    torch.testing.assert_close(alone.matrix(0), batched.matrix(0), rtol=1e-3, atol=1e-4)


@torch.no_grad()
def divergences(model, lens, rows):
    """The mean KL from the model's prediction at each layer before the last, through a lens or without."""
    totals = []
    for row in rows:
        output = model.eval()(torch.tensor([row]), output_hidden_states=True)
        states = torch.stack(output.hidden_states[1:-1], dim=2)[0]
        states = lens.mapped(states, lens.layers) if lens else states
        logits = model.lm_head(model.model.norm(states))
        if cap := getattr(model.config, "final_logit_softcapping", None):
            logits = torch.tanh(logits / cap) * cap
        final = output.logits[0, :, None].log_softmax(-1)
        totals.append((final.exp() * (final - logits.log_softmax(-1))).sum(-1))
    return torch.cat(totals).mean(0)


@pytest.mark.parametrize("name", ["llama", "gemma2"])
def test_a_tuned_lens_beats_the_logit_lens_on_other_text(tiny, tokenizer, doc, name):
    model = FAMILIES[name].make(tiny)
    lens = fit_lens(doc.samples[3:], model, kind="tuned", tokenizer=tokenizer)
    unseen = list(map(ids_of, doc.samples[:3]))
    assert (divergences(model, lens, unseen) < divergences(model, None, unseen)).all()


def test_its_steps_lower_the_kl_of_the_regression_that_they_start_from(tiny, tokenizer, doc):
    model, rows = tiny(), list(map(ids_of, doc.samples))
    few, many = (fit_lens(doc, model, kind="tuned", steps=steps, tokenizer=tokenizer) for steps in (1, 80))
    assert (divergences(model, many, rows) < divergences(model, few, rows)).all()


def test_regressing_a_few_layers_at_a_time_gives_the_same_lens(tiny, tokenizer, doc, monkeypatch):
    together = fit_lens(doc, tiny(), "tuned", tokenizer=tokenizer, **OPTIONS["tuned"])
    monkeypatch.setattr(tuned, "_REGRESSION_VALUES", 1)
    assert fit_lens(doc, tiny(), "tuned", tokenizer=tokenizer, **OPTIONS["tuned"]).digest == together.digest


def stopping_at(step):
    def progress(done, total):
        if done == step:
            raise KeyboardInterrupt

    return progress


@each_kind
def test_a_stopped_fit_goes_on_to_the_same_lens(tiny, tokenizer, doc, kind, checkpoints):
    model, seen = load_model(tiny(), tokenizer), []
    whole = fit_lens(doc, model, kind, **OPTIONS[kind])
    with pytest.raises(KeyboardInterrupt):
        fit_lens(doc, model, kind, progress=stopping_at(3), **OPTIONS[kind])
    assert len(checkpoints()) == 1
    resumed = fit_lens(doc, model, kind, progress=lambda done, _: seen.append(done), **OPTIONS[kind])
    assert seen[:3] == [0, 3, 4]
    assert resumed.digest == whole.digest
    assert checkpoints() == []


@each_kind
def test_an_interrupt_inside_a_step_loses_only_that_step(tiny, tokenizer, doc, kind, monkeypatch):
    monkeypatch.setattr(resuming, "_SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(resuming, "_WORK_PER_SAVE", 0)
    model, seen = load_model(tiny(), tokenizer), []
    whole = fit_lens(doc, model, kind, **OPTIONS[kind])
    options = OPTIONS[kind] | {"progress": lambda done, _: seen.append(done)}
    backward = torch.autograd._engine_run_backward

    def interrupted(*given, **named):
        result = backward(*given, **named)
        if seen[-1] == 2:
            raise KeyboardInterrupt
        return result

    with monkeypatch.context() as patch:
        patch.setattr(torch.autograd, "_engine_run_backward", interrupted)
        with pytest.raises(KeyboardInterrupt):
            fit_lens(doc, model, kind, **options)
    seen.clear()
    assert fit_lens(doc, model, kind, **options).digest == whole.digest
    assert seen[:2] == [0, 2]


def test_another_fit_does_not_take_up_an_unfinished_one(tiny, tokenizer, doc):
    model, seen = tiny(), []
    options = OPTIONS["jacobian"] | {"tokenizer": tokenizer}
    with pytest.raises(KeyboardInterrupt):
        fit_lens(doc, model, progress=stopping_at(2), **options)
    fit_lens(doc.samples[1:], model, progress=lambda done, _: seen.append(done), **options)
    model.model.layers[1].mlp.up_proj.weight.data[0, 0] += 1
    fit_lens(doc, model, progress=lambda done, _: seen.append(done), **options)
    assert seen == [0, 0, 1, 2, 3, 4] * 2


@each_kind
def test_a_fit_with_a_path_is_saved_and_not_done_twice(tiny, tokenizer, doc, kind, tmp_path):
    model, options = load_model(tiny(), tokenizer), OPTIONS[kind] | {"path": tmp_path / "new" / "lens"}
    lens = fit_lens(doc, model, kind, **options)
    assert load_lens(options["path"]).digest == lens.digest
    assert fit_lens(doc, model, kind, progress=stopping_at(0), **options).digest == lens.digest
    assert (
        fit_lens(doc, model, kind, seed=1, **options).digest
        == load_lens(options["path"]).digest
        != lens.digest
    )


@each_kind
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_model_is_left_as_it_was(tiny, tokenizer, doc, kind, dtype):
    model, state = tiny().to(dtype).train(), torch.get_rng_state()
    before = {name: weight.clone() for name, weight in model.named_parameters()}
    lens = fit_lens(doc, model, kind, tokenizer=tokenizer, **OPTIONS[kind])
    assert lens.matrix(0).abs().sum() > 0
    assert model.training
    assert torch.equal(state, torch.get_rng_state())
    for name, weight in model.named_parameters():
        assert weight.requires_grad
        assert weight.grad is None
        assert torch.equal(weight, before[name])


def test_prompts_are_openings_first_and_then_stretches_with_the_first_token(tiny, tokenizer):
    model = load_model(tiny(), tokenizer)
    samples = from_texts([tokenizer.bos_token + word * 30 for word in (" torch", " tiny")], tokenizer).samples
    rows = list(map(ids_of, samples))

    def drawn(count):
        prompts = drawn_prompts(samples, model, count=count, length=10, shortest=2, seed=0)
        return sorted(prompt.tolist() for prompt in prompts)

    assert drawn(2) == sorted(row[:10] for row in rows)
    assert {prompt[0] for prompt in drawn(99)} == {tokenizer.bos_token_id}
    assert sorted(id for prompt in drawn(99) for id in prompt[1:]) == sorted(rows[0][1:] + rows[1][1:])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "Tuned lens"}, "kind must be 'jacobian' or 'tuned'"),
        ({"kind": "tuned", "layers": [0]}, "has every layer"),
        ({"steps": 3}, "takes no steps"),
        ({"prompts": 0}, "prompts must be 1 or more"),
        ({"length": 17}, "length must be 18 or more"),
        ({"layers": [-1]}, "before the last"),
        ({"layers": [3]}, "layers 0 to 2"),
        ({"kind": "tuned", "prompts": 1}, "two prompts at least"),
        ({"path": "."}, "is one file"),
    ],
)
def test_bad_options_are_refused(tiny, tokenizer, doc, options, message):
    with pytest.raises(ValueError, match=message):
        fit_lens(doc, tiny(), tokenizer=tokenizer, **options)


def test_short_or_foreign_samples_are_refused(tiny, tokenizer, texts):
    with pytest.raises(ValueError, match="needs samples of 18 tokens or more"):
        fit_lens(from_texts(["Too short"], tokenizer), tiny(), tokenizer=tokenizer)
    with pytest.raises(ValueError, match="does not have the tokens of"):
        fit_lens(from_texts(texts, "openai-community/gpt2"), tiny(), tokenizer=tokenizer)
