"""Small documents in which one character is one token, and strategies for random ones."""

import sys

from hypothesis import strategies as st

from inif import InifDocument, Metadata, ModelInfo, Sample, Sequence, Span, Text

METADATA = {"model": {"name": "test"}}


def tokens(text):
    return [{"token": piece, "id": ord(piece[0]) if piece else 0} for piece in text]


def sample(text, name="s", **fields):
    return Sample(id=name, tokens=tokens(text), **fields)


def sequence(name, text):
    return Sequence(id=name, n_tokens=len(text), tokens=tokens(text))


def document(*samples, sequences=()):
    made = [
        sample(item, str(number)) if isinstance(item, str) else item for number, item in enumerate(samples)
    ]
    return InifDocument(metadata=Metadata(model=ModelInfo(name="test")), samples=made, sequences=sequences)


def flat_pair(**first_fields):
    return document(sample("abcdeXY", "0", **first_fields), "abcdeZ")


def shared_pair(**first_fields):
    """Its first sample is `[seq_0, X, Y]`."""
    return flat_pair(**first_fields).deduplicate_sequences()


def stored(item):
    return [token["token"] for token in item.model_dump()["tokens"]]


def spelled(item):
    return "".join(stored(item.expanded()))


def calls_made(action):
    """Work counted in function calls, which, unlike time, is the same on every run."""
    calls = 0

    def count(*_):
        nonlocal calls
        calls += 1

    sys.setprofile(count)
    try:
        action()
    finally:
        sys.setprofile(None)
    return calls


scalars = st.none() | st.booleans() | st.integers(-(2**70), 2**70) | st.floats() | st.text(max_size=3)
json_values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=4,
)
extra_keys = st.sampled_from(["logprob", "p", 'a "key"'])


@st.composite
def ranges_in(draw, length):
    start = draw(st.integers(0, length))
    return start, draw(st.integers(start, min(length, start + 8)))


@st.composite
def flat_documents(draw):
    """Samples with runs in common, and tags, roles, spans, texts and extras that may fall inside them."""
    pieces = st.text("abc", max_size=3)
    common = draw(st.lists(st.text("abcd", min_size=3, max_size=7), min_size=1, max_size=2))
    samples = []
    for number in range(draw(st.integers(2, 3))):
        text = "".join(draw(pieces) + run for run in draw(st.permutations(common))) + draw(pieces)
        made, places = sample(text, str(number)), st.integers(0, len(text) - 1)
        if draw(st.booleans()):
            start, end = draw(ranges_in(len(text)))
            child = Text(name="child", start=draw(st.integers(start, end)), end=end)
            made.texts.append(Text(name="text", start=start, end=end, children=[child]))
        made.annotate("user", [(0, draw(st.integers(0, len(text))))], {"source": "message_role"})
        made.annotate_positions("tag", draw(st.lists(places, max_size=1)))
        made.spans.append(Span(name="span", positions=draw(st.lists(places, max_size=2))))
        for place in draw(st.lists(places, max_size=1)):
            made.set_extras(draw(extra_keys), [draw(json_values)], [place])
        samples.append(made)
    return document(*samples)
