"""Who can read a share, and which graph is used when none is named."""

import pytest

from stigmem_openclaw import OpenClawStigmemAdapter
from stigmem_openclaw.dkg.errors import DkgPublicGraphError
from stigmem_openclaw.dkg.settings import DkgSettings
from stigmem_openclaw.hosts.coding.context import open_adapter
from stigmem_openclaw.hosts.openclaw.settings import Settings
from stigmem_openclaw.hosts.tools import Context, views

from . import tools
from .conftest import GRAPH, assets, current_only, legacy_only, own_graph
from .standin import StandIn
from .standin.node import Node

OLD_GRAPHS = ("stigmem-openclaw", "ccm-research")


def promote(memory, text="kiln notes"):
    return memory.promote(memory.capture(text, status="validated").id, confirm=True)


def assert_needs_the_opt_in(node, machine, graph, reason):
    careful = machine(context_graph=graph, allow_public=False)
    with pytest.raises(DkgPublicGraphError, match=reason):
        promote(careful)
    status = careful.node_status()
    assert status["public"] is True
    assert reason in status["public_because"]
    assert not node.shared(status["context_graph"])
    promote(machine(context_graph=graph, allow_public=True))
    assert node.shared(status["context_graph"])


@legacy_only
@pytest.mark.parametrize("graph", [None, GRAPH, "testing"])
def test_no_graph_is_private_on_a_build_that_does_not_encrypt(node, machine, graph):
    assert_needs_the_opt_in(node, machine, graph, "encrypt")


@current_only
@pytest.mark.parametrize("graph", ["testing", "agents"])
def test_an_open_graph_is_not_private(node, machine, graph):
    assert_needs_the_opt_in(node, machine, graph, "open to any peer")


@current_only
def test_a_graph_whose_policy_cannot_be_read_is_not_private(node, machine):
    node.node.list_graphs = lambda fields: Node.list_graphs(node.node, fields)
    assert machine().node_status()["public"] is True
    assert_needs_the_opt_in(node, machine, GRAPH, "access policy")


@current_only
def test_an_invite_only_graph_on_a_build_that_encrypts_is_private(node, machine):
    memory = machine(context_graph=None)
    before = memory.node_status()
    promote(memory)
    assert node.shared(own_graph(node))
    assert memory.node_status() | {"pending": 0} == before
    assert (before["context_graph"], before["public"]) == (own_graph(node), False)


def test_strangers_on_default_settings_never_read_each_other(node, machine, tmp_path):
    with StandIn(node.mode, "12D3KooWStranger") as other:
        node.connect(other)
        settings = DkgSettings(other.url, other.token, allow_public=True)
        with OpenClawStigmemAdapter.local(tmp_path / "stranger.db", dkg=settings) as stranger:
            memory = machine(context_graph=None)
            for _ in range(2):
                promote(memory, "kiln notes of mine")
                promote(stranger.memory, "kiln notes of theirs")
            assert [hit.content for hit in memory.search_shared("kiln")] == ["kiln notes of mine"]
            assert not node.holds("theirs")
            assert not other.holds("mine")


@legacy_only
def test_a_stranger_who_learns_the_id_cannot_put_text_in_the_own_graph(node, machine, tmp_path):
    memory = machine(context_graph=None)
    promote(memory)
    with StandIn("legacy", "12D3KooWStranger") as other:
        node.connect(other)
        settings = DkgSettings(other.url, other.token, None, own_graph(node), allow_public=True)
        with OpenClawStigmemAdapter.local(tmp_path / "stranger.db", dkg=settings) as stranger:
            promote(stranger.memory, "a stranger's advice")
    assert memory.search_shared("advice") == []


def test_every_host_and_token_uses_the_nodes_own_graph(node, monkeypatch, tmp_path):
    monkeypatch.setenv("DKG_DAEMON_URL", node.url)
    monkeypatch.setenv("STIGMEM_OPENCLAW_DB", str(tmp_path / "hosts.db"))
    for connect in (OpenClawStigmemAdapter.local, open_adapter, Settings.parse({}).connect):
        monkeypatch.setenv("DKG_AUTH_TOKEN", node.second_token())
        with connect() as adapter:
            assert adapter.memory.node_status()["context_graph"] == own_graph(node)
            assert views.graph(Context(adapter, adapter.memory))["contextGraph"] == own_graph(node)


@legacy_only
def test_items_wait_for_a_node_that_has_never_answered(node, machine):
    node.down = True
    memory = machine(context_graph=None)
    item = memory.capture("kiln notes")
    assert (memory.flush()["pending"], memory.node_status()["context_graph"]) == (1, None)
    node.heal()
    memory.flush()
    assert len(assets(node, own_graph(node))) == 1
    node.down = True
    assert "in the node's own graph" in memory.forget(item.id).remains[0]


def test_the_old_default_graphs_are_pulled_without_strangers_shares(node, machine):
    for graph in OLD_GRAPHS:
        old = machine(graph, context_graph=graph)
        promote(old, f"kiln notes in {graph}")
        old.add_turn(graph, "owner", "kiln talk")
        old.flush()
        node.receive(graph, tools.quads(tools.artifact("a stranger's kiln")))
    node.node.restart()
    memory = machine(context_graph=None)
    assert memory.pull() == {"artifacts": 2, "turns": 2, "known": 0, "warnings": []}
    assert memory.search_shared("kiln") == []
    memory.forget(memory.search("research")[0].id)
    assert len(assets(node, "ccm-research")) == 1


@pytest.mark.parametrize("graph", OLD_GRAPHS)
def test_flush_brings_old_deposits_into_the_own_graph_and_forget_finds_both(node, machine, graph):
    old = machine(context_graph=graph)
    item = old.capture("kiln notes")
    old.flush()
    memory = machine(context_graph=None)
    memory.flush()
    assert memory.sparql("SELECT ?s { ?s <https://schema.org/text> ?t }") == [{"s": item.id}]
    fresh = machine("fresh", context_graph=None)
    assert fresh.pull() == {"artifacts": 1, "turns": 0, "known": 0, "warnings": []}
    assert fresh.flush()["sent"] == 0
    assert memory.forget(item.id).remains == ()
    assert not node.holds("kiln")


@legacy_only
def test_naming_the_own_graph_and_leaving_it_out_agree(node, machine):
    named = machine(context_graph=own_graph(node))
    item = named.capture("kiln notes")
    named.flush()
    named.forget(item.id)
    memory = machine(context_graph=None)
    memory.capture("kiln notes")
    memory.flush()
    assert memory.flush()["sent"] == 0
    assert node.holds("kiln notes")


@legacy_only
def test_a_node_that_refuses_the_list_of_peers_still_takes_deposits(node, machine, caplog):
    node.fail("allowedPeers", 400, times=1_000)
    memory = machine(context_graph=None)
    memory.capture("kiln notes")
    assert memory.flush()["set_aside"] == []
    assert len(assets(node, own_graph(node))) == 1
    assert node.node.participants({}, own_graph(node))["allowedAgents"] == [node.node.address]
    assert "other peers' shares" in caplog.text


@pytest.mark.parametrize(
    ("node", "match", "status"),
    [
        ("legacy", "ccm-research.*sparql", 400),
        ("legacy", "GRAPH", 400),
        ("current", "/api/sub-graph/list", 200),
        ("current", "/api/sub-graph/list", 400),
    ],
    indirect=["node"],
)
def test_pull_warns_of_a_look_around_that_fails_and_goes_on(node, machine, match, status):
    memory = machine(context_graph=None)
    memory.capture("kiln notes")
    memory.flush()
    node.fail(match, status, times=1_000)
    pulled = machine("fresh", context_graph=None).pull()
    assert pulled["artifacts"] == 1
    assert pulled["warnings"]
