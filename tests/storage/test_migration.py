"""A database of format 1 becomes format 2 whole, or not at all."""

import shutil
import sqlite3
from contextlib import ExitStack, closing

import pytest

from stigmem_openclaw import clock
from stigmem_openclaw.retries import attempts
from tests.dkg.conftest import own_graph, settings_for
from tests.dkg.standin import StandIn

from ..test_formats import FIXTURES
from .helpers import exported, on_disk, run, start

_DIES_AT = """
import signal, sqlite3
connect, statements = sqlite3.connect, iter(range({}, -1, -1))
def traced(*args, **options):
    db = connect(*args, **options)
    db.set_trace_callback(lambda _: next(statements) or os.kill(os.getpid(), signal.SIGKILL))
    return db
sqlite3.connect = traced
adapter.inbox()
"""


def format_and_dump(path):
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        tables = ("facts", "artifacts", "turns", "documents")
        rows = [db.execute(f"SELECT * FROM {table}").fetchall() for table in tables]
        return db.execute("PRAGMA user_version").fetchone()[0], rows


@pytest.fixture
def old(path):
    return shutil.copy(FIXTURES / "format-1.db", path)


def test_a_killed_migration_leaves_the_old_file_good(old, connect):
    before = format_and_dump(old)
    for statements in range(10, 330, 45):
        with start(_DIES_AT.format(statements), old) as program:
            assert program.wait() < 0
        assert format_and_dump(old) == before
    assert connect(source="agent:b").inbox().handoffs[0].summary == "pending"
    assert format_and_dump(old)[0] == 2


def test_processes_that_race_on_it_migrate_it_once(old, connect, tmp_path):
    alone = shutil.copy(old, tmp_path / "alone.db")
    count = int(run("import io; print(sum(adapter.export_to(io.BytesIO()).values()))", alone))
    racer = "print(flush=True); input(); memory.capture(str(os.getpid()))"
    with ExitStack() as stack:
        racers = [stack.enter_context(start(racer, old)) for _ in range(6)]
        assert [each.stdout.readline() for each in racers] == ["\n"] * 6
        for each in racers:
            print(file=each.stdin, flush=True)
    assert [each.returncode for each in racers] == [0] * 6
    assert exported(connect())[-1]["records"] == count + 6


def test_what_was_stored_before_can_be_erased_without_trace(old, connect):
    adapter = connect()
    adapter.erase("decision:d")
    adapter.erase(adapter.memory.forget(adapter.memory.search("team")[0].id).erased[0])
    for trace in (b"use kilns", b"for the team", b"Zm9yIHRoZSB0ZWFt"):
        assert trace not in on_disk(old)


def test_the_side_tables_come_along(path, connect, monkeypatch):
    shutil.copy(FIXTURES / "format-1-side-tables.db", path)
    memory = connect().memory.space("shop")
    assert (memory.spaces(), memory.conversations()) == (["shop"], ["c"])
    assert memory.forget(memory.capture("shared and then forgotten").id).shared_copy_remains
    (on_node,) = memory.forget(memory.search("deposited")[0].id).remains
    assert on_node.startswith("DKG asset artifacts-")

    (note,) = memory.search(type="implementation_log")
    monkeypatch.setattr(clock, "now", lambda: clock.parse(note.captured_at))
    assert memory.extract(note.content) == []
    assert memory.forget(note.id).remains[0].startswith("daily note: workspace/memory/daily/")


def test_what_was_deposited_before_is_sent_again_and_discarded(path, connect):
    shutil.copy(FIXTURES / "format-1-side-tables.db", path)
    with StandIn("legacy") as node:
        memory = connect(dkg=settings_for(node, context_graph=None)).memory.space("shop")
        (item,) = memory.search("deposited")
        assert memory.flush()["pending"] == 0
        assert all(item.id in str(node.working(g)) for g in ("stigmem-openclaw", own_graph(node)))
        assert memory.forget(item.id).remains == ()
        assert not node.holds(item.content)


def test_a_clock_that_stuck_ahead_is_freed(path, connect):
    shutil.copy(FIXTURES / "format-1-side-tables.db", path)
    adapter = connect()
    assert adapter.boot("user:u").facts[0].timestamp > "2100"
    adapter.set_preference("user:u", "theme", "dark")
    (fact,) = adapter.boot("user:u").facts
    assert (fact.value.v, fact.timestamp < "2100") == ("dark", True)


def test_a_backup_is_taken_without_migrating(old, connect, tmp_path):
    before = format_and_dump(old)
    connect().backup(tmp_path / "backup")
    assert format_and_dump(tmp_path / "backup") == format_and_dump(old) == before


def test_a_hook_that_runs_out_of_time_leaves_the_migration_to_a_command(old, monkeypatch):
    monkeypatch.setenv("STIGMEM_OPENCLAW_DB", str(old))
    hook = """
import time
from stigmem_openclaw.hosts.claude_code import HOST
from stigmem_openclaw.hosts.coding import context, hooks, start_text, steps
from stigmem_openclaw.storage.sqlite import migrations
migrations.migrate = lambda *_: time.sleep(60)
print(hooks.respond(HOST, lambda: b'{"hook_event_name": "SessionStart"}', 2), flush=True)
os._exit(0)
"""
    assert "being upgraded" in run(hook, old)
    assert any(format_and_dump(old)[0] == 2 for _ in attempts(60))
