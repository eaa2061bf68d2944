"""A real kernel is killed or interrupted while the editor works."""

import os
import queue
import random
import signal
from contextlib import suppress

from inif.editor.saving.journal import journals_beside
from tests.editor.kernel import kernel_page
from tests.editor.page import Page
from tests.widget.documents import cities

KILLS, BURST = 4, 60


def test_every_confirmed_edit_comes_back_exactly_once(tmp_path):
    cities().save(path := tmp_path / "run.inif")
    rng, sent, confirmed = random.Random(0), [], set()
    for life in range(KILLS):
        names = {seq: f"{life}-{seq}" for seq in range(1, BURST + 1)}
        sent += names.values()
        with kernel_page(repr(str(path))) as page:
            # Spans never merge, so one that was applied twice would show.
            for seq, name in names.items():
                page.request(seq, {"kind": "add_span", "target": page.first_token, "name": name})
            replies = [page.next("reply") for _ in range(rng.randrange(1, BURST // 2))]
            os.kill(page.manager.provisioner.pid, signal.SIGKILL)
            with suppress(queue.Empty):
                while True:
                    replies.append(page.next("reply", timeout=0.2))
        assert not any("error" in reply for reply in replies)
        confirmed |= {names[reply["seq"]] for reply in replies}
    page = Page(path)
    back = [span.name for span in page.document.samples[0].spans]
    assert back == [name for name in sent if name in back]
    assert confirmed <= set(back)
    assert (page.part("saving")["kept"], len(journals_beside(path))) == ([], 1)


def test_a_job_from_a_subshell_holds_up_no_cell_and_an_interrupt_stops_it(tmp_path):
    cities().save(path := tmp_path / "run.inif")
    with kernel_page(
        f"{str(path)!r}, predicates={{'slow': lambda _: __import__('time').sleep(600)}}"
    ) as page:
        client = page.client
        client.control_channel.send(client.session.msg("create_subshell_request", {}))
        subshell = client.get_control_msg(timeout=60)["content"]["subshell_id"]
        page.request(
            1, {"kind": "search", "query": {"mode": "predicate", "text": "slow"}}, subshell_id=subshell
        )
        assert page.next("progress")["progress"]["task"] == "Searching"
        reply = client.execute("w.selection = [(0, 1)]; w.save()", reply=True, timeout=60)
        assert reply["content"]["status"] == "ok"
        # The kernel is idle a moment after its reply, and only then is the interrupt for the job alone.
        for _ in range(5):
            page.manager.interrupt_kernel()
            with suppress(queue.Empty):
                assert page.next("reply", timeout=3)["seq"] == 1
                return
        raise AssertionError("the job was not stopped")
