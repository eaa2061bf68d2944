"""Small documents for the explorer's tests, in this process and in a notebook's kernel."""

import re
import zlib

from inif import InifDocument, Metadata, ModelInfo, Sample, Text

ROLE = {"source": "message_role"}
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


def flat(document):
    """Documents count as equal when this is."""
    return document.expand_sequences()
