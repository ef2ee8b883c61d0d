"""The published langchain-dkg client, from an environment of its own, against the stand-in."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from stigmem_openclaw import OpenClawStigmemAdapter

from .conftest import settings_for
from .standin import StandIn

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def python():
    command = [HERE.parents[1] / "scripts/env", "langchain-dkg", "langchain-dkg==0.1.9"]
    return subprocess.check_output(command, text=True).strip()


@pytest.fixture(scope="module", params=["legacy", "current"])
def used_node(request, python):
    """A node that langchain-dkg has written two conversations to, and what it retrieved."""
    with StandIn(request.param) as node:
        variables = {"DKG_BASE_URL": node.url, "DKG_TOKEN": node.token, "PATH": os.defpath}
        command = [python, HERE / "langchain_dkg_peer.py", request.param]
        yield node, json.loads(subprocess.check_output(command, env=variables))


def test_it_stores_shares_and_retrieves(used_node):
    node, retrieved = used_node
    assert len(node.working("chat")) >= 5
    assert any("guest asks" in text for text in retrieved)
    assert not any("owner asks" in text for text in retrieved)


def test_its_conversations_are_pulled_whole_and_apart(used_node, tmp_path):
    node, _ = used_node
    with OpenClawStigmemAdapter.local(tmp_path / "m.db", dkg=settings_for(node)) as adapter:
        assert adapter.memory.pull()["warnings"] == []
        for user in ("owner", "guest"):
            said = [(turn.speaker, turn.text) for turn in adapter.memory.history(user)]
            assert said == [("human", f"{user} asks"), ("ai", "long " * 500), ("human", "ok")]
