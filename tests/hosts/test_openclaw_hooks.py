"""The worker's logic, on contexts shaped as real OpenClaw gives them."""

import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from stigmem_openclaw import SYSTEM_PROMPT_DIRECTIVE, OpenClawConfigError, OpenClawStigmemAdapter
from stigmem_openclaw.hosts.openclaw import audience
from stigmem_openclaw.hosts.openclaw.hooks import Plugin
from stigmem_openclaw.hosts.openclaw.settings import Settings
from stigmem_openclaw.hosts.tools import TOOLS

MAIN, CHILD, GRANDCHILD = "agent:main:main", "agent:main:subagent:a", "agent:main:subagent:b"
CLI = {"sessionKey": MAIN}
CRON = {"sessionKey": "agent:main:cron:job:run:1", "trigger": "cron"}
HEARTBEAT = {**CLI, "trigger": "heartbeat", "inputProvenance": {"kind": "internal_system"}}
ANSWER = (
    "The slow requests come from one table, whose readers wait on a single lock while the nightly "
    "job writes. We decided to move the orders table to its own database. That keeps the change "
    "small, and it can be undone by pointing the readers back."
)


def route(chat):
    return {"channel": "telegram", "accountId": "default", "chatId": chat}


def chat(sender, session=None, room=None):
    kind = f"group:{room}" if room else f"direct:{sender}"
    return {
        **route(room or sender),
        "sessionKey": session or f"agent:main:telegram:{kind}",
        "senderId": sender,
        "channelContext": {"chat": {"id": room or sender}},
    }


def relayed(source, session):
    provenance = {"kind": "inter_session", "sourceSessionKey": source}
    return {"sessionKey": session, "inputProvenance": provenance}


OWNER, GUEST, GROUP = chat("111"), chat("222"), chat("111", room="-5")
APP = {**CLI, "channel": "webchat", "senderId": "openclaw-ios"}


class Host:
    """Plays OpenClaw's part. The owner prefers `teal` and has saved a note about `zanzibar`."""

    def __init__(self, folder, settings):
        self.workspace, self._ids = folder / "workspace", itertools.count()
        self.config = {"commands": {"ownerAllowFrom": ["Telegram:111", "*"]}}
        self._arguments = settings, folder / "sessions.db"
        self.plugin = Plugin(*self._arguments)

    def restart(self):
        self.plugin.close()
        self.plugin = Plugin(*self._arguments)

    def send(self, method, event, context):
        return self.plugin.handle(method, event, context, self.config)

    def prompt(self, context, said=""):
        base = {"trigger": "user", "sessionId": "s", "workspaceDir": str(self.workspace)}
        self.run = {**base, "runId": f"run{next(self._ids)}", **context}
        return self.send("before_prompt_build", {"prompt": said}, self.run)

    def boots(self, context):
        return "teal" in self.prompt(context)["appendSystemContext"]

    def turn(self, context, text=ANSWER, said=""):
        self.prompt(context, said)
        bare = {name: value for name, value in self.run.items() if name != "inputProvenance"}
        self.send("llm_output", {"assistantTexts": [text]}, bare)

    def spawn(self, parent, child):
        self.send("subagent_spawned", {"childSessionKey": child}, {"requesterSessionKey": parent})

    def tool(self, context, name, host_says_owner=None, **params):
        shaped = {
            "sessionKey": context["sessionKey"],
            "sessionId": context.get("sessionId", "s"),
            "messageChannel": context.get("channel"),
            "nativeChannelId": context.get("chatId"),
            "requesterSenderId": context.get("senderId"),
            "senderIsOwner": host_says_owner,
        }
        return json.loads(self.send("tool", {"name": name, "params": params}, shaped))

    def finds(self, context, host_says_owner=None):
        result = self.tool(context, "search_working_memory", host_says_owner, query="launch")
        assert result["success"]
        return "zanzibar" in json.dumps(result)

    def is_owner(self, context):
        boots, finds = self.boots(context), self.finds(context)
        assert boots == finds
        return boots

    def blocked(self, context, host_says_owner):
        requester = {"channel": context.get("channel"), "senderId": context.get("senderId")}
        shaped = {
            "sessionKey": context["sessionKey"],
            "requester": {**requester, "senderIsOwner": host_says_owner},
        }
        return bool(self.send("before_tool_call", {"toolName": "memory_search"}, shaped))

    def notes(self):
        return "".join(path.read_text() for path in self.workspace.glob("memory/daily/*.md"))


@pytest.fixture
def adapter():
    with OpenClawStigmemAdapter.local() as opened:
        opened.set_preference("user:owner", "colour", "teal")
        opened.memory.capture("The launch site is zanzibar.")
        yield opened


@pytest.fixture
def start(tmp_path, adapter):
    hosts = []

    def start_host(**settings):
        hosts.append(Host(tmp_path, settings))
        return hosts[-1]

    yield start_host
    for host in hosts:
        host.plugin.close()


@pytest.fixture
def host(start):
    return start()


@pytest.fixture
def kept(adapter):
    return lambda space="default": adapter.memory.space(space).search(type="chat")


@pytest.mark.parametrize(
    "context",
    [
        CLI,
        OWNER,
        chat("111", MAIN),
        {**CLI, **route("222")},
        {"sessionKey": "agent:main:explicit:work"},
        {"sessionKey": "agent:main:dashboard:1", "channel": "webchat"},
        HEARTBEAT,
        {**HEARTBEAT, **route("111")},
    ],
)
def test_the_owner_is_recognised(host, context):
    assert host.is_owner(context)


@pytest.mark.parametrize(
    "context",
    [
        GUEST,
        GROUP,
        chat("222", MAIN),
        chat("*"),
        APP,
        {**OWNER, "channel": "discord"},
        {**chat("111", "agent:main:slack:channel:c1"), "chatId": "c1"},
        {**chat("111", "global"), "chatId": "-5"},
        {**chat("111", MAIN), "senderId": None},
        {"sessionKey": GROUP["sessionKey"]},
        {"sessionKey": "agent:main:hook:mail"},
        {"sessionKey": CHILD},
        {"sessionKey": None},
        {**CLI, "trigger": "something new"},
        {**CLI, "runId": "announce:v1:a"},
        {**CLI, "trigger": "cron"},
        CRON,
        {**HEARTBEAT, **route("222")},
        relayed(CHILD, MAIN),
    ],
)
def test_anyone_else_gets_nothing_of_the_owners(host, context, monkeypatch):
    monkeypatch.setattr(audience, "_PARENT_SECONDS", 0)
    assert not host.is_owner(context)


@pytest.mark.parametrize(
    "folding",
    [{"session": {"groupScope": "main"}}, {"bindings": [{"session": {"groupScope": "main"}}]}],
)
def test_a_group_folded_into_the_main_session_is_still_a_group(host, folding):
    host.config |= folding
    assert not host.is_owner(chat("111", MAIN, room="-5"))
    assert host.is_owner(chat("111", MAIN))


@pytest.mark.parametrize("context", [GUEST, GROUP])
def test_others_are_refused_every_shared_fact_tool(host, context):
    host.prompt(context)
    names = [name for name, tool in TOOLS.items() if tool.owner_only]
    assert {host.tool(context, name, context is GROUP)["error"] for name in names} == {"forbidden"}


def test_without_the_opt_in_tools_still_tell_people_apart(host):
    assert host.finds(OWNER, True) and host.finds(CLI, True)
    assert not host.finds(GUEST, False) and not host.finds(GROUP, True)
    assert not host.finds(CLI, None)


@pytest.mark.parametrize("context", [CLI, OWNER])
def test_openclaws_word_that_a_caller_is_not_the_owner_is_final(host, context):
    host.prompt(context)
    assert not host.finds(context, False)


@pytest.mark.parametrize(("starter", "owner"), [(OWNER, True), (GUEST, False), (GROUP, False)])
def test_subagents_and_reports_are_whoever_started_them_across_restarts(host, starter, owner):
    there = route(starter["chatId"])
    host.prompt(starter)
    host.spawn(starter["sessionKey"], CHILD)
    host.restart()
    assert host.is_owner({"sessionKey": CHILD, **there}) == owner
    host.spawn(CHILD, GRANDCHILD)
    assert host.is_owner({"sessionKey": GRANDCHILD, **there}) == owner
    assert host.is_owner(relayed(GRANDCHILD, CHILD) | there) == owner
    assert host.is_owner(relayed(CHILD, starter["sessionKey"]) | there) == owner


def test_a_subagent_that_starts_before_it_is_announced_waits(host, monkeypatch):
    monkeypatch.setattr(audience, "_PARENT_SECONDS", 120)
    host.prompt(CLI)
    threading.Timer(0.1, host.spawn, [MAIN, CHILD]).start()
    assert host.is_owner({"sessionKey": CHILD})


def test_in_a_shared_session_a_guests_report_stays_the_guests(host, kept):
    host.prompt(chat("222", MAIN))
    host.spawn(MAIN, CHILD)
    assert host.is_owner(chat("111", MAIN))
    assert not host.is_owner({"sessionKey": CHILD, **route("111")})
    host.turn(relayed(CHILD, MAIN) | route("111"))
    assert not host.finds(CLI)
    assert kept("sender:telegram:222") and not kept() and not host.notes()
    assert not host.is_owner(HEARTBEAT)


def test_the_owners_subagent_gets_nothing_if_it_would_answer_to_someone_else(host):
    host.prompt(CLI)
    host.spawn(MAIN, CHILD)
    assert not host.is_owner({"sessionKey": CHILD, **route("222")})


def test_a_message_between_sessions_needs_the_owner_at_both_ends(host):
    for context in (CLI, OWNER, GUEST, GROUP):
        host.prompt(context)
    assert host.is_owner(relayed(MAIN, OWNER["sessionKey"]))
    assert not host.is_owner(relayed(MAIN, GROUP["sessionKey"]))
    assert not host.is_owner(relayed(GUEST["sessionKey"], MAIN))


def test_a_change_of_owner_takes_effect(host):
    heartbeat = {**HEARTBEAT, **route("222"), "sessionKey": GUEST["sessionKey"]}
    assert not host.is_owner(GUEST)
    host.config["commands"]["ownerAllowFrom"] = ["222"]
    assert host.is_owner(GUEST) and host.is_owner(heartbeat)
    host.config["commands"]["ownerAllowFrom"] = []
    assert not host.is_owner(heartbeat)


def test_a_cron_job_can_be_declared_the_owners(start):
    assert start(ownerCronJobs=["job"]).is_owner(CRON)
    assert not start(ownerCronJobs=["other"]).is_owner(CRON)


@pytest.mark.parametrize(
    ("context", "host_says_owner", "blocked"),
    [
        (OWNER, True, False),
        (APP, True, False),
        (CRON, None, False),
        (GUEST, False, True),
        (GROUP, True, True),
    ],
)
def test_openclaws_note_and_session_tools_are_guarded(start, context, host_says_owner, blocked):
    host = start()
    host.prompt(context)
    assert host.blocked(context, host_says_owner) == blocked
    assert not start(guardHostTools=False).blocked(context, host_says_owner)


def test_the_prompt_changes_only_with_memory(host, adapter):
    first = host.prompt(CLI)
    assert first["appendSystemContext"].startswith(SYSTEM_PROMPT_DIRECTIVE)
    host.turn(CLI)
    host.restart()
    assert host.prompt(CLI) == first
    adapter.set_preference("user:owner", "colour", "red")
    assert host.prompt(CLI) != first


def test_the_owners_answer_is_kept_with_provenance_and_noted_once(start, kept):
    host = start(authorId="me", agentId="helper")
    host.turn(OWNER)
    host.turn(OWNER)
    [artifact] = kept()
    origin = artifact.provenance
    assert (origin.author, origin.agent, origin.conversation) == ("me", "helper", "s")
    assert host.notes().count("orders table") == 1


def test_each_sender_group_and_account_has_a_space_and_no_daily_note(host, kept):
    for context in (GUEST, GROUP, {**GUEST, "accountId": "work"}):
        host.turn(context)
    assert kept("sender:telegram:222") and kept("sender:telegram/work:222")
    assert kept("group:telegram:-5") and not kept() and not host.notes()


@pytest.mark.parametrize(
    "context",
    [
        {"sessionKey": "agent:main:dashboard:incognito-1"},
        {"sessionKey": "agent:main:internal-session-effects:1", "trigger": "memory"},
        HEARTBEAT,
        CRON,
    ],
)
def test_some_runs_are_never_captured(host, kept, context):
    host.turn(context)
    assert not kept() and not kept(f"unknown:{context['sessionKey']}") and not kept("cron:job")
    assert not host.notes()


def test_our_own_text_is_not_captured(host, kept):
    injected = host.prompt(CLI)["appendSystemContext"]
    result = json.dumps(host.tool(CLI, "search_working_memory", query="launch"))
    tool = {"id": "openclaw:stigmem-openclaw:search_working_memory"}
    wrapped = json.dumps({"tool": tool, "result": {"content": [{"text": result}]}}, indent=2)
    host.turn(CLI, f"{injected}\n{result}\n{wrapped}\n{json.dumps(result)}")
    assert not kept()


@pytest.mark.parametrize(
    ("settings", "context", "captured", "noted"),
    [
        ({"autoCapture": False}, CLI, False, True),
        ({"capture": {"autoCapture": False}}, CLI, False, True),
        ({"capture": {"minContentLength": 1000}}, CLI, False, True),
        ({"capture": {"skipPatterns": ["^the slow"]}}, CLI, False, False),
        ({"minExtractLength": 1000}, CLI, True, False),
        ({"autoExtract": False}, CLI, True, False),
        ({"skipHeartbeats": False}, HEARTBEAT, True, True),
        ({"skipCrons": False}, CRON, True, True),
        ({"enabled": False}, CLI, False, False),
    ],
)
def test_capture_settings(start, kept, settings, context, captured, noted):
    host = start(**settings)
    host.turn(context)
    assert (bool(kept()), bool(host.notes())) == (captured, noted)


def test_the_notes_folder_and_window_can_be_set(start, tmp_path):
    host = start(workspaceDir=str(tmp_path / "elsewhere"), dedupeWindowMinutes=0)
    host.turn(CLI)
    host.turn(CLI)
    [note] = tmp_path.glob("elsewhere/memory/daily/*.md")
    assert note.read_text().count("orders table") == 2


def test_the_variable_switches_the_plugin_off(start, monkeypatch):
    monkeypatch.setenv("DKG_WM_CAPTURE_ENABLED", "false")
    host = start()
    assert host.prompt(CLI) is None
    assert "switched off" in host.tool(CLI, "boot", True)["message"]


def test_user_projects_source_and_allowlist_can_be_set(start, adapter):
    adapter.set_preference("user:other", "editor", "nano")
    adapter.add_constraint("project:shop", "Ship on Fridays.")
    names = {"userEntity": "user:other", "projects": ["project:shop"], "sourceEntity": "agent:a"}
    text = start(**names).prompt(CLI)["appendSystemContext"]
    assert "nano" in text and "Fridays" in text and "teal" not in text
    with Settings.parse({**names, "allowedHandoffTargets": ["agent:b"]}).connect() as opened:
        assert opened.status()["allowed_targets"] == ["agent:a", "agent:b"]


def test_variables_override_the_user_and_projects(monkeypatch):
    monkeypatch.setenv("STIGMEM_USER_ENTITY", "user:b")
    monkeypatch.setenv("STIGMEM_PROJECT_ENTITIES", "project:b")
    settings = Settings.parse({"userEntity": "user:a", "projects": ["project:a"]})
    assert (settings.user, settings.projects) == ("user:b", ("project:b",))


def test_shared_facts_can_live_on_a_node(start, node, connect, unique):
    connect(node).set_preference(f"user:{unique}", "colour", "teal")
    settings = {"stigmemUrl": node.url, "stigmemApiKey": node.key, "sourceEntity": node.owner}
    assert start(**settings, userEntity=f"user:{unique}").boots(CLI)


@pytest.mark.parametrize("nest", [False, True])
def test_dkg_settings_arrive_flat_or_nested_and_yield_to_variables(nest, monkeypatch, tmp_path):
    node = {"nodeUrl": "http://127.0.0.1:1", "authTokenPath": str(tmp_path / "token")}
    config = {**({"dkg": node} if nest else node), "contextGraph": "g", "assertionName": "a"}
    monkeypatch.setenv("DKG_WM_ASSERTION_NAME", "b")
    with Settings.parse(config).connect() as opened:
        dkg = opened._dkg
    assert (dkg.url, dkg.token_file) == tuple(node.values())
    assert (dkg.context_graph, dkg.assertion_name) == ("g", "b")


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"minContentLength": "many"}, "minContentLength must be a number"),
        ({"autoCapture": "false"}, "autoCapture must be true or false"),
        ({"projects": "project:a"}, "projects must be a list"),
        ({"dkg": "on"}, "dkg must be an object"),
        ({"skipPatterns": ["("]}, "skip pattern"),
        ({"stigmemUrl": "http://127.0.0.1:1"}, "needs a key"),
    ],
)
def test_a_faulty_setting_is_named_and_spares_openclaws_tools(start, settings, complaint):
    host = start(**settings)
    with pytest.raises(OpenClawConfigError, match=complaint):
        host.prompt(OWNER)
    assert not host.blocked(OWNER, True) and host.blocked(GUEST, False)


def test_several_workers_share_the_files(start, kept):
    def work(number):
        start().turn(CLI, f"{ANSWER} Number {number}.")

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))
    assert len(kept()) == 6


def test_the_owner_boots_with_decisions_and_replies(start, adapter):
    host = start()
    adapter.emit_decision("decision:queue", "Use one queue.")
    host.prompt(CLI)
    host.tool(CLI, "hand_off", True, summary="Add alerts.")
    token = host.tool(CLI, "claim", True)["token"]
    assert "[claimed by you]" in host.prompt(CLI)["appendSystemContext"]
    assert host.tool(CLI, "complete", True, token=token, result="Alerts are on.")["success"]
    told = host.prompt(CLI)["appendSystemContext"]
    assert "Use one queue." in told and "Alerts are on." in told


RULE = "Never touch the fixtures."


def spaces_with_a_rule(adapter):
    memory = adapter.memory
    return [name for name in memory.spaces() if memory.space(name).search(type="other")]


@pytest.mark.parametrize(
    ("context", "space"),
    [(CLI, "default"), (GUEST, "sender:telegram:222"), (GROUP, "group:telegram:-5")],
)
def test_a_rule_opens_later_sessions_of_its_own_space_only(host, adapter, context, space):
    host.turn(context, "Ok.", said=RULE)
    assert spaces_with_a_rule(adapter) == [space]
    for other in (CLI, GUEST, GROUP):
        told = host.prompt({**other, "sessionId": "later"})["appendSystemContext"]
        assert (RULE in told) == (other is context)


@pytest.mark.parametrize(
    "context",
    [
        HEARTBEAT,
        CRON,
        relayed(CHILD, MAIN),
        {"sessionKey": CHILD},
        {**CLI, "trigger": "memory"},
        {"sessionKey": "agent:main:hook:mail"},
        {"sessionKey": "agent:main:dashboard:incognito-1"},
    ],
)
def test_no_rule_comes_from_a_prompt_that_no_person_wrote_or_from_incognito(
    start, adapter, context
):
    host = start(skipHeartbeats=False, skipCrons=False)
    host.prompt(CLI)
    host.spawn(MAIN, CHILD)
    host.turn(context, said=RULE)
    assert spaces_with_a_rule(adapter) == []


@pytest.mark.parametrize("switch", ["enabled", "autoCapture"])
def test_no_rule_is_kept_while_capture_is_off(start, adapter, switch):
    start(**{switch: False}).turn(CLI, said=RULE)
    assert spaces_with_a_rule(adapter) == []


@pytest.mark.parametrize("hook", ["before_reset", "after_compaction"])
def test_a_sessions_lines_change_only_with_its_history_or_by_erasure(host, adapter, hook):
    first = host.prompt(CLI)
    host.turn(CLI, said=RULE)
    host.restart()
    assert host.prompt(CLI) == first
    host.send(hook, {}, CLI)
    assert RULE in host.prompt(CLI)["appendSystemContext"]
    adapter.memory.forget(adapter.memory.search(type="other")[0].id)
    assert RULE not in host.prompt(CLI)["appendSystemContext"]
