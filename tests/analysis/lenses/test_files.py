import json
import os

import huggingface_hub
import pytest
import torch

from benchmarks.peer import installed_alone
from inif.analysis import add_logit_lens, fit_lens, load_lens, load_model


@pytest.fixture(scope="module")
def their_lens():
    """The class of the `tuned-lens` package."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(installed_alone("tuned-lens==0.2.0", "tuned-lens"))
        from tuned_lens.nn.lenses import TunedLens
    return TunedLens


@pytest.fixture
def published(their_lens, tiny, tmp_path):
    """A model, and the folder in which the package saved a lens for it."""
    model = tiny("gpt_neox").eval()
    model.name_or_path = model.config.name_or_path = "somebody/tiny-neox"
    theirs = their_lens.from_model(model)
    for weight in theirs.layer_translators.parameters():
        weight.data.normal_(std=0.3)
    theirs.save(tmp_path / "lens" / "tiny")
    return model, tmp_path / "lens" / "tiny"


def jacobian_file(path, **changes):
    torch.manual_seed(1)
    content = {"J": {1: torch.randn(32, 32).half()}, "source_layers": [1], "n_prompts": 100, "d_model": 32}
    torch.save(content | changes, path)
    return path


@torch.no_grad()
def states_of(model, sample):
    ids = [token.id for token in sample.get_expanded_tokens()]
    return [
        states[0] for states in model.eval()(torch.tensor([ids]), output_hidden_states=True).hidden_states
    ]


def assert_reads(sample, name, layer, logits):
    expected = logits.softmax(-1).topk(5)
    tops = [lens[f"layer_{layer}"]["top_k"] for lens in sample.get_extras(name)]
    assert [[top["id"] for top in row] for row in tops] == expected.indices.tolist()
    probs = torch.tensor([[top["prob"] for top in row] for row in tops])
    torch.testing.assert_close(probs, expected.values.detach(), rtol=3e-3, atol=1e-6)


def assert_equals_theirs(theirs, lens, model, tokenizer, sample):
    add_logit_lens(sample, model, lens=lens, tokenizer=tokenizer)
    states = states_of(model, sample)
    for layer in (0, 1):
        assert_reads(sample, "tuned_lens", layer, theirs(states[layer + 1], layer + 1))


def test_a_published_tuned_lens_reads_as_in_its_package(published, their_lens, tokenizer, doc):
    model, folder = published
    theirs = their_lens.from_model_and_pretrained(model, str(folder))
    assert_equals_theirs(theirs, load_lens(folder), model, tokenizer, doc.samples[0])


def test_the_package_reads_a_tuned_lens_of_ours(their_lens, tiny, tokenizer, doc, tmp_path, caplog):
    model = tiny("gpt2").eval()
    lens = fit_lens(doc, model, "tuned", steps=2, tokenizer=tokenizer)
    lens.save(tmp_path / "ours")
    theirs = their_lens.from_model_and_pretrained(model, str(tmp_path / "ours"))
    assert "Ignoring" not in caplog.text
    assert theirs.layer_translators[0].weight.abs().sum() > 0
    assert_equals_theirs(theirs, lens, model, tokenizer, doc.samples[0])


def test_a_published_jacobian_lens_reads_its_layers_and_the_last(tiny, tokenizer, doc, tmp_path):
    model, sample, path = tiny(), doc.samples[0], jacobian_file(tmp_path / "lens.pt")
    add_logit_lens(sample, model, lens=load_lens(path), tokenizer=tokenizer)
    assert list(sample.get_extras("jacobian_lens")[0]) == ["layer_1", "layer_2"]
    mapped = torch.einsum("ij,tj->ti", torch.load(path)["J"][1].float(), states_of(model, sample)[2])
    assert_reads(sample, "jacobian_lens", 1, model.lm_head(model.model.norm(mapped)))


def test_a_jacobian_lens_is_saved_in_the_published_form(tiny, tokenizer, doc, tmp_path):
    lens = fit_lens(doc, tiny(), prompts=2, length=20, layers=[1], tokenizer=tokenizer)
    lens.save(tmp_path / "lens.pt")
    saved = torch.load(tmp_path / "lens.pt", weights_only=True)
    assert (saved["source_layers"], saved["n_prompts"], saved["d_model"]) == ([1], 2, 32)
    assert torch.equal(saved["J"][1], lens.matrix(1))


def test_a_tuned_lens_is_found_by_its_folder_or_a_file_and_survives_saving(published, tmp_path):
    _, folder = published
    digest = load_lens(folder).digest
    config = folder / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()), indent=2), "utf-8-sig", newline="\r\n")
    load_lens(folder / "params.pt").save(tmp_path / "copy")
    others = [load_lens(config), load_lens(tmp_path, "lens/tiny"), load_lens(tmp_path / "copy")]
    assert {lens.digest for lens in others} == {digest}


def test_the_hub_is_asked_for_just_the_files_of_the_lens(published, tmp_path, monkeypatch):
    asked = []

    def download(repository, name, *, repo_type, revision):
        asked.append((repository, name, repo_type, revision))
        return str(tmp_path / name)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    jacobian_file(tmp_path / "j.pt")
    assert load_lens("AlignmentResearch/tuned-lens", "lens/tiny").kind == "tuned"
    assert load_lens("neuronpedia/jacobian-lens", "j.pt", revision="v1").kind == "jacobian"
    assert asked == [
        ("AlignmentResearch/tuned-lens", "lens/tiny/config.json", "space", None),
        ("AlignmentResearch/tuned-lens", "lens/tiny/params.pt", "space", None),
        ("neuronpedia/jacobian-lens", "j.pt", "model", "v1"),
    ]


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_a_file_that_would_run_code_is_refused(published, tmp_path):
    _, folder = published
    torch.save({"0.weight": Payload(tmp_path / "ran")}, folder / "params.pt")
    for path in (folder, jacobian_file(tmp_path / "lens.pt", note=Payload(tmp_path / "ran"))):
        with pytest.raises(ValueError, match="could run code"):
            load_lens(path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"d_model": 16}, r"shape \[32, 32\], not \[16, 16\]"),
        ({"source_layers": [0]}, "source_layers says"),
        ({"J": {1: torch.full((32, 32), torch.nan)}}, "NaN"),
        ({"J": {1: "text"}}, "no tensor"),
        ({"J": {}}, "must have layers"),
        ({"J": [1]}, r"Expected `object`"),
    ],
)
def test_a_wrong_jacobian_file_is_refused(tmp_path, changes, message):
    with pytest.raises(ValueError, match=f"lens.pt cannot be read as a lens: .*{message}"):
        load_lens(jacobian_file(tmp_path / "lens.pt", **changes))


def test_damaged_and_missing_files_are_refused(published, tmp_path):
    _, folder = published
    path = jacobian_file(tmp_path / "lens.pt")
    path.write_bytes(path.read_bytes()[:900])
    (tmp_path / "pointer.pt").write_text("version https://git-lfs.github.com/spec/v1\n")
    (folder / "params.pt").unlink()
    for wrong, message in [
        (path, "damaged"),
        (tmp_path / "pointer.pt", "no PyTorch file"),
        (folder, "params.pt is missing"),
        (tmp_path / "absent.pt", "there is no lens at"),
    ]:
        with pytest.raises(ValueError, match=message):
            load_lens(wrong)


def test_saving_spares_the_config_of_a_model(published, tmp_path):
    model, folder = published
    model.config.save_pretrained(tmp_path / "model")
    with pytest.raises(ValueError, match="not a tuned lens's"):
        load_lens(folder).save(tmp_path / "model")


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"hidden_size": 64}, "width 32, and those of .* have 64"), ({"num_hidden_layers": 4}, "for 3 layers")],
)
def test_another_shape_is_refused_before_anything_is_written(
    published, tiny, tokenizer, doc, settings, message
):
    with pytest.raises(ValueError, match=f"for another model: .*{message}"):
        add_logit_lens(
            doc, tiny(**settings), lens=load_lens(published[1], transfer=True), tokenizer=tokenizer
        )
    assert not doc.samples[0].tokens[0].has_extra("tuned_lens")


def test_a_published_lens_knows_its_model_by_name(published, tokenizer):
    model, folder = published
    for name in ("tiny-neox", "/cache/models--somebody--tiny-neox/snapshots/1f"):
        model.name_or_path = name
        load_lens(folder).check(load_model(model, tokenizer))
    model.name_or_path = "somebody/tiny-neox-deduped"
    with pytest.raises(ValueError, match="fitted to somebody/tiny-neox, not to somebody/tiny-neox-deduped"):
        load_lens(folder).check(load_model(model, tokenizer))
    load_lens(folder, transfer=True).check(load_model(model, tokenizer))


@pytest.mark.parametrize("kind", ["jacobian", "tuned"])
def test_our_lens_knows_its_model_in_any_precision_and_from_other_weights(
    tiny, tokenizer, doc, tmp_path, kind
):
    model = tiny()
    fit_lens(doc, model, kind, prompts=2, length=20, path=tmp_path / "lens", tokenizer=tokenizer)
    lens = load_lens(tmp_path / "lens")
    lens.check(load_model(model.bfloat16(), tokenizer))
    model.model.layers[1].mlp.up_proj.weight.data.normal_(std=0.3)
    with pytest.raises(ValueError, match=r"whose weights .* does not have.*transfer=True"):
        lens.check(load_model(model, tokenizer))
