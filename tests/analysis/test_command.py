import signal
from pathlib import Path

import pytest

from inif import InifDocument, analysis, cli
from inif.converters.text import from_texts
from inif.samples.provenance import maker_of
from tests.analysis.model.test_fitted_lenses import made_up
from tests.analysis.oracle import assert_matches


@pytest.fixture
def model(tiny, tokenizer, tmp_path, monkeypatch):
    """A model in the folder `tiny`, beside `run.inif`."""
    monkeypatch.chdir(tmp_path)
    model = tiny(max_position_embeddings=64)
    model.save_pretrained("tiny")
    tokenizer.save_pretrained("tiny")
    doc = from_texts(["import torch", "import pytest"], tokenizer)
    doc.annotate("first", [(0, 1)])
    doc.save("run.inif")
    return model


def run(line):
    return cli.main(line.split())


def test_it_writes_a_new_file_with_the_lens(model, capsys):
    before = Path("run.inif").read_bytes()
    assert run("lens run.inif -m tiny --within first --top-k 2 --layer 0") == 0
    assert capsys.readouterr().out == "run.lens.inif: 2 samples, 4 tokens, 2 with a lens\n"
    for sample in InifDocument.load("run.lens.inif").samples:
        assert_matches(sample, model, positions=[0], layers=[0, 2], top_k=2)
    assert Path("run.inif").read_bytes() == before
    assert run("lens run.inif -m tiny -o run.inif --force") == 0
    assert_matches(InifDocument.load("run.inif").samples[0], model)


def test_it_takes_a_fitted_lens_and_tracks_tokens(model):
    lens, oracle = made_up("jacobian")
    lens.save("lens.pt")
    assert run("lens run.inif -m tiny --lens lens.pt --track a --track b") == 0
    [sample, _] = InifDocument.load("run.lens.inif").samples
    tracked = analysis.load_model("tiny").tokenizer.convert_tokens_to_ids(["a", "b"])
    assert_matches(sample, model, oracle=oracle, key="jacobian_lens", tracked=tracked)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-m tiny --track-target", "has no target"),
        ("-m tiny --track target", "give --track-target"),
        ("-m tiny --lens missing.pt", "no lens at"),
        ("-m tiny --transfer", "need --lens"),
        ("-m tiny -o run.inif", "--force"),
        ("-m tiny -o out.txt", "must end in"),
        ("-m tiny -o nowhere/out.inif", "nowhere is not a folder"),
        ("-m tiny --within typo", "no token has the tag 'typo'"),
        ("-m tiny --layer 9", "layers 0 to 2"),
        ("-m ./missing", "cannot be loaded"),
    ],
)
def test_a_failure_is_one_line_and_writes_nothing(model, capsys, options, cause):
    capsys.readouterr()
    assert run(f"lens run.inif {options}") == 1
    [line] = [line for line in capsys.readouterr().err.splitlines() if line and "Loading weights" not in line]
    assert cause in line
    assert sorted(path.name for path in Path().iterdir()) == ["run.inif", "tiny"]


def during_the_run(monkeypatch, act):
    """Act after the first sample has its lens."""
    add_logit_lens = analysis.add_logit_lens

    def in_two_steps(document, *arguments, **options):
        add_logit_lens(document.samples[0], *arguments, **options)
        act()
        add_logit_lens(document, *arguments, **options)

    monkeypatch.setattr(analysis, "add_logit_lens", in_two_steps)


def lens_counts(path):
    return [sample.get_extras("logit_lens").count() for sample in InifDocument.load(path).samples]


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_saves_the_finished_samples(model, monkeypatch, name):
    during_the_run(monkeypatch, lambda: signal.raise_signal(getattr(signal, name)))
    assert run("lens run.inif -m tiny") >= 130
    assert lens_counts("run.lens.inif") == [2, 0]


def test_tags_saved_during_the_run_are_kept_with_the_lens(model, monkeypatch):
    def tag():
        theirs = InifDocument.load("run.inif")
        theirs.annotate("late", [(1, 2)])
        theirs.samples.reverse()
        theirs.save("run.inif")

    during_the_run(monkeypatch, tag)
    assert run("lens run.inif -m tiny -o run.inif --force") == 0
    for sample in InifDocument.load("run.inif").samples:
        assert sample.annotation_positions("late") == [1]
        assert maker_of(sample, "logit_lens").model == "tiny"
        assert_matches(sample, model)


@pytest.mark.parametrize(("output", "beside"), [("run.inif", "run.lens.inif"), ("new.inif", "new.lens.inif")])
def test_a_file_that_no_longer_fits_the_lens_is_left_alone(model, monkeypatch, capsys, output, beside):
    theirs = InifDocument.load("run.inif")
    del theirs.samples[0].tokens[0]
    during_the_run(monkeypatch, lambda: theirs.save(output))
    assert run(f"lens run.inif -m tiny -o {output} --force") == 0
    assert InifDocument.load(output) == theirs
    assert lens_counts(beside) == [2, 2]
    assert f"the lens is in {beside}" in capsys.readouterr().err


def test_a_second_model_needs_a_name_and_info_shows_both(model, tokenizer, capsys):
    tokenizer.save_pretrained("other")
    type(model)(model.config).save_pretrained("other")
    assert run("lens run.inif -m tiny -o run.inif --force") == 0
    assert run("lens run.inif -m other") == 1
    assert "--name logit_lens_other" in capsys.readouterr().err
    assert run("lens run.inif -m other --name second") == run("info run.lens.inif") == 0
    shown = capsys.readouterr().out
    assert "logit_lens by tiny" in shown
    assert "second by other" in shown
