import secrets

import pytest

from stigmem_openclaw.dkg import rdf, replies
from stigmem_openclaw.dkg.client import DkgClient
from stigmem_openclaw.dkg.errors import DkgAuthError, DkgRefusedError, DkgUnavailableError
from stigmem_openclaw.dkg.rdf import Triple

from .conftest import GRAPH, current_only, legacy_only, settings_for
from .standin.current import CurrentNode

TEXT = 'one\r\n"two"\t\\n \0\x7f é 😀'
TRIPLE = Triple("urn:a", "urn:p", rdf.literal(TEXT))


def test_an_asset_is_written_read_and_discarded(client):
    assert client.read(GRAPH, "a") == []
    client.write(GRAPH, "a", [TRIPLE])
    assert [rdf.value(found.object) for found in client.read(GRAPH, "a")] == [TEXT]
    client.discard(GRAPH, "a")
    client.discard(GRAPH, "a")
    assert client.read(GRAPH, "a") == []


@legacy_only
def test_routes_are_chosen_once_and_again_after_the_node_updates(node, client):
    client.write(GRAPH, "a", [TRIPLE])
    client.write(GRAPH, "b", [TRIPLE])
    assert sum("knowledge-assets" in request.path for request in node.requests) == 1
    node.node = CurrentNode()
    client.ensure_graph(GRAPH)
    with pytest.raises(DkgUnavailableError):
        client.write(GRAPH, "a", [TRIPLE])
    client.write(GRAPH, "a", [TRIPLE])


@current_only
def test_an_unknown_asset_is_not_taken_for_an_unknown_route(client):
    assert client.routes().name == "knowledge-assets"


@legacy_only
def test_a_failed_probe_chooses_nothing(node, client):
    node.fail("knowledge-assets", 404, b"<html>a proxy</html>")
    with pytest.raises(DkgUnavailableError):
        client.routes()
    assert client.routes().name == "legacy"


def test_graphs_are_created_invite_only_and_off_chain(node, client):
    (create,) = [request for request in node.requests if request.path.endswith("/create")]
    assert create.fields == {"id": GRAPH, "name": GRAPH, "accessPolicy": 1}


def test_a_graph_created_in_a_race_is_adopted(node, client):
    node.fail("exists", 200, {"exists": False})
    client.ensure_graph(GRAPH)
    node.fail("create", 409)
    with pytest.raises(DkgRefusedError):
        client.ensure_graph("other")


@legacy_only
def test_a_new_token_file_is_picked_up(node, tmp_path):
    wrong = secrets.token_hex()
    (tmp_path / "token").write_text(wrong)
    client = DkgClient(settings_for(node, token=None, token_file=tmp_path / "token"))
    with pytest.raises(DkgAuthError) as caught:
        client.identity()
    assert wrong not in str(caught.value)
    (tmp_path / "token").write_text(node.token)
    assert client.identity().address == node.node.address
    client.link.close()


@legacy_only
def test_a_busy_node_is_asked_again_and_a_500_only_once(node, client):
    node.lose_reply("status")
    node.fail("status", 503, headers={"Retry-After": 0})
    assert client.version() == "10.0.0-rc.1"
    with pytest.raises(DkgRefusedError):
        client.query(GRAPH, "SELECT ?s WHERE { ?s }", "shared")
    assert sum(request.path == "/api/query" for request in node.requests) == 2


@legacy_only
@pytest.mark.parametrize("body", [b"<html>", [], {}, {"result": {"bindings": [1]}}])
def test_a_strange_reply_is_a_typed_error(node, client, body):
    node.fail("query", 200, body)
    with pytest.raises(DkgUnavailableError):
        client.query(GRAPH, "ASK { ?s ?p ?o }", "shared")


def test_the_w3c_result_format_is_read():
    row = {"s": {"type": "uri", "value": "urn:a"}, "o": {"type": "literal", "value": '"x"'}}
    assert replies.rows({"results": {"bindings": [row]}}) == [{"s": "urn:a", "o": '"\\"x\\""'}]
