from pathlib import Path

import pytest

from inif import InifDocument, analysis, cli
from inif.converters.text import from_texts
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


@pytest.mark.parametrize(
    ("options", "cause"),
    [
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


def test_ctrl_c_saves_the_finished_samples(model, monkeypatch):
    add_logit_lens = analysis.add_logit_lens

    def interrupted(document, *arguments, **options):
        add_logit_lens(document.samples[0], *arguments, **options)
        raise KeyboardInterrupt

    monkeypatch.setattr(analysis, "add_logit_lens", interrupted)
    assert run("lens run.inif -m tiny") == 130
    assert [made.get_extras("logit_lens").count() for made in InifDocument.load("run.lens.inif").samples] == [
        2,
        0,
    ]
