"""An intervened model serves wherever a model does, and says so in what it makes."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from inif.analysis import (
    Ablate,
    AnalysisOp,
    ColCfg,
    Patch,
    Steer,
    Suggester,
    add_logit_lens,
    add_logprobs,
    compare,
    get_op,
    load_model,
    run,
    tabulate,
)
from inif.base.records import PADDING, PADDING_SOURCE
from inif.samples.provenance import maker_of
from inif_widget import Explorer
from tests.analysis.families import FAMILIES
from tests.analysis.model.interventions.by_hand import (
    adding,
    document,
    hooked,
    ids_of,
    logprobs_of,
    random_ids,
    states_of,
    values,
    vector,
)
from tests.analysis.oracle import assert_matches
from tests.widget.browser import Browser

LLAMA = FAMILIES["llama"]


@pytest.fixture(scope="module")
def model(tiny, tokenizer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    LLAMA.make(tiny).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return load_model(str(folder))


@pytest.fixture
def doc(tokenizer):
    made = document(tokenizer, random_ids(20), random_ids(20), random_ids(20, 1))
    made.samples[0].annotate("here", [(3, 6)])
    return made


@pytest.fixture
def steered(model):
    return model.with_interventions(Steer(vector(), layer=1, at="here"))


def by_hand(model, positions=slice(3, 6)):
    return hooked(model.model, LLAMA, 1, "output", adding(vector(), positions))


def test_the_lens_shows_the_change_from_its_own_layer_on(doc, model, steered):
    add_logit_lens(doc, steered)
    with by_hand(model):
        assert_matches(doc.samples[0], model.model)
    assert_matches(doc.samples[1], model.model)


@pytest.mark.parametrize("kind", ["tag", "span", "where", "hits", "stored", "expanded"])
def test_each_way_to_say_where_holds_behind_padding_and_refs(kind, model, tokenizer):
    ids = random_ids(10) + list(range(41, 47))
    doc = document(tokenizer, [0, 0, *ids], ids[:10]).deduplicate_sequences()
    sample = doc.samples[0]
    sample.annotate(PADDING, [(0, 2)], {"source": PADDING_SOURCE})
    hits = sample.find(where="position in [13, 14]")
    hits.tag("tag")
    hits.add_spans("span")
    assert len(sample.tokens) < 18
    at = {
        "where": 'tagged("tag") and position > 0',
        "hits": hits,
        "stored": sample.select_by_annotation("tag"),
        "expanded": sample.select_by_annotation("tag", expanded=True),
    }.get(kind, kind)
    add_logprobs(doc, model.with_interventions(Steer(vector(), layer=1, at=at)))
    with by_hand(model, [11, 12]):
        assert values(sample)[2:] == logprobs_of(model.model, ids)
    assert values(doc.samples[1]) == logprobs_of(model.model, ids[:10])


def test_a_patch_goes_to_the_same_positions_or_in_order(doc, model):
    corrupted, _, clean = doc.samples
    heads, outputs = (states_of(model.model, LLAMA, 1, part, ids_of(clean)) for part in ("heads", "output"))
    add_logprobs(corrupted, model.with_interventions(Patch(clean, layer=1, head=3)), name="head")
    with hooked(model.model, LLAMA, 1, "heads", lambda states: states[:, 3].copy_(heads[:, 3])):
        assert values(corrupted, "head") == logprobs_of(model.model, ids_of(corrupted))
    for name, source, own in (
        ("same", clean, [3, 4, 5]),
        ("moved", clean.find(where="position in [1, 8, 9]"), [1, 8, 9]),
    ):
        add_logprobs(doc, model.with_interventions(Patch(source, layer=1, at="here")), name=name)
        with hooked(model.model, LLAMA, 1, "output", lambda states, own=own: states[3:6].copy_(outputs[own])):
            assert values(corrupted, name) == logprobs_of(model.model, ids_of(corrupted))


def test_a_mean_does_not_depend_on_the_samples_of_a_call(doc, model):
    ablated = model.with_interventions(Ablate(layer=1, direction=vector(), mean_over=doc.find(within="here")))
    add_logprobs(doc.samples[2], ablated)
    unit = vector() / vector().norm()
    mean = states_of(model.model, LLAMA, 1, "output", ids_of(doc.samples[0]))[3:6].mean(0)
    with hooked(model.model, LLAMA, 1, "output", lambda it: it.add_(torch.outer((mean - it) @ unit, unit))):
        assert values(doc.samples[2]) == logprobs_of(model.model, ids_of(doc.samples[2]))


@pytest.mark.parametrize("workers", [0, 2])
def test_a_run_gives_states_latents_and_a_users_op_the_change(workers, doc, model, steered, tmp_path):
    def last_logits(given):
        return {"own": given.model(torch.tensor(given.ids)[None].long()).logits[0, :, 0]}

    own = AnalysisOp("own", last_logits, {"own": ColCfg("float32", axes=["token"])})
    sae = get_op("sae", encoders={1: {"W_enc": torch.eye(32), "b_enc": torch.full([32], 500.0)}})
    with ThreadPoolExecutor(2) as pool:
        options = {"executor": pool if workers else None, "shard_size": 2}
        store = run(doc, ["hidden_states", sae, own], steered, tmp_path, **options)
    for sample, positions in zip(doc.samples, (slice(3, 6), [], []), strict=True):
        with by_hand(model, positions), torch.no_grad():
            states = states_of(model.model, LLAMA, 1, "output", ids_of(sample))
            logits = model.model(torch.tensor([ids_of(sample)])).logits[0, :, 0]
        for ours, theirs in (
            (store.select(sample, None, "hidden_states", layer=1), states),
            (store.select(sample, None, "sae_latents"), states + 500),
            (store.select(sample, None, "own"), logits),
        ):
            np.testing.assert_allclose(ours.values, theirs, atol=1e-3)
    assert store.provenance["model"]["interventions"] == [steered.interventions[0].to_dict()]


def test_a_store_is_resumed_only_while_at_means_the_same_tokens(doc, model, steered, tmp_path):
    def stop(done, _total):
        if done > 25:
            raise KeyboardInterrupt

    def reported(given):
        seen = []
        store = run(
            doc, "logprobs", given, tmp_path, shard_size=1, progress=lambda done, _: seen.append(done)
        )
        return store, seen

    with pytest.raises(KeyboardInterrupt):
        run(doc, "logprobs", steered, tmp_path, shard_size=1, progress=stop)
    assert reported(steered)[1][1] == 20
    doc.samples[1].annotate("other", [(0, 2)])
    assert reported(steered)[1] == []
    doc.samples[0].annotate("here", [(6, 8)])
    store, _ = reported(steered)
    with by_hand(model, slice(3, 8)):
        assert [None, *store.array("logprob", 0)[1:].tolist()] == logprobs_of(
            model.model, ids_of(doc.samples[0])
        )
    for other in (model, model.with_interventions(Steer(vector(seed=2), layer=1, at="here"))):
        with pytest.raises(ValueError, match="another model"):
            reported(other)


def test_values_of_other_interventions_or_positions_never_mix(doc, model, steered):
    add_logprobs(doc, steered)
    sample = doc.samples[0]
    assert maker_of(sample, "logprob").interventions == (repr(steered.interventions[0]),)
    for other in (model, model.with_interventions(Steer(vector(seed=2), layer=1, at="here"))):
        with pytest.raises(ValueError, match=r"already holds .* with Steer \(Steer\(vector=<32 numbers"):
            add_logprobs(doc, other)
    add_logprobs(sample, steered, within="here")
    assert sample.get_extras("logprob").count() == 19
    sample.annotate("here", [(1, 2)])
    add_logprobs(sample, steered, within="here")
    assert sample.get_extras("logprob").count() == 4


def test_suggestions_come_from_the_changed_states_and_follow_at(doc, model):
    doc.samples[0].annotate("label", [(3, 5)])
    doc.samples[2].annotate("here", [(11, 12)])
    suggester = Suggester(
        doc, model.with_interventions(Steer(vector(), layer=0, scale=200, at="here")), unit="token"
    )
    best = suggester.suggest("label", limit=2)
    assert {(sample.id, start) for sample, start, _ in best} == {("a", 5), ("c", 11)}
    doc.samples[1].annotate("here", [(0, 1)])
    assert not suggester.is_current()


def test_the_users_model_is_untouched_in_other_threads_and_after_an_interrupt(
    doc, model, steered, monkeypatch
):
    ids, seen, mine = ids_of(doc.samples[0]), [], threading.get_ident()
    expected, copy = logprobs_of(model.model, ids), doc.subset(lambda sample: sample.id == "a")
    call = type(model.anatomy.decoder).__call__

    def meanwhile(decoder, **named):
        """Our hooks are in place when the decoder is called."""
        if threading.get_ident() != mine or named["input_ids"].shape[1] != 19:
            return call(decoder, **named)
        with ThreadPoolExecutor(1) as pool:
            seen.append(pool.submit(add_logprobs, copy, model).result())
        raise KeyboardInterrupt

    monkeypatch.setattr(type(model.anatomy.decoder), "__call__", meanwhile)
    with pytest.raises(KeyboardInterrupt):
        add_logprobs(doc.samples[0], steered)
    assert seen
    assert values(copy.samples[0]) == expected
    assert not maker_of(copy.samples[0], "logprob").hooks
    assert not any(it._forward_hooks or it._forward_pre_hooks for it in model.model.modules())


def test_they_act_after_the_users_own_hooks(doc, model, steered):
    with hooked(model.model, LLAMA, 1, "output", lambda states: states.mul_(2)):
        add_logprobs(doc, steered)
        with by_hand(model):
            assert values(doc.samples[0]) == logprobs_of(model.model, ids_of(doc.samples[0]))


def test_the_explorer_computes_with_them_and_drops_a_lens_that_a_tag_outdated(doc, model, steered):
    explorer, sample = Explorer(doc, model=steered), doc.samples[0]
    browser = Browser(explorer)
    browser.request("compute_lens", target=browser.place())
    with by_hand(model):
        assert_matches(sample, model.model)
    sample.annotate("here", [(6, 8)])
    browser.request("compute_lens", target=browser.place((9, 11)))
    with by_hand(model, slice(3, 8)):
        assert_matches(sample, model.model, positions=[9, 10])
    explorer.undo()
    assert sample.get_extras("logit_lens").count() == 20
    explorer.close()


@pytest.mark.parametrize("at", ["here", 'tagged("here")'])
def test_values_that_a_tag_outdated_do_not_mix_with_new_ones(at, doc, model):
    steered = model.with_interventions(Steer(vector(), layer=0, at=at), Ablate(layer=1, part="mlp"))
    first, second, _ = doc.samples
    add_logprobs(doc, steered, name="steered")
    rows = compare(doc, "steered")
    assert ([(row["group"], row["n_samples"]) for row in rows], rows.notes) == ([("all", 3)], ())
    first.annotate("here", [(8, 9)])
    second.annotate("here", [(2, 4)])
    second.annotate("part", [(5, 9)])
    with pytest.warns(UserWarning, match=f"In 1 sample, such as {first.id!r}, 'steered' was made while"):
        add_logprobs(doc, steered, within="part", name="steered")
    assert second.get_extras("steered").count() == 4
    rows = compare(doc, "steered")
    assert [(row["group"], row["n_samples"]) for row in rows] == [("all", 2), ("outdated", 1)]
    assert rows[1]["mean"] == pytest.approx(first.get_extras("steered").mean())
    assert rows.notes == tabulate(doc, "steered").notes != ()
    add_logprobs(first, steered, name="steered")
    assert compare(doc, "steered").notes == ()
