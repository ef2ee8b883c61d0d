"""Forks, Ctrl-C, exits, and adapters that share a pool or are dropped."""

import contextlib
import gc
import sys
import threading
from pathlib import Path

import psycopg_pool
import pytest

from stigmem_openclaw import OpenClawStigmemAdapter
from stigmem_openclaw.errors import OpenClawBootError
from stigmem_openclaw.storage import postgres as dialect
from tests.storage.helpers import contents
from tests.support.faults import (
    at_port,
    finish,
    program,
    race,
    run,
    sessions,
    wait_until,
    within,
)
from tests.support.postgres import Place
from tests.support.relay import Relay

pytestmark = pytest.mark.postgres


_FORKS_IDLE = """
import gc
adapter = connect()
adapter.memory.capture("parent early")
def backend():
    with adapter._storage.glance() as tx:
        return tx.sql.run("SELECT pg_backend_pid()").fetchone()
own = backend()
for ending in ("os._exit(0)", "sys.exit()", "adapter.close()", "del adapter; gc.collect()"):
    for is_writing in (False, True):
        if not (child := os.fork()):
            if is_writing:
                adapter.memory.capture(f"child {ending}")
                assert backend() != own
            exec(ending)
            sys.exit()
        assert os.waitpid(child, 0)[1] == 0
        assert backend() == own
wait, go = os.pipe()
if not (child := os.fork()):
    os.read(wait, 1)
    adapter.memory.capture("child late")
    sys.exit()
adapter.close()
os.write(go, b"x")
assert os.waitpid(child, 0)[1] == 0
"""


def test_neither_side_of_a_fork_disturbs_the_other(url, connect):
    run(_FORKS_IDLE, url)
    assert len(contents(connect(Place(url)))) == 6


_FORKS_BUSY = """
import signal, threading
adapter, stop, written = connect(), threading.Event(), []
def write(name):
    while not stop.is_set():
        written.append(adapter.memory.capture(f"{name} {len(written)}"))
        adapter.boot("user:u")
threads = [threading.Thread(target=write, args=[name]) for name in "abc"]
for thread in threads:
    thread.start()
try:
    for number in range(12):
        if not (child := os.fork()):
            signal.alarm(30)
            adapter.memory.capture(f"child {number}")
            (sys.exit if number % 4 == 3 else os._exit)(0)
        assert os.waitpid(child, 0)[1] == 0
finally:
    stop.set()
for thread in threads:
    thread.join()
say(len(written))
"""


def test_a_fork_while_other_threads_write_loses_nothing(url, connect):
    written = int(run(_FORKS_BUSY, url))
    assert len(contents(connect(Place(url)))) == written + 12


_DIES_IN_A_WRITE = """
adapter = connect()
adapter.status()
with adapter._storage.dialect.try_lock("dkg"):
    if not os.fork():
        say("orphan")
        sys.stdin.read()
    os._exit(0)
"""


def test_a_child_does_not_keep_its_dead_parents_locks(url, db):
    with program(_DIES_IN_A_WRITE, url) as parent:
        assert parent.stdout.readline() == "orphan\n"
        parent.wait()
        wait_until(lambda: not sessions(db, url), 15)
        finish(parent)


_WATCHED = (*(str(Path(m.__file__).parent) for m in (dialect, psycopg_pool)), contextlib.__file__)


def interrupt_somewhere_new(seen, call):
    """Raise KeyboardInterrupt at the first place where Python could, and did not yet."""

    def watch(frame, event, _):
        if event in ("call", "c_return") and frame.f_code.co_filename.startswith(_WATCHED):
            place = frame.f_code, frame.f_lasti, frame.f_back.f_code, frame.f_back.f_lasti
            # One in a finalizer is only printed.
            if place not in seen and frame.f_code.co_name != "__del__":
                seen.add(place)
                raise KeyboardInterrupt

    try:
        sys.setprofile(watch)
        call()
    except KeyboardInterrupt:
        return True
    finally:
        sys.setprofile(None)
    return False


def test_ctrl_c_at_any_point_leaks_no_connection_and_no_lock(url, db, connect):
    adapter, seen = connect(Place(f"{url}&pool_size=2")), set()
    adapter.status()
    storage = adapter._storage

    def write():
        with storage.write(lock="name") as tx:
            tx.spaces.number("name")

    while interrupt_somewhere_new(seen, write):
        # This takes the same lock, and every connection that the pool has.
        with storage.dialect.try_lock("other"):
            write()
    assert len(seen) > 100
    wait_until(lambda: not sessions(db, url, "state <> 'idle'"), 15)

    def is_within_the_pool():
        # An idle connection that the pool dropped in mid-step is closed by the collector.
        gc.collect()
        return sessions(db, url) <= 2

    wait_until(is_within_the_pool, 15)


_INTERRUPTED_IN_A_QUEUE = """
import signal
adapter = connect()
adapter.status()
lock = adapter._storage.dialect.try_lock
signal.signal(signal.SIGALRM, signal.default_int_handler)
for _ in range(3):
    with lock("one"), lock("two"):
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.1)
            adapter.inbox()
        except KeyboardInterrupt:
            say("interrupted")
"""


def test_ctrl_c_while_waiting_for_a_connection_costs_the_pool_none(url):
    assert run(_INTERRUPTED_IN_A_QUEUE, f"{url}&pool_size=2") == "interrupted\n" * 3


_LEAVES_THEM_OPEN = """
import atexit, threading
atexit.register(lambda: adapters[0].memory.capture("at exit"))
adapters = [connect(timeout=seconds) for seconds in (100, 101, 102)]
for adapter in adapters:
    adapter.status()
def keep_reading():
    while True:
        adapters[1].inbox()
threading.Thread(target=keep_reading, daemon=True).start()
say()
"""


def test_a_program_can_exit_with_its_adapters_open(url, db, connect):
    with program(_LEAVES_THEM_OPEN, url) as process:
        process.stdout.readline()
        # The pool by itself would wait five seconds for each of its threads.
        with within(4.5):
            finish(process)
    wait_until(lambda: not sessions(db, url))
    assert contents(connect(Place(url))) == ["at exit"]


_GIVES_UP = """
import threading
adapter = connect(timeout=1000)
threading.Thread(target=adapter.inbox, daemon=True).start()
input()
"""


def test_a_program_can_exit_while_it_connects_to_a_silent_server(postgres, url):
    with Relay(postgres.port) as relay, program(_GIVES_UP, at_port(url, relay.port)) as process:
        relay.is_silent = True
        wait_until(lambda: relay.connections)
        print(file=process.stdin, flush=True)
        with within(15):
            finish(process)


def test_closing_ends_a_call_that_waits_for_a_connection(postgres, url, connect):
    with Relay(postgres.port) as relay:
        relay.is_silent = True
        adapter = connect(Place(at_port(url, relay.port)), timeout=1000)
        closer = threading.Thread(
            target=lambda: (wait_until(lambda: relay.connections), adapter.close())
        )
        closer.start()
        with within(15), pytest.raises(OpenClawBootError, match="closed"):
            adapter.inbox()
        closer.join()


def test_dropped_adapters_give_up_their_connections_and_threads(url, db):
    before = set(threading.enumerate())
    for _ in range(5):
        OpenClawStigmemAdapter(url, database=url).memory.capture("note")
    gc.collect()
    wait_until(lambda: not sessions(db, url) and before.issuperset(threading.enumerate()))


def test_fifty_adapters_share_one_pool(url, db, connect):
    place = Place(f"{url}&pool_size=4")
    adapters = [connect(place, f"agent:n{number}") for number in range(50)]

    def work(number):
        adapter = adapters[number]
        adapter.emit_handoff(adapter.source_entity, adapter.source_entity, "task", [])
        adapter.memory.capture(f"note {number}")
        return len(adapter.inbox().facts)

    assert race(50, work) == [2] * 50
    assert sessions(db, url) <= 4
    for adapter in adapters[1:]:
        adapter.close()
    assert len(contents(adapters[0])) == 50
    adapters[0].close()
    wait_until(lambda: not sessions(db, url))
