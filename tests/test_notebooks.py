"""Each notebook runs in a kernel of its own, twice, and then with the changes that its text invites."""

import re
import shutil
import subprocess
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).parent.parent / "notebooks"
CLAIMS = {
    "tour": """
import sys
from pathlib import Path

assert not {"torch", "transformers"} & set(sys.modules)
wrong = doc.filter_samples_by_score("includes_target", lambda passed: not passed)
assert (len(doc.samples), len(wrong)) == (12, 2)
assert [sample for sample, _, _ in echoes] == wrong
assert len(w.sample.find(where='token == " of" and next(tagged("echo")) and lens.depth == 29')) == 1
failed, passed = compare(places, "lens.depth", verdict=True, predicting=True)
assert 28 <= passed["mean"] <= failed["mean"] and failed["low"] < passed["mean"]
assert inif.InifDocument.load("tagged.inif.json") == doc
assert Path("tagged.html").is_file()
""",
    "eval-log": """
from pathlib import Path

from inif import InifDocument

assert log.results.scores[0].metrics["accuracy"].value == 11 / 16
[(copied, _)] = doc.find(within="miscopied").by_sample()
left, right = copied.texts[-1].value.split("=")
assert sum(map(int, left.split("+"))) == int(right) != int(copied.target)
assert len(list(doc.find(within="misadded").by_sample())) == 4
assert all(len(text) == 1 for text in doc.find(within="result").texts)
failed, passed = compare(doc, "logprob", within="result", verdict=True)
assert failed["mean"] < passed["mean"] and failed["high"] > passed["low"]
assert doc.find(where='tagged("result") and logprob < -0.693 and score("match") == "C"')
assert InifDocument.load(saved) == doc
assert saved.with_suffix(".html").is_file()
""",
    "logit-lens": """
from inif.analysis import from_prompt


def guesses(token, name="logit_lens"):
    return [layer["top_k"][0]["token"].strip() for layer in token.get_extra(name).values()]


an = prompt.samples[0].tokens[three.selection[0][0]]
assert an.token == " an" and guesses(an)[:3] == ["new"] * 3
assert guesses(an, "tuned_lens")[:4] == ["object", "argument", "object", "error"]
assert guesses(an, "jacobian_lens")[3:5] == ["Error", "exception"]
for plain, fitted, derived in list(zip(*distances.values()))[:-1]:
    assert fitted["mean"] < min(plain["mean"], derived["mean"])
[mean] = appears
assert 9 < mean["mean"] < 10 and mean["n_samples"] == 41 == 50 - len(wrong)
[selected] = poland.select_by_position(w.selection[0][0], expanded=True).tokens
assert selected.token == ":"
assert set(guesses(selected)[:7]) == {"The", "Yes"}
assert guesses(selected)[7:] == ["Paris", "Rome", "Poland", "Warsaw", "Warsaw"]
assert by_hand[0] == stored["token"] and abs(by_hand[1] - stored["prob"]) < 1e-4
means = [row["mean"] for row in by_layer]
assert max(means[:8]) < 0.01 and means[10] == max(means) > 0.6 > means[11]
final = [guesses(from_prompt(prompt, model).tokens[-1])[-1] for prompt in TABLED_CODE]
assert final == ["Paris", "Rome", "Mary"]
""",
    "probe": """
assert len(doc.samples) == len(set(texts)) == 60
assert states.shape[1:] == (6, 512) and 0.1 < labels.mean() < 0.4
tokens = {sample.id: sample.get_expanded_tokens() for sample in doc.samples}
assert words == [tokens[name][position].token for name, position in zip(sample_ids, positions)]
baseline, *by_layer = accuracy.values()
assert 0.5 < baseline < min(by_layer) - 0.2 and by_layer[3] > 0.97
mistakes = doc.find(where=w.query.removeprefix("where "))
assert len(mistakes) == np.count_nonzero((guesses["layer 3"] > 0.5) != labels) > 0
(closing, word), (without, _), *controls = steered.values()
assert len(held) == 10 and closing - without > 4 and len(controls) == 3
assert all(abs(own - closing) < 0.6 for own, _ in controls)
assert all(abs(own - word) < 0.25 for _, own in steered.values())
""",
    "circuit": """
def heads(rows, sign):
    return [f"{row['layer']}.{row['head']}" for row in rows if row["value"] * sign > 0]


assert heads(direct.top(6), 1) == ["9.9", "9.6", "10.10", "10.0"]
assert abs(direct.values[10, 10] - direct.values[10, 0]) < 0.05
assert heads(direct.top(6), -1) == ["10.7", "11.10"]
assert abs(sum(row["value"] for row in direct.table()) - direct.total) < 1e-3 and 2.5 < direct.total < 4
assert by_layer.tokens[9] == " Mary" and not by_layer.values[:9].any()
assert by_layer.values[9, :6].min() > 0.85 and by_layer.values[-1, :7].max() < 0.1
assert by_layer.values[-1, 8:].min() > 0.8
assert {"8.10", "7.3", "7.9", "8.6", "5.5", "9.9"} <= set(heads(by_head.top(8), 1))
assert heads(by_head.top(8), -1)[0] == "10.7"
assert without.total > 0.7 * direct.total and without.values[10, 7] > direct.values[10, 7] + 0.5
assert heads(without.top(1), 1) == ["10.10"] and without.values[10, 10] > 2 * direct.values[10, 10]
""",
    "labelling": """
import sys

assert "torch" not in sys.modules
report = doc.import_spans("data/judge.csv", by="judge", within="generated")
assert (report.added, len(report.unmatched), len(report.ambiguous)) == (0, 1, 0)
assert len(doc.samples) == 24 and inif.InifDocument.load(saved) == doc
two = agreement(doc, within="generated", by=["judge", "rule"])
alphas = {row["name"]: row["alpha"] for row in two.by_name}
assert alphas.pop("work") > 0.9 > max(alphas.values())
[gap], [between] = plans.difference("fail", "pass"), by_author.difference("judge", "rule")
assert gap["low"] < 0 < gap["difference"] and min(gap["n_first"], gap["n_second"]) > 8
assert between["low"] > 0 and between["test"] == "paired t"
""",
}

# Work between the two runs, and the check that the second has kept it.
KEPT = {
    "tour": ('doc.find("Paris").tag("mine"); w.save()', 'assert doc.find(within="mine")'),
    "eval-log": ('doc.find("Add").tag("mine"); w.save()', 'assert doc.find(within="mine")'),
    "logit-lens": ("", ""),
    "circuit": ("", ""),
    "probe": ("", ""),
    "labelling": (
        'result.settle(0, "given", by=me); w.refresh(); w.save()',
        "assert len(result.disagreements) == result.n_disputed - 1",
    ),
}
OWN_LOG = """
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import includes

reply = ModelOutput.from_content("mockllm", "It is blue.")
reply.usage = inspect_ai.model.ModelUsage()
own = get_model("mockllm/HuggingFaceTB/SmolLM2-135M-Instruct", custom_outputs=lambda *_: reply)
colours = [Sample("The sky?", target="blue"), Sample("Grass?", target="green")]
path = inspect_ai.eval(inspect_ai.Task(colours, scorer=includes()), model=own, display="none")[0].location
"""
# What the reader does first, the code cell to go on from, an edit to the cells, and a check.
VARIED = {
    "eval-log": (OWN_LOG, 1, ("", ""), "assert len(doc.samples) == 2 and InifDocument.load(saved) == doc"),
    "logit-lens": (
        "facts.samples += [from_prompt(it, model, sample_id=it, layers=[0, 4]) for it in TABLED_CODE]",
        4,
        ("", ""),
        'assert [row["mean"] for row in by_layer] == means',
    ),
    "labelling": (
        "doc.samples[0].sentences(within='generated').add_spans('work', by=me); w.refresh()",
        4,
        ('tag.count("plan")', 'tag.count("work")'),
        "assert result.authors == ['judge', 'me', 'rule'] and len(by_author) == 3",
    ),
    "probe": (
        """doc.find(regex='"[^"]+"').tag("quoted")""",
        2,
        ('label = "remark"', 'label = "quoted"'),
        """assert len(doc.find(where='tagged("inside") and tagged("quoted")')) == labels.sum() > 0""",
    ),
}

each_notebook = pytest.mark.parametrize("path", [FOLDER / f"{name}.ipynb" for name in CLAIMS], ids=CLAIMS)


def git(*arguments):
    return subprocess.check_output(["git", *arguments], cwd=FOLDER, encoding="utf-8")


def prose_of(notebook):
    return "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")


@each_notebook
def test_it_runs_twice_and_varied_without_a_warning_and_its_text_is_true(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    shutil.copytree(FOLDER / "data", tmp_path / "data")
    tabled = re.findall(r"^\| `(.+?)` \|", prose_of(notebook), re.MULTILINE)
    cells = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    claims, (work, is_kept) = f"TABLED_CODE = {tabled!r}{CLAIMS[path.stem]}", KEPT[path.stem]
    # Running the eval again would only make another log.
    again = cells[1:] if path.stem == "eval-log" else cells
    sources = [*cells, claims, work, *again, claims, is_kept]
    if path.stem in VARIED:
        first, start, edit, check = VARIED[path.stem]
        sources += [first, *(cell.replace(*edit) for cell in cells[start:]), check]
    notebook.cells = list(map(nbformat.v4.new_code_cell, sources))
    NotebookClient(notebook, timeout=900, resources={"metadata": {"path": tmp_path}}).execute()
    printed = [output.get("text", "") for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [text for text in printed if "UserWarning" in text] == []


@each_notebook
def test_it_is_stored_clean_and_says_what_it_needs(path):
    # As staged, because JupyterLab saves outputs into the file of anybody who tries it.
    notebook = nbformat.reads(git("show", f":./{path.name}"), as_version=4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    assert "widgets" not in notebook.metadata
    assert "**Needs:**" in notebook.cells[0].source
    links = re.findall(r"\]\((?!https?:)([^)#]+)", prose_of(notebook))
    assert [link for link in links if not (path.parent / link).exists()] == []


def test_every_notebook_is_run_and_is_in_the_readme():
    assert set(git("ls-files", "*.ipynb").split()) == {f"{name}.ipynb" for name in CLAIMS}
    readme = (FOLDER.parent / "README.md").read_text("utf-8")
    assert set(re.findall(r"\(notebooks/(.+?)\.ipynb\)", readme)) == set(CLAIMS)
