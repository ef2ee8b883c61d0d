"""Nothing holds a lock while it waits, and every wait can be ended."""

import io
import itertools
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from stigmem_openclaw import OpenClawStigmemAdapter, OpenClawStoreError
from stigmem_openclaw.memory.api import space_of
from stigmem_openclaw.storage import transactions
from stigmem_openclaw.storage.sqlite import database

from .helpers import contents, exported, holding, on_disk, run, start


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    """A test that is kept waiting fails soon, and says why."""
    monkeypatch.setattr(database, "WAIT_SECONDS", 20)


def test_a_waiting_writer_holds_up_no_reader_of_its_adapter(connect, path):
    adapter = connect()
    adapter.set_preference("user:u", "theme", "dark")
    with ThreadPoolExecutor(1) as pool:
        with holding(path, "BEGIN IMMEDIATE"):
            write = pool.submit(adapter.set_preference, "user:u", "theme", "light")
            for _ in range(50):
                assert adapter.boot("user:u").facts[0].value.v == "dark"
            assert not write.done()
        assert write.result().created


def test_a_wait_has_a_deadline(connect, path, monkeypatch):
    adapter = connect()
    adapter.inbox()
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.1)
    with holding(path, "BEGIN IMMEDIATE"), pytest.raises(OpenClawStoreError, match="locked"):
        adapter.memory.capture("text")


@pytest.mark.parametrize("behind_a_thread", [False, True])
def test_ctrl_c_ends_a_wait_and_the_adapter_still_works(connect, path, behind_a_thread):
    program = f"""
import threading
if {behind_a_thread}:
    threading.Thread(target=memory.capture, args=["afterwards"]).start()
try:
    threading.Timer(0.3, print, kwargs=dict(flush=True)).start()
    memory.capture("interrupted")
except KeyboardInterrupt:
    print("interrupted", flush=True)
memory.capture("afterwards")
"""
    connect().inbox()
    with holding(path, "BEGIN IMMEDIATE") as holder, start(program, path) as waiter:
        waiter.stdout.readline()
        waiter.send_signal(signal.SIGINT)
        assert waiter.stdout.readline() == "interrupted\n"
        holder.stdin.close()
    assert contents(connect()) == ["afterwards"]


def test_a_write_inside_a_write_is_refused_at_once(connect):
    memory = connect().memory
    with space_of(memory).writing(), pytest.raises(OpenClawStoreError, match="signal handler"):
        memory.capture("from a signal handler")


@pytest.mark.parametrize("finisher", ["this process", "another"])
def test_a_slow_reader_delays_only_the_scrub_and_the_next_write_finishes_it(
    connect, path, finisher
):
    memory = connect().memory
    doomed = memory.capture("zyxwvut")
    with holding(path):
        (remains,) = memory.forget(doomed.id).remains
        assert "next write" in remains
        memory.capture("others can write")
        assert b"zyxwvut" in on_disk(path)
    if finisher == "another":
        run("memory.capture('next')", path)
    else:
        memory.capture("next")
    assert b"zyxwvut" not in on_disk(path)


def test_a_stalled_export_delays_not_even_a_scrub(connect, path):
    adapter, results = connect(), []
    doomed = [adapter.memory.capture(f"zyxwvut {number}") for number in range(2)]

    def stall(*_):
        if doomed:
            results.append(run(f"print(memory.forget({doomed.pop().id!r}).remains)", path))

    adapter.export_to(io.BytesIO(), stall)
    assert results == ["()\n"] * 2


def test_an_import_holds_no_lock_while_it_reads(connect, path, tmp_path, monkeypatch):
    with OpenClawStigmemAdapter.local(tmp_path / "source.db") as source:
        for number in range(6):
            source.memory.capture(f"imported {number}")
        source.export_to(file := io.BytesIO())
    lines, other = file.getvalue().splitlines(keepends=True), connect().memory
    monkeypatch.setattr(transactions, "_PAGE_ROWS", 2)

    class StallingPipe(io.RawIOBase):
        def readline(self, _):
            with ThreadPoolExecutor(1) as pool:
                pool.submit(other.capture, f"meanwhile {len(lines)}").result()
            return lines.pop(0) if lines else b""

    assert connect().import_from(StallingPipe()) == {"artifact": 6}
    assert len(contents(connect())) == 15


def test_a_long_job_lets_a_waiting_writer_in(connect, path):
    adapter, steps = connect(), []
    with start("print(flush=True); input(); memory.capture('let in')", path) as other:
        other.stdout.readline()

        def step(tx):
            if not steps:
                print(file=other.stdin, flush=True)
            steps.append(threading.Event().wait(0.01))
            return not tx.artifacts.count() and len(steps) < 3_000

        adapter._storage.write_in_slices(step, lock="job")
    assert len(steps) < 3_000


def test_commits_are_synced_through_to_the_disk(connect):
    with connect()._storage.read() as tx:
        names = ("synchronous", "fullfsync", "checkpoint_fullfsync")
        assert [tx.sql.run(f"PRAGMA {name}").fetchone()[0] for name in names] == [2, 1, 1]


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
@pytest.mark.parametrize("command", ["export", "backup"])
def test_a_terminated_command_leaves_no_private_copy(connect, path, tmp_path, command, ending):
    """The command signals itself when it is about to sync what it has written."""
    connect().memory.capture("private")
    (out := tmp_path / "out").mkdir()
    program = (
        "import os, sys; from stigmem_openclaw import cli;"
        f"os.fsync = lambda _: os.kill(os.getpid(), {ending.value}); sys.exit(cli.main())"
    )
    env = os.environ | {"STIGMEM_OPENCLAW_DB": str(path)}
    done = subprocess.run([sys.executable, "-c", program, command, out / "file"], env=env)
    assert done.returncode in (128 + ending, -ending)
    assert list(out.iterdir()) == []
    assert len(exported(connect())) == 3


def test_ctrl_c_at_any_call_leaves_no_lock_behind(connect, path):
    """Python delivers a signal as a function begins, or as a call into C returns."""
    adapter = connect()
    adapter.set_preference("user:u", "count", -1)
    for at in itertools.count():
        events = iter(range(at, -1, -1))

        def interrupt(frame, event, _, events=events):
            counts = event in ("call", "c_return") and "storage/sqlite" in frame.f_code.co_filename
            if counts and next(events, None) == 0:
                raise KeyboardInterrupt

        sys.setprofile(interrupt)
        try:
            adapter.set_preference("user:u", "count", at)
        except KeyboardInterrupt:
            pool = adapter._databases.file.pool()
        else:
            break
        finally:
            sys.setprofile(None)
        assert (pool.writers, pool.lent) == ([], {}), at
    assert at > 50
    assert run("print(adapter.set_preference('user:u', 'theme', 'dark').created)", path) == "True\n"
