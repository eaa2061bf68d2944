import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from inif_widget import Explorer
from tests.widget.browser import Browser, Refused
from tests.widget.documents import cities, long_text


def span(browser, name):
    return {"kind": "add_span", "target": browser.place((0, 1)), "name": name}


def test_a_repeated_request_is_answered_again_but_applied_once(doc, browser):
    browser.post_request(1, span(browser, "a"))
    browser.post_request(1, span(browser, "a"))
    assert len(doc.samples[0].spans) == 1
    assert browser.received[0] == browser.received[1]


def test_concurrent_handlers_apply_shuffled_and_repeated_requests_once_in_order(doc, browser):
    requests = [(seq, span(browser, str(seq))) for seq in range(1, 61)] * 2
    random.Random(0).shuffle(requests)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda request: browser.post_request(*request), requests))
    assert [span.name for span in doc.samples[0].spans] == [str(seq) for seq in range(1, 61)]
    assert browser.part("status")["handled"] == {"test": 60}


@pytest.mark.parametrize(
    "body",
    [
        {"kind": "exec", "code": "1"},
        {"kind": "save", "path": "elsewhere.json"},
        {"kind": "tag", "name": ""},
        {"kind": "tag", "name": "\ud800"},
        {"kind": "tag", "name": "a", "ranges": [[-1, 2]]},
        {"kind": "tag", "name": "a", "ranges": [[3, 2]]},
        {"kind": "tag", "name": "a", "ranges": [[0, 99]]},
        {"kind": "tag", "name": "a", "ranges": [[0.5, True]]},
        {"kind": "tag", "name": "a", "ranges": []},
        {"kind": "set_extra", "key": "token", "type": "text", "text": "x"},
        {"kind": "set_extra", "key": "k", "type": "number", "text": "one"},
        {"kind": "set_extra", "key": "k", "type": "boolean", "text": "maybe"},
        {"kind": "set_extra", "key": "k", "type": "json", "text": "[" * 100_000},
        {"kind": "set_metadata", "sample": 0, "name": "a", "text": "[]"},
        {"kind": "delete_span", "sample": 0, "key": "none"},
        {"kind": "delete_tag", "sample": 99, "name": "a"},
        {"kind": "rows", "search": 0, "start": 0, "stop": 5},
    ],
    ids=lambda body: ascii(body)[:70],
)
def test_a_bad_request_is_refused_changes_nothing_and_blocks_nothing(doc, browser, body):
    body = dict(body)
    if body["kind"] in ("tag", "set_extra"):
        body["target"] = browser.place((0, 1)) | {"ranges": body.pop("ranges", [[0, 1]])}
    with pytest.raises(Refused):
        browser.request(**body)
    assert doc == cities()
    browser.tag("fine", (0, 1))
    assert doc.samples[0].annotation_ranges("fine") == [(0, 1)]


@pytest.mark.parametrize("content", [None, "text", {}, {"type": "request", "client": 1, "seq": "x"}])
def test_a_message_that_is_no_request_is_refused(browser, content):
    browser.post(content)
    assert browser.received[-1][0]["type"] == "refused"


def test_the_browser_cannot_write_traits(explorer):
    script = explorer._esm
    explorer.set_state({"_esm": "other", "_status": None, "selection": [[0, 1]]})
    assert (explorer._esm, explorer.selection) == (script, [])


def test_read_only_is_enforced_in_python(doc, tmp_path):
    browser = Browser(Explorer(doc, read_only=True, save_to=tmp_path / "out.json"))
    for attempt in (lambda: browser.tag("a", (0, 1)), lambda: browser.request("save")):
        with pytest.raises(Refused, match="read-only"):
            attempt()
    assert doc == cities()
    assert not list(tmp_path.iterdir())


def test_traits_stay_small_and_an_edit_does_not_send_the_tokens_again():
    explorer = Explorer(long_text(200_000))
    browser = Browser(explorer)
    packets = [
        packet for packet in explorer.get_state().values() if isinstance(packet, dict) and "json" in packet
    ]
    assert sum(len(packet["json"]) + sum(map(len, packet["buffers"])) for packet in packets) < 20_000
    browser.tag("a", (150_000, 150_002))
    assert [content["type"] for content, _ in browser.received] == ["reply"]
    browser.post({"type": "resend", "client": "test"})
    assert max(len(buffer) for _, buffers in browser.received for buffer in buffers) == 2 * 200_000


def test_a_flood_of_trait_changes_sends_few_updates_and_ends_right(explorer, browser):
    for count in range(2_000):
        explorer.color_by = f"key{count}"
    if timer := explorer._deferred:
        timer.join()
    status = browser.part("status")
    assert status["view"]["colorBy"] == "key1999"
    assert status["version"] < 1_000
