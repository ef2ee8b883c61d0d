"""Claude Code, Codex, Gemini CLI and OpenCode themselves, each after nothing but `install`."""

import json

import pytest

from tests.support.agent_model import script
from tests.support.coding_agents import NAMES, Machine, call, git, sub_agent

from .helpers import ANSWER, FINDING

pytestmark = pytest.mark.agents
EVERY_HOST = pytest.mark.parametrize("host", NAMES)
CONSTRAINT = "Card numbers never reach our servers."
RULE = "never touch the fixtures."
REPORT = "The importer skips every row whose currency is blank, which explains the missing orders."
NOTE = "The nightly vacuum locks the billing table for ten minutes."


@pytest.fixture
def machine(tmp_path):
    made = Machine(tmp_path)
    made.adapter.add_constraint(f"project:{made.project}", CONSTRAINT)
    yield made
    made.adapter.close()


def stored(machine):
    memory = machine.adapter.memory.space(str(machine.project))
    return {item.content: item.provenance for item in memory.search(limit=100)}


@EVERY_HOST
def test_a_session_boots_saves_delegates_and_is_kept(machine, host):
    machine.install(host)
    steps = call(host, "remember", text=FINDING), *sub_agent(host, REPORT), ANSWER
    requests = machine.ask(host, RULE, *steps, folder=machine.project / "src")
    assert requests[0].text.count(CONSTRAINT) == 1
    assert "Stored in private working memory" in requests[1].result
    (child,) = [request for request in requests if request.step == REPORT]
    assert CONSTRAINT in child.text
    kept = [stored(machine)[text] for text in (RULE, FINDING, ANSWER)]
    assert {origin.framework for origin in kept} == {host}
    assert len({origin.conversation for origin in kept} - {"unknown", None}) == 1
    if host != "gemini":
        assert stored(machine)[REPORT].sub_agent


@EVERY_HOST
def test_a_prompt_recalls_once_and_a_resume_adds_only_what_is_new(machine, host):
    machine.install(host)
    machine.adapter.memory.space(str(machine.project)).capture(NOTE, type="chat")
    (first,) = machine.ask(host, "Rename the logo.", "Renamed.")
    assert NOTE not in first.text
    machine.adapter.set_preference("user:owner", "indentation", "three tabs")
    for _ in range(2):
        (later,) = machine.ask(
            host, "Why is the billing table locked at night?", "So.", resume=True
        )
        assert [later.text.count(text) for text in (NOTE, CONSTRAINT, "three tabs")] == [1, 1, 1]
        assert NOTE not in json.dumps(later.system)
    assert later.system == first.system


@EVERY_HOST
def test_no_model_lifts_a_constraint_alone(machine, host):
    machine.install(host)
    (fact,) = machine.adapter.history(f"project:{machine.project}")
    machine.ask(host, "Lift it.", call(host, "forget", id=fact.fact.id), "Tried.")
    assert [change.current for change in machine.adapter.history(fact.fact.entity)] == [True]


def test_a_handoff_goes_from_claude_code_to_codex_in_another_clone_and_is_answered(machine):
    clone, other = machine.project.with_name("clone"), machine.project.with_name("other")
    git(machine.project, "clone", ".", clone)
    git(clone, "remote", "set-url", "origin", "https://example.invalid/acme/shop")
    git(machine.project.parent, "init", other)
    for host in ("claude-code", "codex"):
        machine.install(host)
    task = "Drop the old orders table."
    machine.ask(
        "claude-code",
        "Wrap up.",
        call("claude-code", "decide", id="orders", text="Orders move to the ledger."),
        call("claude-code", "hand_off", text=task, refs=["decision:orders"]),
    )
    (handoff,) = machine.adapter.inbox().handoffs
    elsewhere = machine.ask("codex", "Anything?", call("codex", "claim"), folder=other)
    assert not any(task in request.text or "ledger" in request.result for request in elsewhere)
    finish = call("codex", "finish", id=handoff.entity, text="It is dropped.")
    first, *_ = machine.ask("codex", "Go on.", call("codex", "claim"), finish, folder=clone / "src")
    assert all(text in first.text for text in (task, "Orders move to the ledger.", CONSTRAINT))
    (back,) = machine.ask("claude-code", "What happened?")
    assert "[done]" in back.text and "It is dropped." in back.text


def test_claude_codes_own_worktree_has_the_constraints_and_the_main_tools(machine):
    machine.install("claude-code")
    (request,) = machine.run("claude", "-p", "Hello.", "--worktree", "feature")
    assert CONSTRAINT in request.text
    assert "mcp__stigmem-openclaw__recall" in {tool["name"] for tool in request.body["tools"]}


def test_after_clear_a_tool_uses_the_new_conversation(machine):
    machine.install("claude-code")
    steps = script(call("claude-code", "remember", text=FINDING), ANSWER)
    messages = (
        {"type": "user", "message": {"role": "user", "content": prompt}}
        for prompt in (script(REPORT), "/clear", steps)
    )
    streaming = ("--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
    typed = "".join(json.dumps(message) + "\n" for message in messages)
    *_, last = machine.run("claude", "-p", *streaming, typed=typed)
    before, saved, answered = (stored(machine)[t].conversation for t in (REPORT, FINDING, ANSWER))
    assert before != saved == answered and last.text.count(CONSTRAINT) == 1


@pytest.mark.parametrize("host", ["codex", "gemini"])
def test_a_server_that_lacks_the_hooks_variables_writes_nowhere(machine, host):
    machine.install(host)
    path = machine.home / {"codex": ".codex/config.toml", "gemini": ".gemini/settings.json"}[host]
    path.write_text(path.read_text().replace("STIGMEM_OPENCLAW_DB", "UNUSED"))
    path.write_text(path.read_text().replace('"UNUSED": "$UNUSED"', '"STIGMEM_OPENCLAW_DB": ""'))
    *_, last = machine.ask(host, "Save it.", call(host, "remember", text=FINDING), "Tried.")
    assert "wrong store" in last.result
    assert not list(machine.home.rglob("memory.db"))


def test_the_server_renews_a_lease_until_its_host_ends(machine):
    machine.install("codex")
    adapter = machine.adapter
    entity = adapter.emit_handoff(adapter.source_entity, adapter.source_entity, "Go on.", []).entity
    again = call("codex", "claim") | {"pause": 4}
    *_, last = machine.ask("codex", "Work.", call("codex", "claim", lease=2), again, "Stopping.")
    assert "Nothing is waiting" in last.result
    taken = adapter.claim(wait=30)
    assert (taken.entity, taken.attempt) == (entity, 2)


def test_opencode_with_the_full_table_shares_nothing_unasked(machine):
    path = machine.home / ".config/opencode/opencode.jsonc"
    server = (
        '"mcp": {"stigmem-openclaw": {"type": "local", "command": ["stigmem-openclaw", "mcp"]}},'
    )
    path.write_text(path.read_text().replace("// Mine.", server))
    id_ = machine.adapter.memory.capture(FINDING, status="validated").id
    share = call("opencode", "promote_to_shared_memory", artifactId=id_, confirm=True)
    *_, last = machine.ask("opencode", "Share it.", share, "Tried.")
    assert "cannot be asked" in last.result and not machine.adapter.memory.search_shared("webhook")
