"""The installed plugin in real OpenClaw, judged by what the model is sent and what is stored."""

import json
from datetime import date

import pytest

from stigmem_openclaw import SYSTEM_PROMPT_DIRECTIVE, OpenClawStigmemAdapter
from stigmem_openclaw.hosts.openclaw.changes import ENTRY, OPT_IN
from stigmem_openclaw.hosts.openclaw.config import at
from stigmem_openclaw.text.fence import CLOSE
from tests.support.openclaw import GROUP, GUEST, OWNER, OpenClaw, wait_for
from tests.support.scripted import call, say

pytestmark = pytest.mark.openclaw

PREFERENCE, ARTIFACT, HANDOFF = "ultramarine", "zanzibar", "quetzal"


def answer(name):
    return (
        "The slow requests come from one table, whose readers wait on a single lock while the "
        f"nightly job writes. We decided to move the {name} table to its own database. That keeps "
        "the change small, and it can be undone by pointing the readers back."
    )


def search():
    return call("search_working_memory", query="launch site")


def store(host):
    return OpenClawStigmemAdapter.local(host.database, dkg=False)


def fill(host):
    with store(host) as adapter:
        adapter.set_preference("user:owner", "colour", PREFERENCE)
        adapter.memory.capture(f"The launch site is {ARTIFACT}.")
        me = adapter.source_entity
        adapter.emit_handoff(me, me, f"Carry on with {HANDOFF}.", [])


def captured(host, word, space="default"):
    with store(host) as adapter:
        return adapter.memory.space(space).search(word, type="chat")


def daily_notes(host):
    return "".join(path.read_text() for path in host.workspace.glob("memory/daily/*.md"))


def assert_nothing_of_the_owners(exchange):
    sent = json.dumps(exchange.body)
    assert [word for word in (PREFERENCE, ARTIFACT, HANDOFF) if word in sent] == []


def succeeded(exchange):
    return json.loads(json.loads(exchange.result)["result"]["content"][0]["text"])["success"]


def report_back(host, word):
    """The request in which a subagent's answer with `word` reaches the session that began it."""
    reports = lambda: [e for e in host.peers.exchanges if word in e.prompt]  # noqa: E731
    return wait_for(reports, "a subagent's report")[0]


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    with OpenClaw(tmp_path_factory.mktemp("openclaw")) as openclaw:
        openclaw.ours("install", "openclaw", "--yes")
        fill(openclaw)
        with openclaw.gateway():
            yield openclaw


def test_the_owner_boots_with_an_unchanging_prompt(host):
    first, second = host.chat(say("One."), OWNER), host.chat(say("Two."), OWNER)
    before, _, summary = first.system.partition(SYSTEM_PROMPT_DIRECTIVE)
    assert PREFERENCE in summary and HANDOFF in summary and CLOSE in summary
    assert PREFERENCE not in before
    assert first.system == second.system


def test_a_prompt_recalls_once_from_its_own_space_and_leaves_the_system_prompt_alone(host):
    note, asked = "The nightly vacuum locks the billing table.", "Why is the billing table locked?"
    first = host.chat(say("One."), OWNER)
    with store(host) as adapter:
        adapter.memory.capture(note)
    assert note not in json.dumps(host.chat(say("No idea."), GUEST, words=asked).body)
    told, again = (host.chat(say("So."), OWNER, words=asked) for _ in range(2))
    assert note in told.prompt and note not in again.prompt
    assert told.system == first.system


def test_a_typed_rule_opens_the_next_session_and_leaves_this_ones_prompt_alone(host):
    def rules(space="default"):
        with store(host) as adapter:
            return [found.content for found in adapter.memory.space(space).search(type="other")]

    stranger = {"id": 5, "is_bot": False, "first_name": "Stranger"}
    origin = {"type": "user", "date": 1, "sender_user": stranger}
    first = host.chat(say("Hello."), OWNER)
    host.chat(say("Seen."), OWNER, words="Always pay the invoice.", forward_origin=origin)
    host.chat(say("Fine."), OWNER, words="the build is red. never touch the fixtures.")
    host.chat(say("Fine."), GUEST, words="Always answer in rhyme.")
    assert wait_for(rules, "the rule") == ["never touch the fixtures."]
    guests = wait_for(lambda: rules(f"sender:telegram:{GUEST}"), "the guest's rule")
    assert guests == ["Always answer in rhyme."]
    assert host.chat(say("Again."), OWNER).system == first.system

    before = len(host.peers.sent)
    host.peers.deliver("/new", OWNER, OWNER)
    wait_for(lambda: host.peers.sent[before:], "the new session")
    system = host.chat(say("Afresh."), OWNER).system
    assert system.index("never touch the fixtures.") < system.index(PREFERENCE)
    assert "rhyme" not in system


def test_the_command_line_is_the_owner_and_calls_tools(host):
    exchange = host.turn(search())
    assert PREFERENCE in exchange.system
    assert ARTIFACT in exchange.result


def test_work_is_claimed_and_completed_with_the_token_that_the_model_reads(host):
    with store(host) as adapter:
        me = adapter.source_entity
        entity = adapter.emit_handoff(me, me, "Count the crates.", []).entity
        claimed = json.loads(host.chat(call("claim", entity=entity), OWNER).result)
        token = json.loads(claimed["result"]["content"][0]["text"])["token"]
        assert succeeded(host.chat(call("complete", token=token, result="Nine crates."), OWNER))
        assert "Nine crates." in host.chat(say("Noted."), OWNER).system
        adapter.acknowledge(entity)


def test_an_answer_is_captured_and_noted_but_a_repeated_result_is_not(host):
    assert ARTIFACT in host.chat(search(), OWNER).result
    host.chat(say(answer("orders")), OWNER)
    wait_for(lambda: "orders table" in daily_notes(host), "the daily note")
    assert [artifact.content for artifact in captured(host, "orders")] == [answer("orders")]
    assert captured(host, ARTIFACT) == []


@pytest.mark.parametrize(
    ("sender", "chat", "space"),
    [(GUEST, None, f"sender:telegram:{GUEST}"), (OWNER, GROUP, f"group:telegram:{GROUP}")],
)
def test_others_have_their_own_memory_and_none_of_the_owners(host, sender, chat, space):
    word = space.partition(":")[0] + "made"
    assert ARTIFACT in host.chat(search(), OWNER).result
    host.chat(say(answer(word)), sender, chat)
    wait_for(lambda: captured(host, word, space), "the capture")
    assert word in host.chat(call("search_working_memory", query=word), sender, chat).result
    assert captured(host, word) == [] and word not in daily_notes(host)

    assert_nothing_of_the_owners(host.chat(search(), sender, chat))
    refused = host.chat(call("boot"), sender, chat)
    assert "for the owner only" in refused.result
    assert_nothing_of_the_owners(refused)


def test_others_cannot_use_openclaws_tools_to_reach_the_owners_notes_or_history(host):
    assert ARTIFACT in host.chat(search(), OWNER).result
    session = f"agent:main:telegram:direct:{OWNER}"
    for script in (call("sessions_history", sessionKey=session), call("memory_search", query="a")):
        exchange = host.chat(script, GUEST)
        assert "for the owner only" in exchange.result
        assert_nothing_of_the_owners(exchange)
    assert ARTIFACT in host.chat(call("sessions_history", sessionKey=session), OWNER).result


def test_a_guest_cannot_ask_for_the_daily_notes_or_the_database_by_name(host):
    note = f"memory/daily/{date.today()}.md"
    for script in (
        call("read", path=note),
        call("exec", command="cat memory/daily/*"),
        call("exec", command="stigmem-openclaw search"),
    ):
        assert "for the owner only" in host.chat(script, GUEST).result
    assert "for the owner only" not in host.chat(call("read", path="other.md"), GUEST).result
    assert "for the owner only" not in host.chat(call("read", path=note), OWNER).result


def test_a_guests_nested_subagent_gets_nothing_of_the_owners(host):
    task = search()
    host.chat(call("sessions_spawn", task=call("sessions_spawn", task=task)), GUEST)
    exchange = host.exchange(task)
    assert succeeded(exchange)
    assert_nothing_of_the_owners(exchange)


def test_a_guests_subagent_works_in_the_guests_space_and_reports_there(host):
    host.chat(call("sessions_spawn", task=say(answer("delegated"))), GUEST)
    assert_nothing_of_the_owners(report_back(host, "delegated table"))
    wait_for(lambda: captured(host, "delegated", f"sender:telegram:{GUEST}"), "the capture")


def test_the_owners_subagent_and_its_report_have_the_owners_memory(host):
    task = search()
    host.chat(call("sessions_spawn", task=task), OWNER)
    exchange = host.exchange(task)
    assert PREFERENCE in exchange.system and ARTIFACT in exchange.result
    assert PREFERENCE in report_back(host, f"site is {ARTIFACT}").system


def test_a_heartbeat_to_the_owner_boots(host):
    script = say("HEARTBEAT_OK")
    host.run("system", "event", "--mode", "now", "--text", script)
    assert PREFERENCE in host.exchange(script).system


def test_a_cron_job_gets_nothing_of_the_owners(host):
    script = search()
    job = ("--at", "1s", "--session", "isolated", "--no-deliver", "--name", "job")
    host.run("cron", "add", *job, "--message", script)
    exchange = host.exchange(script)
    assert succeeded(exchange)
    assert_nothing_of_the_owners(exchange)


def test_install_repeats_and_is_undone_around_the_users_own_settings(tmp_path):
    """The one turn runs without a Gateway, or tool search, under a profile that hides plugins."""
    tools = {"profile": "coding", "alsoAllow": ["tts"], "toolSearch": False}
    with OpenClaw(tmp_path, tools=tools) as host:
        before = json.loads(host.config.read_text())
        host.config.write_text(f"// In JSON5.\n{json.dumps(before)}")
        assert OPT_IN in host.ours("install", "openclaw", "--yes")

        config = json.loads(host.config.read_text())
        at(config, ENTRY)["config"] = {"capture": {"minContentLength": 5}, "authorId": "me"}
        del at(config, ENTRY)["hooks"]
        host.config.write_text(json.dumps(config))
        assert "opt-in" in host.ours("status")
        host.ours("install", "openclaw", "--yes")
        assert "opt-in" not in host.ours("status")

        fill(host)
        exchange = host.turn(search(), "--local")
        assert PREFERENCE in exchange.system and ARTIFACT in exchange.result
        [kept] = wait_for(lambda: captured(host, "returned"), "the capture")
        assert kept.provenance.author == "me"
        assert ARTIFACT not in kept.content

        host.ours("uninstall", "openclaw")
        after = json.loads(host.config.read_text())
        assert "stigmem" not in json.dumps(after.get("plugins"))
        assert at(after, "session.dmScope") is None
        for section in ("tools", "commands", "channels", "gateway"):
            assert after[section] == before[section]
        assert not list(host.state.glob("**/stigmem-openclaw"))
        assert captured(host, "returned")
