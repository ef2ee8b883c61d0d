import io
import json
import os
import random
import string
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

from stigmem_openclaw import OpenClawInputError
from stigmem_openclaw.cli import main
from stigmem_openclaw.hosts.capture import CaptureSettings, capture_rules
from stigmem_openclaw.memory import ingestion
from stigmem_openclaw.memory.kinds import is_rule
from stigmem_openclaw.text.fence import OPEN, fence


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "notes").mkdir()
    return tmp_path.resolve() / "notes"


@pytest.fixture
def write(folder):
    def write_file(name, content):
        if isinstance(content, list):
            content = "".join(json.dumps(line) + "\n" for line in content)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return folder / name

    return write_file


def stored(memory):
    return sorted(item.content for item in memory.search(limit=1_000, include_retired=True))


def history(memory, name="chat"):
    return [turn.text for turn in memory.history(name)]


def chat(*texts):
    return [{"role": "user", "content": text} for text in texts]


def transcript(session, *texts):
    return [{"sessionId": session, "uuid": m["content"], "message": m} for m in chat(*texts)]


def noise(length, seed=0):
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=length))


def test_an_item_has_its_heading_file_and_date(memory, write):
    path = write("MEMORY.md", "# Billing\n- Retries take three days.\n")
    os.utime(path, (1772355600, 1772355600))
    memory.ingest(path)
    (item,) = memory.search("billing")
    assert item.title == "Billing: Retries take three days."
    assert (item.provenance.source, item.provenance.files) == ("file", (str(path),))
    assert item.captured_at.startswith("2026-03-01T09:00")
    assert memory.prune(older_than=0).erased == ()

    memory.ingest(write("MEMORY.md", "# Invoices\n- Retries take three days.\n- New.\n"))
    assert memory.search("billing") == []
    assert memory.get(item.id).title == "Invoices: Retries take three days."
    assert memory.get(item.id).captured_at == item.captured_at


def test_a_text_in_two_places_has_both_until_one_goes(memory, folder, write):
    first, second = (
        write("2026-03-01.md", "# Staging\n- Up"),
        write("2026-03-02.md", "# Live\n- Up"),
    )
    memory.ingest(first)
    memory.ingest(second)
    (item,) = memory.search("live")
    assert (item.title, item.captured_at[:10]) == ("Staging; Live: Up", "2026-03-02")
    second.unlink()
    assert memory.ingest(folder).dropped == 0
    (item,) = memory.search()
    assert (item.title, item.captured_at[:10]) == ("Staging: Up", "2026-03-01")
    assert item.provenance.files == (str(first),)


def test_other_spellings_of_a_path_are_the_same_file(memory, folder, write, monkeypatch):
    write("chat.jsonl", chat("a", "b"))
    write("AGENTS.md", "- one\n- two")
    (folder / "CLAUDE.md").symlink_to("AGENTS.md")
    (folder.parent / "link").symlink_to(folder)
    assert memory.ingest(folder).added == 4
    write("AGENTS.md", "- one")
    monkeypatch.chdir(folder)
    done = memory.ingest("../link/", "./chat.jsonl", Path("CLAUDE.md"))
    assert (done.files, done.added, done.dropped, done.skipped) == (2, 0, 1, ())


def test_a_moved_folder_is_followed_after_an_export(connect, memory, folder, write, sql_store):
    write("a.md", "- one\n- two\n- three\n- four\n- five")
    write("chat.jsonl", chat("a", "b"))
    memory.ingest(folder)
    memory.forget(memory.search("five")[0].id)
    connect(sql_store).export_to(file := io.BytesIO())
    other = connect(database=folder.parent / "other.db")
    other.import_from(io.BytesIO(file.getvalue()))
    assert other.memory.ingest(folder).added == 0

    write("a.md", "- one\n- two\n- three\n- five")
    done = other.memory.ingest(folder.rename(folder.parent / "moved"))
    assert (done.added, done.dropped, done.forgotten) == (0, 1, 1)
    assert (stored(other.memory), history(other.memory)) == (["one", "three", "two"], ["a", "b"])


def test_what_is_dropped_leaves_no_trace(memory, write, on_disk):
    memory.ingest(write("a.md", "# Zanzibar\n- quokka\n\n# Other\n- stays"))
    memory.ingest(write("a.md", "# Other\n- stays"))
    assert b"quokka" not in on_disk() and b"anzibar" not in on_disk()


@pytest.mark.parametrize("content", [b"- caf\xe9", "- one".encode("utf-16-le"), b"> " * 5_000])
def test_a_file_that_cannot_be_read_drops_nothing(memory, folder, write, content):
    memory.ingest(write("a.md", "- one"))
    path = write("a.md", content)
    done = memory.ingest(folder)
    assert ([file.path for file in done.skipped], stored(memory)) == ([str(path)], ["one"])


def test_each_skipped_file_is_named(memory, folder, write):
    for name in ("photo.png", ".git/a.md", "node_modules/a.md", "../outside.md"):
        write(name, "- no")
    write(".claude/rules.md", "- yes")
    write("empty.md", "\n")
    write("data.jsonl", [{"x": 1}])
    os.mkfifo(folder / "pipe.md")
    (folder / "out.md").symlink_to("../outside.md")
    (folder / "loop.md").symlink_to("loop.md")
    done = memory.ingest(folder, folder / "missing.md")
    assert sorted(Path(file.path).name for file in done.skipped if file.reason) == [
        *(".git", "data.jsonl", "empty.md", "loop.md", "missing.md", "node_modules", "out.md"),
        *("photo.png", "pipe.md"),
    ]
    assert stored(memory) == ["yes"]


@pytest.mark.parametrize("path", ["", [], None, 7, b"a.md", "no-such-file.md"])
def test_a_bad_path_is_refused(connect, path):
    with pytest.raises(OpenClawInputError):
        connect().memory.ingest(path)


def test_secrets_and_private_text_stay_out(memory, folder, write, on_disk):
    secrets = [noise(64, 1), noise(64, 2), noise(14, 3), noise(14, 4), noise(14, 5), noise(36, 6)]
    edge = "-----{} RSA PRIVATE " + "KEY-----"
    write(
        "a.md",
        f"{edge.format('BEGIN')}\n\n{secrets[0]}\n\n{secrets[1]}\n\n{edge.format('END')}\n\n"
        f"| User | Password |\n|-|-|\n| ana | {secrets[2]} |\n\n"
        f"## Password\n\n{secrets[3]}\n\n## Other\n\nAPI key:\n\n```\n{secrets[4]}\n```\n\n"
        f"- shown <private>wombat\n\n- wombat</private>\n\n{fence(['- wombat'])}\n\n"
        f"It starts with `{OPEN}`.\n\nlast",
    )
    write("chat.jsonl", chat(f"ghp_{secrets[5]} <private>wombat</private>", fence(["wombat"])))
    assert memory.ingest(folder).warnings == ()
    assert [text for text in (*secrets, "wombat") if text.encode() in on_disk()] == []
    assert {"shown", "last"} < set(stored(memory))
    assert history(memory) == ["[REDACTED]"]


def test_an_unclosed_private_tag_is_reported(memory, write):
    done = memory.ingest(write("a.md", "- one\n- <private>two\n- three"))
    assert stored(memory) == ["one"]
    assert "unclosed <private>" in done.warnings[0].reason


def test_a_log_grows_and_is_edited_in_order(memory, write):
    memory.ingest(write("chat.jsonl", chat("ok", "b", "ok")))
    assert memory.ingest(write("chat.jsonl", chat("ok", "b", "ok", "ok", "c"))).added == 2
    assert memory.ingest(write("chat.jsonl", chat("ok", "B", "ok", "ok", "c"))).dropped == 1
    assert history(memory) == ["ok", "B", "ok", "ok", "c"]


def test_a_broken_line_is_named_and_drops_nothing(memory, write):
    path = write("chat.jsonl", chat("a", "b", "c"))
    memory.ingest(path)
    path.write_text(path.read_text().replace('"b"}', '"b') + '{"role": "us')
    for _ in range(2):
        assert "lines 2, 4" in memory.ingest(path).warnings[0].reason
    assert history(memory) == ["a", "b", "c"]


def test_logs_of_one_name_are_two_conversations(memory, folder, write):
    write("a/chat.jsonl", chat("hi", "a"))
    second = write("b/chat.jsonl", chat("hi", "b"))
    memory.ingest(folder)
    assert (history(memory), history(memory, str(second))) == (["hi", "a"], ["hi", "b"])


@pytest.mark.parametrize("now", [None, [], ["new"], ["b", "c", "d", "new"]])
def test_a_rotated_log_loses_no_turn(memory, folder, write, now):
    log = write("chat.jsonl", [{"role": "user", "content": text} for text in "abcd"])
    memory.ingest(folder)
    log.unlink()
    if now is not None:
        write("chat.jsonl", [{"role": "user", "content": text} for text in now])
    assert [memory.ingest(folder).dropped for _ in range(2)] == [0, 0]
    assert history(memory) == [*"abcd", *(now or [])[-1:]]


def test_a_reworded_confidential_item_stays_confidential(memory, write):
    memory.ingest(write("pay.md", "- Bob earns 90k.\n- Lunch is free."))
    memory.capture("Bob earns 90k.", sensitivity="confidential")
    assert (
        "confidential"
        in memory.ingest(write("pay.md", "- Bob earns 95k.\n- Lunch is free.")).warnings[0].reason
    )
    assert memory.search("95k")[0].sensitivity == "confidential"
    assert memory.search("lunch")[0].sensitivity == "internal"


def test_a_line_of_a_file_that_the_user_then_says_is_a_rule(memory, write):
    memory.ingest(write("CLAUDE.md", "- Never touch the fixtures."))
    capture_rules(memory, "Never touch the fixtures.", CaptureSettings())
    assert memory.ingest(write("CLAUDE.md", "- Be brief.")).kept == 1
    assert [is_rule(hit) for hit in memory.search("fixtures")] == [True]


def test_transcripts_repeat_nothing_and_outlast_their_files(memory, folder, write):
    first = write("1.jsonl", transcript("s1", "a", "b"))
    memory.ingest(folder)
    write("2.jsonl", transcript("s2", "b", "c"))
    first.unlink()
    memory.ingest(folder)
    assert (history(memory, "s1"), history(memory, "s2")) == (["a", "b"], ["c"])


def test_an_overlong_message_is_kept_in_parts(memory, write):
    text = "é word " * 90_000 + "end"
    memory.ingest(write("chat.jsonl", chat(text)))
    assert "".join(history(memory)) == text


def test_our_own_daily_notes_repeat_and_revive_nothing(memory, folder):
    said = "I restarted the gateway on port 8080. We decided to use SQLite for the cache."
    assert len(memory.extract(said, workspace=folder, source="chat")) == 2
    notes = stored(memory)
    memory.forget(memory.search("gateway")[0].id)
    done = memory.ingest(folder)
    assert (done.added, done.unchanged, done.forgotten) == (0, 1, 1)
    assert len(memory.prune(older_than=0).erased) == 1
    assert memory.ingest(folder).added == 0
    memory.space("elsewhere").ingest(folder)
    assert stored(memory.space("elsewhere")) == notes


def test_a_capture_that_a_person_wrote_down_is_not_pruned(memory, write):
    (note,) = memory.extract("I restarted the gateway on port 8080.", source="chat")
    memory.ingest(write("a.md", note.text))
    assert memory.prune(older_than=0).erased == ()


def test_the_next_run_finishes_one_that_was_interrupted(memory, write, monkeypatch):
    monkeypatch.setattr(ingestion, "_STEPS_PER_REPORT", 1)
    for stop in count():
        space = memory.space(f"stop {stop}")
        space.ingest(write("a.md", "- old\n- gone\n- same"))

        def interrupt(phase, done, total, stop=stop):
            if (phase, done) == ("storing", stop):
                raise KeyboardInterrupt

        try:
            space.ingest(write("a.md", "- same\n- new\n- brief"), progress=interrupt)
            break
        except KeyboardInterrupt:
            space.ingest(write("a.md", "- same\n- new\n- old"))
            assert stored(space) == ["new", "old", "same"]
    assert stop > 3


def test_runs_at_once_add_each_item_once(connect, sql_store, folder, write):
    write("a.md", "".join(f"- note {n}\n" for n in range(200)))
    write("chat.jsonl", chat(*map(str, range(200))))
    memories = [connect(sql_store).memory for _ in range(3)]
    with ThreadPoolExecutor(3) as pool:
        assert sorted(pool.map(lambda m: m.ingest(folder).added, memories)) == [0, 0, 400]


def test_the_command_reports_and_a_dry_run_stores_nothing(folder, write, capsys):
    write("a.md", "- one\n- two")
    write("b\x1b[2J.txt", "three")
    assert main(["ingest", str(folder), "--dry-run"]) == 0
    printed = capsys.readouterr().out
    assert "2 item(s) to add" in printed and "b\\x1b[2J.txt: it is neither" in printed
    assert main(["ingest", str(folder), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["added"] == 2
    assert main(["ingest", str(folder), str(folder / "typo.md")]) == 1
    assert "typo.md: it does not exist" in capsys.readouterr().out
    assert main(["capture", "Dated", "--at", "2026-03-01", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["captured_at"].startswith("2026-03-01T00:00")


def test_progress_shows_on_a_terminal(write):
    import termios

    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    command = [sys.executable, "-m", "stigmem_openclaw", "ingest", write("a.md", "- one")]
    subprocess.run(command, stderr=theirs, stdout=subprocess.DEVNULL, check=True)
    assert b"storing" in os.read(ours, 10_000)
    os.close(ours)
    os.close(theirs)
