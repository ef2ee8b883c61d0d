"""The database is deleted, replaced, backed up or restored while processes are using it."""

import shutil
import sqlite3
import stat
import subprocess
from contextlib import closing

import pytest

from stigmem_openclaw import OpenClawInputError, OpenClawStigmemAdapter, OpenClawStoreError
from stigmem_openclaw.memory.api import space_of
from stigmem_openclaw.storage.sqlite import log_marks

from ..test_formats import FIXTURES
from .helpers import contents, on_disk, run, start

IN_FORMAT_1 = ["We decided to use gas kilns", "for the team"]
_KILLED = "for n in range({}): memory.capture(f'unflushed {{n}} ' + 'dolor ' * 40)\nos._exit(0)"


def is_sound(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data" / "memory.db"


@pytest.fixture
def server(path):
    with OpenClawStigmemAdapter.local(path) as adapter:
        yield adapter


@pytest.mark.parametrize("writes_since", [1, 200])
@pytest.mark.parametrize("noticed_by", ["another process", "the server", "its closing"])
@pytest.mark.parametrize(
    ("command", "kept"),
    [("rm -r data", []), ("rm data/memory.db", [])]
    + [(f"{verb} backup data/memory.db", ["old"]) for verb in ("mv", "cp")],
)
def test_later_writes_are_found_and_the_new_file_stays_whole(
    server, path, tmp_path, command, kept, noticed_by, writes_since
):
    server.memory.capture("old")
    server.backup(tmp_path / "backup")
    for number in range(writes_since):
        server.memory.capture(f"newer {number} " + "dolor " * 40)
    subprocess.run(command.split(), cwd=tmp_path, check=True)
    if noticed_by == "another process":
        run("memory.capture('hook')", path)
    if noticed_by != "its closing":
        server.memory.capture("server")
    server.close()
    expected = {"another process": ["hook", "server"], "the server": ["server"], "its closing": []}
    with OpenClawStigmemAdapter.local(path) as later:
        assert contents(later) == sorted(kept + expected[noticed_by])
    assert is_sound(path)


def test_two_adapters_in_one_process_both_follow_a_copy(server, path, tmp_path):
    with OpenClawStigmemAdapter.local(path) as other:
        server.backup(tmp_path / "backup")
        other.memory.capture("undone")
        subprocess.run(["cp", tmp_path / "backup", path], check=True)
        server.memory.capture("first")
        other.memory.capture("second")
        assert run("print(len(memory.search()))", path) == "2\n"


@pytest.mark.parametrize("backup", ["own", "format 1"])
def test_the_log_of_a_killed_process_is_not_applied_to_a_backup(path, tmp_path, backup):
    run(f"memory.capture('old'); adapter.backup({str(tmp_path / 'own')!r})", path)
    run(_KILLED.format(20), path)
    shutil.copy(tmp_path / "own" if backup == "own" else FIXTURES / "format-1.db", path)
    with OpenClawStigmemAdapter.local(path) as adapter:
        assert contents(adapter) == (["old"] if backup == "own" else IN_FORMAT_1)
    assert is_sound(path)


@pytest.mark.parametrize("writes", [3, 400])
def test_the_log_of_a_killed_process_is_kept_when_the_folder_is_copied(path, tmp_path, writes):
    run(_KILLED.format(writes), path)
    copy = shutil.copytree(path.parent, tmp_path / "copy", copy_function=shutil.copy)
    path.touch()
    for place in (copy / "memory.db", path):
        with OpenClawStigmemAdapter.local(place) as adapter:
            assert len(contents(adapter)) == writes


def test_a_link_that_is_replaced_by_a_file_is_followed(server, path, tmp_path):
    server.backup(tmp_path / "backup")
    (link := tmp_path / "link.db").symlink_to(path)
    with OpenClawStigmemAdapter.local(link) as adapter:
        adapter.memory.capture("through the link")
        (tmp_path / "backup").replace(link)
        adapter.memory.capture("in the new file")
    assert run("print(memory.search()[0].content)", link) == "in the new file\n"
    assert contents(server) == ["through the link"]


def test_a_write_during_which_the_file_goes_fails(server, path):
    space = space_of(server.memory)
    with pytest.raises(OpenClawStoreError, match="deleted or replaced"), space.writing() as records:
        records.add(space.new_artifact("lost", {}, records.tx.stamp(), type="other", title=None))
        shutil.rmtree(path.parent)
    assert contents(server) == []


def test_backups_and_restores_beside_writers_lose_nothing_since_and_fail_nobody(
    server, path, tmp_path
):
    writer = """
import select
number = 0
while not select.select([0], [], [], 0)[0]:
    memory.capture(f"{os.getpid()} {(number := number + 1)}")
    if number == 1: print(flush=True)
memory.capture(f"last of {os.getpid()}")
"""
    server.memory.capture("old")
    with start(writer, path) as one, start(writer, path) as other:
        one.stdout.readline(), other.stdout.readline()
        for _ in range(5):
            server.backup(tmp_path / "backup")
            server.restore(tmp_path / "backup")
    assert (one.returncode, other.returncode) == (0, 0)
    assert {"old", f"last of {one.pid}", f"last of {other.pid}"} <= set(contents(server))
    assert is_sound(path) and is_sound(tmp_path / "backup")
    assert stat.S_IMODE((tmp_path / "backup").stat().st_mode) == 0o600


@pytest.mark.parametrize("damage", [b"not a database" * 500, None], ids=["garbage", "cut short"])
def test_a_corrupt_database_can_be_restored(path, tmp_path, damage):
    run(f"memory.capture('old'); adapter.backup({str(tmp_path / 'backup')!r})", path)
    path.write_bytes(damage or path.read_bytes()[:6000])
    with OpenClawStigmemAdapter.local(path) as adapter:
        adapter.restore(tmp_path / "backup")
        assert contents(adapter) == ["old"]


def test_a_backup_of_format_1_is_restored_and_left_as_it_is(server, path):
    before = sorted(FIXTURES.iterdir()), (FIXTURES / "format-1.db").read_bytes()
    server.memory.capture("zyxwvut")
    server.restore(FIXTURES / "format-1.db")
    assert contents(server) == IN_FORMAT_1
    assert b"zyxwvut" not in on_disk(path)
    assert (sorted(FIXTURES.iterdir()), (FIXTURES / "format-1.db").read_bytes()) == before


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: b"", "empty"),
        (lambda data: data[: len(data) // 2], "malformed|damaged"),
        (lambda data: (FIXTURES / "format-1.jsonl").read_bytes(), "use import"),
        (lambda data: data[:60] + (99).to_bytes(4) + data[64:], "newer version"),
        (lambda data: data[:68] + b"else" + data[72:], "another program"),
    ],
)
def test_a_bad_backup_is_refused_and_changes_nothing(server, tmp_path, spoil, cause):
    backup = tmp_path / "backup"
    server.backup(backup)
    server.memory.capture("kept")
    backup.write_bytes(spoil(backup.read_bytes()))
    with pytest.raises(OpenClawInputError, match=cause):
        server.restore(backup)
    assert contents(server) == ["kept"]


def test_a_backup_overwrites_only_a_backup(server, path, tmp_path):
    (tmp_path / "notes.md").write_text("mine")
    for target, cause in ((tmp_path / "notes.md", "not a backup"), (path, "itself")):
        with pytest.raises(OpenClawInputError, match=cause):
            server.backup(target)
    server.backup(tmp_path / "backup")
    server.backup(tmp_path / "backup")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["backup", "data", "notes.md"]
    assert (tmp_path / "notes.md").read_text() == "mine"


def test_a_backup_never_replaces_another_database_or_stands_in_for_a_lost_one(
    server, path, tmp_path
):
    run("memory.capture('other')", tmp_path / "other.db")
    server.memory.capture("kept")
    server.backup(tmp_path / "backup")
    with pytest.raises(OpenClawInputError, match="in use"):
        server.backup(tmp_path / "other.db")
    shutil.rmtree(path.parent)
    with pytest.raises(OpenClawInputError, match="no database"):
        server.backup(tmp_path / "backup")
    server.restore(tmp_path / "backup")
    assert contents(server) == ["kept"]


@pytest.mark.parametrize("meanwhile", ["forget", "capture"])
def test_a_log_that_begins_again_while_it_is_checked_is_not_foreign(
    server, path, monkeypatch, meanwhile
):
    doomed = [server.memory.capture(f"note {number}").id for number in range(20)]
    run("import sqlite3; sqlite3.connect(path).execute('PRAGMA wal_checkpoint')", path)
    marks_in_log = log_marks._marks_in_log

    def interrupted(*args):
        found = marks_in_log(*args)
        yield next(found)
        truncate = (
            "import sqlite3; sqlite3.connect(path).execute('PRAGMA wal_checkpoint(TRUNCATE)')"
        )
        run(truncate if meanwhile == "forget" else "memory.capture('x ' * 50_000)", path)

    monkeypatch.setattr(log_marks, "_marks_in_log", interrupted)
    assert not log_marks.has_foreign_log(path)
    monkeypatch.undo()
    assert server.memory.get(doomed[-1])


def test_no_write_is_lost_beside_processes_that_keep_opening_the_file(server, path):
    opener = """
import select
print(flush=True)
while not select.select([0], [], [], 0)[0]:
    with OpenClawStigmemAdapter.local(path) as brief:
        brief.inbox()
"""
    with start(opener, path) as one, start(opener, path) as other:
        one.stdout.readline(), other.stdout.readline()
        for number in range(1_000):
            id_ = server.memory.capture(f"note {number} " + "dolor " * 40).id
            if number % 10 == 0:
                server.memory.forget(id_)
    assert (one.returncode, other.returncode, len(contents(server))) == (0, 0, 900)
