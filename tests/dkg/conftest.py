import os

import pytest

from stigmem_openclaw.dkg.client import DkgClient
from stigmem_openclaw.dkg.settings import DkgSettings

from .standin import StandIn

GRAPH = "notes"
legacy_only = pytest.mark.parametrize("node", ["legacy"], indirect=True)
current_only = pytest.mark.parametrize("node", ["current"], indirect=True)


def settings_for(node, **changes):
    return DkgSettings(**{"url": node.url, "token": node.token, "context_graph": GRAPH} | changes)


@pytest.fixture(autouse=True)
def no_outside_node(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("DKG_", "STIGMEM_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("DKG_HOME", str(tmp_path / "dkg"))


@pytest.fixture(params=["legacy", "current"])
def node(request):
    with StandIn(request.param) as node:
        yield node


@pytest.fixture
def client(node):
    client = DkgClient(settings_for(node))
    client.ensure_graph(GRAPH)
    yield client
    client.link.close()
