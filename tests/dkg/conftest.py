from contextlib import ExitStack

import pytest

from stigmem_openclaw import OpenClawStigmemAdapter
from stigmem_openclaw.dkg.client import DkgClient, Identity
from stigmem_openclaw.dkg.settings import DkgSettings
from stigmem_openclaw.dkg.vocabulary import INDEX_ASSET

from .standin import StandIn

GRAPH = "notes"
legacy_only = pytest.mark.parametrize("node", ["legacy"], indirect=True)
current_only = pytest.mark.parametrize("node", ["current"], indirect=True)


def settings_for(node, **changes):
    """The legacy build encrypts nothing, so sharing on it needs the opt-in."""
    usual = {"context_graph": GRAPH, "allow_public": node.mode == "legacy"}
    return DkgSettings(node.url, **{"token": node.token} | usual | changes)


def own_graph(node):
    return Identity(node.node.address, node.node.peer).own_graph


def assets(node, graph=GRAPH):
    return {name: quads for name, quads in node.working(graph).items() if name != INDEX_ASSET}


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


@pytest.fixture
def server():
    """Where `machine` keeps working memory, if not in files. A module can override it."""


@pytest.fixture
def machine(node, tmp_path, server):
    """Open working memory on a database by name. `dkg=False` leaves the node out."""
    with ExitStack() as stack:

        def open_memory(name="first", *, dkg=True, **changes):
            settings = dkg and settings_for(node, **changes)
            database = f"{server.url}_{name}" if server else tmp_path / f"{name}.db"
            url = database if server else "sqlite:"
            adapter = OpenClawStigmemAdapter(url, database=database, dkg=settings)
            return stack.enter_context(adapter).memory

        yield open_memory


@pytest.fixture
def memory(machine):
    return machine()
