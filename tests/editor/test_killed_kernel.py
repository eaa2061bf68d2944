"""A real kernel is killed at random moments while edits stream in."""

import json
import os
import queue
import random
import signal

from jupyter_client.manager import start_new_kernel

from inif.editor.saving.journal import journals_beside
from tests.editor.page import Page
from tests.widget.documents import cities

KILLS, BURST = 4, 60


def open_explorer(client, path):
    """The id of its comm, and the place of its first token."""
    client.execute(f"from inif_widget import Explorer; w = Explorer({str(path)!r})")
    while True:
        message = client.get_iopub_msg(timeout=120)
        assert message["msg_type"] != "error", message["content"]
        if tokens := message["content"].get("data", {}).get("state", {}).get("_tokens"):
            tokens = json.loads(tokens["json"])
            place = {"sample": tokens["sample"], "stamp": tokens["stamp"], "ranges": [[0, 1]]}
            return message["content"]["comm_id"], place


def next_reply(client, timeout):
    while True:
        content = client.get_iopub_msg(timeout=timeout)["content"].get("data", {}).get("content", {})
        if content.get("type") == "reply":
            assert "error" not in content
            return content["seq"]


def test_every_confirmed_edit_comes_back_exactly_once(tmp_path):
    cities().save(path := tmp_path / "run.inif")
    rng, sent, confirmed = random.Random(0), [], set()
    for life in range(KILLS):
        manager, client = start_new_kernel(startup_timeout=120, cwd=tmp_path)
        try:
            comm, place = open_explorer(client, path)
            names = {seq: f"{life}-{seq}" for seq in range(1, BURST + 1)}
            sent += names.values()
            for seq, name in names.items():
                # Spans never merge, so one that was applied twice would show.
                body = {"kind": "add_span", "target": place, "name": name}
                content = {"type": "request", "client": "page", "seq": seq, "body": body}
                data = {"comm_id": comm, "data": {"method": "custom", "content": content}}
                client.shell_channel.send(client.session.msg("comm_msg", data))
            confirmed |= {names[next_reply(client, 60)] for _ in range(rng.randrange(1, BURST // 2))}
            os.kill(manager.provisioner.pid, signal.SIGKILL)
            try:
                while True:
                    confirmed.add(names[next_reply(client, 0.2)])
            except queue.Empty:
                pass
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)
    page = Page(path)
    back = [span.name for span in page.document.samples[0].spans]
    assert back == [name for name in sent if name in back]
    assert confirmed <= set(back)
    assert (page.part("saving")["kept"], len(journals_beside(path))) == ([], 1)
