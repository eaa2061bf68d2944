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


def shoot(view: View, name: str, part: str = ":scope") -> None:
    view.page.mouse.move(0, 0)
    view.settle()
    expect(view.root.locator('.inif-notice, [aria-busy="true"], [data-state="loading"]')).to_have_count(0)
    view.root.locator(part).screenshot(path=IMAGES / f"{name}.png", animations="disabled")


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

        view.press("Escape")
        view.tab("Compare").click()
        view.choose("Only tokens in", "In: assistant")
        expect(view.root.locator(".inif-call")).to_contain_text("assistant")
        shoot(view, "explorer-compare", ".inif-drawer")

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
