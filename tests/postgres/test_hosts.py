"""Each host with its facts and its working memory on PostgreSQL, and the manual's commands."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from mcp import Client

from stigmem_openclaw import OpenClawStigmemAdapter
from stigmem_openclaw.hosts.skill.build import build
from tests.hosts import test_openclaw_hooks as openclaw
from tests.hosts.helpers import ANSWER, FINDING, payload, run_hook
from tests.hosts.test_mcp import stdio, use
from tests.support.node import ROOT, free_port
from tests.support.postgres import every_row
from tests.test_docs import blocks, succeeds

pytestmark = pytest.mark.postgres


@pytest.fixture
def url(postgres, monkeypatch, tmp_path):
    url = postgres.new_url()
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    for name in ("STIGMEM_URL", "STIGMEM_OPENCLAW_DB"):
        monkeypatch.setenv(name, url)
    with OpenClawStigmemAdapter.from_env() as adapter:
        adapter.set_preference("user:owner", "colour", "teal")
    yield url
    assert not (tmp_path / "data").exists()


def test_claude_codes_hooks(url, tmp_path):
    assert run_hook(payload("Stop", tmp_path, last_assistant_message=ANSWER)) == {}
    reply = run_hook(payload("SessionStart", tmp_path))
    told = reply["hookSpecificOutput"]["additionalContext"]
    assert "teal" in told and "order queue" in told and "systemMessage" not in reply


async def test_the_mcp_server(url):
    async with Client(stdio()) as client:
        assert "teal" in json.dumps(await use(client, "boot"))
        assert (await use(client, "capture_research_finding", content=FINDING))["success"]
    assert FINDING.encode() in every_row(url)


def test_openclaws_worker_with_the_urls_in_its_settings(url, tmp_path, monkeypatch):
    for name in ("STIGMEM_URL", "STIGMEM_OPENCLAW_DB"):
        monkeypatch.delenv(name)
    host = openclaw.Host(tmp_path, {"stigmemUrl": url, "database": url})
    try:
        assert "teal" in json.dumps(host.prompt(openclaw.OWNER))
        saved = {"name": "capture_research_finding", "params": {"content": FINDING}}
        host.send("tool", saved, host.run)
        assert "teal" not in json.dumps(host.prompt(openclaw.GUEST))
    finally:
        host.plugin.close()
    assert FINDING.encode() in every_row(url)


def test_the_skill(url, tmp_path):
    skill = build(tmp_path / "skill")
    assert "teal" in succeeds([sys.executable, skill / "run.py", "boot"], tmp_path)
    assert "psycopg" in (skill / "requirements.txt").read_text()


def test_the_manuals_commands_run(tmp_path):
    # Not under pytest's folders, which only their owner can enter.
    folder = Path(tempfile.mkdtemp(prefix="postgres-"))
    script = "\n".join(blocks(ROOT / "docs/postgres.md", "sh")).replace("pip install", ": ")
    server = f"{ROOT}/scripts/postgres"
    script = script.replace("scripts/postgres start", f"{server} start {folder} {free_port()}")
    before = "stigmem-openclaw prefer owner colour teal; stigmem-openclaw capture 'A note'\n"
    try:
        printed = succeeds(["bash", "-ec", before + script], tmp_path)
    finally:
        subprocess.run([server, "stop", folder], check=False)
        shutil.rmtree(folder)
    assert "kind: postgres" in printed and "1 fact(s), 1 artifact(s)" in printed
    assert "enforced: yes" in printed and "Removed the role" in printed
