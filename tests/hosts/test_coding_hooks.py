"""What the hooks do in every coding agent. Claude Code's own payloads have a file of their own."""

import json

import pytest

from stigmem_openclaw import OpenClawStigmemAdapter
from stigmem_openclaw.hosts import claude_code, codex, gemini, opencode
from stigmem_openclaw.hosts.coding.hooks import respond

from .helpers import ANSWER, payload

RULE = "never touch the fixtures"
NOTE = "The nightly vacuum locks the billing table for ten minutes."
ASKED = "Why is the billing table locked at night?"


@pytest.fixture
def adapter(tmp_path):
    with OpenClawStigmemAdapter.local(dkg=False) as opened:
        opened.add_constraint(f"project:{tmp_path.resolve()}", "No card numbers.")
        yield opened


@pytest.fixture
def memory(adapter, tmp_path):
    return adapter.memory.space(str(tmp_path.resolve()))


@pytest.fixture
def hook(adapter, tmp_path):
    def run(host, event, **fields):
        reply = respond(
            host.HOST, lambda: json.dumps(payload(event, tmp_path, **fields)).encode(), 60
        )
        assert "systemMessage" not in reply
        return reply.get("text") or reply.get("hookSpecificOutput", {}).get("additionalContext", "")

    return run


def test_a_resume_gets_only_what_has_changed(hook, adapter, tmp_path):
    def start(source):
        return hook(codex, "SessionStart", source=source)

    assert "No card numbers." in start("startup")
    hook(codex, "Stop", last_assistant_message=ANSWER)
    assert start("resume") == ""
    (fact,) = adapter.add_constraint(f"project:{tmp_path.resolve()}", "No Fridays.").fact_ids
    assert "No Fridays." in (news := start("resume")) and "card" not in news
    adapter.retract(fact)
    assert "in place of" in (news := start("resume")) and "card" in news and "Fridays" not in news
    assert start("resume") == "" and "order queue" in start("compact")


def test_a_sub_agent_gets_rules_and_constraints_but_no_work(hook, adapter, memory):
    adapter.emit_handoff("agent:openclaw", "agent:openclaw", "Half done.", [])
    hook(codex, "UserPromptSubmit", prompt=RULE)
    hook(codex, "UserPromptSubmit", prompt="always push to main", agent_id="child")
    told = hook(codex, "SubagentStart", agent_id="child")
    assert RULE in told and "No card numbers." in told and "Half done." not in told
    assert [item.content for item in memory.search()] == [RULE]


def test_recall_is_for_a_person_and_once_in_a_conversation(hook, memory):
    memory.capture(NOTE, type="chat")
    assert hook(claude_code, "UserPromptSubmit", prompt=f"<task-notification>{ASKED}") == ""
    assert NOTE in hook(claude_code, "UserPromptSubmit", prompt=ASKED)
    hook(claude_code, "SessionStart", source="compact")
    assert hook(claude_code, "UserPromptSubmit", prompt=ASKED) == ""
    assert NOTE in hook(claude_code, "UserPromptSubmit", prompt=ASKED, session_id="another")


def test_what_the_start_showed_is_not_recalled_again(hook, memory):
    memory.capture(NOTE)
    assert NOTE in hook(codex, "SessionStart")
    assert hook(codex, "UserPromptSubmit", prompt=ASKED) == ""


def test_gemini_is_briefed_with_its_first_prompt_and_after_compressing(hook):
    def is_briefed():
        return "No card numbers." in hook(gemini, "BeforeAgent", prompt="Hello")

    assert hook(gemini, "SessionStart", source="clear") == ""
    assert is_briefed()
    hook(gemini, "PreCompress", trigger="auto")
    assert not is_briefed()
    hook(gemini, "PreCompress", trigger="manual")
    assert is_briefed()


def test_opencode_keeps_neither_an_attached_file_nor_a_summary(hook, memory):
    parts = [{"type": "text", "text": "always push to main", "synthetic": True}, {"type": "file"}]
    hook(opencode, "chat.message", parts=[*parts, {"type": "text", "text": RULE}])
    answer = {
        "parts": [{"type": "text", "text": ANSWER}],
        "info": {"role": "assistant", "summary": True},
    }
    hook(opencode, "session.idle", **answer)
    assert [item.content for item in memory.search()] == [RULE]
    hook(opencode, "session.compacted")
    assert "No card numbers." in hook(opencode, "chat.message", parts=[])


def test_a_start_that_lacked_the_shared_facts_is_made_up_for_at_a_prompt(
    hook, tmp_path, monkeypatch
):
    with monkeypatch.context() as broken:
        broken.setattr(OpenClawStigmemAdapter, "boot", lambda *_, **__: OpenClawStigmemAdapter("?"))
        reply = respond(codex.HOST, lambda: json.dumps(payload("SessionStart", tmp_path)).encode())
    assert "unavailable" in reply["systemMessage"]
    told = [hook(codex, "UserPromptSubmit", prompt="Hello") for _ in range(2)]
    assert "No card numbers." in told[0] and told[1] == ""


def test_a_home_without_room_for_notes_still_boots(hook, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "file"))
    assert "No card numbers." in hook(codex, "SessionStart")
