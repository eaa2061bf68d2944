"""Make the traces that notebooks/labelling.ipynb labels, by running a real model.

    python -m scripts.make_answers

The questions are model-written, and the answers are SmolLM2's, decoded greedily. The quotes in
notebooks/data/judge.csv are of these answers, so other answers need to be labelled anew.
"""

import re
from pathlib import Path

from inif import SampleScore
from inif.analysis import add_logprobs, load_model
from inif.converters.text import from_texts
from scripts.make_example import MODEL

OUTPUT = Path(__file__).parent.parent / "notebooks" / "data" / "answers.inif"
MAX_NEW_TOKENS = 160
# By operation, questions about two numbers.
QUESTIONS = {
    "add": [
        "Tom has {} apples and buys {} more. How many apples does he have now?",
        "A bus has {} passengers, and {} more get on. How many passengers are on the bus now?",
    ],
    "subtract": [
        "Sara has {} sweets and eats {}. How many sweets does she have left?",
        "There are {} birds in a tree, and {} fly away. How many birds are left?",
    ],
    "multiply": [
        "A ticket costs {} dollars. How much do {} tickets cost?",
        "A car drives at {} miles per hour for {} hours. How far does it go?",
    ],
}
NUMBERS = [(7, 3), (12, 5), (30, 4), (46, 8)]


def main() -> None:
    model = load_model(MODEL)
    tokenizer = model.tokenizer
    tokenizer.padding_side = "left"
    problems = [
        (kind, text.format(a, b), {"add": a + b, "subtract": a - b, "multiply": a * b}[kind])
        for kind, texts in QUESTIONS.items()
        for text in texts
        for a, b in NUMBERS
    ]
    chats = [[{"role": "user", "content": question}] for _, question, _ in problems]
    batch = tokenizer.apply_chat_template(
        chats, add_generation_prompt=True, padding=True, return_tensors="pt"
    )
    output = model.model.generate(**batch, max_new_tokens=MAX_NEW_TOKENS, do_sample=False)
    replies = tokenizer.batch_decode(output[:, batch["input_ids"].shape[1] :], skip_special_tokens=True)
    for chat, reply in zip(chats, replies, strict=True):
        chat.append({"role": "assistant", "content": reply})
    doc = from_texts(chats, tokenizer, [f"q{number + 1:02}" for number in range(len(chats))])
    for sample, (kind, _, target), reply in zip(doc.samples, problems, replies, strict=True):
        sample.target, sample.metadata["operation"] = str(target), kind
        conclusion = reply.splitlines()[-1].rpartition("=")[2]
        is_right = sample.target in re.findall(r"\d+(?:\.\d+)?", conclusion)
        sample.scores.append(SampleScore(scorer="ends_with_target", value=is_right))
    add_logprobs(doc, model, within="generated")
    doc.save(OUTPUT)


if __name__ == "__main__":
    main()
