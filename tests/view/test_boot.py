"""The Boot page, held against what each host really gives."""

import html
import json
import re
from contextlib import closing

import pytest

from stigmem_openclaw.hosts import claude_code, codex, gemini, opencode
from stigmem_openclaw.hosts.coding.host import Event
from stigmem_openclaw.hosts.coding.steps import handle
from stigmem_openclaw.hosts.openclaw.hooks import Plugin
from stigmem_openclaw.hosts.repository import entity_of
from stigmem_openclaw.hosts.view.starts import SESSION
from tests.support.viewer import keep_rule


@pytest.fixture
def openclaw_config(tmp_path, monkeypatch):
    """Points OpenClaw and every other host at the test's files."""
    monkeypatch.setenv("STIGMEM_OPENCLAW_DB", str(tmp_path / "memory.db"))
    monkeypatch.setenv("OPENCLAW_CONFIG_PATH", str(tmp_path / "openclaw.json"))
    return tmp_path / "openclaw.json"


def overfill(adapter, space, project):
    """Store more constraints and rules than fit, and return the rules' numbered words."""
    for number in range(40):
        adapter.add_constraint(project, f"Limit {number} holds. " + "It matters a lot. " * 25)
    names = [f"module{number:02}x" for number in range(28)]
    for name in names:
        keep_rule(adapter.memory.space(space), f"Never touch {name}, " + "whatever it takes " * 12)
    return names


def read(client, **values):
    """Return the text that is given, and every page of what is left out."""
    pages = [client.get("/boot", params={**values, "page": n}).text for n in (1, 2, 3)]
    given = re.search(r'<pre id="given"[^>]*>(.*?)</pre>', pages[0], re.DOTALL)[1]
    return html.unescape(given), "".join(p.partition('aria-label="Left out"')[2] for p in pages)


def assert_accounts_for(names, given, left_out):
    assert all(name in given or name in left_out for name in names)
    assert all(f"Limit {n} holds" in given + left_out for n in range(40))
    assert names[-1] in given and names[-1] not in left_out
    assert "Did not fit" in left_out and left_out.count("Not chosen") == 3


@pytest.mark.parametrize("package", [claude_code, codex, gemini, opencode])
def test_a_coding_agents_text_is_its_hooks(visit, connect, tmp_path, openclaw_config, package):
    host, adapter = package.HOST, connect(targets=["agent:other"])
    names = overfill(adapter, str(tmp_path), entity_of(str(tmp_path)))
    adapter.emit_handoff("agent:a", "agent:other", "For somebody else", [])
    given, left_out = read(visit(), host=host.name, folder=str(tmp_path))
    step = "prompt" if host.briefs_at_prompt else "start"
    assert given == handle(host, Event(step, SESSION, str(tmp_path))).text
    assert_accounts_for(names, given, left_out)


def test_openclaws_text_is_its_plugins(visit, connect, tmp_path, openclaw_config):
    settings = {"sourceEntity": "agent:claw", "userEntity": "user:ann", "projects": ["shop"]}
    entries = {"stigmem-openclaw": {"config": settings}}
    openclaw_config.write_text(json.dumps({"plugins": {"entries": entries}}))
    adapter, client = connect(targets=["agent:claw"]), visit()
    names = overfill(adapter, "default", "shop")
    adapter.set_preference("user:ann", "theme", "sepia")
    adapter.emit_handoff("agent:a", "agent:claw", "Build it", [])
    run = {"sessionKey": "agent:main:main", "sessionId": "new", "trigger": "user"}
    with closing(Plugin(settings, tmp_path / "ledger.db")) as plugin:
        real = plugin.handle("before_prompt_build", {}, run, {})["appendSystemContext"]

    given, left_out = read(client, host="openclaw")
    assert given == real and "sepia" in given and "Build it" in given
    assert_accounts_for(names, given, left_out)
    assert read(client, host="openclaw", agent="claw", user="ann", projects="shop")[0] == real


def test_a_broken_openclaw_config_is_only_a_warning(visit, openclaw_config):
    openclaw_config.write_text("{")
    page = visit().get("/boot", params={"host": "openclaw"})
    assert page.status_code == 200 and "settings are not used here" in page.text
