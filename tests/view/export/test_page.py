import base64
import re
import struct
import zlib
from itertools import pairwise

import numpy as np
import pytest

import inif
from inif import Sample, Text, cli
from inif.view.inspector import details_payload
from tests.chat.chats import SMOL, tokenizer
from tests.widget.browser import decode
from tests.widget.documents import chat, chats, cities, document_of, long_text


def data_in(html):
    return unpacked(zlib.decompress(base64.b64decode(re.search(r'data-document="([^"]+)"', html)[1])))


def page_in(html, sample):
    pages = data_in(html)["pages"]
    number, place = divmod(sample, pages["size"])
    batch = unpacked(bytes(pages["batches"][number]))
    return {"details": batch["details"][batch["picks"][place]], **batch["structures"].get(str(place), {})}


def unpacked(packed):
    (count,) = struct.unpack_from("<I", packed)
    edges = np.cumsum([4 + 4 * count, *struct.unpack_from(f"<{count}I", packed, 4)])
    text, *buffers = (packed[start:end] for start, end in pairwise(edges))
    return decode(text, buffers)


def strings_in(html):
    tokens = data_in(html)["tokens"]
    return [tokens["strings"][code] for code in tokens["codes"]]


def title_in(html):
    return re.search("<title>(.*)</title>", html)[1]


def test_the_title_is_the_one_given_or_the_source_or_the_model(tmp_path):
    path = tmp_path / "page.html"
    titles = []
    for options in ({"title": "É & co", "source": "a.inif"}, {"source": tmp_path / "a.inif"}, {}):
        cities().save_html(path, **options)
        titles.append(title_in(path.read_text("utf-8")))
    assert titles == ["É &amp; co", "a.inif", "toy"]
    assert path.read_text("utf-8") == cities().render_html()


def test_rendering_changes_nothing_and_keeps_refs_marked():
    doc = chats()
    data = data_in(doc.render_html())
    assert doc == chats()
    assert data["offsets"] == [0, 25, 48]
    assert page_in(doc.render_html(), 1)["annotations"]["shared"] == [0, 10]


def test_long_lists_are_whole():
    doc = long_text(5_000)
    doc.annotate_positions("even", range(0, 5_000, 2))
    html = doc.render_html()
    assert strings_in(html) == [token.token for token in doc.samples[0].tokens]
    assert page_in(html, 0)["annotations"]["tags"][0]["ranges"] == list(range(5_000))


def test_text_that_the_template_left_out_is_included():
    sample = chat("a", "Why?\n", "Hmm.\n", "So")
    sample.texts[2].children.append(Text(name="reasoning", value="unseen"))
    dropped = page_in(document_of(sample).render_html(), 0)["dropped"]
    assert dropped == {"2": [{"label": "assistant_0/reasoning", "text": "unseen"}]}


@pytest.mark.parametrize("values", [[0.5, np.nan], [-0.123456, 12.1], [1 / 3, 0.1], [1e300, 0.1]])
def test_floats_are_exact(values):
    doc = cities()
    doc.samples[1].set_extras("x", values, [0, 1])
    heat = data_in(doc.render_html())["heatMaps"][-1]
    assert heat["runs"] == [17, 19]
    np.testing.assert_array_equal(heat["values"], values)


def test_a_tokenizer_turns_raw_pieces_into_text_and_leaves_text_alone():
    smol = tokenizer(SMOL)
    ids = smol.encode("A café\n\nis here\n")
    raw = [{"token": piece, "id": id} for piece, id in zip(smol.convert_ids_to_tokens(ids), ids, strict=True)]
    doc = document_of(Sample(id="raw", tokens=raw))
    assert "Ċ" in strings_in(doc.render_html())
    html = doc.render_html(tokenizer=smol)
    assert "".join(strings_in(html)) == "A café\n\nis here\n"
    assert data_in(html)["samples"]["previews"] == ["A café is here"]
    assert doc.samples[0].tokens[-1].token == "Ċ"
    assert inif.example().render_html(tokenizer=smol) == inif.example().render_html()


def test_an_unknown_colour_is_refused_and_the_old_file_stays(tmp_path):
    path = tmp_path / "page.html"
    path.write_text("old")
    with pytest.raises(ValueError, match=r"(?s)logprobs.*logprob\b"):
        cities().save_html(path, color_by="logprobs")
    with pytest.raises(ValueError, match="no token has a value for 'surprise'"):
        cities().save_html(path, color_by="surprise")
    assert path.read_text() == "old"
    assert data_in(inif.example().render_html(color_by="lens.kl()"))["colorBy"] == "lens.kl(-1)"


def test_the_command_names_the_page_after_the_file_and_replaces_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    cities().save("run.inif.json")
    assert cli.main(["view", "run.inif.json"]) == 0
    assert capsys.readouterr().out == "run.html: 3 samples, 33 tokens\n"
    assert title_in((tmp_path / "run.html").read_text("utf-8")) == "run.inif.json"
    assert cli.main(["view", "run.inif.json"]) == 1
    assert cli.main(["view", "run.inif.json", "-fo", "run.inif.json"]) == 1
    assert (
        cli.main(["view", "run.inif.json", "-f", "--compact", "--title", "T", "--color-by", "logprob"]) == 0
    )
    assert (tmp_path / "run.html").read_text("utf-8") == cities().render_html(True, "T", color_by="logprob")


def test_samples_share_their_details_only_where_those_are_the_same():
    values = [1, 1.0, True, "1", None, float("nan"), [1], {"a": 1}, 10**30, np.arange(2), 1]
    samples = [Sample(id=str(at), scores=[{"scorer": "s", "value": at % 2}]) for at in range(1_001)]
    for at, value in enumerate(values):
        samples[2 * at].metadata["key"] = value
    samples[30].target, samples[32].scores[0].answer, samples[34].error = "A", "B", "C"
    doc = document_of(*samples)
    html = doc.render_html()
    for at in [*range(36), 999, 1_000]:
        shown, own = page_in(html, at)["details"], details_payload(doc.samples[at], doc.metadata)
        assert all(shown[name] == own[name] for name in ("sections", "error"))
        assert shown["brief"][1:] == own["brief"][1:]
