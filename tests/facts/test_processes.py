"""An adapter on a node keeps working through the life of its process."""

import subprocess
import sys

import pytest

_START = """
import atexit, os, signal, sys, threading
from stigmem_openclaw import OpenClawStigmemAdapter

url, me = sys.argv[1:]
adapter = OpenClawStigmemAdapter(url, None, me)
adapter.boot("user:u")

def hand_off(summary="done"):
    signal.alarm(60)
    adapter.emit_handoff(me, me, summary, [])
"""
_FORK = """
child = os.fork()
for number in range(5):
    hand_off(f"{bool(child)} {number}")
    assert f"{bool(child)} {number}" in [h.summary for h in adapter.inbox().handoffs]
if child:
    assert os.waitpid(child, 0)[1] == 0
adapter.close()
"""
_THREAD = "threading.Thread(target=lambda: (threading.main_thread().join(), hand_off())).start()"


@pytest.mark.parametrize(
    ("program", "sent"),
    [("atexit.register(hand_off)", 1), (_THREAD, 1), (_FORK, 10)],
    ids=["at exit", "after the main thread", "on both sides of a fork"],
)
def test_a_handoff_is_delivered(program, sent, open_node, connect, unique):
    me = f"agent:{unique}"
    subprocess.run([sys.executable, "-c", _START + program, open_node.url, me], check=True)
    assert len(connect(open_node, me).inbox().handoffs) == sent
