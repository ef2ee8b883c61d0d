"""The embedded database under many processes, kills and broken files."""

import io
import random
import sqlite3
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from stigmem_openclaw import OpenClawError, OpenClawStigmemAdapter, OpenClawWriteError

WRITER = """
import itertools, os, sys
from stigmem_openclaw import OpenClawStigmemAdapter
adapter = OpenClawStigmemAdapter.local(sys.argv[1], source_entity="agent:a")
print("ready", flush=True)
sys.stdin.readline()
for number in itertools.islice(itertools.count(), int(sys.argv[2])):
    name = f"{os.getpid()}-{number}"
    refs = adapter.emit_decision("decision:" + name, name).fact_ids
    adapter.emit_handoff("agent:a", "agent:a", name, refs, name, idempotency_key=name)
    same = adapter.memory.capture(f"everyone captures {number}")
    os.write(1, f"{name} {int(not same.duplicate)}\\n".encode())
"""


def start_writers(path, rounds):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-c", WRITER, str(path), str(rounds)]
    writers = [subprocess.Popen(command, text=True, **pipes) for _ in range(8)]
    assert [writer.stdout.readline() for writer in writers] == ["ready\n"] * 8
    for writer in writers:
        print(file=writer.stdin, flush=True)
    return writers


def test_a_race_on_first_open_and_on_one_artifact(tmp_path):
    results = [writer.communicate() for writer in start_writers(tmp_path / "new" / "m.db", 1)]
    assert [errors for _, errors in results] == [""] * 8
    assert sum(int(output.split()[1]) for output, _ in results) == 1


def test_killed_writers_lose_nothing_confirmed_and_leave_no_half_cluster(tmp_path, connect):
    chance, confirmed = random.Random(7), set()
    for _ in range(2):
        for writer in start_writers(tmp_path / "memory.db", 10**9):
            first = writer.stdout.readline()
            time.sleep(chance.random() / 20)
            writer.kill()
            confirmed |= {line.split()[0] for line in [first, *writer.stdout]}
            assert writer.communicate()[1] == ""
    handoffs = connect().inbox().handoffs
    assert {handoff.summary for handoff in handoffs} >= confirmed
    assert all(h.summary == h.continuation == h.refs[0].value.v for h in handoffs)
    with closing(sqlite3.connect(tmp_path / "memory.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    exported = io.BytesIO()
    connect().export_to(exported)
    assert exported.getvalue().count(b'"intent:continuation"') == len(handoffs)


def test_threads_share_one_adapter(connect):
    adapter = connect()

    def escalate(number):
        return adapter.emit_escalation("agent:a", "help", idempotency_key=f"k{number % 10}").created

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(escalate, range(100))) == len(adapter.inbox().escalations) == 10


def test_only_the_owner_can_read_the_files(tmp_path):
    with OpenClawStigmemAdapter.local(tmp_path / "data" / "m.db") as adapter:
        adapter.set_preference("user:u", "theme", "dark")
        modes = {p.name: stat.S_IMODE(p.stat().st_mode) for p in tmp_path.rglob("*")}
    assert modes == {
        "data": 0o700,
        "m.db": 0o600,
        "m.db-wal": 0o600,
        "m.db-shm": 0o600,
        "m.db-lock": 0o600,
    }


def newer(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version=99")


def foreign(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE recipes (name)")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (newer, "format 99, from a newer version"),
        (foreign, "another program"),
        (lambda path: path.write_bytes(b"not a database" * 500), "not a database"),
        (lambda path: path.write_bytes(path.read_bytes()[:6000]), "malformed"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_and_left_alone(tmp_path, connect, damage, cause):
    path = tmp_path / "memory.db"
    with connect() as adapter:
        adapter.set_preference("user:u", "theme", "dark")
    damage(path)
    before = path.read_bytes()
    with connect() as adapter:
        for call in (adapter.inbox, lambda: adapter.memory.capture("text")):
            with pytest.raises(OpenClawError, match=f"memory.db.*{cause}"):
                call()
    assert path.read_bytes() == before


def test_a_full_disk_fails_the_write_and_keeps_the_rest(connect):
    adapter = connect()
    adapter.set_preference("user:u", "theme", "dark")
    with adapter._storage.read() as tx:
        tx.sql.run("PRAGMA max_page_count=1")
    with pytest.raises(OpenClawWriteError, match="disk is full"):
        adapter.emit_handoff("agent:a", "agent:a", "long " * 50_000, [])
    assert [fact.value.v for fact in adapter.boot("user:u").facts] == ["dark"]
    adapter.close()
    assert connect().emit_handoff("agent:a", "agent:a", "long " * 50_000, []).created


def test_a_node_works_where_nothing_can_be_written(tmp_path, node, connect, unique):
    """A file stands in for the folder, since permissions do not bind root."""
    (tmp_path / "home").touch()
    adapter = connect(node, f"agent:{unique}", database=tmp_path / "home" / "m.db")
    adapter.set_preference(f"user:{unique}", "theme", "dark")
    assert "dark" in adapter.boot(f"user:{unique}").summary
    with pytest.raises(OpenClawError, match="cannot use the database"):
        adapter.memory.capture("text")
