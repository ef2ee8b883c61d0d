"""The stand-in's legacy mode does what a real 10.0.0-rc.1 node was seen to do."""

import httpx
import pytest

from .conftest import legacy_only
from .standin import StandIn
from .standin.node import PEER
from .standin.store import quad

pytestmark = legacy_only
ALL = "SELECT ?o WHERE { ?s ?p ?o }"
PLAIN = quad("urn:a", "urn:p", '"plain"')
ESCAPED = quad("urn:a", "urn:q", '"a\\nb \\"c\\"\td\\\\ 😀"')


@pytest.fixture
def http(node):
    headers = {"Authorization": f"Bearer {node.token}"}
    with httpx.Client(base_url=f"{node.url}/api", headers=headers, verify=False) as client:
        yield client


@pytest.fixture
def post(http):
    def send(path, status=200, **fields):
        reply = http.post(path, json={"contextGraphId": "g", **fields})
        assert reply.status_code == status
        return reply.json()

    return send


def objects(post, sparql=ALL, **fields):
    return {row["o"] for row in post("query", sparql=sparql, **fields)["result"]["bindings"]}


def test_only_status_needs_no_token(http):
    assert http.get("agent/identity").json()["agentAddress"] == PEER
    del http.headers["Authorization"]
    assert http.get("status").json()["version"] == "10.0.0-rc.1"
    assert http.get("agent/identity").status_code == 401


def test_a_graph_is_created_once_and_lists_no_policy(http, post):
    created = post("context-graph/create", id="g", name="g", accessPolicy=1)
    assert created == {"created": "g", "uri": "did:dkg:context-graph:g"}
    post("context-graph/create", 409, id="g", name="g")
    assert http.get("context-graph/exists?id=g").json() == {"id": "g", "exists": True}
    rows = http.get("context-graph/list").json()["contextGraphs"]
    assert {row["id"] for row in rows} == {"agents", "ontology", "testing", "g"}
    assert not any("accessPolicy" in row for row in rows)


@pytest.mark.parametrize("path", ["knowledge-assets/a/wm/write", "assertion/a/promote-async"])
def test_newer_routes_are_absent(post, path):
    assert post(path, 404) == {"error": "Not found"}


def test_promotion_moves_all_but_escaped_literals(http, post):
    assert post("assertion/a/write", quads=[PLAIN, ESCAPED]) == {"written": 2}
    both = {PLAIN["object"], ESCAPED["object"]}
    assert objects(post, view="working-memory", agentAddress=PEER) == both
    assert objects(post, view="working-memory", agentAddress=PEER.lower()) == set()
    assert objects(post, includeWorkspace=True) == set()
    assert post("assertion/a/promote") == {"promotedCount": 2}
    assert objects(post, view="shared-working-memory") == both
    assert post("assertion/a/query") == {"quads": [ESCAPED | {"graph": ""}], "count": 1}
    history = http.get("assertion/a/history?contextGraphId=g").json()
    assert (history["state"], history["events"][0]["rootEntities"]) == ("promoted", ["urn:a"])
    assert post("assertion/unknown/promote") == {"promotedCount": 0}


def test_bad_input_is_a_500(post):
    post("assertion/a/write", 500, quads=[quad("urn:a", "urn:p", '"\\ud83d\\ude00"')])
    post("query", 500, sparql="SELECT ?s WHERE { ?s")
    post("query", 500, sparql='SELECT ?s WHERE { ?s ?p "}" }')


def test_scoping_is_done_by_text_search(node, post):
    node.receive("g", [PLAIN])
    post("assertion/a/write", quads=[ESCAPED])
    shared = {"view": "shared-working-memory"}
    assert objects(post, "SELECT ?o { ?s ?p ?o }", **shared) == set()
    assert objects(post, f"{ALL} # graph ", **shared) == set()
    assert ESCAPED["object"] in objects(post, "SELECT ?o { GRAPH ?g { ?s ?p ?o } }", **shared)


def test_a_turn_is_shared_unless_it_names_wm_and_search_misses_it(node, post):
    turn = post("memory/turn", markdown="**Human:** glaze", sessionUri="urn:session:1", layer="wm")
    name = turn["graph"].rpartition("/")[2]
    assert turn["totalQuads"] == post(f"assertion/{name}/query")["count"] == 9
    assert post("memory/search", query="glaze", memoryLayers=["wm", "swm"])["results"] == []
    assert not node.shared("g")
    assert post("memory/turn", markdown="glaze", layer="WM")["layer"] == "swm"


def test_invite_only_graphs_of_one_id_pass_shares_between_strangers(node, post):
    with StandIn("legacy", "12D3KooWStranger") as stranger:
        node.connect(stranger)
        for graph, more in {"g": {}, "shut": {"allowedPeers": [stranger.node.peer]}}.items():
            stranger.node.create_graph({"id": graph, "name": graph, "accessPolicy": 1} | more)
            post("context-graph/create", id=graph, name=graph, accessPolicy=1)
            post("assertion/a/write", contextGraphId=graph, quads=[PLAIN])
            post("assertion/a/promote", contextGraphId=graph)
        assert stranger.shared("g")
        assert not stranger.shared("shut")


def test_a_shared_turn_makes_a_graph_without_a_policy(http, post):
    post("assertion/a/write", quads=[PLAIN])
    assert not http.get("context-graph/exists?id=g").json()["exists"]
    post("memory/turn", markdown="hi", layer="swm")
    post("context-graph/create", 409, id="g", name="g", accessPolicy=1)
    assert http.get("context-graph/g/participants").json()["allowedAgents"] == []
    post("context-graph/create", id="own", name="own", accessPolicy=1)
    assert http.get("context-graph/own/participants").json()["allowedAgents"] == [PEER]


def test_a_restart_undoes_acknowledged_writes_and_discards(node, post):
    post("assertion/a/write", quads=[PLAIN])
    with node.unsaved():
        post("assertion/a/discard")
        post("assertion/b/write", quads=[PLAIN])
    assert list(node.working("g")) == ["a"]


def test_a_sub_select_reads_every_graph(post):
    for asset in "ab":
        post(f"assertion/{asset}/write", quads=[PLAIN])
    post("assertion/x/write", contextGraphId="other", quads=[ESCAPED])
    view = {"view": "working-memory", "agentAddress": PEER}
    assert ESCAPED["object"] in objects(post, f"SELECT ?o WHERE {{ {{ {ALL} }} }}", **view)


def test_a_second_agent_writes_as_the_first_and_can_query_neither(node, http, post):
    second = post("agent/register", name="second")
    http.headers["Authorization"] = f"Bearer {second['authToken']}"
    post("assertion/a/write", quads=[PLAIN])
    assert list(node.working("g")) == ["a"]
    assert http.get("agent/identity").json()["agentAddress"] == second["agentAddress"]
    for address in (second["agentAddress"], PEER):
        assert objects(post, view="working-memory", agentAddress=address) == set()
    assert post("assertion/a/query")["count"] == 1


def test_a_turn_in_a_sub_graph_is_in_no_view_of_its_graph(http, post):
    post("memory/turn", markdown="hi", layer="wm", subGraphName="team")
    view = {"view": "working-memory", "agentAddress": PEER}
    assert objects(post, **view) == set()
    post("query", 400, sparql=ALL, subGraphName="team", **view)
    assert http.get("sub-graph/list?contextGraphId=g").json()["subGraphs"] == []


def test_an_unknown_asset_has_a_history_once_it_is_discarded(http, post):
    assert post("assertion/a/query") == {"quads": [], "count": 0}
    assert http.get("assertion/a/history?contextGraphId=g").status_code == 404
    assert post("assertion/a/discard") == {"discarded": True}
    assert http.get("assertion/a/history?contextGraphId=g").json()["state"] == "discarded"


def test_sizes_have_limits(post):
    post("assertion/a/write", quads=[quad("urn:a", "urn:p", f'"{"a" * 600_000}"')])
    post("assertion/a/promote", 500)
    post("assertion/a/write", 413, quads=[quad("urn:a", "urn:p", f'"{"a" * 11_000_000}"')])
    post("memory/turn", 500, markdown="a" * 1_999 + "😀😀", layer="wm")


def test_some_valid_queries_fail_or_mislead(post):
    for asset in "ab":
        post(f"assertion/{asset}/write", quads=[PLAIN])
    view = {"view": "working-memory", "agentAddress": PEER}
    post("query", 400, sparql="SELECT ?copy WHERE { ?s ?p ?copy }", **view)
    post("query", 500, sparql="CONSTRUCT WHERE { ?s ?p ?o }", **view)
    described = post("query", sparql="DESCRIBE ?s WHERE { ?s ?p ?o }", **view)
    assert described["result"] == {"bindings": []}
    repeated = post("query", sparql="SELECT DISTINCT * WHERE { ?s ?p ?o }", **view)
    assert len(repeated["result"]["bindings"]) == 2
