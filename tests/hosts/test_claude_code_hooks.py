import json
import socket
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from stigmem_openclaw import SYSTEM_PROMPT_DIRECTIVE, OpenClawStigmemAdapter
from stigmem_openclaw.hosts.claude_code import HOST
from stigmem_openclaw.hosts.coding.hooks import respond
from stigmem_openclaw.hosts.repository import path_name
from stigmem_openclaw.text.fence import CLOSE, OPEN

from .helpers import ANSWER, FINDING, fake_token, payload, run_hook


@pytest.fixture
def adapter():
    with OpenClawStigmemAdapter.local(dkg=False) as opened:
        yield opened


@pytest.fixture
def project(tmp_path):
    (tmp_path / "work" / "shop").mkdir(parents=True)
    return tmp_path / "work" / "shop"


@pytest.fixture
def answers(adapter, project):
    return lambda: adapter.memory.space(str(project.resolve())).search(type="chat")


def hook(event, folder, **fields):
    return respond(HOST, lambda: json.dumps(payload(event, folder, **fields)).encode(), 60)


def told(reply):
    assert reply["hookSpecificOutput"]["hookEventName"] == "SessionStart"
    return reply["hookSpecificOutput"]["additionalContext"]


def transcript(folder, *entries):
    lines = [json.dumps({"type": role, "message": {"content": said}}) for role, said in entries]
    path = folder / "transcript.jsonl"
    path.write_text("\n".join([*lines, '{"type": "assistant", "message": {"cont']))
    return str(path)


def test_a_later_session_boots_with_facts_and_earlier_notes(adapter, project, answers):
    adapter.set_preference("user:owner", "theme", "dark")
    adapter.add_constraint(f"project:{project.resolve()}", "No card numbers.")
    adapter.emit_handoff("agent:openclaw", "agent:openclaw", "Half done.", [])
    token = fake_token()
    assert run_hook(payload("Stop", project, last_assistant_message=f"{ANSWER} {token}")) == {}
    (answer,) = answers()
    assert token not in answer.content
    origin = answer.provenance
    assert (origin.agent, origin.framework) == ("claude-code-agent", "claude-code")
    assert (origin.conversation, origin.project) == ("3f6c1a52-session", "shop")
    text = told(run_hook(payload("SessionStart", project, source="startup")))
    assert text.startswith(SYSTEM_PROMPT_DIRECTIVE)
    assert all(words in text for words in ("dark", "No card numbers.", "Half done.", "PostgreSQL"))
    assert list(project.iterdir()) == []


def test_a_session_starts_with_replies_and_the_ten_newest_decisions(adapter, project):
    sent = adapter.emit_handoff("agent:openclaw", "agent:openclaw", "Half done.", [])
    adapter.complete(sent.entity, "All done.")
    assert "All done." in told(hook("SessionStart", project))
    for number in range(11):
        adapter.emit_decision(f"decision:{number}", f"Choice {number}.")
    text = told(hook("SessionStart", project))
    assert text.count("Choice") == 10 and "Choice 0." not in text


def test_the_user_and_further_projects_can_be_named(adapter, project, monkeypatch):
    adapter.set_preference("user:lead", "theme", "dark")
    adapter.add_constraint("project:shop", "No card numbers.")
    monkeypatch.setenv("STIGMEM_USER_ENTITY", "user:lead")
    monkeypatch.setenv("STIGMEM_PROJECT_ENTITIES", "project:other, project:shop")
    text = told(hook("SessionStart", project))
    assert "dark" in text
    assert "No card numbers." in text


def test_boot_fits_the_cap_with_its_fences_closed(adapter, project):
    for number in range(30):
        adapter.set_preference("user:owner", f"p{number}", "long " * 200 + "😀")
        adapter.memory.space(str(project.resolve())).capture(f"{number}", title="title " * 200)
    text = told(hook("SessionStart", project, source="compact"))
    assert 8_000 < len(text.encode("utf-16-le")) // 2 <= 10_000
    assert text.count(OPEN) == text.count(CLOSE) == 2


def test_boot_leaves_out_what_is_confidential(adapter, project):
    adapter.memory.space(str(project.resolve())).capture(FINDING, sensitivity="confidential")
    assert "webhook" not in told(hook("SessionStart", project))


def test_projects_are_told_apart_by_their_full_real_path(project, tmp_path):
    hook("Stop", project, last_assistant_message=ANSWER)
    (tmp_path / "link").symlink_to(project)
    assert "PostgreSQL" in told(hook("SessionStart", tmp_path / "link"))
    assert "PostgreSQL" not in told(hook("SessionStart", tmp_path / "shop"))


def test_the_project_stays_when_claude_changes_folder(project, answers, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project))
    hook("Stop", project / "src", last_assistant_message=ANSWER)
    assert len(answers()) == 1


def test_any_path_names_a_space_of_its_own(memory):
    paths = ["/a/b", "/a/B", "/a/b ", "/a/b\udcff", "/a/b\n", "/a" * 900, "/a" * 901]
    assert len({memory.space(path_name(path)).name for path in paths}) == len(paths)


def test_a_sub_agents_answer_and_report_are_attributed(project, answers):
    report = {"type": "tool_use", "name": "SubagentHandback", "input": {"message": FINDING}}
    path = transcript(project, ("assistant", [report]), ("user", "SubagentHandback worked"))
    agent = {"agent_id": "a1", "agent_type": "Explore", "agent_transcript_path": path}
    assert hook("SubagentStop", project, last_assistant_message=ANSWER, **agent) == {}
    assert {answer.content for answer in answers()} == {ANSWER, FINDING}
    origins = {(o.sub_agent, o.role, o.parent_task) for o in (a.provenance for a in answers())}
    assert origins == {("a1", "Explore", "3f6c1a52-session")}


def test_without_the_answer_in_the_payload_the_transcript_gives_it(project, answers):
    said = ("assistant", [{"type": "text", "text": ANSWER}])
    hook("Stop", project, transcript_path=transcript(project, said, ("user", FINDING)))
    assert answers() == []
    hook("Stop", project, transcript_path=transcript(project, ("user", FINDING), said))
    assert [answer.content for answer in answers()] == [ANSWER]


@pytest.mark.parametrize(
    ("event", "fields"),
    [
        ("SubagentStop", {"agent_type": "", "last_assistant_message": ANSWER}),
        ("Stop", {"last_assistant_message": "Done."}),
        ("Stop", {"last_assistant_message": None, "transcript_path": None}),
        ("PreCompact", {"last_assistant_message": ANSWER}),
    ],
)
def test_some_events_keep_and_say_nothing(project, answers, event, fields):
    assert hook(event, project, **fields) == {}
    assert answers() == []


@pytest.mark.parametrize("data", [b"", b"[]", b"\xff{", b"[" * 100_000], ids=len)
def test_bad_input_is_reported_without_blocking(data):
    assert run_hook(data).keys() == {"systemMessage"}


def test_a_broken_database_is_reported(project, tmp_path, monkeypatch):
    (tmp_path / "broken.db").write_text("not a database " * 100)
    monkeypatch.setenv("STIGMEM_OPENCLAW_DB", str(tmp_path / "broken.db"))
    start = hook("SessionStart", project)
    assert "unavailable" in told(start)
    assert "broken.db" in start["systemMessage"]
    stop = hook("Stop", project, last_assistant_message=ANSWER)
    assert stop.keys() == {"systemMessage"}
    assert "not saved" in stop["systemMessage"]


@pytest.mark.parametrize("key", ["", "some-key"])
def test_a_silent_or_misconfigured_node_costs_only_shared_facts(project, monkeypatch, key):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("STIGMEM_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setenv("STIGMEM_API_KEY", key)
        monkeypatch.setenv("STIGMEM_TIMEOUT", "0.1")
        assert hook("Stop", project, last_assistant_message=ANSWER) == {}
        reply = hook("SessionStart", project)
    assert "unavailable" in reply["systemMessage"]
    assert "unavailable" in told(reply)
    assert "PostgreSQL" in told(reply)


def test_the_deadline_ends_a_wait_for_the_database(adapter, project):
    adapter.set_preference("user:owner", "theme", "dark")
    data = json.dumps(payload("Stop", project, last_assistant_message=ANSWER)).encode()
    before = set(threading.enumerate())
    with closing(sqlite3.connect(adapter.status()["working_memory"])) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "not saved" in respond(HOST, lambda: data, 0.1)["systemMessage"]
    for worker in set(threading.enumerate()) - before:
        worker.join()


def test_hooks_on_the_embedded_store_load_no_client_library(project):
    calls = [payload(e, project, last_assistant_message=ANSWER) for e in ("Stop", "SessionStart")]
    code = (
        "import sys; from stigmem_openclaw.hosts.coding.hooks import respond\n"
        "from stigmem_openclaw.hosts.claude_code import HOST\n"
        "for call in sys.argv[1:]: assert 'systemMessage' not in respond(HOST, call.encode, 60)\n"
        "assert not {'httpx', 'mcp', 'cattrs', 'asyncio', 'argparse'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, *map(json.dumps, calls)], check=True)


def user(text, **marks):
    return {"type": "user", "message": {"content": text}, **marks}


def claude(text="Done.", **marks):
    return {"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}, **marks}


@pytest.fixture
def rules_after(adapter, project, tmp_path):
    def stop(*entries, event="Stop"):
        path = tmp_path / "session.jsonl"
        path.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
        assert hook(event, project, transcript_path=str(path), last_assistant_message="Ok.") == {}
        found = adapter.memory.space(str(project.resolve())).search(type="other")
        return [rule.content for rule in reversed(found)]

    return stop


def test_a_rule_opens_the_next_session_however_short_the_answer(adapter, project, rules_after):
    adapter.set_preference("user:owner", "theme", "dark")
    rules_after(user("it is red. no, we use pnpm"), claude())
    text = told(hook("SessionStart", project))
    assert text.index(OPEN) < text.index("no, we use pnpm") < text.index("dark")
    assert "it is red" not in text


def test_interrupted_and_queued_prompts_count_and_finished_turns_do_not(rules_after):
    queued = {"type": "queued_command", "commandMode": "prompt", "prompt": "Never use e."}
    result = [{"type": "tool_result", "content": "Never use x. " * 400_000}]
    assert rules_after(
        *(user("Never use finished."), claude()),
        *(user("Never use b."), claude("Starting."), user("[Request interrupted by user]")),
        *(user("Never use failed."), claude("Overloaded.", isApiErrorMessage=True)),
        *(user([{"type": "text", "text": "Never use c."}]), claude("Looking."), user(result)),
        *({"type": "attachment", "attachment": queued}, claude()),
    ) == ["Never use b.", "Never use failed.", "Never use c.", "Never use e."]


@pytest.mark.parametrize(
    "marks",
    [
        {"isMeta": True},
        {"isCompactSummary": True},
        {"isSidechain": True},
        {"origin": {"kind": "task-notification"}},
    ],
)
def test_what_claude_code_wrote_in_the_users_place_gives_no_rule(rules_after, marks):
    assert rules_after(user("Never use tabs.", **marks), claude()) == []


def test_a_sub_agents_stop_keeps_no_rule(rules_after):
    assert rules_after(user("Never use tabs."), claude(), event="SubagentStop") == []
