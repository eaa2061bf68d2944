"""What `patch` takes, how pairs line up, and what becomes of the result."""

import pickle
import re
from types import SimpleNamespace

import numpy as np
import pytest
import transformers
from matplotlib.figure import Figure

from inif import InifDocument
from inif.analysis import compare, load_model, patch, tabulate
from inif.analysis.model.vocabulary import ModelVocabulary
from inif.analysis.patching.answers import token_id
from inif.analysis.patching.maps import HeatMap
from inif.converters.text import from_texts, from_token_ids
from tests.analysis.families import FAMILIES
from tests.analysis.patching.by_hand import far_apart, patched_by_hand

LLAMA = FAMILIES["llama"]
# In the tests' tokenizer, the ids from 33 are the letters from A.
CLEAN, CORRUPTED = [33, 34, 35, 36, 37], [33, 50, 35, 36, 37]


@pytest.fixture(scope="module")
def model(tiny, tokenizer):
    return load_model(LLAMA.make(tiny), tokenizer)


@pytest.fixture
def doc(tokenizer):
    return from_token_ids([CLEAN, CORRUPTED], tokenizer)


@pytest.fixture
def tokens(model):
    return far_apart(model.model, CLEAN, CORRUPTED)


def tagged(tokenizer, *rows):
    """Each row is the ids before a subject, the subject's and those after it."""
    samples = from_token_ids(
        [[*before, *subject, *after] for before, subject, after in rows], tokenizer
    ).samples
    for sample, (before, subject, _) in zip(samples, rows, strict=True):
        sample.annotate("subject", [(len(before), len(before) + len(subject))], expanded=True)
    return samples


def answers_for(model, cleans, others):
    ids = ([token.id for token in it.get_expanded_tokens()] for it in [*cleans, *others])
    rows = list(ids)
    found = [far_apart(model.model, *pair) for pair in zip(rows, rows[len(cleans) :], strict=False)]
    return {name: [own[name] for own in found] for name in ("answer", "against")}


def test_pairs_of_one_length_are_averaged_by_position(model, tokenizer):
    rows = [CLEAN, [33, 40, 35, 36, 37], CORRUPTED, [33, 41, 35, 36, 37]]
    samples = from_token_ids(rows, tokenizer).samples
    tokens = answers_for(model, samples[:2], samples[2:])
    for over in ("head", "layer"):
        effects = patch(samples[:2], samples[2:], model, **tokens, over=over)
        each = [
            patched_by_hand(model.model, LLAMA, *given, over=over)
            for given in zip(rows[:2], rows[2:], *tokens.values(), strict=True)
        ]
        assert effects.values == pytest.approx(np.mean(each, axis=0), abs=1e-4)
    assert effects.tokens == ["A", "position 1", "C", "D", "E"]


def test_pairs_of_different_lengths_line_up_by_their_tags(model, tokenizer):
    cleans = tagged(tokenizer, ([33], [40, 41, 42, 43], [36, 37]), ([], [44], [38, 37]))
    others = tagged(tokenizer, ([33], [50, 51, 52, 53], [36, 37]), ([], [54], [38, 37]))
    others[0].remove_annotation("subject")
    effects = patch(cleans, others, model, **answers_for(model, cleans, others))
    long, short = effects.by_pair
    names = [
        "before subject, last",
        "subject, first",
        "subject, middle",
        "subject, last",
        "after subject 0",
        "E",
    ]
    assert effects.tokens == names
    expected = [long[0], long[1], long[2:4].mean(0), *((long[4:] + short) / 2)]
    assert effects.values == pytest.approx(np.array(expected), abs=1e-6)
    assert [row["n_pairs"] for row in effects.table()[::3]] == [1, 1, 1, 2, 2, 2]


@pytest.mark.parametrize("over", ["layer", "head"])
@pytest.mark.parametrize(
    ("subjects", "partners"),
    [
        (([40, 41], [40, 51, 52, 53]), {0: 0, 1: 1, 4: 2, 5: 3, 6: 4}),
        (([40, 41, 42], [50]), {0: 0, 1: 3, 2: 4, 3: 5}),
    ],
)
def test_a_tag_lines_up_the_two_sides_of_a_pair(model, tokenizer, subjects, partners, over):
    pair = tagged(tokenizer, *(([33], subject, [36, 37]) for subject in subjects))
    rows = [[33, *subject, 36, 37] for subject in subjects]
    tokens = far_apart(model.model, *rows)
    expected = patched_by_hand(model.model, LLAMA, *rows, **tokens, over=over, partners=partners)
    effects = patch(*pair, model, **tokens, over=over, tags="subject")
    assert effects.values == pytest.approx(expected, abs=1e-4, nan_ok=True)


def test_prompts_that_do_not_line_up_are_refused_with_the_place(model, tokenizer):
    def refused(cleans, others, message, **options):
        with pytest.raises(ValueError, match=re.escape(message)):
            patch(cleans, others, model, answer=5, **options)

    short, long, late = tagged(tokenizer, ([33], [40], [36]), ([33], [41, 42], [36]), ([33], [43], [36, 37]))
    refused(short, long, "at position 1, the clean one has [H] and the corrupted one [I][J]")
    refused([short, short], [long, late], "give that part the same tag in both")
    refused([short, short], [long], "2 clean prompts and 1 corrupted")
    refused(short, long, "has no tag 'object'", tags="object")
    refused(["AB", "ABC"], ["AC", "ACC"], "2 to 3 tokens, and no tag in common")
    [bare] = from_texts(["ABC"], tokenizer, ["bare"]).samples
    refused([short, bare], [long, bare], "1 of 2 have 'subject', but not 'bare'")
    late.annotate("subject", [(3, 4)], expanded=True)
    refused([short, late], [short, late], "has ['subject'] and 'sample_2' has ['subject', 'subject']")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"answer": None}, "pass answer=, or give each sample a target"),
        ({"answer": 1000}, "token ids 0 to 999"),
        ({"answer": True}, "text or an id"),
        ({"answer": [5, 6]}, "answer has 2 entries"),
        ({"answer": "A", "against": 33}, "the same token"),
        ({"over": "heads"}, "'layer' or 'head'"),
        ({"over": "head", "name": "patch"}, "belong to no token"),
        ({"name": "logprob"}, "means something else"),
        ({"name": "mine"}, "holds other values"),
    ],
)
def test_a_mistake_is_refused_and_nothing_is_written(model, doc, tokens, options, message):
    doc.samples[1].set_extras("mine", [1.0], [0])
    before = doc.to_dict()
    with pytest.raises(ValueError, match=message):
        patch(*doc.samples, model, **tokens | options)
    assert doc.to_dict() == before


def test_every_pair_that_barely_differs_is_named_before_any_is_patched(model, doc, tokens):
    (clean, other), told = doc.samples, []
    with pytest.raises(ValueError, match=r"2 of 3 cannot be used:\nsample 'sample_0': .* would be noise"):
        patch([clean] * 3, [other, clean, clean], model, **tokens, progress=lambda done, _: told.append(done))
    assert set(told) == {0}
    with pytest.raises(ValueError, match=r"^the logit difference .* would be noise"):
        patch(clean, clean, model, **tokens)


def test_an_answer_is_found_in_a_tokenizer_that_adds_a_space():
    pieces = ["<unk>", "<s>", "</s>", "\n", "▁", "a", "b", "4", "▁b"]
    tokenizer = transformers.LlamaTokenizer(dict(zip(pieces, range(9), strict=True)), [("▁", "b")])
    stand_in = SimpleNamespace(tokenizer=tokenizer, label=ModelVocabulary(tokenizer, 9).label)
    found = [token_id(stand_in, text) for text in (" b", "4", "b")]
    assert tokenizer.convert_ids_to_tokens(found) == ["▁b", "4", "b"]


def test_the_values_become_an_extra_or_a_column_and_skip_padding(model, tokenizer, tokens, tmp_path):
    rows = {"input_ids": [[*CLEAN, 0], [0, *CORRUPTED]], "attention_mask": [[1] * 5 + [0], [0] + [1] * 5]}
    doc = from_token_ids(rows["input_ids"], tokenizer, attention_mask=rows["attention_mask"])
    effects = patch(*doc.samples, model, **tokens, name="patch")
    assert effects.values == pytest.approx(
        patched_by_hand(model.model, LLAMA, CLEAN, CORRUPTED, **tokens), abs=1e-4
    )
    store = effects.to_store(tmp_path / "store", name="kept")
    doc = InifDocument.from_dict(doc.to_dict())
    table = tabulate(doc.samples[1], "patch(1)", "patch()", "kept(1)", store=store)
    for name, layer in {"patch(1)": 1, "patch()": 2, "kept(1)": 1}.items():
        assert [row[name] for row in table] == pytest.approx([None, *effects.values[:, layer]], abs=1e-6)
    assert [row["mean"] for row in compare(doc, "patch()")] == pytest.approx(effects.values.mean(0), abs=1e-6)
    assert doc.find(where="patch(-1) > 0.99").texts == ["E"]
    for wrong, message in {"patch(3)": "layers 0 to 2", "patch('a')": r"write patch\(layer\)"}.items():
        with pytest.raises(ValueError, match=message):
            doc.find(where=f"{wrong} > 0")


def test_a_changed_sample_is_not_written_to(model, doc, tokens):
    effects = patch(*doc.samples, model, **tokens)
    del doc.samples[1].tokens[1]
    with pytest.raises(ValueError, match="have changed"):
        effects.write()


def test_the_result_prints_ranks_and_plots(model, doc, tokens):
    effects = pickle.loads(pickle.dumps(patch(*doc.samples, model, **tokens, over="head")))
    values = [row["value"] for row in effects.top(3)]
    assert np.abs(values).tolist() == np.sort(np.abs(effects.values), axis=None)[:-4:-1].tolist()
    assert len(effects.table()) == 12
    assert f"{values[0]:.2f}" in repr(effects)
    assert f">{values[0]:.2f}<" in effects._repr_html_()
    [image] = effects.plot(Figure().subplots()).images
    assert np.array_equal(image.get_array(), effects.values)
    assert image.get_clim() == pytest.approx((-abs(values[0]), abs(values[0])))


def test_tokens_stay_text_and_a_long_grid_shows_its_largest_rows():
    values, labels = np.zeros((500, 2), np.float32), ["x"] * 499 + ["<b>$\\nope$"]
    values[-1] = 1
    grid = HeatMap(values, ("token", "layer"), (labels, ["0", "1"]), "$\\nope$", [])
    assert "499 &lt;b&gt;" in grid._repr_html_()
    assert len(repr(grid).splitlines()) < 70
    ax = grid.plot(Figure().subplots())
    ax.figure.draw_without_rendering()
    assert "<b>" in ax.get_yticklabels()[-1].get_text()
