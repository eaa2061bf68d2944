"""Small documents for the explorer's tests, in this process and in a notebook's kernel."""

import re
import zlib

from inif import InifDocument, Metadata, ModelInfo, Sample, Text

ROLE = {"source": "message_role"}
SMALL_MODEL = "EleutherAI/pythia-70m"
PROMPT = "You answer geography questions in a few words.\n"


def pieces(text):
    """Words with their leading space, and every other character alone."""
    return re.findall(r" ?\w+|.", text, re.DOTALL)


def sample_of(sample_id, text, **fields):
    strings = pieces(text) if isinstance(text, str) else text
    tokens = [{"token": string, "id": zlib.crc32(string.encode()) % 50_000} for string in strings]
    return Sample(id=sample_id, tokens=tokens, **fields)


def document_of(*samples):
    return InifDocument(metadata=Metadata(model=ModelInfo(name="toy")), samples=list(samples))


def cities():
    """Three plain samples. In the first, "Paris" is at 6 and at 10."""
    document = document_of(
        sample_of("eiffel", "The Eiffel Tower is found in Paris.\nFrom Paris it is 330 m up."),
        sample_of("louvre", "The Louvre is in Paris and opened in 1793."),
        sample_of("prado", "The Prado is in Madrid."),
    )
    for sample, correct in zip(document.samples, [True, False, True], strict=True):
        sample.scores = [{"scorer": "exact", "value": correct}]
        sample.set_extras("logprob", [-0.5 * position for position in range(len(sample.tokens))])
    document.samples[0].target = "Paris"
    return document


def chat(sample_id, question, thought, answer):
    """The shared prompt takes positions 0 to 9."""
    parts = [pieces(text) for text in (PROMPT, question, thought, answer)]
    system, user, reasoning, end = (sum(map(len, parts[: count + 1])) for count in range(4))
    children = [
        Text(name="reasoning", value=thought, start=user, end=reasoning),
        Text(name="content", value=answer, start=reasoning, end=end),
    ]
    texts = [
        Text(name="system_0", value=PROMPT, start=0, end=system),
        Text(name="user_0", value=question, start=system, end=user),
        Text(name="assistant_0", start=user, end=end, children=children),
    ]
    sample = sample_of(sample_id, [piece for part in parts for piece in part], texts=texts)
    for role, extent in (("system", (0, system)), ("user", (system, user)), ("assistant", (user, end))):
        sample.annotate(role, [extent], ROLE)
    sample.annotate("reasoning", [(user, reasoning)], {"source": "reasoning"})
    return sample


def chats():
    """Two chats whose system prompt is one ref. In the first, reasoning is [15, 24)."""
    return document_of(
        chat("peru", "Capital of Peru?\n", "Hmm. It lies on the coast.\n", "Lima"),
        chat("chad", "And Chad then?\n", "Wait. Near a lake.\n", "Ndjamena"),
    ).deduplicate_sequences()


def long_text(length):
    """No newline anywhere, and "needle" ten tokens before the end."""
    strings = [f" w{position % 97}" for position in range(length)]
    strings[-10] = " needle"
    return document_of(sample_of("long", strings))


def ranked(*candidates, **more):
    """One layer's reading, from (token, id, probability)."""
    return {"top_k": [dict(zip(("token", "id", "prob"), it, strict=True)) for it in candidates], **more}


def lensed():
    """Ids are positions. After " in", the lens says " Rome" at layer 3 and " Paris" at the last."""
    tokens = [{"token": string, "id": id} for id, string in enumerate(pieces("It is in Paris."))]
    sample = Sample(id="lensed", tokens=tokens)
    rome, paris, lower = (" Rome", 9), (" Paris", 3), (" paris", 8)
    after_in = {
        "layer_7": ranked(
            (*paris, 0.5), (*lower, 0.25), tracked={"9": 0.125}, entropy=1.5, kl=0.0, target_rank=1
        ),
        "layer_0": ranked(
            (*lower, 0.2), (*rome, 0.1), entropy=8.0, kl=6.0, target_rank=900, target_prob=0.001
        ),
        "layer_3": ranked(
            (*rome, 0.8), (*paris, 0.1), tracked={"8": 0.01}, entropy=0.5, kl=2.0, target_rank=2
        ),
    }
    after_is = {"layer_0": " the", "layer_3": {}, "layer_7": {"top_token": " in"}}
    sample.set_extras("logit_lens", [after_is, after_in, {"weights": [1, 2]}], [1, 2, 3])
    return document_of(sample, sample_of("bare", "No lens here."))


def deep_lens(length, layers):
    """At position p, layer n predicts "p:n"."""
    sample = sample_of("deep", [f" w{position}" for position in range(length)])
    lenses = [
        {f"layer_{layer}": f"{position}:{layer}" for layer in range(layers)} for position in range(length)
    ]
    sample.set_extras("logit_lens", lenses)
    return document_of(sample)


def flat(document):
    """Documents count as equal when this is."""
    return document.expand_sequences()


VOTES = {
    "first": ["plan", "check", "plan", "plan", "plan", "check"],
    "second": ["plan", "plan", "plan", "check", "plan", None],
}


def disputed():
    """Six sentences with the labels of `VOTES`."""
    document = document_of(
        sample_of("a", "First the apples. Wait, is that right? Take three."),
        sample_of("b", "Now the pears. Add them up. That looks odd."),
    )
    for author, names in VOTES.items():
        for number, name in enumerate(names):
            if name:
                document.sentences()[[number]].add_spans(name, by=author)
    return document


def travels(tokenizer=SMALL_MODEL):
    """Six sentences that each name a city. The first two have the tag `city`."""
    from inif.converters.text import from_texts

    cities = ["Paris", "Rome", "Berlin", "Madrid", "Vienna", "London"]
    frames = ["We flew to {} last year.", "She lives in {} with her dog.", "He left {} by train."]
    document = from_texts([frames[at % 3].format(city) for at, city in enumerate(cities)], tokenizer)
    document.find(regex="Paris|Rome").tag("city")
    return document
