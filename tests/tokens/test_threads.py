"""Nothing is shared between documents that a thread could hold."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from inif.tokens.table import TokenTable

# The thread stops in each function of the library in turn, so any lock that it takes is held at some fork.
FORKING = """
import os, signal, sys, threading
from tests.builders import document

def edit(letters):
    doc = document(letters)
    doc.samples[0].tokens[0].token = letters
    doc.tag_by_regex(".", "tag")

stopped, resumed, seen = threading.Semaphore(0), threading.Semaphore(0), set()

def stop_once_in_each_function(frame, event, _):
    if "inif/tokens" in frame.f_code.co_filename and frame.f_code not in seen:
        seen.add(frame.f_code)
        stopped.release()
        resumed.acquire()

def work():
    sys.setprofile(stop_once_in_each_function)
    edit("ab")
    sys.setprofile(None)
    seen.clear()
    stopped.release()

edit("yz")
threading.Thread(target=work, daemon=True).start()
while stopped.acquire() and seen:
    if not (child := os.fork()):
        signal.alarm(30)
        edit("cd")
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
    print("forked")
    resumed.release()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system does not fork")
def test_a_fork_runs_while_a_thread_is_in_the_middle_of_editing_another_document():
    done = subprocess.run([sys.executable, "-c", FORKING], capture_output=True, check=True)
    assert done.stdout.count(b"forked") > 20


def test_threads_that_meet_the_same_new_tokens_get_the_same_codes():
    table, ids = TokenTable(), list(range(3000))
    vocabularies = [[f"{prefix}{number}" for number in ids] for prefix in "abab"]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            codes = list(pool.map(lambda strings: table.encode(strings, ids), vocabularies))
    finally:
        sys.setswitchinterval(interval)
    assert [table.strings(it) for it in codes] == vocabularies
    assert [it.tolist() for it in codes[:2]] == [it.tolist() for it in codes[2:]]
    assert table.ids(codes[1]).tolist() == ids


FORKING_IN_A_PAUSE = """
import gc, os, threading
from inif.base.model import collection_paused

paused = threading.Event()

def pause_for_good():
    with collection_paused():
        paused.set()
        threading.Event().wait()

threading.Thread(target=pause_for_good, daemon=True).start()
paused.wait()
if not os.fork():
    os._exit(0 if gc.isenabled() else 1)
assert os.wait()[1] == 0
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_that_is_forked_while_a_thread_loads_has_its_collector():
    subprocess.run([sys.executable, "-c", FORKING_IN_A_PAUSE], check=True, timeout=60)
