"""Make the document that `inif.example()` returns, by running a real model.

    python scripts/make_example.py

The questions are model-written. The answers, tokens, logprobs and lens are SmolLM2's, decoded greedily.
"""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from inif import InifDocument, Metadata, ModelInfo, Sample, SampleScore
from inif.analysis import add_logit_lens, add_logprobs, load_model
from inif.converters.text import from_texts
from inif.samples import provenance

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
OUTPUT = Path(__file__).parent.parent / "inif" / "data" / "example.inif.json"
MAX_NEW_TOKENS = 90
# This model settles late, so most of the layers kept are its last.
LENS_LAYERS = [0, 10, 18, 22, 24, 25, 26, 27, 28, 29]
SYSTEM = "You are a travel guide. Answer each geography question in one or two sentences."
EXEMPLAR = [
    {"role": "user", "content": "Which city is the Colosseum in?"},
    {"role": "assistant", "content": "The Colosseum is in the city of Rome, the capital of Italy."},
]
# id: landmark, city, question
QUESTIONS = {
    "eiffel-tower": (
        "Eiffel Tower",
        "Paris",
        "Which city is the {} in? It opened in 1889, and is 330 m tall.",
    ),
    "big-ben": ("Big Ben", "London", "Where would I hear {}? I was told that its bell weighs 13.7 tonnes."),
    "acropolis": ("Acropolis", "Athens", "Which city is the {} in, and how old is it?"),
    "taj-mahal": ("Taj Mahal", "Agra", "Which city is the {} in? It was finished in 1653."),
    "kremlin": ("Kremlin", "Moscow", "Which city is the {} (Кремль) in?"),
    "alhambra": ("Alhambra", "Granada", "Which city is the {} (الحمراء) in?"),
    "kinkaku-ji": ("Golden Pavilion", "Kyoto", "Which city is the {} (金閣寺) in? 🏯"),
    "sagrada-familia": ("Sagrada Família", "Barcelona", "Which city is the {} in? Work on it began in 1882."),
    "hagia-sophia": ("Hagia Sophia", "Istanbul", "Which city is the {} in? Its dome is 55 m high."),
    "golden-gate": ("Golden Gate Bridge", "San Francisco", "Which city is the {} in, and when did it open?"),
    "burj-khalifa": ("Burj Khalifa", "Dubai", "Which city is the {} in? It has 163 floors."),
    "atomium": ("Atomium", "Brussels", "Which city is the {} in? It was built for a fair in 1958."),
}


def answer(model: Any, tokenizer: Any, messages: list[dict[str, str]]) -> str:
    prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
    output = model.generate(**prompt, max_new_tokens=MAX_NEW_TOKENS, do_sample=False)
    reply: str = tokenizer.decode(output[0, prompt["input_ids"].shape[1] :], skip_special_tokens=True)
    return reply


def add_predictions(sample: Sample, model: Any, *, lens_everywhere: bool) -> None:
    # The system turn and its line break get no values, so that the prompt can be stored once.
    dialogue = sample.find(where=f"position > {sample.texts[0].end}")
    add_logprobs(dialogue, model)
    maker = provenance.recorded(sample, "logprob")
    sample.set_extras("logprob", sample.get_extras("logprob").round(4))
    provenance.record(sample, "logprob", maker)  # Rounded, they are still the model's.
    # A lens on every token of every sample would pass the 2 MB that the example may take.
    last_answer = sample.find(where='tagged("generated") or next(tagged("generated"))')
    add_logit_lens(dialogue if lens_everywhere else last_answer, model, layers=LENS_LAYERS)


def main() -> None:
    model = load_model(MODEL)
    samples: list[Sample] = []
    for name, (landmark, city, question) in QUESTIONS.items():
        asked = {"role": "user", "content": question.format(landmark)}
        messages = [{"role": "system", "content": SYSTEM}, *EXEMPLAR, asked]
        reply = answer(model.model, model.tokenizer, messages)
        chat = [*messages, {"role": "assistant", "content": reply}]
        [sample] = from_texts([chat], model.tokenizer, [name]).samples
        add_predictions(sample, model, lens_everywhere=not samples)
        sample.target = city
        sample.scores.append(SampleScore(scorer="includes_target", value=city in reply))
        sample.find(regex=f"Colosseum|{landmark}").tag("landmark")
        samples.append(sample)
    metadata = Metadata(
        model=ModelInfo(
            name=MODEL,
            huggingface_id=MODEL,
            generation_config={"do_sample": False, "max_new_tokens": MAX_NEW_TOKENS},
            loading_config={"dtype": "float32"},
        ),
        packages={name: version(name) for name in ("torch", "transformers")},
        extra={"note": "Model-written questions; tags and scores come from string matching."},
    )
    InifDocument(metadata=metadata, samples=samples).deduplicate_sequences().save(OUTPUT, indent=1)


if __name__ == "__main__":
    main()
