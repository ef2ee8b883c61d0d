import secrets

import pytest

from stigmem_openclaw.dkg import share_job
from stigmem_openclaw.errors import OpenClawNotFoundError
from stigmem_openclaw.memory.model import artifact_id

from . import tools
from .conftest import GRAPH, assets, legacy_only
from .standin import MODES
from .standin.node import SCHEMA, TYPE
from .standin.store import quad

AWKWARD = ' a "quote"\r\n\t\\n \0 é 😀 \u2028 graph } '


@pytest.fixture
def server(sql_store):
    return sql_store


@pytest.fixture
def store(client):
    """Write as one of the existing tools would."""

    def write(graph, triples, asset="artifacts"):
        client.ensure_graph(graph)
        client.write(graph, asset, triples)

    return write


@pytest.fixture
def post_turn(client):
    def post(graph, session, markdown, **more):
        client.ensure_graph(graph)
        fields = {"contextGraphId": graph, "markdown": markdown, "layer": "wm", **more}
        client.link.call(
            "POST", "/api/memory/turn", fields | {"sessionUri": f"urn:session:{session}"}
        )

    return post


def texts(turns):
    return [(turn.speaker, turn.text) for turn in turns]


@pytest.mark.parametrize("node", MODES, indirect=True)
def test_a_new_machine_gets_everything_back_exactly(node, machine, memory):
    origin = {
        "conversation": "a b/%41",
        "author": "Planner Ö",
        "files": ["z", "a", "z"],
        "role": "r",
    }
    first = memory.capture(AWKWARD * 4_000, title='a "title"', status="validated", **origin)
    memory.set_status(first.id, "draft")
    memory.capture("child", derived_from=[first.id, "not an IRI"], conversation="unknown")
    memory.space("guest").capture("child", sensitivity="public")
    for space in (memory, memory.space("guest")):
        for day, text in enumerate(["ok", "ok", "", AWKWARD, "ok"]):
            at = f"2026-01-0{9 - day}T10:00:00.120+02:00"
            space.add_turn("a b/%41", space.name, text, at=at, data={"n": [day, AWKWARD]})
    memory.forget(memory.history("a b/%41")[1].id)
    memory.flush()
    fresh, written = machine("fresh"), len(node.requests)
    assert fresh.pull() == {"artifacts": 3, "turns": 9, "known": 0, "warnings": []}
    assert fresh.pull() == {"artifacts": 0, "turns": 0, "known": 12, "warnings": []}
    for name in ("default", "guest"):
        old, new = memory.space(name), fresh.space(name)
        assert new.search() == old.search()
        assert repr(new.history("a b/%41")) == repr(old.history("a b/%41"))
    fresh.flush()
    assert not any(request.path.endswith("write") for request in node.requests[written:])


@legacy_only
def test_pulled_items_stay_tied_to_their_assets(node, machine, memory):
    kept, doomed = memory.capture("kiln notes"), memory.capture("kiln plans")
    memory.flush()
    fresh = machine("fresh", assertion_name="other")
    fresh.pull()
    fresh.forget(doomed.id)
    fresh.set_status(kept.id, "validated")
    fresh.flush()
    assert len(assets(node)) == 1
    memory.pull()
    assert memory.get(kept.id).status == "validated"


@legacy_only
def test_an_artifact_that_is_confidential_here_leaves_the_node_after_a_pull(node, machine, memory):
    memory.capture("private plan")
    memory.flush()
    careful = machine("careful")
    careful.capture("private plan", sensitivity="confidential")
    careful.pull()
    careful.flush()
    assert not node.holds("private plan")


def test_the_artifact_tools_graphs_are_pulled_and_redacted(node, memory, store):
    key = "ghp_" + secrets.token_hex(18)
    leaky, unsure = f"deploy with {key}", ("draft", "review_needed", "needs_sources")
    store("wm-artifacts", tools.artifact(leaky, statuses=unsure, session="s1"))
    store("wm-artifacts", tools.artifact("child", parent=artifact_id(leaky), asset="b"), "b")
    private = tools.artifact(
        "plan", statuses=unsure, framework="claude-code", access="confidential"
    )
    store("ccm-research", private)
    assert memory.pull() == {"artifacts": 3, "turns": 0, "known": 0, "warnings": []}
    (parent,) = memory.ancestors(artifact_id("child"))
    assert key not in parent.content
    assert (parent.id, parent.status) == (artifact_id(parent.content), "needs_sources")
    assert (parent.provenance.author, parent.conversations) == ("owner", ("s1",))
    assert parent.captured_at == "2026-05-01T10:00:00.120000+00:00"
    plan = memory.get(artifact_id("plan"))
    assert (plan.status, plan.sensitivity) == ("review_needed", "confidential")
    memory.set_status(parent.id, "draft")
    memory.flush()
    assert memory.pull()["known"] == 3
    assert memory.get(parent.id).status == "draft"


@legacy_only
def test_what_a_tool_promoted_is_pulled_and_a_peers_item_is_not(node, client, memory, store):
    store("wm-artifacts", tools.artifact("one line") + tools.artifact("two\nlines"))
    share_job.share(client, "wm-artifacts", "artifacts")
    node.receive("wm-artifacts", tools.quads(tools.artifact("a peer's advice")))
    memory.pull()
    assert {(item.content, item.type, bool(item.shared_as)) for item in memory.search()} == {
        ("one line", "plan", True),
        ("two\nlines", "plan", True),
    }


@legacy_only
def test_a_forgotten_item_of_another_tool_is_named_and_stays_forgotten(memory, store):
    store("wm-artifacts", tools.artifact("plan"))
    memory.pull()
    assert "another tool" in memory.forget(artifact_id("plan")).remains[0]
    assert memory.pull()["artifacts"] == 0


def test_one_session_id_in_two_graphs_stays_two_conversations(node, memory, post_turn):
    long = "😀 word " * 500
    for markdown in ("**Human:** ok", f"**AI:** {long}", "**Human:** ok", "plain"):
        post_turn("app", "50%25", markdown)
    post_turn("shop", "50%25", "**Tool:** other person")
    turn = "did:dkg:context-graph:app/turn/1"
    theirs = [
        quad(turn, TYPE, f"{SCHEMA}ConversationTurn"),
        quad(turn, f"{SCHEMA}description", '"x"'),
    ]
    node.receive("app", [*theirs, quad(turn, "http://dkg.io/ontology/sourceFile", "urn:x:1")])
    assert (memory.pull()["turns"], memory.pull()["turns"]) == (5, 0)
    expected = [("human", "ok"), ("ai", long), ("human", "ok"), ("ai", "plain")]
    assert texts(memory.history("50%25")) == expected
    assert texts(memory.history("shop/50%25")) == [("tool", "other person")]


@legacy_only
def test_another_graph_of_ours_is_pulled_only_by_name(machine, memory):
    other = machine("other", context_graph="other-project")
    other.capture("kiln notes")
    other.flush()
    assert memory.pull()["artifacts"] == 0
    assert memory.pull(graphs=["other-project"])["artifacts"] == 1
    with pytest.raises(OpenClawNotFoundError):
        memory.pull(graphs=["absent"])


@legacy_only
def test_an_unreadable_item_is_reported_and_the_rest_arrives(node, memory, store):
    store(
        GRAPH,
        tools.artifact("whole", framework="a" * 20_000)
        + tools.artifact("broken")[:2]
        + tools.artifact(" "),
    )
    node.fail("assertionName", 500, times=2)
    report = memory.pull()
    assert (report["artifacts"], len(report["warnings"])) == (1, 4)


@legacy_only
def test_the_tools_graphs_are_pulled_after_the_node_restarts(node, memory, store):
    store("wm-artifacts", tools.artifact("plan"))
    node.node.restart()
    assert memory.pull() == {"artifacts": 1, "turns": 0, "known": 0, "warnings": []}


@legacy_only
@pytest.mark.parametrize(("graph", "named"), [("own", []), ("app", ["app"])])
def test_a_graph_that_was_written_to_and_never_created_is_pulled(client, machine, graph, named):
    fields = {"contextGraphId": graph, "markdown": "**Human:** ok", "layer": "wm"}
    client.link.call("POST", "/api/memory/turn", fields | {"sessionUri": "urn:session:chat"})
    memory = machine(context_graph="own")
    assert memory.pull(graphs=named)["turns"] == 1
    assert texts(memory.history("chat")) == [("human", "ok")]


def test_turns_in_sub_graphs_are_pulled_and_kept_apart(node, memory, post_turn):
    post_turn("app", "chat", "**Human:** in the root")
    for name in ("ann", "bob"):
        if node.mode != "legacy":
            node.node.create_sub_graph({"contextGraphId": "app", "subGraphName": name})
        post_turn("app", "chat", f"**Human:** I am {name}", subGraphName=name)
    assert memory.pull() == {"artifacts": 0, "turns": 3, "known": 0, "warnings": []}
    assert memory.pull()["known"] == 3
    assert texts(memory.history("chat")) == [("human", "in the root")]
    assert texts(memory.history("app/bob/chat")) == [("human", "I am bob")]


@legacy_only
def test_a_shared_turn_in_a_sub_graph_of_an_unlisted_graph_is_pulled(node, memory):
    fields = {"contextGraphId": "app", "subGraphName": "team", "markdown": "**Human:** ok"}
    node.node.turn(fields | {"layer": "wm"})
    assert memory.pull(graphs=["app"])["turns"] == 1
    node.node.turn(fields | {"layer": "swm"})
    assert memory.pull()["turns"] == 1


@legacy_only
def test_a_second_agent_pulls_our_assets_and_hears_of_the_turns_it_cannot_read(
    node, machine, memory, post_turn
):
    memory.capture("kiln notes")
    memory.flush()
    post_turn("app", "chat", "**Human:** ok")
    report = machine("second", token=node.second_token()).pull()
    assert (report["artifacts"], report["turns"]) == (1, 0)
    assert report["warnings"] == [
        f"the turns of the agent {node.node.address} in app need its own token"
    ]


@legacy_only
def test_a_sub_graph_that_the_node_hides_is_named(memory, post_turn):
    post_turn("app", "chat", "**Human:** ok", subGraphName="staging")
    assert memory.pull()["warnings"] == ["the node does not show the turns in app/staging"]
