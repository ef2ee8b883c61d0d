import json
import os
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters, types

from stigmem_openclaw import OpenClawStigmemAdapter
from stigmem_openclaw.cli import main
from stigmem_openclaw.hosts.claude_code.install import INSTALLER
from stigmem_openclaw.hosts.coding.parts import SERVER
from stigmem_openclaw.hosts.mcp import build_server
from stigmem_openclaw.hosts.tools import TOOLS, Context
from stigmem_openclaw.hosts.tools.core import CORE
from tests.dkg.conftest import own_graph
from tests.dkg.standin import StandIn

from .helpers import ANSWER, FINDING, fake_token, payload, run_hook

COMMAND = [sys.executable, "-m", "stigmem_openclaw", "mcp"]
ERAS = pytest.mark.parametrize("mode", ["legacy", "auto"])


def stdio(command=COMMAND, cwd=None, **variables):
    program, *args = command
    return StdioServerParameters(command=program, args=args, env=os.environ | variables, cwd=cwd)


async def use(client, name, /, **arguments):
    reply = await client.call_tool(name, arguments)
    (block,) = reply.content
    result = json.loads(block.text)
    assert reply.is_error is not result["success"]
    return result


class Person:
    def __init__(self, reply):
        self.reply, self.asked = reply, []

    async def __call__(self, _, params):
        self.asked.append(params.message)
        return self.reply


def agreeing():
    return Person(types.ElicitResult(action="accept", content={"confirm": True}))


@ERAS
async def test_a_client_lists_calls_and_shares_over_stdio(mode, capsys, tmp_path):
    person = agreeing()
    async with Client(stdio(cwd=tmp_path), mode=mode, elicitation_callback=person) as client:
        listed = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert {n: t.input_schema for n, t in listed.items()} == {
            name: tool.schema for name, tool in TOOLS.items()
        }
        assert listed["recall"].annotations.read_only_hint
        assert listed["forget"].annotations.destructive_hint
        assert listed["decide"].annotations.destructive_hint is False
        assert "missing" in (await use(client, "recall"))["message"]
        assert "no tool" in (await use(client, "remember"))["message"]
        kept = await use(client, "capture_research_finding", content=FINDING, status="validated")
        await use(client, "promote_to_shared_memory", artifactId=kept["artifactId"], confirm=True)
        assert (await use(client, "query_shared_memory", query="webhook"))["count"] == 1
    (question,) = person.asked
    assert FINDING in question
    main(["search", "webhook"])
    assert kept["artifactId"] in capsys.readouterr().out


async def test_the_installed_server_the_hooks_and_the_command_line_agree(tmp_path, capsys):
    INSTALLER.install()
    entry = json.loads((tmp_path / "claude-config/.claude.json").read_text())["mcpServers"][SERVER]
    project = tmp_path / "my shop"
    project.mkdir()
    (project / "mcp.py").write_text("raise SystemExit(2)")
    run_hook(payload("Stop", project, last_assistant_message=ANSWER))
    server = stdio([entry["command"], *entry["args"]], project, CLAUDE_CODE_SESSION_ID="s2")
    async with Client(server) as client:
        assert "flaky" in (await use(client, "recall", query="flaky"))["summary"]
        await use(client, "remember", text="Webhook retries last three days.")
    assert "Webhook retries" in json.dumps(run_hook(payload("SessionStart", project)))
    main(["search", "--space", str(project.resolve()), "--conversation", "s2"])
    assert "Webhook retries" in capsys.readouterr().out


async def test_the_settings_of_the_dkg_tools_apply(tmp_path):
    text = f"Use {fake_token()}"
    with StandIn("current") as node:
        variables = {
            "CLAUDE_PROJECT_DIR": str(tmp_path),
            "DKG_DAEMON_URL": node.url,
            "DKG_AUTH_TOKEN": node.token,
            "DKG_WM_ASSERTION_NAME": "notes",
            "DKG_WM_AUTHOR_ID": "author-1",
            "DKG_WM_AGENT_ID": "agent-1",
            "DKG_WM_MIN_LENGTH": "10",
            "DKG_WM_REDACTION": "false",
            "DKG_WM_DEDUPE": "false",
        }
        async with Client(stdio(**variables)) as client:
            await use(client, "capture_research_finding", content=text)
            kept = await use(client, "capture_research_finding", content=text, status="validated")
            id_ = kept["artifactId"]
            artifact = (await use(client, "retrieve_artifact", artifactId=id_))["artifact"]
            shared = await use(client, "promote_to_shared_memory", artifactId=id_, confirm=True)
        assert shared["success"], shared
        assert id_ in str(node.shared(own_graph(node)))
        assert str(tmp_path) not in str(node.shared(own_graph(node)))
    assert (kept["contextGraph"], kept["assertionName"]) == (own_graph(node), "notes")
    assert "deduplicated" not in kept
    assert [artifact[key] for key in ("author", "agent", "text")] == ["author-1", "agent-1", text]
    with OpenClawStigmemAdapter.local() as adapter:
        assert adapter.memory.space(str(tmp_path.resolve())).get(id_)


@ERAS
@pytest.mark.parametrize(
    "reply",
    [
        types.ElicitResult(action="decline"),
        types.ElicitResult(action="cancel"),
        types.ElicitResult(action="accept"),
        types.ElicitResult(action="accept", content={"confirm": False}),
    ],
)
async def test_nothing_is_shared_unless_the_person_agrees(connect, mode, reply):
    adapter, person = connect(), Person(reply)
    id_ = adapter.memory.capture(FINDING, status="validated").id
    server = build_server(lambda _: Context(adapter, adapter.memory))
    async with Client(server, mode=mode, elicitation_callback=person) as client:
        for name in ("promote_to_shared_memory", "promote_artifact_to_shared_memory"):
            result = await use(client, name, artifactId=id_, confirm=True)
            assert "did not agree" in result["message"]
    assert adapter.memory.search_shared("webhook") == []


async def test_a_question_that_fails_shares_nothing(connect):
    adapter, person = connect(), Person(types.ErrorData(code=-32603, message="no window"))
    id_ = adapter.memory.capture(FINDING, status="validated").id
    server = build_server(lambda _: Context(adapter, adapter.memory))
    async with Client(server, mode="legacy", elicitation_callback=person) as client:
        result = await use(client, "promote_to_shared_memory", artifactId=id_, confirm=True)
    assert "could not be asked" in result["message"]
    assert adapter.memory.search_shared("webhook") == []


async def test_the_person_is_not_asked_about_a_call_that_must_fail(connect):
    adapter, person = connect(), agreeing()
    draft = adapter.memory.capture(FINDING).id
    ready = adapter.memory.capture(ANSWER, status="validated").id
    server = build_server(lambda _: Context(adapter, adapter.memory))
    async with Client(server, elicitation_callback=person) as client:
        for id_, confirm in [(draft, True), (ready, False), ("unknown", True), (7, True)]:
            result = await use(client, "promote_to_shared_memory", artifactId=id_, confirm=confirm)
            assert result["success"] is False
    assert person.asked == []


@ERAS
@pytest.mark.parametrize("table", [TOOLS, CORE], ids=["all", "core"])
async def test_a_constraint_is_lifted_only_when_the_person_agrees(connect, mode, table):
    adapter = connect()
    (id_,) = adapter.add_constraint("project:shop", "No card numbers.").fact_ids
    server = build_server(lambda _: Context(adapter, adapter.memory), table)
    for person, holds in (
        (Person(types.ElicitResult(action="decline")), True),
        (agreeing(), False),
    ):
        async with Client(server, mode=mode, elicitation_callback=person) as client:
            assert (await use(client, "forget", id=id_))["success"] is not holds
        assert "No card numbers." in person.asked[0]
        assert bool(adapter.boot("user:owner", None, ["project:shop"])) is holds


async def test_the_short_set_erases_a_note_but_no_fact_if_nobody_can_be_asked(connect):
    adapter = connect()
    (fact,) = adapter.add_constraint("project:shop", "No card numbers.").fact_ids
    note = adapter.memory.capture(FINDING)
    async with Client(build_server(lambda _: Context(adapter, adapter.memory), CORE)) as client:
        assert (
            f"stigmem-openclaw retract {fact}" in (await use(client, "forget", id=fact))["message"]
        )
        assert (await use(client, "forget", id=note.id))["erased"] == [note.id]


async def test_the_short_set_is_short_and_only_sharing_is_open_world():
    async with Client(stdio([*COMMAND, "--tools", "core"])) as client:
        tools = (await client.list_tools()).tools
    listed = [tool.model_dump(by_alias=True, exclude_none=True) for tool in tools]
    assert len(tools) == 12 and len(json.dumps(listed, separators=(",", ":"))) <= 6_000
    assert [tool.name for tool in tools if tool.annotations.destructive_hint] == ["forget"]
    async with Client(stdio()) as client:
        tools += (await client.list_tools()).tools
    assert all(tool.annotations.open_world_hint is ("promote" in tool.name) for tool in tools)


async def test_a_hosts_server_starts_with_a_bad_setting_and_may_ask_the_user():
    command = [*COMMAND, "--tools", "core", "--host", "codex"]
    async with Client(stdio(command, STIGMEM_TIMEOUT="soon")) as client:
        assert "STIGMEM_TIMEOUT" in (await use(client, "recall"))["message"]
    async with Client(stdio(command)) as client:
        sent = [
            await use(client, "escalate", to=to, text="May I?") for to in ("user:owner", "user:ann")
        ]
        assert (
            "echo"
            not in (await use(client, "forget", id="x; echo"))["message"].partition("run:")[2]
        )
    assert [result["success"] for result in sent] == [True, False]


def test_without_the_extra_the_command_says_what_to_install():
    code = (
        "import sys; sys.modules['mcp'] = None\n"
        "from stigmem_openclaw.cli import main; sys.exit(main(['mcp']))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert "pip install '.[mcp]'" in done.stderr


def test_a_bad_setting_stops_the_server_with_its_name(monkeypatch, capsys, tmp_path):
    assert main(["mcp", "--project", str(tmp_path / "typo")]) == 1
    assert "not a folder" in capsys.readouterr().err
    monkeypatch.setenv("DKG_WM_MIN_LENGTH", "eighty")
    assert main(["mcp"]) == 1
    assert "DKG_WM_MIN_LENGTH" in capsys.readouterr().err
