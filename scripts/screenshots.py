"""Makes the pictures in docs/images by working the explorer in JupyterLab: python -m scripts.screenshots

The picture of a graph needs a Neuronpedia file as the argument, and is left as it is without one.
"""

import sys
from pathlib import Path

from playwright.sync_api import expect

from benchmarks.lab import Notebook, View
from benchmarks.lab_server import chromium, jupyter_lab

IMAGES = Path(__file__).parent.parent / "docs" / "images"
IMPORTS = """
import inif
from inif.analysis import AttributionGraph, add_logit_lens, add_logprobs, load_model, run
from inif.converters.text import from_texts
from inif_widget import Explorer
"""
# GPT-2 reads the right answers, and a sample passes if it would have named the city itself.
QUIZ = r"""
model = load_model("openai-community/gpt2")
model.tokenizer.chat_template = "{% for message in messages %}{{ message.content + '\n' }}{% endfor %}"
places = [
    ("Eiffel Tower", "Paris", "France", " Its 1665 steps date from 1889."),
    ("Kremlin", "Moscow", "Russia", ""),
    ("Acropolis", "Athens", "Greece", ""),
    ("Brandenburg Gate", "Berlin", "Germany", ""),
    ("Prado", "Madrid", "Spain", ""),
    ("Forbidden City", "Beijing", "China", ""),
    ("British Museum", "London", "England", ""),
    ("Louvre", "Paris", "France", ""),
]
example = "Quiz: Where does the Colosseum stand?\nReply: The Colosseum stands in the heart of Rome."
chats = [
    [
        {"role": "system", "content": "A travel quiz about famous sights, with short replies."},
        {"role": "user", "content": f"{example}\nQuiz: Where does the {name} stand?{more}"},
        {"role": "assistant", "content": f"Reply: The {name} stands in the heart of {city}, {land}."},
    ]
    for name, city, land, more in places
]
doc = from_texts(chats, model.tokenizer, [name.lower().replace(" ", "-") for name, *_ in places])
add_logprobs(doc, model, progress=lambda *_: None)
add_logit_lens(doc, model, progress=lambda *_: None)
for sample, (name, city, land, _) in zip(doc.samples, places):
    sample.find(regex=f"{name}|Colosseum").tag("landmark")
    sample.find(regex=f"{city}|{land}|Rome").tag("place")
    sample.target = city
    named = sample.find(where=f'role == "assistant" and token == " {city}" and prev(lens.rank()) == 1')
    sample.scores = [{"scorer": "top token", "value": len(named) > 0}]
doc.remove_annotation("generated")
doc.find(regex=r"\d+").tag("number")
doc.find("The Colosseum stands in the heart of Rome").tag("exemplar")
labels = ["landmark", "place", "number", "exemplar"]
w = Explorer(doc, labels=labels, color_by="logprob", save_to="tagged.inif.json", height=858)
w
"""
EXAMPLE = r"""
doc = inif.example()
doc.find(regex=r"Rome|Italy|Paris|France").tag("place")
doc.find(regex=r"\d+").tag("number")
doc.samples[0].find("The Colosseum is in the city of Rome").tag("exemplar")
labels = ["landmark", "place", "number", "exemplar"]
Explorer(doc, labels=labels, color_by="logprob", save_to="tagged.inif.json", height=700)
"""
STORE = """
doc = inif.example()
ops = ["logit_lens", "hidden_states", "attention"]
store = run(doc.samples[0], ops, doc.metadata.model.name, "results", progress=lambda *_: None)
w = Explorer(doc, store=store, color_by="attention(12, 3)", height=740)
w.selection = [w.sample.find("Tower")[0][1:]]
w
"""
# A model wrote these traces and their labels.
REVIEW = r"""
from transformers import AutoTokenizer

codebook = {
    "plan": "States what to do next",
    "calculate": "Carries out a step",
    "check": "Tests an earlier result",
    "backtrack": "Gives up an approach",
    "answer": "States the result",
}
def steps(n):
    return [
        (f"First I need the price of the {n} apples.", "plan"),
        (f"{n} × 3 = {3 * n}, so the apples cost {3 * n} dollars.", "calculate"),
        ("The pears are 7 × 4 = 27.", "calculate"),
        ("Wait, that does not look right, since 7 × 4 must be even.", "backtrack"),
        (f"It is 28, so the total is {3 * n} + 28 = {3 * n + 28}.", "calculate"),
        (f"Let me add them the other way round to be sure: 28 + {3 * n} = {3 * n + 28}.", "check"),
        (f"So the total is {3 * n + 28} dollars.", "answer"),
    ]
question = "What do {} apples at 3 dollars and 7 pears at 4 dollars cost?"
chats = [
    [
        {"role": "user", "content": question.format(n)},
        {"role": "assistant", "content": " ".join(text for text, _ in steps(n))},
    ]
    for n in range(10, 22)
]
tokenizer = AutoTokenizer.from_pretrained("openai-community/gpt2")
tokenizer.chat_template = "{% for message in messages %}{{ message.content + '\n' }}{% endfor %}"
doc = from_texts(chats, tokenizer, [f"trace-{number + 1}" for number in range(len(chats))])
for n, sample in enumerate(doc.samples, 10):
    sample.target = str(3 * n + 28)
    for text, name in steps(n):
        note = "Rejects the product just given." if name == "backtrack" else None
        sample.find(text).add_spans(name, by="judge", note=note)
        if n < 12:
            sample.find(text).add_spans(name, by="model")
            sample.finish("model")
doc.samples[2].find(steps(12)[4][0]).add_spans("calculate", by="probe", status="suggested", confidence=0.91)
w = Explorer(doc, by="model", codebook=codebook, within="assistant", save_to="labelled.inif.json", height=640)
w
"""
WHAT_IF = """
texts = [f"After Anna and Tom left work, {name} lent a pen to" for name in ("Tom", "Anna")]
texts.append("Perhaps it might rain, but maybe it will not.")
doc = from_texts(texts, model.tokenizer, ["clean", "corrupted", "weather"])
doc.samples[1].annotate("subject", [(7, 8)])
doc.find(regex="Perhaps|might|maybe").tag("hedge")
Explorer(doc, model=model, sample_id="corrupted", height=720)
"""


def shoot(view: View, name: str, part: str = ":scope") -> None:
    view.page.mouse.move(0, 0)
    view.settle()
    expect(view.root.locator('.inif-notice, [aria-busy="true"], [data-state="loading"]')).to_have_count(0)
    view.root.locator(part).screenshot(path=IMAGES / f"{name}.png", animations="disabled")


def shoot_review(notebook: Notebook) -> None:
    view = notebook.show(REVIEW)
    view.text.focus()
    view.press("1", "2", "2", "3", "m")
    view.enter("It tests the product before giving it up.")
    view.press("h")
    shoot(view, "review")


def shoot_what_if(notebook: Notebook) -> None:
    view = notebook.show(WHAT_IF)
    view.token(7).click()
    view.button("What if").click()
    view.choose("Intervention", "Steer")
    view.choose("What", "Direction “hedge”")
    view.button("Apply").click()
    view.root.get_by_role("checkbox", name="Steer").click()
    view.tab("Patching").click()
    view.button("Run").click()
    view.root.locator('.inif-token-pane [data-layer="7"] [data-column="7"]').click()
    expect(view.root.locator(".inif-lens-pane .inif-grid")).to_be_visible()
    shoot(view, "what-if")


def main() -> None:
    with jupyter_lab() as server, chromium() as browser:
        notebook = Notebook(server, browser, scale=1.5)
        notebook.page.set_viewport_size({"width": 1400, "height": 1200})
        notebook.execute(IMPORTS)
        notebook.execute(QUIZ)
        view = notebook.show("w")
        start, end = notebook.value("w.sample.find(' in the heart of')[-1][1:]")
        view.drag(start, end - 1)
        expect(view.root.locator(".inif-predicts .inif-correct")).to_contain_text("Paris")
        shoot(view, "explorer")
        view.root.hover()
        view.button("Save figure").click()
        with view.page.expect_download() as download:
            view.button("Lens grid as PNG").click()
        download.value.save_as(IMAGES / "figure.png")

        view.press("Escape")
        view.tab("Compare").click()
        view.choose("Only tokens in", "In: assistant")
        expect(view.root.locator(".inif-call")).to_contain_text("assistant")
        shoot(view, "explorer-compare", ".inif-drawer")

        notebook.clear()
        shoot_what_if(notebook)

        notebook.clear()
        shoot_review(notebook)

        notebook.clear()
        view = notebook.show(STORE)
        expect(view.root.get_by_role("list", name="Strongest sources")).to_be_visible()
        expect(view.root.get_by_role("list", name="Store")).to_be_visible()
        shoot(view, "explorer-store")

        for path in map(Path, sys.argv[1:2]):
            notebook.clear()
            view = notebook.show(
                f"Explorer(AttributionGraph.from_neuronpedia({str(path.absolute())!r}), height=700)"
            )
            view.root.get_by_role("list", name="Features").get_by_role("button").nth(1).click()
            shoot(view, "explorer-graph")

        notebook.clear()
        notebook.set_theme("Dark")
        view = notebook.show(EXAMPLE)
        view.search('logprob < -6 and role == "user"', "Where")
        view.press("Enter", "n", "x", "n")
        view.root.get_by_label("Tag for all matches").fill("unsure")
        view.text.focus()
        shoot(view, "explorer-matches")


if __name__ == "__main__":
    main()
