"""What the page works out for itself equals what Python tells the widget."""

import json
import random
from itertools import product

import numpy as np
import pytest

import inif
from inif.lens.columns import lenses_in
from inif.lens.lens import KEY
from inif.lens.measures import CORRECT, DEPTH, MEASURES, TOP
from inif.view.coloring import Coloring
from inif.view.lens import TILE_POSITIONS, lens_column, outline_payload, prediction_payload, tile_payload
from inif.view.wire import encode
from tests.browser.export.test_looks import uneven
from tests.lens.made_up import add_lens
from tests.widget.browser import decode
from tests.widget.documents import document_of, lensed, sample_of

_PLAIN = "(_, it) => ArrayBuffer.isView(it) ? [...it] : it"


def asked(view, expression, items):
    """The expression's value for each `it`, with `host` at hand. NaN comes back as None."""
    script = f"""async (root, items) => {{
      const {{ host }} = root.getRootNode().host;
      const values = [];
      for (const it of items) values.push(await ({expression}));
      return JSON.stringify(values, {_PLAIN});
    }}"""
    return rounded(json.loads(view.root.evaluate(script, items)))


def sent(payload):
    packet = encode(payload, whole=True)
    return rounded(decode(packet.json, packet.buffers))


def rounded(value):
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(rounded, value))
    return (None if np.isnan(value) else float(np.float32(value))) if type(value) is float else value


def ragged_lenses():
    """Gaps, unsorted and missing probabilities, candidates without ids, and layers that differ."""
    rng = random.Random(0)
    words = [" a", " b", " c", " d", "é"]

    def reading(with_ids):
        top_k = [
            {"token": words[number], "prob": rng.choice([None, *[rng.randrange(64) / 64] * 9])}
            | ({"id": number} if with_ids else {})
            for number in rng.sample(range(5), rng.randrange(4))
        ]
        tracked = {"tracked": {"1": 0.125}} if with_ids else {"tracked_tokens": {" b": 0.25}}
        more = [
            {},
            tracked,
            {"entropy": 1.5, "target_rank": 7},
            {"kl": 2.0, "entropy": float("nan"), "target_prob": 0.5},
        ]
        return rng.choice([*[{"top_k": top_k} | rng.choice(more)] * 8, None, rng.choice(words)])

    def value():
        with_ids = rng.random() < 0.7
        layers = rng.choice([[0, 1, 2], [0, 1, 2], [2, 0], [5]])
        return rng.choice([*[{f"layer_{n}": reading(with_ids) for n in layers}] * 12, {}, [1], "odd"])

    samples = []
    for name in "xyz":
        ids = rng.choices(range(5), k=40)
        sample = inif.Sample(id=name, tokens=[{"token": words[id], "id": id} for id in ids])
        positions = sorted(rng.sample(range(40), 34))
        sample.set_extras(KEY, [value() for _ in positions], positions)
        samples.append(sample)
    return document_of(*samples)


def real_lenses():
    return inif.example().subset(lambda sample: sample.id in ("eiffel-tower", "kremlin"))


def tracking_lenses():
    doc = document_of(sample_of("a", "one two three"), sample_of("b", "four five"))
    add_lens(doc.samples[0], track=[7, 4], target=4)
    add_lens(doc.samples[1], layers=[1, 3], track=[2])
    return doc


@pytest.mark.parametrize("make", [lensed, ragged_lenses, real_lenses, tracking_lenses])
def test_lenses(opened, make):
    doc = make()
    view = opened(doc)
    for key, sample in enumerate(doc.samples):
        columns = sample.expanded_columns()
        outline = outline_payload(lens_column(columns))
        # The widget spares itself parsing, and so also counts a value that turns out to have no readings.
        read = [it.layers for it in lenses_in(lens_column(columns)) for _ in it.positions[it.is_readable]]
        outline["counts"] = [sum(layer in it for it in read) for layer in outline["layers"]]
        assert asked(view, "host.ask(it)", [{"kind": "outline", "sample": key}]) == [outline]

        positions = range(len(columns))
        questions = [{"kind": "prediction", "sample": key, "position": position} for position in positions]
        for position, answer in zip(positions, asked(view, "host.ask(it)", questions), strict=True):
            assert answer == sent(prediction_payload(columns, position)), position

        for start, tracked in product(positions[::TILE_POSITIONS], [None, "#7", "target"]):
            question = {"kind": "tile", "sample": key, "start": start, "layers": outline["layers"]}
            tiles = [
                *asked(view, "host.ask(it)", [question | {"tracked": tracked}]),
                sent(tile_payload(columns, start, outline["layers"], tracked)),
            ]
            for tile in tiles:
                candidates = [*tile.pop("candidates"), None]
                tile["tops"] = [candidates[top] for top in tile["tops"]]
            assert tiles[0] == tiles[1]


def expect_live_heat(view, doc, keys):
    heat = """host.send({ kind: 'show', sample: it[0], ranges: [] })
      .then(() => host.send({ kind: 'color', key: it[1], shared: it[2] }))
      .then(() => host.snapshot.value.heat)"""
    cases = list(product(range(len(doc.samples)), keys, [False, True]))
    colorings = {key: Coloring(key, doc.samples) for key in keys}
    for (sample, key, shared), answer in zip(cases, asked(view, heat, list(map(list, cases))), strict=True):
        assert answer == sent(colorings[key].heat(doc.samples[sample], shared)), (sample, key, shared)


@pytest.mark.parametrize("make", [ragged_lenses, real_lenses])
def test_heat_maps_of_lenses(opened, make):
    doc = make()
    layers = [*outline_payload(lens_column(doc.samples[0].expanded_columns()))["layers"][:2], -1]
    names = {TOP, *MEASURES} - {CORRECT, DEPTH}
    keys = ["lens.depth", *(f"lens.{name}({layer})" for name in names for layer in layers)]
    expect_live_heat(opened(doc), doc, keys)


def test_heat_maps_of_extras_and_of_an_expression(opened):
    doc = uneven()
    doc.samples[0].set_extras("odd", [1, None, 2.5, 1], [0, 2, 3, 9])
    doc.samples[1].set_extras("odd", ["a", True, "a"], [1, 2, 5])
    view = opened(doc, color_by="size - 1")
    expect_live_heat(view, doc, ["size", "kind", "mixed", "odd", "size - 1"])


def test_find(opened):
    strings = ["👩", "", "\u200d", "🔬", "", " al", "pha", "\r\n", "be", "ta", " É", "a.a", "", "(a)", "al"]
    strings += "iIİıßẞſSKKσςΣǆǄ"
    doc = document_of(sample_of("one", strings), sample_of("none", []), sample_of("two", ["pha", *strings]))
    texts = ["alpha", "👩", "🔬 a", "a\r\nB", "a", "é", ".", "(a)", "\\", "al", *"iIİıßẞſsKkσςΣǅ"]
    found = """host.send({ kind: 'search', query: { mode: 'text', text: it, everywhere: true } })
      .then(() => host.ask({ kind: 'rows', start: 0, stop: 100 }))"""
    for text, rows in zip(texts, asked(opened(doc), found, texts), strict=True):
        hits = doc.find(text)
        assert [(row["id"], row["start"], row["end"]) for row in rows] == [(s.id, a, b) for s, a, b in hits]
        assert [(row["before"], row["match"], row["after"]) for row in rows] == hits.contexts(24)
