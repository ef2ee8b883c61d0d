"""The stand-in's legacy mode does what a real 10.0.0-rc.1 node was seen to do."""

import httpx
import pytest

from .conftest import legacy_only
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
