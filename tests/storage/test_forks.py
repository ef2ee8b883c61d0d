"""Whatever either side of a fork writes is kept."""

import pytest

from .helpers import contents, run

_PARENT_CLOSES = """
import ctypes, subprocess
memory.capture("parent")
to_parent, to_child = os.pipe(), os.pipe()
if not (child := {fork}()):
    mine = {adapter}
    mine.memory.capture("child early")
    os.write(to_parent[1], b"x"), os.read(to_child[0], 1)
    for number in range(20):
        mine.memory.capture(f"child {{number}}")
    {ending}
os.read(to_parent[0], 1)
adapter.close()
with OpenClawStigmemAdapter.local(path) as later:
    for number in range(20):
        later.memory.capture(f"later {{number}}")
os.write(to_child[1], b"x")
assert os.waitpid(child, 0)[1] == 0
"""
_WHILE_WRITING = """
import signal, threading
stop, written = threading.Event(), []
def write():
    while not stop.is_set():
        written.append(memory.capture(f"thread {len(written)}"))
        adapter.boot("user:u")
thread = threading.Thread(target=write)
thread.start()
for number in range(30):
    if not (child := os.fork()):
        signal.alarm(60)
        memory.capture(f"child {number}")
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
stop.set(), thread.join()
print(len(written))
"""
_POOL = """
import multiprocessing
def work(number):
    return adapter.emit_decision("decision:d", "same", idempotency_key=f"k{number % 50}").created
adapter.boot("user:u")
with multiprocessing.get_context("fork").Pool(4) as pool:
    adapter.inbox()
    print(sum(pool.map(work, range(200), 1)))
"""
_DURING_EXPORT = """
import io
def fork(*_):
    if not (child := os.fork()):
        memory.capture("child")
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
memory.capture("parent")
adapter.export_to(io.BytesIO(), fork)
"""


@pytest.mark.parametrize("ending", ["os._exit(0)", "mine.close(); os._exit(0)", "sys.exit()"])
@pytest.mark.parametrize("adapter", ["adapter", "OpenClawStigmemAdapter.local(path)"])
@pytest.mark.parametrize("fork", ["os.fork", "ctypes.PyDLL(None).fork"], ids=["Python", "C"])
def test_a_child_writes_on_after_its_parent_has_closed(path, connect, fork, adapter, ending):
    run(_PARENT_CLOSES.format(fork=fork, adapter=adapter, ending=ending), path)
    assert len(contents(connect())) == 42


def test_a_fork_during_another_threads_write_harms_neither(path, connect):
    by_thread = int(run(_WHILE_WRITING, path))
    assert len(contents(connect())) == by_thread + 30


def test_a_pool_of_workers_shares_the_parents_adapter(path, connect):
    assert int(run(_POOL, path)) == len(connect().recall_context("same").facts) == 50


def test_a_callback_can_fork(path, connect):
    run(_DURING_EXPORT, path)
    assert contents(connect()) == ["child", "parent"]


def test_a_fork_during_another_threads_first_import_hangs_no_child(path, connect):
    program = """
import signal, threading, time
class Slow:
    def find_spec(self, name, *_):
        if name.endswith("extraction") and threading.current_thread() is thread:
            importing.set(), time.sleep(0.3)
importing = threading.Event()
thread = threading.Thread(target=memory.extract, args=["I restarted the gateway on port 1."])
sys.meta_path.insert(0, Slow())
thread.start(), importing.wait()
if not (child := os.fork()):
    signal.alarm(30)
    memory.extract("I restarted the gateway on port 2.")
    os._exit(0)
assert os.waitpid(child, 0)[1] == 0
"""
    run(program, path)
    assert len(contents(connect())) == 2
